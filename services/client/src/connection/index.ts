import { readFileSync } from 'node:fs';
import { messageOf, UserError } from '@assay/contracts';
import { type ConnectionOptions, credsAuthenticator } from '@nats-io/transport-node';
import type { BrokerAccess } from '../options.ts';

export type { BrokerAccess };

export const DEFAULT_URL = 'nats://127.0.0.1:4222';

function parseUrl(text: string): URL {
  const url = URL.parse(text.includes('://') ? text : `nats://${text}`);
  if (url?.hostname) return url;
  throw new UserError(`The broker's URL cannot be read. Write it like ${DEFAULT_URL}.`);
}

const urlsOf = (url: string | undefined): URL[] =>
  (url ?? DEFAULT_URL).split(',').map((part) => parseUrl(part.trim()));

/** Reads the `ASSAY_NATS_*` variables. Empty ones count as unset. */
export function brokerAccessFrom(env: Readonly<Record<string, string | undefined>>): BrokerAccess {
  const setting = (name: string): string | undefined => env[`ASSAY_NATS_${name}`]?.trim() || undefined;
  const tls = { caFile: setting('CA'), certFile: setting('CERT'), keyFile: setting('KEY') };
  const [first] = urlsOf(setting('URL'));
  return {
    url: setting('URL'),
    user: setting('USER') ?? (decodeURIComponent(first?.username ?? '') || undefined),
    password: setting('PASSWORD'),
    credsFile: setting('CREDS'),
    tls: tls.caFile || tls.certFile ? tls : undefined,
  };
}

function readCreds(file: string): Uint8Array {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new UserError(`Cannot read the credentials file: ${messageOf(error)}. Check ASSAY_NATS_CREDS.`);
  }
}

export function connectionOptions({ url, user, password, credsFile, tls }: BrokerAccess): ConnectionOptions {
  const urls = urlsOf(url);
  const inUrl = (part: 'username' | 'password'): string | undefined =>
    decodeURIComponent(urls[0]?.[part] ?? '') || undefined;
  return {
    // Without their credentials, so that no message can show them.
    servers: urls.map(({ host }) => host),
    user: user ?? inUrl('username'),
    pass: password ?? inUrl('password'),
    authenticator: credsFile ? credsAuthenticator(readCreds(credsFile)) : undefined,
    tls: tls ?? (urls[0]?.protocol === 'tls:' ? {} : undefined),
    // The library's default gives up after ten tries.
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    pingInterval: 5000,
    maxPingOut: 3,
    noAsyncTraces: true,
  };
}
