import { readFileSync } from 'node:fs';

/** So that a slow or busy machine changes no result. */
export const SLOW_MODEL_BUDGET = { seconds: 86_400 };

export function rowsOf(file) {
  if (!file) throw new Error('Name the JSON Lines file of the benchmark.');
  return readFileSync(file, 'utf8')
    .split('\n')
    .flatMap((line) => (line.trim() ? JSON.parse(line.trim()) : []));
}
