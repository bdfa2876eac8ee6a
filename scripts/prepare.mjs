// Installs and builds whatever is missing.
import { join } from 'node:path';
import { install, root, runQuietly } from './toolchain.mjs';

install();
runQuietly(process.execPath, [
  join(root, 'node_modules/turbo/bin/turbo'),
  'run',
  'build',
  '--output-logs=errors-only',
]);
