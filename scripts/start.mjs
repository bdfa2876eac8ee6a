// `npm start` runs the example task, and `npm start -- ARGS` is `assay ARGS`.
import './prepare.mjs';
import { fileURLToPath } from 'node:url';

// npm runs scripts in the package's folder, but paths on the command line are the caller's.
process.chdir(process.env.INIT_CWD ?? '.');
const example = fileURLToPath(new URL('../examples/first-task.yaml', import.meta.url));
if (process.argv.length === 2) process.argv.push('run', example);
await import('../bin/assay.mjs');
