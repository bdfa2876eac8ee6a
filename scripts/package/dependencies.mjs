import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../toolchain.mjs';

export const manifestOf = (folder) => JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));

const foldersOf = (pattern) =>
  pattern.endsWith('/*')
    ? readdirSync(join(root, pattern, '..'), { withFileTypes: true })
        .filter((entry) => entry.isDirectory())
        .map(({ name }) => pattern.replace('*', name))
    : pattern;

/** The package holds the code of every workspace, so it depends on all that they do. */
export function packageDependencies() {
  const ranges = new Map();
  for (const folder of manifestOf('.').workspaces.flatMap(foldersOf)) {
    for (const [name, range] of Object.entries(manifestOf(folder).dependencies ?? {})) {
      if (ranges.has(name) && ranges.get(name) !== range)
        throw new Error(
          `${folder} wants ${name} ${range}, and another workspace ${ranges.get(name)}. Use one.`,
        );
      if (!name.startsWith('@assay/')) ranges.set(name, range);
    }
  }
  return Object.fromEntries([...ranges].sort(([one], [other]) => one.localeCompare(other, 'en')));
}
