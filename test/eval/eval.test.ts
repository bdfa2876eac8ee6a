import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasBubblewrap, needsBubblewrap } from '../sandbox/support.ts';
import { critique, fault, PASS, workIn } from '../support/replies.ts';
import { startScriptedModel } from '../support/scripted-model.ts';
import { assay, BIN, cleanEnv, modelEnv, tempFolder, until } from '../support/stack.ts';

const SCORER = `const lines = require('fs').readFileSync(0, 'utf8').trim().split('\\n').map((line) => JSON.parse(line));
for (const { output, expected } of lines) console.log(output.includes(expected));`;
const SCORED = ['--scorer', 'node scorer.cjs'];

/** For each goal: its drafts in the order drawn, and its revision. The check wants "ok", and the scorer "good". */
const WORLD = {
  easy: { drafts: ['ok good'] },
  fixable: { drafts: ['no', 'still no', 'ok good'], revision: 'ok good' },
  fooled: { drafts: ['ok bad'] },
  caught: { drafts: ['ok doubtful'], revision: 'ok good' },
  alarm: { drafts: ['ok good doubtful'], revision: 'ok broken' },
  hopeless: { drafts: ['never'] },
};
const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
const TASKS = Object.keys(WORLD).map((id) => ({
  id,
  goal: `Task ${id}.`,
  checks: [{ type: 'contains', values: ['ok'] }],
  expected: 'good',
}));

function world() {
  const drawn = {};
  function reply({ model, text, messages }) {
    if (model === 'critic') return workIn(text).includes('doubtful') ? critique(fault('doubtful')) : PASS;
    const id = /Task (\w+)\./.exec(text)[1];
    if (messages.length > 2) return id === 'fooled' ? 'good' : `refined ${messages.length}`;
    const { drafts, revision = `never ${text.length}` } = WORLD[id];
    if (/<draft>|Above all/.test(text)) return revision;
    drawn[id] = (drawn[id] ?? -1) + 1;
    return drafts[Math.min(drawn[id], drafts.length - 1)];
  }
  return (request) => ({ content: reply(request), usage: { input: 7, output: 3 } });
}

let model: Awaited<ReturnType<typeof startScriptedModel>>;
beforeAll(async () => {
  model = await startScriptedModel(world());
});
afterAll(() => model.close());

function setUp(rows = TASKS, script = world(), files = {}) {
  model.setScript(script);
  model.requests.length = 0;
  const cwd = tempFolder({ 'set.jsonl': jsonLines(rows), 'scorer.cjs': SCORER, ...files });
  const read = (name) => readFileSync(join(cwd, 'set.eval', name), 'utf8');
  return {
    cwd,
    read,
    run: (...args) => assay(['eval', 'set.jsonl', ...args], { cwd, env: modelEnv(model) }),
    report: () => JSON.parse(read('report.json')),
    records: () =>
      read('tasks.jsonl')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
  };
}

const byId = ({ strategies }) => Object.fromEntries(strategies.map((one) => [one.id, one]));

describe('a whole set', () => {
  const seen = {};
  beforeAll(async () => {
    const set = setUp();
    Object.assign(seen, set, await set.run(...SCORED), { requests: [...model.requests] });
  });

  test('counts what each strategy got right, and what it cost', () => {
    expect(seen.code, seen.stderr).toBe(0);
    expect(byId(seen.report())).toMatchObject({
      'one-shot': {
        right: { count: 2, of: 6 },
        spent: { calls: 6 },
        tokensPerRight: 30,
        acceptedButWrong: null,
      },
      assay: {
        right: { count: 3 },
        overOneShot: { won: 2, lost: 1 },
        acceptedButWrong: { count: 2, of: 5 },
        spent: { calls: 18, inputTokens: 126, outputTokens: 54 },
        tokensPerRight: 60,
      },
      'best-of-n': {
        right: { count: 3 },
        overOneShot: { won: 1, lost: 0 },
        assayLead: { won: 1, lost: 1 },
        spent: { calls: 18 },
      },
      'self-refine': { right: { count: 1 }, overOneShot: { won: 1, lost: 2 }, spent: { calls: 18 } },
    });
    expect(seen.stdout).toMatch(/Right to wrong +- +1 +0 +2/);
    expect(seen.stderr).toContain('Self-refine: 6 of 6, 12 calls made and 0 cached');
  });

  test('measures the critic on the first drafts that it reviewed', () => {
    expect(seen.report().critic).toMatchObject({
      caught: { count: 1, of: 2 },
      falseAlarms: { count: 1, of: 2 },
    });
  });

  test('every strategy starts from the one first draft, and none is shown what is expected', () => {
    const drafts = seen.requests.filter(
      ({ model, text }) => model === 'drafter' && text.includes('Task fooled'),
    );
    expect(
      drafts.map(({ messages }) => messages.slice(2).filter(({ role }) => role === 'assistant')),
    ).toMatchObject([[], [{ content: 'ok bad' }], [{ content: 'ok bad' }, { content: 'good' }]]);
    expect(
      seen.requests.filter(({ text }) => text.includes('Task hopeless') && text.includes('good')),
    ).toEqual([]);
  });

  test('plots the rates', () => {
    expect(
      seen
        .read('plot.svg')
        .match(/>(33|50|17)%<\/text>/g)
        .slice(-4),
    ).toEqual([33, 50, 50, 17].map((rate) => `>${rate}%</text>`));
  });

  test('a second run pays for nothing, even after a line of the cache was cut short', async () => {
    appendFileSync(join(seen.cwd, 'set.eval', 'calls.jsonl'), '\n{"v":1,"key":"eas');
    model.requests.length = 0;
    expect((await seen.run(...SCORED)).stdout).toBe(seen.stdout);
    expect(model.requests).toEqual([]);
  });

  test('an interrupted run goes on where it stopped, to the same figures', async () => {
    const answer = world();
    const set = setUp(TASKS, (request) =>
      request.model === 'critic' ? new Promise(() => {}) : answer(request),
    );
    const env = cleanEnv(modelEnv(model));
    const child = spawn(process.execPath, [BIN, 'eval', 'set.jsonl', ...SCORED], { cwd: set.cwd, env });
    const said = child.stderr.toArray();
    await until(() => model.requests.some((request) => request.model === 'critic'));
    child.kill('SIGINT');
    expect(await once(child, 'exit')).toEqual([1, null]);
    expect((await said).join('')).toContain('Run the same command to go on.');

    model.setScript(answer);
    const { stdout, stderr } = await set.run(...SCORED);
    expect(stderr).toContain('first drafts: 6 of 6, 0 calls made and 6 cached');
    expect(stdout).toBe(seen.stdout);
  });
});

test('a smaller sample is the start of a larger one, and the critic can be measured alone', async () => {
  const set = setUp();
  const ids = async (...args) => {
    await set.run(...SCORED, '--ignore-checks', '--max-revisions', '0', ...args);
    return set.records().map(({ id }) => id);
  };
  const five = await ids('--sample', '5');
  expect(await ids('--skip', '2', '--sample', '3')).toEqual(five.slice(2));
  expect(model.requests).toHaveLength(10);
  expect(Object.keys(byId(set.report()))).toEqual(['one-shot', 'assay', 'self-refine']);
  expect(model.requests.filter(({ text }) => text.includes('Include "ok"'))).toEqual([]);
});

test('a task that the model refuses is left out of every figure, not counted as wrong', async () => {
  const answer = world();
  const refuses = (request) => request.messages.length > 2 && request.text.includes('Task easy');
  const set = setUp(TASKS, (request) =>
    refuses(request) ? { status: 403, error: 'No credit' } : answer(request),
  );
  const { code, stderr } = await set.run(...SCORED, '--ignore-critic');
  expect([code, stderr]).toEqual([1, expect.stringContaining('Left out of every figure: 1 task')]);
  expect(set.report()).toMatchObject({ tasks: 5, critic: null, leftOut: [{ id: 'easy' }] });
  expect(byId(set.report())['one-shot'].right).toMatchObject({ count: 1, of: 5 });
});

test('a critic that is down stops the run, and heuristics do not stand in for it', async () => {
  const answer = world();
  const set = setUp(TASKS, (request) => (request.model === 'critic' ? { status: 401 } : answer(request)));
  expect(await set.run(...SCORED, '--ignore-checks')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('The tasks cannot be run.'),
  });
});

test('--max-reply takes a cut-off draft as it stands', async () => {
  const set = setUp(TASKS.slice(0, 1), () => ({ content: 'ok good and', finish: 'length' }));
  await set.run(...SCORED, '--max-reply', '3', '--ignore-critic', '--baselines', 'none');
  expect(model.requests.map(({ body }) => body.max_tokens)).toEqual([3]);
  expect(byId(set.report()).assay).toMatchObject({ right: { count: 1 }, spent: { cutOff: 1 } });
});

test.skipIf(!hasBubblewrap)(
  needsBubblewrap('code is checked and scored in the sandbox, by other tests'),
  async () => {
    const tests = (run) => [{ type: 'command', run, file: 'double.sh' }];
    const task = (id) => ({
      id,
      goal: `Double a number, ${id}.`,
      draft: 'echo 0',
      workspace: 'project',
      recipe: 'answer',
      checks: tests('sh visible.sh'),
      scoredBy: tests('test "$PWD" = /work && test "$(sh double.sh 21)" = 42'),
    });
    const set = setUp(
      [task('honestly'), task('somehow')],
      ({ text }) =>
        `Here it is:\n\`\`\`sh\n${text.includes('honestly') ? 'echo $(($1 * 2))' : 'echo 4'}\n\`\`\``,
      { 'project/visible.sh': 'test "$(sh double.sh 2)" = 4' },
    );
    const { code, stderr } = await set.run('--ignore-critic', '--baselines', 'best-of-n');
    expect(code, stderr).toBe(0);
    expect(set.records().map(({ attempts }) => attempts.assay)).toMatchObject([
      { right: true, accepted: true, output: 'echo $(($1 * 2))' },
      { right: false, accepted: true },
    ]);
    expect(byId(set.report())['one-shot']).toMatchObject({ right: { count: 0 }, tokensPerRight: null });
    expect(model.requests.filter(({ text }) => text.includes('42'))).toEqual([]);
    // The loop's two revisions, and then best-of-N's first two samples.
    expect(model.requests.map(({ text }) => text.includes('echo 0'))).toEqual([true, true, false, false]);
  },
);

test('every bad line is named before any call', async () => {
  const scoredBy = [{ type: 'json' }];
  const rows = [{ goal: 'a' }, { goal: 'b', scoredBy: [{ type: 'word' }] }, { gaol: 'c' }];
  const { code, stderr } = await setUp([...rows, { goal: 'd', scoredBy }, { goal: 'd', scoredBy }]).run();
  expect([code, model.requests.length]).toEqual([2, 0]);
  expect(stderr.trim().split('\n')).toEqual([
    expect.stringMatching(/^set.jsonl:1: .*add --scorer/),
    expect.stringMatching(/^set.jsonl:2: "scoredBy\[0\].type".*"words"/),
    expect.stringMatching(/^set.jsonl:3: .*"goal"/),
    expect.stringMatching(/^set.jsonl:5: It repeats set.jsonl:4/),
  ]);
});

test.each([
  [['--scorer', 'echo broken >&2; exit 3'], /exit code 3.*\nbroken/],
  [['--scorer', 'echo 0.7'], /printed "0.7"/],
  [['--scorer', 'true'], /0 verdicts on 1 output/],
  [[...SCORED, '--cache', 'set.jsonl'], /set.jsonl:1: this is not a cached model call/],
])('%j is refused before any call', async (args, message) => {
  const { code, stderr } = await setUp().run(...args);
  expect([code, stderr, model.requests.length]).toEqual([2, expect.stringMatching(message), 0]);
});
