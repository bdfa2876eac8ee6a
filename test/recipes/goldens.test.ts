import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Plan } from '@assay/contracts';
import { planGraph, planTask } from '@assay/machines/planning';
import { expect, test } from 'vitest';
import { FIXTURE_CONFIG } from './folders.ts';
import { catalog, expectGolden } from './goldens.ts';

const fixtures = readdirSync(join(FIXTURE_CONFIG, 'recipes')).map((file) => basename(file, '.recipe'));

test.each(fixtures)('%s lowers to its golden plan and graph', (recipe) => {
  const workspace = { snapshot: { key: 'k', chunks: 1, sha256: '0'.repeat(64) } };
  const task = { goal: 'The goal', recipe, workspace };
  const { plan } = planTask(task, catalog);
  expect(Plan.parse(plan)).toEqual(plan);
  expectGolden(`${recipe}.plan.json`, `${JSON.stringify(plan, null, 2)}\n`);
  expectGolden(`${recipe}.mmd`, `${planGraph(plan, task)}\n`);
});
