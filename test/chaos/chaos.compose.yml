# Laid over the cluster by `npm run chaos -- --compose`. It adds the model, and lets it tell the copies apart.
x-caller: &caller
  entrypoint: [bash, -c, 'ASSAY_MODEL_KEY=$$HOSTNAME exec assay "$$@"', assay]

services:
  drafter: *caller
  critic: *caller
  scripted-model:
    image: node:24-bookworm-slim
    user: node
    init: true
    command: [node, /model.mjs, "9000"]
    volumes: ["${CHAOS_MODEL}:/model.mjs:ro"]
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/9000"]
      interval: 5s
      start_period: 1m
