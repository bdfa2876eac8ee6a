import { expect, test } from 'vitest';
import { refusalsOf } from './refusals.ts';

test('of submitted tasks, those refused are found under their generated ids', async () => {
  const conflict = { status: 'failed', reason: 'id_conflict' };
  const invalid = { status: 'failed', reason: 'invalid_task' };
  const states = { _1: conflict, _3: { status: 'failed', reason: 'model_unavailable' }, _4: invalid };
  const client = { get: async (id) => states[id] ?? Promise.reject(new Error('not_found')) };
  const receipts = ['taken', 'new', '_3', '_4'].map((id, index) => ({ id, seq: index + 1 }));
  expect(await refusalsOf(client, receipts)).toEqual([
    { id: 'taken', refusal: conflict },
    { id: '_4', refusal: invalid },
  ]);
});
