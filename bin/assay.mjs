#!/usr/bin/env node
import { main } from '../services/cli/dist/main.js';

await main(process.argv.slice(2));
