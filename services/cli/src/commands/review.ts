import type { Command } from 'commander';
import type { ReviewFlags } from '../review/subject.ts';
import { failOnOption, formatOption, jsonOption, repeated } from './options.ts';
import { withPanelFlags } from './run.ts';

export function register(program: Command): void {
  withPanelFlags(
    program
      .command('review')
      .description('review a code change with a panel of checkers chosen for it')
      .argument('[diff]', "a diff's file, or - for standard input (default: this repository's changes)")
      .option('--base <ref>', 'review all since the merge base with this, not only what is uncommitted')
      .option('--intent <text>', 'what the change is meant to do')
      .option('--criterion <text>', 'something that the checkers hold it to (repeatable)', repeated)
      .option(
        '--fix',
        "mend the findings on a private copy, hold that to the project's tests, and print the fix",
      )
      .option('--apply', 'apply an accepted --fix to your files')
      .option('--id <id>', 'the same id with the same change is one run')
      .addOption(failOnOption())
      .addOption(formatOption())
      .addOption(jsonOption().implies({ format: 'json' })),
  ).action(async (diff: string | undefined, flags: ReviewFlags) =>
    (await import('../review/index.ts')).review(diff, flags),
  );
}
