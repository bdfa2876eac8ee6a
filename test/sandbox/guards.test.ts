import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  folderWith,
  hasBubblewrap,
  listener,
  needsBubblewrap,
  runnerWith,
  START_PROCESSES,
  TAKE_MEMORY,
} from './support.ts';

let sleepers = 0;
/** A command that can be told from every other process on the machine. */
function sleeper() {
  const seconds = `100.${process.pid}0${++sleepers}`;
  const isIt = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  return { command: `sleep ${seconds}`, running: () => readdirSync('/proc').some(isIt) };
}
const eventually = (read) => expect.poll(read, { timeout: 60_000 });

describe.skipIf(!hasBubblewrap)(needsBubblewrap('a command in bubblewrap'), () => {
  test('reaches no listener, by port or by socket file, but can use its own loopback', async () => {
    const { run } = await runnerWith();
    const port = await listener();
    const file = await listener({ path: join(folderWith(), 'listener.sock') });
    const own = `node -e 'const s = net.createServer((c) => c.end("own")).listen(0, "localhost", () =>
      net.connect(s.address().port, "localhost").on("close", () => s.close()).pipe(process.stdout))'`;
    expect((await run(`${port.reach}; ${file.reach}; ${own}`)).output).toBe('ECONNREFUSED\nENOENT\nown');
    expect([port.seen.connections, file.seen.connections]).toEqual([0, 0]);
  });

  test('sees no secret in the environment, the home folder or the data folder', async () => {
    const tools = folderWith({ 'bin/tool': { script: '#!/bin/sh\necho tool ran' }, 'data/creds': 'hunter2' });
    const home = folderWith({ '.npmrc': 'hunter2' });
    vi.stubEnv('OPENAI_API_KEY', 'hunter2');
    onTestFinished(() => vi.unstubAllEnvs());
    chmodSync(tools, 0o755);
    const { run } = await runnerWith({
      HOME: home,
      ASSAY_DATA: join(tools, 'data'),
      ASSAY_SANDBOX_TOOLS: tools,
      ASSAY_MODEL_KEY: 'hunter2',
      ASSAY_SANDBOX_SETUP_ENV: 'ASSAY_MODEL_KEY',
    });
    const { output } = await run(
      `tool; env; cat /proc/*/environ ~/.npmrc ${home}/.npmrc ${tools}/data/creds`,
    );
    expect(output).toContain('tool ran');
    expect(output).toContain('HOME=/tmp/home');
    expect(output).not.toContain('hunter2');
  });

  test('is not root, and writes nothing outside the copy', async () => {
    const { run } = await runnerWith();
    const outside = folderWith({ file: 'mine' });
    const folder = folderWith({ out: { link: outside } });
    const tries = [`${outside}/file`, 'out/new', '../new', '/usr/new', '/etc/new', '/dev/new', 'inside'];
    const command = `for f in ${tries.join(' ')}; do (echo x > $f) 2>/dev/null && echo $f; done; whoami; grep CapEff /proc/self/status`;
    expect((await run(command, { folder, keepChanges: true })).output).toBe(
      'inside\nsandbox\nCapEff:\t0000000000000000\n',
    );
    expect(readdirSync(outside)).toEqual(['file']);
    expect(readFileSync(join(outside, 'file'), 'utf8')).toBe('mine');
  });

  test("is stopped at its time limit, which a caller cannot raise past the operator's", async () => {
    const { run } = await runnerWith({ ASSAY_SANDBOX_SECONDS: '1' });
    const folder = folderWith();
    const endless = 'trap "" TERM; touch half-done; while :; do sleep 1; done';
    const [asked, capped] = await Promise.all([
      run(endless, { timeoutMs: 200, folder, keepChanges: true }),
      run(endless, { timeoutMs: 1e12 }),
    ]);
    expect(asked).toMatchObject({
      exitCode: null,
      timedOut: true,
      output: expect.stringContaining('0.2 seconds'),
    });
    expect(capped).toMatchObject({ timedOut: true, output: expect.stringContaining('1 second.') });
    expect(existsSync(join(folder, 'half-done'))).toBe(false);
  });

  test('is stopped when it takes too much memory', async () => {
    const { run } = await runnerWith({ ASSAY_SANDBOX_MEMORY_MB: '64' });
    const ran = await run(TAKE_MEMORY, { timeoutMs: 30_000 });
    expect(ran).toMatchObject({
      exitCode: null,
      timedOut: false,
      output: expect.stringContaining('used more than 64 MB'),
    });
  });

  test('cannot start processes without end', async () => {
    const { run } = await runnerWith({ ASSAY_SANDBOX_PROCESSES: '20' });
    const { output, timedOut } = await run(START_PROCESSES, { timeoutMs: 30_000 });
    expect(timedOut).toBe(false);
    expect(output).toMatch(/more than 20 processes|fork/i);
    expect(output.match(/started/g).length).toBeLessThan(60);
  });

  test('is stopped when it floods its output; a long output keeps its head and tail', async () => {
    const { run } = await runnerWith({ ASSAY_SANDBOX_OUTPUT_MB: '1' });
    const [flood, long] = await Promise.all([run('yes', { timeoutMs: 30_000 }), run('seq 100000')]);
    expect(flood).toMatchObject({
      exitCode: null,
      output: expect.stringContaining('more than 1 MB of output'),
    });
    expect(long.exitCode).toBe(0);
    expect(long.output).toMatch(/^1\n2\n[^[]+\[The middle[^[]+\n100000\n$/);
    expect(Math.max(flood.output.length, long.output.length)).toBeLessThan(33_000);
  });

  test('cannot fill the disk', async () => {
    const { run } = await runnerWith({ ASSAY_SANDBOX_DISK_MB: '2' });
    const { output } = await run('for f in big /tmp/big; do head -c 5000000 /dev/zero > $f; done');
    expect(output.match(/No space left/g)).toHaveLength(2);
  });

  test('leaves no process and no file for the next command', async () => {
    const { run } = await runnerWith();
    const left = sleeper();
    const started = `until grep -qs ^sleep /proc/$!/cmdline; do :; done`;
    expect((await run(`touch a /tmp/b ~/c /dev/shm/d; setsid ${left.command} & ${started}`)).exitCode).toBe(
      0,
    );
    expect(left.running()).toBe(false);
    expect((await run('find . /tmp /dev/shm -type f')).output).toBe('');
  });

  test('ends when its caller hangs up, and only then does a queued one start', async () => {
    const { run } = await runnerWith({ ASSAY_SANDBOX_CONCURRENCY: '1' });
    const [first, second] = [sleeper(), sleeper()];
    const [one, two] = [new AbortController(), new AbortController()];
    const ran = run(first.command, { signal: one.signal });
    await eventually(first.running).toBe(true);
    const queued = run(second.command, { signal: two.signal });
    one.abort();
    expect(await ran).toEqual({ ok: false, message: 'The command was cancelled.' });
    await eventually(second.running).toBe(true);
    expect(first.running()).toBe(false);
    two.abort();
    await queued;
    await eventually(second.running).toBe(false);
  });

  test('ends when the runner closes, and its caller is told', async () => {
    const { run, runner } = await runnerWith();
    const { command, running } = sleeper();
    const ran = run(command);
    await eventually(running).toBe(true);
    await runner.close();
    expect(await ran).toEqual({ ok: false, message: expect.stringContaining('The runner stopped') });
    await eventually(running).toBe(false);
  });
});
