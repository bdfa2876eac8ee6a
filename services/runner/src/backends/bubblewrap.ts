import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { release } from 'node:os';
import { delimiter, join } from 'node:path';
import type { Writable } from 'node:stream';
import type { Env } from '@assay/runtime/files';
import { descendantsOf } from '../processes.ts';
import { MB, type Settings } from '../settings.ts';
import { SUPERVISOR_ARGS } from '../supervisor.ts';
import { type Backend, HOME, mountedAt, ROOT, runTool, SUPERVISOR_THREADS } from './backend.ts';
import { hostView, readOnly } from './host-view.ts';

/** Ids that neither distributions nor systemd give out. */
const SPARE_IDS = { first: 60_800, count: 300 };
const SHARED_MEMORY_MB = 64;
/** The kernel's limit sits a little above ours, so that ours is met first and can be named. */
const PROCESS_HEADROOM = 16;

const atLeast = (version: string, wanted: string): boolean =>
  version.localeCompare(wanted, 'en', { numeric: true }) >= 0;

/**
 * Root gets no user namespace, in which it would still be root to the kernel and exempt from RLIMIT_NPROC.
 * The supervisor becomes a spare user instead, and so loses these capabilities before the command starts.
 */
const AS_ROOT = ['CAP_SETUID', 'CAP_SETGID', 'CAP_CHOWN'].flatMap((name) => ['--cap-add', name]);

const tmpfs = (path: string, mb: number, mode: string): string[] =>
  `--perms ${mode} --size ${mb * MB} --tmpfs ${path}`.split(' ');

function identityFiles(uid: number, gid: number): [string, string][] {
  return [
    ['/etc/passwd', `sandbox:x:${uid}:${gid}::${HOME}:/bin/sh\n`],
    ['/etc/group', `sandbox:x:${gid}:\n`],
    ['/etc/hosts', '127.0.0.1 localhost sandbox\n::1 localhost\n'],
  ];
}

export async function bubblewrap(settings: Settings, env: Env): Promise<Backend> {
  if (process.platform !== 'linux') throw new Error('it needs Linux');
  const folders = (env.PATH ?? '/usr/local/bin:/usr/bin').split(delimiter);
  const program = folders.map((folder) => join(folder, 'bwrap')).find(existsSync);
  if (!program) throw new Error('it is not installed');
  const version = (await runTool(program, ['--version'], {})).replace('bubblewrap ', '');
  if (!atLeast(version, '0.8')) throw new Error(`version ${version} is too old: it needs 0.8 or later`);
  const view = hostView(settings);
  const root = process.getuid?.() === 0;
  let opened = process.pid;
  return {
    detail: `bubblewrap ${version}`,
    platform: `host ${process.arch} ${process.versions.modules}`,
    canUseNetwork: true,
    open({ dependencies, network }) {
      const uid = root ? SPARE_IDS.first + (opened++ % SPARE_IDS.count) : undefined;
      const files = identityFiles(uid ?? process.getuid?.() ?? 0, uid ?? process.getgid?.() ?? 0);
      const resolver = ['/etc/resolv.conf', '/etc/hosts'].flatMap((path) => readOnly(path));
      const args = [
        ...'--unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try --hostname sandbox'.split(' '),
        ...'--die-with-parent --new-session --cap-drop ALL --proc /proc --dev /dev'.split(' '),
        ...(root ? AS_ROOT : ['--unshare-user', '--disable-userns']),
        ...tmpfs('/dev/shm', SHARED_MEMORY_MB, '1777'),
        ...tmpfs('/tmp', settings.diskMb, '1777'),
        ...tmpfs(ROOT, settings.diskMb, '0755'),
        ...view.args,
        ...files.flatMap(([path], index) => ['--perms', '0644', '--file', `${3 + index}`, path]),
        ...(network ? resolver : ['--unshare-net']),
        ...dependencies.flatMap((one, index) => readOnly(one.source, mountedAt(one, index).source)),
        ...'--remount-ro /dev --remount-ro / --chdir /'.split(' '),
      ];
      // Bubblewrap's own environment can be read from inside, so it gets none of ours.
      const child = spawn(program, [...args, 'node', ...SUPERVISOR_ARGS], {
        env: { PATH: view.path },
        stdio: Array(3 + files.length).fill('pipe'),
      }) as ChildProcessWithoutNullStreams;
      for (const [index, [, text]] of files.entries()) {
        (child.stdio[3 + index] as Writable | undefined)?.on('error', () => {}).end(text);
      }
      // Before Linux 5.14 the limit counts all of a user's processes, those outside the sandbox too.
      const countsAlone = root || atLeast(release(), '5.14');
      return {
        child,
        orders: {
          dependencies: dependencies.map(mountedAt),
          uid,
          maxProcesses: countsAlone ? settings.processes + SUPERVISOR_THREADS + PROCESS_HEADROOM : undefined,
        },
        processes: () => (child.pid === undefined ? [] : descendantsOf(child.pid)),
        async destroy() {
          child.kill('SIGKILL');
        },
      };
    },
  };
}
