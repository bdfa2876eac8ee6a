import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UserError } from '@assay/contracts';
import { isAlive } from './stack-file.ts';

const STOP_WAIT_MS = 10_000;

/** `port` if it is free, or with 0 any free one. */
export async function claimPort(port: number, host: string, flag: string): Promise<number> {
  const server = createServer().listen(port, host);
  await once(server, 'listening').catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'EADDRINUSE' ? 'it is in use' : error.message;
    throw new UserError(`Cannot listen on ${host}:${port}: ${cause}. Choose another port with ${flag}.`, 1);
  });
  const claimed = (server.address() as AddressInfo).port;
  await new Promise((resolve) => server.close(resolve));
  return claimed;
}

function commandLineOf(pid: number): string {
  try {
    if (existsSync('/proc/self')) return readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
    return execFileSync('ps', ['-ww', '-o', 'command=', '-p', String(pid)], { encoding: 'utf8' });
  } catch {
    return '';
  }
}

/** The process that a file names, if it lives and is still the same program: ids are reused after a reboot. */
function holderOf(file: string, mark: string): number | undefined {
  const pid = existsSync(file) ? Number(readFileSync(file, 'utf8')) : 0;
  return pid > 0 && pid !== process.pid && isAlive(pid) && commandLineOf(pid).includes(mark)
    ? pid
    : undefined;
}

export const brokerPidFile = (folder: string): string => join(folder, 'broker', 'nats.pid');

/** Takes a data folder for one stack, since two brokers on one store would ruin it. Returns its release. */
export async function claimFolder(folder: string): Promise<() => void> {
  const lock = join(folder, 'up.pid');
  const holder = holderOf(lock, 'assay');
  if (holder)
    throw new UserError(
      `A stack is already running on ${folder} (process ${holder}). Stop it, or choose another --data.`,
      1,
    );
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    rmSync(lock, { force: true });
    writeFileSync(lock, String(process.pid), { flag: 'wx' });
  } catch (error) {
    throw new UserError(`Cannot use ${folder} for data: ${messageOf(error)}. Choose another --data.`, 1);
  }
  // A broker outlives an `assay up` that was killed outright.
  const leftOver = holderOf(brokerPidFile(folder), brokerPidFile(folder));
  if (leftOver) process.kill(leftOver, 'SIGTERM');
  for (let waitedMs = 0; leftOver && isAlive(leftOver); waitedMs += 50) {
    if (waitedMs > STOP_WAIT_MS)
      throw new UserError(`An earlier broker (process ${leftOver}) still holds ${folder}. Stop it.`, 1);
    await sleep(50);
  }
  return () => rmSync(lock, { force: true });
}
