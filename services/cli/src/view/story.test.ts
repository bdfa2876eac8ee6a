import { expect, test } from 'vitest';
import { resultLines } from './story.ts';

test('a result names the changes that were discarded, and counts old warnings', () => {
  const result = {
    ...{ status: 'accepted', clearedBy: 'model', score: 100, revisions: 1, output: '{}', traceId: 't' },
    findings: [{ inherited: true }, { inherited: true }],
    trail: [{ revision: 0 }, { revision: 1, discarded: ["remove $['a']: no finding unlocks it"] }],
    warnings: [],
    usage: { calls: 1, inputTokens: 1, outputTokens: 1, usd: null },
  };
  expect(
    resultLines(result, {})
      .map(([text]) => text)
      .slice(1, -1),
  ).toEqual([
    '  2 warnings that your draft already had, listed by --json',
    "  discarded in round 1: remove $['a']: no finding unlocks it",
  ]);
});
