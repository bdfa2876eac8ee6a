#!/usr/bin/env node
import { existsSync } from 'node:fs';

// A checkout runs its workspaces' builds. The installed package has only the bundle.
const built = new URL('../services/cli/dist/main.js', import.meta.url);
const { main } = await import(existsSync(built) ? built.href : '../dist/cli.js');

await main(process.argv.slice(2));
