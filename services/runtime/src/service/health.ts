import { createServer } from 'node:http';
import type { Env } from '../files/index.ts';
import { numberSetting } from '../settings/index.ts';

/** With `ASSAY_HEALTH_PORT`: `/healthz` says that the process lives, `/readyz` that it can work. */
export function serveHealth(env: Env, isReady: () => boolean): void {
  const port = numberSetting(env, 'ASSAY_HEALTH_PORT', 0, 0);
  if (port === 0) return;
  createServer((request, response) => {
    const statuses: Record<string, number> = { '/healthz': 200, '/readyz': isReady() ? 200 : 503 };
    response.writeHead(statuses[request.url ?? ''] ?? 404).end();
  })
    .listen(port)
    .unref();
}
