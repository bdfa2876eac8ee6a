import { Plan } from '@assay/contracts';
import { planTask } from '@assay/machines/planning';
import { requireConfig } from '@assay/runtime/config';
import { expect, test } from 'vitest';

test('a bare goal gets the answer recipe', async () => {
  const { catalog } = await requireConfig({});
  const { plan, route } = planTask({ goal: 'Say hello' }, catalog);
  expect(route.recipe).toBe('answer');
  expect(Plan.parse(plan)).toEqual(plan);
  expect(plan.revision.max).toBe(2);
  expect(Object.keys(plan.prompts)).toEqual(['draft', 'revise', 'critique']);
});
