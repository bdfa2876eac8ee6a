import { expect, test } from 'vitest';
import { editedSources } from './build.mjs';
import { describeFailure, runSeeds, seedsFrom } from './launch.mjs';
import { MUTANTS } from './mutants.mjs';

const ONLY_TO_END_A_HANG = { timeout: 900_000 };

test(
  '2,000 seeds keep every promise, and reach every fault and every ending',
  ONLY_TO_END_A_HANG,
  async () => {
    const { ran, failures, unreached } = await runSeeds(seedsFrom(1, 2000));
    expect(failures.map(describeFailure)).toEqual([]);
    expect({ ran, unreached }).toEqual({ ran: 2000, unreached: [] });
  },
);

test('a seed tells the same story alone as after others', async () => {
  const [alone, after] = await Promise.all([
    runSeeds([7], { withHistory: true }),
    runSeeds(seedsFrom(1, 7), { withHistory: true }),
  ]);
  expect(alone.histories[7].length).toBeGreaterThan(10);
  expect(after.histories[7]).toEqual(alone.histories[7]);
});

test.each(MUTANTS)('the mutant "$name" still fits the source', ({ edits }) => {
  expect(editedSources(edits).size).toBe(1);
});
