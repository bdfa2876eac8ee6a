import { readFileSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import { join } from 'node:path';

/** What this process may really use. */
export interface Machine {
  cores: number;
  memoryBytes: number;
}

/** The text of a file in /proc or /sys, or nothing on a system without it. */
export function readSystemFile(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** The process's control group and all above it, since any of them may set the limit. */
function groupFolders(controller: string, read: typeof readSystemFile): string[] {
  const entries = read('/proc/self/cgroup')
    .split('\n')
    .map((line) => line.split(':'));
  const path = entries.find((entry) => entry[1]?.split(',').includes(controller))?.[2] ?? '';
  const parts = path.split('/');
  return parts.map((_, depth) => join('/sys/fs/cgroup', controller, ...parts.slice(0, depth + 1)));
}

const tightest = (limits: number[]) => Math.min(...limits.filter((limit) => limit > 0));

export function measureMachine(
  read = readSystemFile,
  host: Machine = { cores: availableParallelism(), memoryBytes: totalmem() },
): Machine {
  const numberIn = (folder: string, file: string) => Number(read(join(folder, file)));
  const unified = groupFolders('', read);
  const cores = tightest([
    host.cores,
    ...unified.map((folder) => {
      const [quota, period] = read(join(folder, 'cpu.max')).split(' ');
      return Number(quota) / Number(period);
    }),
    ...groupFolders('cpu', read).map(
      (at) => numberIn(at, 'cpu.cfs_quota_us') / numberIn(at, 'cpu.cfs_period_us'),
    ),
  ]);
  const memoryBytes = tightest([
    host.memoryBytes,
    ...unified.map((folder) => numberIn(folder, 'memory.max')),
    ...groupFolders('memory', read).map((folder) => numberIn(folder, 'memory.limit_in_bytes')),
  ]);
  return { cores: Math.max(1, Math.floor(cores)), memoryBytes };
}
