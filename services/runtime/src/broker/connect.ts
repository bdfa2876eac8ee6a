import { setTimeout as sleep } from 'node:timers/promises';
import { type BrokerAccess, brokerAccessFrom, connectionOptions } from '@assay/client/connection';
import { messageOf, UserError } from '@assay/contracts';
import { AuthorizationError, connect, type NatsConnection } from '@nats-io/transport-node';
import type { Env } from '../files/index.ts';
import type { Log } from '../telemetry/index.ts';
import { inboxPrefix, type User } from './permissions.ts';
import { storedPassword } from './secrets.ts';

const RETRY_MS = 100;
const COMPLAIN_EVERY = 50;

/** The credentials in the settings, or else the user's own from the data folder. */
export function accessFor(env: Env, user: User): BrokerAccess {
  const access = brokerAccessFrom(env);
  const password = access.user || access.credsFile ? undefined : storedPassword(env, user);
  return password ? { ...access, user, password } : access;
}

/** Waits for the broker for as long as it takes, since services and broker start in any order. */
export async function connectAs(user: User, env: Env, log: Log): Promise<NatsConnection> {
  for (let attempt = 1; ; attempt++) {
    const options = connectionOptions(accessFor(env, user));
    try {
      return await connect({ ...options, name: `assay-${user}`, inboxPrefix: inboxPrefix(user) });
    } catch (error) {
      if (error instanceof AuthorizationError) {
        throw new UserError(
          `The broker refused the ${user}'s credentials. Point ASSAY_DATA at the stack's data folder, or set ASSAY_NATS_USER and ASSAY_NATS_PASSWORD.`,
          1,
        );
      }
      if (attempt % COMPLAIN_EVERY === 0) {
        log.warn(
          { servers: options.servers, cause: messageOf(error) },
          'Waiting for the broker; check ASSAY_NATS_URL',
        );
      }
      await sleep(RETRY_MS);
    }
  }
}
