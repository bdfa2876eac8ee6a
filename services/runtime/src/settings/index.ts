import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { UserError } from '@assay/contracts';
import type { Env } from '../files/index.ts';

/** An empty variable counts as unset, because compose passes unset ones on as empty. */
export const textSetting = (env: Env, name: string): string | undefined => env[name]?.trim() || undefined;

export function numberSetting(env: Env, name: string, fallback: number, least = 1): number {
  const text = textSetting(env, name);
  if (text === undefined) return fallback;
  const value = Number(text);
  if (Number.isFinite(value) && value >= least) return value;
  throw new UserError(`${name} is "${text}". Set it to a number of at least ${least}, or unset it.`);
}

export function switchSetting(env: Env, name: string, fallback: boolean): boolean {
  const text = textSetting(env, name)?.toLowerCase();
  if (text === undefined) return fallback;
  if (['1', 'true', 'yes', 'on'].includes(text)) return true;
  if (['0', 'false', 'no', 'off'].includes(text)) return false;
  throw new UserError(`${name} is "${text}". Set it to true or false.`);
}

/** Where a stack keeps its store, credentials and logs. */
export function dataFolder(env: Env): string {
  const shared = textSetting(env, 'XDG_DATA_HOME') ?? join(homedir(), '.local', 'share');
  return resolve(textSetting(env, 'ASSAY_DATA') ?? join(shared, 'assay'));
}

/** Where a person can read a trace. `ASSAY_TRACE_URL` holds `{id}`; the default is compose's Jaeger. */
export const traceUrl = (env: Env, traceId: string): string =>
  (textSetting(env, 'ASSAY_TRACE_URL') ?? 'http://127.0.0.1:16686/trace/{id}').replace('{id}', traceId);
