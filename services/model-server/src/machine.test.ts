import { expect, test } from 'vitest';
import { threadsFor } from './inference/threads.ts';
import { measureMachine } from './machine.ts';

const host = { cores: 16, memoryBytes: 64e9 };

test.each([
  [{}, host],
  [{ 'cpu.max': 'max 100000\n', 'memory.max': 'max\n', 'cpu/cpu.cfs_quota_us': '-1\n' }, host],
  [
    { 'a/cpu.max': '250000 100000\n', 'a/b/memory.max': '2000\n' },
    { cores: 2, memoryBytes: 2000 },
  ],
  [
    {
      'cpu/cpu.cfs_quota_us': '50',
      'cpu/cpu.cfs_period_us': '100',
      'memory/m/memory.limit_in_bytes': '3000',
    },
    { cores: 1, memoryBytes: 3000 },
  ],
])('the tightest control group limit counts: %j', (files, expected) => {
  const groups = '4:memory:/m\n1:cpu,cpuacct:/\n0::/a/b\n';
  const read = (path) =>
    path === '/proc/self/cgroup' ? groups : (files[path.slice('/sys/fs/cgroup/'.length)] ?? '');
  expect(measureMachine(read, host)).toEqual(expected);
});

test.each([
  ['idle', 390, 0, 4],
  ['busy with our own threads', 0, 395, 4],
  ['sharing a core', 0, 320, 3],
  ['swamped', 0, 30, 1],
])('four cores that are %s', (_, idle, own, threads) => {
  const start = { cores: 4, total: 0, idle: 0, own: 0 };
  expect(threadsFor(start, { cores: 4, total: 400, idle, own }, 4)).toBe(threads);
});
