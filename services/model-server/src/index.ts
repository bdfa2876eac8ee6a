import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, printable, UserError } from '@assay/contracts';
import type { Env } from '@assay/runtime/files';
import { getRequestListener } from '@hono/node-server';
import { Models } from './models.ts';
import type { Report } from './progress.ts';
import { routes } from './routes.ts';

/** Longer than clients keep an idle connection, so that none sends on one that is being closed. */
const KEEP_ALIVE_MS = 120_000;

export interface ModelServerOptions {
  env: Env;
  host: string;
  port: number;
  /** Names of models to fetch and load in the background. */
  preload: string[];
  report: Report;
}

export interface ModelServer {
  /** Ends in `/v1`. */
  url: string;
  close(): Promise<void>;
}

/** Serves `local:` models over the OpenAI wire. It resolves once it listens, before any model is ready. */
export async function startModelServer(options: ModelServerOptions): Promise<ModelServer> {
  const { env, host, port, preload } = options;
  const report: Report = (event) => options.report({ ...event, message: printable(event.message) });
  const models = new Models(env, report);
  const listener = getRequestListener(routes(models, host).fetch, { overrideGlobalObjects: false });
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, listener).listen(port, host);
  await once(server, 'listening').catch((error) => {
    throw new UserError(
      `The model server cannot listen on ${host}:${port} (${error.code}). Choose another port.`,
      1,
    );
  });

  let closed: Promise<void> | undefined;
  for (const name of new Set(preload)) {
    models.ready(name).catch((error) => closed || report({ message: messageOf(error) }));
  }
  const shutDown = async () => {
    server.close().closeAllConnections();
    await once(server, 'close');
    await models.close();
  };
  const { address, family, port: bound } = server.address() as AddressInfo;
  const name = ['0.0.0.0', '::'].includes(address)
    ? '127.0.0.1'
    : family === 'IPv6'
      ? `[${address}]`
      : address;
  return { url: `http://${name}:${bound}/v1`, close: () => (closed ??= shutDown()) };
}
