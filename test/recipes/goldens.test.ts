import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Plan } from '@assay/contracts';
import { PROMPT_IDS } from '@assay/contracts/prompts';
import { planGraph, planTask } from '@assay/machines/planning';
import { requireConfig } from '@assay/runtime/config';
import { expect, test } from 'vitest';
import { FIXTURE_CONFIG } from './folders.ts';

const GOLDENS = join(import.meta.dirname, 'goldens');
const config = await requireConfig({ ASSAY_CONFIG: FIXTURE_CONFIG });
// Rewording a built-in prompt is no change to how a recipe lowers.
const promptIds = [...PROMPT_IDS, ...Object.keys(config.catalog.prompts)];
const catalog = { ...config.catalog, prompts: Object.fromEntries(promptIds.map((id) => [id, '…'])) };
const fixtures = readdirSync(join(FIXTURE_CONFIG, 'recipes')).map((file) => basename(file, '.recipe'));

function expectGolden(name, text) {
  if (process.env.UPDATE_GOLDEN === '1') {
    mkdirSync(GOLDENS, { recursive: true });
    writeFileSync(join(GOLDENS, name), text);
  }
  expect(text, 'if the change is meant, rerun with UPDATE_GOLDEN=1').toBe(
    readFileSync(join(GOLDENS, name), 'utf8'),
  );
}

test.each(fixtures)('%s lowers to its golden plan and graph', (recipe) => {
  const workspace = { snapshot: { key: 'k', chunks: 1, sha256: '0'.repeat(64) } };
  const task = { goal: 'The goal', recipe, workspace };
  const { plan } = planTask(task, catalog);
  expect(Plan.parse(plan)).toEqual(plan);
  expectGolden(`${recipe}.plan.json`, `${JSON.stringify(plan, null, 2)}\n`);
  expectGolden(`${recipe}.mmd`, `${planGraph(plan, task)}\n`);
});
