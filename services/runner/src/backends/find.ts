import { messageOf, UserError } from '@assay/contracts';
import type { Env } from '@assay/runtime/files';
import { execute } from '../execute.ts';
import type { Settings } from '../settings.ts';
import type { Backend } from './backend.ts';
import { bubblewrap } from './bubblewrap.ts';
import { container } from './container.ts';
import { docker } from './docker.ts';

const PROBE_TIMEOUT_MS = 20_000;

const REMEDY =
  'On Linux, install bubblewrap (`apt install bubblewrap`) and allow it user namespaces; anywhere, start ' +
  'Docker; or use `docker compose up`. See docs/sandbox.md.';

/** Bubblewrap is often installed where the kernel or a container will not let it work. */
async function proven(backend: Backend, settings: Settings): Promise<Backend> {
  const { exitCode, output } = await execute(backend, settings, {
    command: 'true',
    entries: [],
    dependencies: [],
    collect: 'nothing',
    timeoutMs: PROBE_TIMEOUT_MS,
    signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
  });
  if (exitCode !== 0) throw new Error(`a trial command failed: ${output.trim()}`);
  return backend;
}

async function findBackend(settings: Settings, env: Env, socketPath: string): Promise<Backend> {
  const { mode } = settings;
  if (mode === 'off')
    throw new UserError('Commands are refused, as ASSAY_SANDBOX is off. Unset it to run them.');
  const candidates = {
    bubblewrap: async () => proven(await bubblewrap(settings, env), settings),
    // No trial here: it would download the image for people who never run a command.
    docker: () => docker(settings, env),
    container: () => container(socketPath),
  };
  const reasons: string[] = [];
  for (const name of mode === 'auto' ? (['bubblewrap', 'docker'] as const) : [mode]) {
    try {
      return await candidates[name]();
    } catch (error) {
      reasons.push(`${name}: ${messageOf(error)}`);
    }
  }
  throw new UserError(`There is no sandbox, so commands are refused (${reasons.join('. ')}). ${REMEDY}`);
}

/** Looks on first use, and again after a failure, so that starting Docker later needs no restart. */
export function backendFinder(settings: Settings, env: Env, socketPath: string): () => Promise<Backend> {
  let found: Promise<Backend> | undefined;
  return () => {
    found ??= findBackend(settings, env, socketPath).catch((error) => {
      found = undefined;
      throw error;
    });
    return found;
  };
}
