import { cpus } from 'node:os';
import { readSystemFile } from '../machine.ts';

const SAMPLE_MS = 500;
/** A core that others use more than this is not worth a thread: all threads wait, spinning, for the slowest. */
const TOLERATED_LOAD = 0.3;

/** Milliseconds so far, summed over the cores that the process may run on. */
export interface CpuTimes {
  cores: number;
  total: number;
  idle: number;
  own: number;
}

function cpuTimes(): CpuTimes {
  const allowed = /^Cpus_allowed_list:\s(.+)$/m.exec(readSystemFile('/proc/self/status'))?.[1];
  const ranges = allowed?.split(',').map((range) => range.split('-').map(Number));
  const mine = cpus().filter(
    (_, id) => ranges?.some(([from = 0, to = from]) => id >= from && id <= to) ?? true,
  );
  const { user, system } = process.cpuUsage();
  const times = { cores: mine.length, total: 0, idle: 0, own: (user + system) / 1000 };
  for (const { times: core } of mine) {
    times.total += core.user + core.nice + core.sys + core.irq + core.idle;
    times.idle += core.idle;
  }
  return times;
}

/** As many threads as there were cores that other processes left alone, from one to `most`. */
export function threadsFor(before: CpuTimes, after: CpuTimes, most: number): number {
  const total = after.total - before.total;
  if (total <= 0) return most;
  const free = (after.cores * (after.idle - before.idle + after.own - before.own)) / total;
  return Math.max(1, Math.min(most, Math.floor(free + TOLERATED_LOAD)));
}

/** Keeps telling `use` how many threads pay, until the returned function is called. */
export function followLoad(most: number, use: (threads: number) => void): () => void {
  let before = cpuTimes();
  use(1);
  const timer = setInterval(() => {
    const after = cpuTimes();
    use(threadsFor(before, after, most));
    before = after;
  }, SAMPLE_MS).unref();
  return () => clearInterval(timer);
}
