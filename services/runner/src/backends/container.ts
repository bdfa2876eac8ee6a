// The runner's own container as the sandbox. Commands share its user and its mounts, so they run one at a
// time, Landlock keeps them from the runner and its socket, and everything is swept away between them.
import { spawn } from 'node:child_process';
import { chmodSync, readFileSync, statSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { dirname, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { listProcesses } from '../processes.ts';
import { SUPERVISOR_ARGS } from '../supervisor.ts';
import { type Backend, ROOT, runTool } from './backend.ts';

const PATH = `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`;
const SCRATCH = [ROOT, '/tmp', '/dev/shm', '/dev/mqueue'];
const SWEEP = { tries: 200, pauseMs: 10 };
/** Node cannot reap the orphans that it adopts, and each takes a place under the container's process limit. */
const MAX_ZOMBIES = 128;

/**
 * Node cannot make these system calls, and every Debian image has Perl. 444 to 446 create a Landlock rule set,
 * add a rule and apply it. Version 2 is the first that lets files move between folders; 3 adds truncation, and
 * 6 signals. Any version also stops a command from tracing the runner or reading its memory and environment.
 */
const LANDLOCK = `
  my $version = syscall(444, 0, 0, 1);
  $version >= 2 or die "no Landlock\\n";
  my $writes = $version >= 3 ? 0x7ff2 : 0x3ff2;
  my $handled = $version >= 6 ? pack("QQQ", $writes, 0, 2) : pack("Q", $writes);
  (my $rules = syscall(444, $handled, length $handled, 0)) >= 0 or die "Landlock: $!\\n";
  for my $path ("${ROOT}", "/tmp", "/dev") {
    sysopen(my $folder, $path, 0) or die "$path: $!\\n";
    my $rule = pack("Ql", $writes, fileno $folder);
    syscall(445, $rules, 1, $rule, 0) == 0 or die "Landlock: $!\\n";
  }
  syscall(446, $rules, 0) == 0 or die "Landlock: $!\\n";
  exec @ARGV or die "$!\\n";`;

/** The sweep kills every other process and empties /tmp, so this must never pass on anyone's own machine. */
function unmetNeeds(socketPath: string): string[] {
  const mounts = readFileSync('/proc/mounts', 'utf8')
    .split('\n')
    .map((line) => line.split(' '));
  const mountAt = (path: string) => mounts.findLast((mount) => mount[1] === path);
  const addresses = Object.values(networkInterfaces()).flat();
  const needs: [boolean, string][] = [
    [process.pid === 1, "the runner as the container's first process (no `init`, no shell)"],
    [process.getuid?.() !== 0, 'a user other than root'],
    [addresses.every((address) => address?.internal), '`network_mode: none`'],
    [mountAt('/')?.[3]?.split(',')[0] === 'ro', '`read_only: true`'],
    [[ROOT, '/tmp'].every((path) => mountAt(path)?.[2] === 'tmpfs'), `a tmpfs at ${ROOT} and at /tmp`],
    [
      !SCRATCH.some((path) => resolve(socketPath).startsWith(`${path}/`)),
      `a socket outside ${ROOT} and /tmp`,
    ],
    [readFileSync('/proc/self/status', 'utf8').includes('NoNewPrivs:\t1'), '`no-new-privileges`'],
  ];
  return needs.filter(([met]) => !met).map(([, need]) => need);
}

const others = () => listProcesses().filter(({ pid }) => pid !== process.pid);

/** Null when nothing of the last command is left; otherwise what is. */
async function sweep(): Promise<string | null> {
  for (let tries = 0; ; tries += 1) {
    try {
      process.kill(-1, 'SIGKILL');
    } catch {
      // There was nothing to kill.
    }
    if (others().every(({ zombie }) => zombie)) break;
    if (tries === SWEEP.tries) return 'a process would not end';
    await delay(SWEEP.pauseMs);
  }
  const wipe =
    'for d; do [ -d "$d" ] || continue; chmod -Rf u+rwx "$d"; find "$d" -mindepth 1 -delete || exit; done';
  const wiped = await runTool('/bin/sh', ['-c', wipe, 'sh', ...SCRATCH], { PATH }).catch(() => null);
  if (wiped === null) return 'files could not be removed';
  const holdsIpc = (kind: string) => readFileSync(`/proc/sysvipc/${kind}`, 'utf8').trim().includes('\n');
  if (['shm', 'msg', 'sem'].some(holdsIpc)) return 'shared memory or queues were left';
  return others().length > MAX_ZOMBIES ? 'ended processes fill the process table' : null;
}

/** Returns a check that the socket is still the runner's own, untouched. It also undoes a locked folder. */
function guardSocket(socketPath: string): () => boolean {
  const folder = dirname(socketPath);
  const { mode } = statSync(folder);
  const stamp = () => {
    const found = statSync(socketPath, { throwIfNoEntry: false });
    return `${found?.ino} ${found?.ctimeMs}`;
  };
  const first = stamp();
  return () => {
    if (statSync(folder).mode !== mode) chmodSync(folder, mode);
    return stamp() === first;
  };
}

export async function container(socketPath: string): Promise<Backend> {
  if (process.platform !== 'linux') throw new Error('it needs Linux');
  const unmet = unmetNeeds(socketPath);
  if (unmet.length > 0) throw new Error(`it needs ${unmet.join('; ')}`);
  // Without a listener, this signal opens Node's debugger to a command.
  process.on('SIGUSR1', () => {});
  const landlock = await runTool('perl', ['-e', LANDLOCK, 'true'], { PATH }).then(
    () => ['perl', '-e', LANDLOCK, '--'],
    () => null,
  );
  const socketIntact = guardSocket(socketPath);
  let spoiled: string | null = null;
  return {
    detail: `the runner's container, ${landlock ? 'with Landlock' : 'without Landlock, so a command can tamper with the runner'}`,
    platform: 'container',
    canUseNetwork: false,
    spoiled: () => spoiled,
    open({ dependencies }) {
      // When the container runs out of memory, the kernel should choose the command and not the runner.
      const launch = 'echo 1000 > /proc/self/oom_score_adj; exec "$@"';
      const args = ['-c', launch, 'sh', ...(landlock ?? []), process.execPath, ...SUPERVISOR_ARGS];
      return {
        child: spawn('/bin/sh', args, { env: { PATH }, cwd: '/', detached: true }),
        orders: { dependencies },
        processes: () => others().filter(({ zombie }) => !zombie),
        async destroy() {
          spoiled = 'it could not be swept';
          spoiled = (await sweep()) ?? (socketIntact() ? null : 'the socket was changed');
        },
      };
    },
  };
}
