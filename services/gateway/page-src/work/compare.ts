import type { ChangeObject } from 'diff';
import { linesOf, type Row } from './rows.ts';

/** Set by `/vendor/diff.js`. */
declare const Diff: typeof import('diff');

const LINES_TIMEOUT_MS = 1500;
const MOST_PAIRS = 300;
const MOST_WORD_EDITS = 200;
/** Below this share of common text, two lines are unrelated and marking their words is noise. */
const LEAST_SHARED = 0.3;

function markWords(removed: Row, added: Row): void {
  const parts = Diff.diffWordsWithSpace(removed.text, added.text, { maxEditLength: MOST_WORD_EDITS }) ?? [];
  const shared = parts.reduce(
    (sum, part) => sum + (part.added || part.removed ? 0 : part.value.trim().length),
    0,
  );
  if (shared < LEAST_SHARED * Math.min(removed.text.trim().length, added.text.trim().length)) return;
  const mark = (row: Row, own: ChangeObject<string>[]) => {
    let to = 0;
    row.marks = own.flatMap((part) => {
      to += part.value.length;
      return part.added || part.removed ? [{ from: to - part.value.length, to, className: 'changed' }] : [];
    });
  };
  mark(
    removed,
    parts.filter((part) => !part.added),
  );
  mark(
    added,
    parts.filter((part) => !part.removed),
  );
}

/** What a revision changed. Drafts too unlike to align in time show as one replaced by the other. */
export function compareRows(before: string, after: string): Row[] {
  const [earlier, later] = [linesOf(before), linesOf(after)];
  const parts = Diff.diffArrays(earlier, later, { timeout: LINES_TIMEOUT_MS }) ?? [
    { value: earlier, added: false, removed: true },
    { value: later, added: true, removed: false },
  ];
  let [line, pairs] = [1, 0];
  let previous: Row[] = [];
  return parts.flatMap(({ value, added, removed }) => {
    const kind = added ? 'added' : removed ? 'removed' : 'plain';
    const rows = value.map((text): Row => ({ kind, text, line: removed ? line : line++ }));
    for (const [index, row] of (added ? rows : []).entries()) {
      const old = previous[index];
      if (old?.kind === 'removed' && pairs++ < MOST_PAIRS) markWords(old, row);
    }
    previous = rows;
    return rows;
  });
}
