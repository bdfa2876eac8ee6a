// Builds dist/, the code of the `assay` package. As the "prepare" script, npm runs it to pack or to install from git.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { install, root, runQuietly, TSC } from '../toolchain.mjs';

const { npm_command: command, INIT_CWD: caller = root } = process.env;
const isInstallingHere = ['ci', 'install'].includes(command) && join(caller, '/').startsWith(root);
const hasTools = ['esbuild', 'typescript'].every((name) => existsSync(join(root, 'node_modules', name)));

// An install in the checkout that left the tools out, as `npm ci --omit=dev` does, wants no package.
if (hasTools || !isInstallingHere) {
  if (!hasTools) install();
  const [{ bundle }, { writeTypes }] = await Promise.all([import('./bundle.mjs'), import('./types.mjs')]);
  const dist = join(root, 'dist');
  rmSync(dist, { recursive: true, force: true });
  await bundle(dist);
  writeTypes(join(dist, 'types'));
  runQuietly(process.execPath, [TSC, '-p', 'services/gateway/page-src/tsconfig.build.json']);
}
