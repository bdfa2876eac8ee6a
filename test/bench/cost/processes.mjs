import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const MS_A_TICK = 10;
const KEPT_CHARS = 8000;

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));

function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return '';
  }
}

/** The fields after the program's name, which may hold spaces. */
const statOf = (pid) => readProc(pid, 'stat').split(') ').at(-1).split(' ').map(Number);

/** User and system time, with that of children which have ended. */
export const cpuMsOf = (pid) =>
  statOf(pid)
    .slice(11, 15)
    .reduce((sum, ticks) => sum + ticks * MS_A_TICK, 0);

const megabytes = (text, field) =>
  Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(text)?.[1] ?? 0) / 1024;

/** The proportional set, in which memory that processes share is counted once. */
export const memoryMbOf = (pid) => megabytes(readProc(pid, 'smaps_rollup'), 'Pss');
export const peakResidentMbOf = (pid) => megabytes(readProc(pid, 'status'), 'VmHWM');

/** The processes of one system, and a scratch folder for them. */
export class Site {
  folder = mkdtempSync(join(tmpdir(), 'assay-bench-'));
  #children = [];

  /** Resolves once the program has printed something that matches `ready`. */
  start(command, args, ready, { env, stopWith = 'SIGTERM', ...options } = {}) {
    const { PATH, HOME } = process.env;
    const child = spawn(command, args, { env: { PATH, HOME, ...env }, cwd: this.folder, ...options });
    this.#children.unshift({ child, stopWith });
    let output = '';
    return new Promise((resolve, reject) => {
      const read = (text) => {
        output = (output + text).slice(-KEPT_CHARS);
        const match = ready.exec(output);
        if (!match) return;
        for (const stream of [child.stdout, child.stderr]) stream.off('data', read).resume();
        resolve({ child, match });
      };
      for (const stream of [child.stdout, child.stderr]) stream.on('data', read);
      child.once('error', reject);
      child.once('exit', () => reject(new Error(`${command} ended before it was ready:\n${output}`)));
    });
  }

  /** What was started here, and all that those started. */
  pids() {
    const parents = readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name))
      .map((pid) => [Number(pid), statOf(pid)[1]]);
    const found = new Set(this.#children.map(({ child }) => child.pid));
    for (const one of found) for (const [pid, parent] of parents) if (parent === one) found.add(pid);
    return [...found];
  }

  async stop() {
    for (const { child, stopWith } of this.#children)
      if (child.exitCode === null && child.kill(stopWith)) await once(child, 'exit');
    rmSync(this.folder, { recursive: true, force: true });
  }
}
