import { readFileSync } from 'node:fs';
import { decodeText, messageOf, UserError } from '@assay/contracts';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file. Check the path.',
  EISDIR: 'it is a folder. Name a file.',
  EACCES: 'permission was denied. Make it readable.',
};

/** Reads a file that a person saved, or standard input for `-`. Line endings are left as they are. */
export function readTextFile(path: string): string {
  const name = path === '-' ? 'standard input' : path;
  let bytes: Uint8Array;
  try {
    bytes = readFileSync(path === '-' ? 0 : path);
  } catch (error) {
    const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw new UserError(`Cannot read ${name}: ${cause}`);
  }
  const text = decodeText(bytes);
  if (text === null) throw new UserError(`Cannot read ${name}: it is not UTF-8 text. Save it as UTF-8.`);
  return text;
}
