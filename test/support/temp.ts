import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** Under `npm test` the temporary folder is the suite's own, and is removed at its end. */
export const tempFolder = (files = {}) => writeFiles(mkdtempSync(join(tmpdir(), 'assay-test-')), files);
