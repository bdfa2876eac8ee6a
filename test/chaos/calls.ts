import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

/** Writes the model's program as one file that plain Node runs. */
export function bundleModel(folder) {
  const outfile = join(folder, 'model.mjs');
  const entryPoints = [fileURLToPath(new URL('model.ts', import.meta.url))];
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm' });
  return outfile;
}

/** The calls in what that program printed, in the order of their arrival. */
export function callsIn(output) {
  const calls = new Map();
  for (const line of output.split('\n').filter((text) => text.startsWith('{"id"'))) {
    const part = JSON.parse(line);
    calls.set(part.id, { ...calls.get(part.id), ...part });
  }
  return [...calls.values()];
}
