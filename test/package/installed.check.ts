import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { oneRevision, PARIS, QUESTION } from '../support/replies.ts';
import { startScriptedModel } from '../support/scripted-model.ts';
import { cleanEnv, modelEnv, ROOT, tempFolder, until } from '../support/stack.ts';

const FROM = process.env.INSTALL_FROM ?? 'tarball';
const hasPython = spawnSync('python3', ['-c', 'import ensurepip, venv']).status === 0;

const project = tempFolder({ 'package.json': '{ "private": true, "type": "module" }' });
const installed = join(project, 'node_modules', 'assay');
const assay = join(project, 'node_modules', '.bin', 'assay');
let model;

/** Without what `npm run` adds, which would point the project's npm at this checkout. */
function envWith(more) {
  const inherited = Object.entries(cleanEnv()).filter(
    ([name]) => !/^(npm_(?!config_(cache|registry)$)|INIT_CWD|NODE_(ENV|PATH)$)/.test(name),
  );
  return { ...Object.fromEntries(inherited), ...modelEnv(model), ASSAY_DATA: join(project, 'data'), ...more };
}
const run = async (command, args, { cwd = project, env = {} } = {}) =>
  (await promisify(execFile)(command, args, { cwd, env: envWith(env) })).stdout.trim();
const node = (script, env) => run(process.execPath, [script], { env });

async function source() {
  if (FROM === 'git')
    return `git+${pathToFileURL(ROOT).href.replace(/\/$/, '')}#${await run('git', ['rev-parse', 'HEAD'], { cwd: ROOT })}`;
  const [{ filename }] = JSON.parse(
    await run('npm', ['pack', '--json', '--pack-destination', project], { cwd: ROOT }),
  );
  return join(project, filename);
}

beforeAll(async () => {
  model = await startScriptedModel(oneRevision);
  await run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', await source()]);
  for (const folder of ['test/package/fixtures', 'examples/client', 'examples/library', 'examples/python'])
    cpSync(join(ROOT, folder), project, { recursive: true });
});
afterAll(async () => {
  await model?.close();
  rmSync(project, { recursive: true, force: true });
});

describe(`installed from ${FROM}`, () => {
  test('assay run completes a task', async () => {
    const result = JSON.parse(await run(assay, ['run', QUESTION, '--json']));
    expect(result).toMatchObject({ status: 'accepted', output: PARIS, revisions: 1 });
  });

  test('assay init writes a config folder that passes assay lint', async () => {
    await run(assay, ['init', 'own']);
    await run(assay, ['lint', '--config', 'own']);
    expect(readdirSync(join(project, 'own', 'recipes'))).not.toEqual([]);
  });

  test('it carries the schemas, and no source or test', async () => {
    const script = "require('assay/schemas/task.schema.json').title";
    expect(await run(process.execPath, ['--input-type=commonjs', '-p', script])).toBe('Task');
    const files = readdirSync(installed, { recursive: true }).filter(
      (file) => !file.startsWith('node_modules'),
    );
    expect(files.filter((file) => /(?<!\.d)\.ts$|\.test\./.test(file))).toEqual([]);
  });

  test('importing it loads neither the machines nor the models', async () => {
    const loaded = [...new Set((await node('loaded.mjs')).split('\n'))].sort();
    expect(loaded).toEqual(['@nats-io/transport-node', '@opentelemetry/api', 'assay', 're2js', 'zod']);
  });

  test.each(['nodenext', 'preserve'])('its types check in a strict %s project', async (module) => {
    const flags = [
      '--strict',
      '--exactOptionalPropertyTypes',
      '--skipLibCheck',
      'false',
      '--noEmit',
      '--types',
      '',
    ];
    const tsc = [
      join(ROOT, 'node_modules/typescript/bin/tsc'),
      '--module',
      module,
      '--target',
      'es2022',
      ...flags,
    ];
    expect(
      await run(process.execPath, [...tsc, 'consumer.mts']).catch(({ stdout, message }) => stdout || message),
    ).toBe('');
  });

  test('the library works, and leaves nothing open', async () => {
    expect(await node('improve.mjs', { ASSAY_MODEL: 'drafter' })).toBe(`accepted ${PARIS}`);
    expect(await node('handles.mjs')).toBe('issues accepted false');
  });
});

describe('with assay up', () => {
  let up;
  let stack;
  beforeAll(async () => {
    const args = ['up', '--port', '0', '--http-port', '0'];
    up = spawn(assay, args, { cwd: project, env: envWith(), stdio: ['ignore', 'ignore', 'inherit'] });
    const file = join(project, 'data', 'stack.json');
    await until(() => existsSync(file) || up.exitCode !== null);
    stack = JSON.parse(readFileSync(file, 'utf8'));
  });
  afterAll(async () => {
    if (up?.kill()) await once(up, 'exit');
  });

  test('the client example runs a task', async () => {
    expect(await node('run.mjs', { ASSAY_NATS_URL: stack.natsUrl })).toBe(`accepted ${PARIS}`);
  });

  test('the gateway serves the review page', async () => {
    const page = await fetch(stack.httpUrl);
    const script = /<script[^>]* src="([^"]+)"/.exec(await page.text())?.[1];
    expect((await fetch(new URL(script, stack.httpUrl))).headers.get('content-type')).toContain('javascript');
  });

  test.runIf(hasPython)('the Python example finds its results after it is killed', async () => {
    await run('python3', ['-m', 'venv', 'venv']);
    const python = join(project, 'venv', 'bin', 'python');
    await run(python, ['-m', 'pip', 'install', '--quiet', 'nats-py']);
    const [args, env] = [
      ['batch.py', `One. ${QUESTION}`, `Two. ${QUESTION}`],
      { ASSAY_NATS_URL: stack.natsUrl },
    ];
    const before = model.requests.length;
    let release;
    const killed = new Promise((resolve) => (release = resolve));
    model.setScript((request) => killed.then(() => oneRevision(request)));

    const first = spawn(python, args, { cwd: project, env: envWith(env), stdio: 'inherit' });
    await until(() => model.requests.length === before + 2 || first.exitCode !== null);
    first.kill('SIGKILL');
    release();
    await until(() => model.requests.length === before + 8 || first.exitCode !== null);

    const results = (await run(python, args, { env })).split('\n').map((line) => JSON.parse(line));
    expect(results).toMatchObject([{ output: PARIS }, { output: PARIS }]);
    expect(model.requests.length).toBe(before + 8);
    expect(JSON.parse(await run(python, ['batch.py', ' '], { env })).reason).toBe('invalid_task');
  });
});
