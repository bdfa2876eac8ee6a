// Turns HumanEvalPack's JavaScript tasks into a set for `assay eval`, with a workspace for each:
//   node test/eval/humanevalpack.mjs humanevalpack-js.jsonl FOLDER
// The loop is given the buggy solution and the visible tests. The full tests only score it.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rowsOf, SLOW_MODEL_BUDGET } from './rows.mjs';

const [source, folder] = process.argv.slice(2);
if (!folder) throw new Error('Name the JSON Lines file of the benchmark, and then a folder for the set.');

const command = (run) => [{ type: 'command', run, file: 'solution.js', timeoutSeconds: 60 }];

const lines = rowsOf(source).map((row) => {
  const id = row.task_id.replace('/', '-');
  mkdirSync(join(folder, id), { recursive: true });
  copyFileSync(new URL('run-tests.cjs', import.meta.url), join(folder, id, 'test.cjs'));
  writeFileSync(join(folder, id, 'examples.js'), row.example_test);
  return JSON.stringify({
    id,
    goal: `${row.instruction}\n\nThe existing solution has a bug. Fix it.`,
    draft: (row.declaration + row.buggy_solution).trim(),
    recipe: 'answer',
    workspace: id,
    checks: command('node test.cjs'),
    budget: SLOW_MODEL_BUDGET,
    scoredBy: command(`cat > examples.js <<'FULL_TESTS'\n${row.test}\nFULL_TESTS\nnode test.cjs`),
  });
});
writeFileSync(join(folder, 'humanevalpack.jsonl'), `${lines.join('\n')}\n`);
