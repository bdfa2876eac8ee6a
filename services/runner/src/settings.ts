import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { UserError } from '@assay/contracts';
import { cacheFolder, type Env } from '@assay/runtime/files';

export const MB = 2 ** 20;
const MODES = ['auto', 'bubblewrap', 'docker', 'container', 'off'] as const;
/** Far past any real limit, and in seconds still within what a timer can hold. */
const LARGEST_NUMBER = 2_000_000;

function wholeNumber(env: Env, name: string, fallback: number): number {
  const text = env[name]?.trim();
  if (!text) return fallback;
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= LARGEST_NUMBER) return Number(text);
  throw new UserError(`${name} is "${text}". Set it to a whole number from 1 to ${LARGEST_NUMBER}.`);
}

function modeOf(env: Env): (typeof MODES)[number] {
  const text = env.ASSAY_SANDBOX?.trim() || 'auto';
  const mode = MODES.find((known) => known === text);
  if (!mode) throw new UserError(`ASSAY_SANDBOX is "${text}". Set it to one of: ${MODES.join(', ')}.`);
  return mode;
}

const listOf = (text: string | undefined, separator: string): string[] =>
  (text ?? '')
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);

export function readSettings(env: Env) {
  const own = [env.HOME, homedir(), env.ASSAY_DATA, env.ASSAY_CONFIG];
  return {
    mode: modeOf(env),
    image: env.ASSAY_SANDBOX_IMAGE?.trim() || 'node:24-bookworm-slim',
    concurrency: wholeNumber(env, 'ASSAY_SANDBOX_CONCURRENCY', 2),
    seconds: wholeNumber(env, 'ASSAY_SANDBOX_SECONDS', 300),
    setupSeconds: wholeNumber(env, 'ASSAY_SANDBOX_SETUP_SECONDS', 900),
    memoryMb: wholeNumber(env, 'ASSAY_SANDBOX_MEMORY_MB', 2048),
    processes: wholeNumber(env, 'ASSAY_SANDBOX_PROCESSES', 1024),
    outputMb: wholeNumber(env, 'ASSAY_SANDBOX_OUTPUT_MB', 16),
    diskMb: wholeNumber(env, 'ASSAY_SANDBOX_DISK_MB', 1024),
    toolFolders: listOf(env.ASSAY_SANDBOX_TOOLS, delimiter).map((folder) => resolve(folder)),
    preparedFolder: env.ASSAY_SANDBOX_DEPS?.trim() ? resolve(env.ASSAY_SANDBOX_DEPS.trim()) : undefined,
    setupCache: resolve(join(cacheFolder(env), 'setups')),
    setupEnv: Object.fromEntries(
      listOf(env.ASSAY_SANDBOX_SETUP_ENV, ',').flatMap((name) => (env[name] ? [[name, env[name]]] : [])),
    ) as Record<string, string>,
    /** Kept from commands even when they lie inside a folder that commands can read. */
    secretFolders: own.flatMap((folder) => (folder ? [resolve(folder)] : [])),
  };
}

export type Settings = ReturnType<typeof readSettings>;
