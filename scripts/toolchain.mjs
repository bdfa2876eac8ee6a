// Plain JavaScript with no dependency, because it runs before anything is installed.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));
export const TSC = join(root, 'node_modules/typescript/bin/tsc');

export function runQuietly(command, args) {
  const { status, stdout, stderr, error } = spawnSync(command, args, {
    cwd: root,
    encoding: 'utf8',
    shell: command === 'npm' && process.platform === 'win32',
    env: { ...process.env, TURBO_TELEMETRY_DISABLED: '1' },
  });
  if (status === 0) return;
  process.stderr.write(`${stdout ?? ''}${stderr ?? ''}${error?.message ?? ''}\n`);
  process.stderr.write(`"${[command, ...args].join(' ')}" failed; the cause is above.\n`);
  process.exit(1);
}

/** Installs the dependencies, unless this has already done so from the same lock file. */
export function install() {
  const stamp = join(root, 'node_modules', '.assay-lock');
  const lock = createHash('sha256')
    .update(readFileSync(join(root, 'package-lock.json')))
    .digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === lock) return;
  process.stderr.write('Installing dependencies…\n');
  // An npm command that runs this hands its own flags down, and these would undo the install.
  const own = ['--include=dev', '--include=optional', '--no-dry-run', '--no-global'];
  runQuietly('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', ...own]);
  writeFileSync(stamp, lock);
}
