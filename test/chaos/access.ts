import { connectionOptions } from '@assay/client/connection';
import { connect } from '@nats-io/transport-node';

export const accessOf = (site, user) => ({ url: site.url, user, password: site.passwordOf(user) });

export const connectTo = (site, user) =>
  connect({ ...connectionOptions(accessOf(site, user)), inboxPrefix: `_INBOX.${user}` });

/** Calls `take` with every result that is published from now on. */
export async function hearResults(site, take) {
  const connection = await connectTo(site, 'client');
  connection.subscribe('assay.results.*', { callback: (error, message) => error ?? take(message.json()) });
  await connection.flush();
}

export const goalOf = (id, firstMs, laterMs) =>
  `What is the capital of France? Task ${id} takes ${firstMs} then ${laterMs}.`;
