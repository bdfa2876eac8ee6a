import type { Command } from 'commander';
import { jsonOption } from './options.ts';

export function register(program: Command): void {
  program
    .command('doctor')
    .description('check the set-up, and try the critic on planted faults')
    .option('--quick', 'call no model')
    .addOption(jsonOption())
    .action(async (options: { quick?: boolean; json?: boolean }) =>
      (await import('../doctor/index.ts')).doctor(options),
    );
}
