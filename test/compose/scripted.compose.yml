# Laid over docker-compose.yml by the tests. It adds a scripted model and changes nothing else.
services:
  scripted-model:
    image: node:24-bookworm-slim
    user: node
    init: true
    command: [node, /test/compose/serve-script.ts]
    volumes: ["./test:/test:ro"]
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/9000"]
      interval: 2s
      start_period: 1m
