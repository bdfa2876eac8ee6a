import { readFileSync, writeFileSync } from 'node:fs';
import { Command, Option } from 'commander';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { breaksBetween, NEW_VALUE } from './surface/breaks.ts';
import { schemaFacts } from './surface/facts.ts';
import { commandFacts, surveySurface } from './surface/survey.ts';

const GOLDEN = new URL('surface/goldens/surface.json', import.meta.url);

test('nothing in the public surface is removed, narrowed or newly required', () => {
  // `npm run regenerate` sets this.
  const recording = process.env.RECORD_SURFACE;
  const now = surveySurface();
  const breaks = breaksBetween(JSON.parse(readFileSync(GOLDEN, 'utf8')), now).filter(
    (change) => recording !== 'breaks' && !(recording && change.includes(NEW_VALUE)),
  );
  const remedy = '"npm run regenerate" records a new value. For a break that is meant, add "-- --breaking".';
  expect(breaks, remedy).toEqual([]);
  const lines = Object.entries(now).map((entry) => entry.map((part) => JSON.stringify(part)).join(': '));
  if (recording) writeFileSync(GOLDEN, `{\n${lines.join(',\n')}\n}\n`);
});

const word = z.string();
const variant = (type, shape) => z.object({ type: z.literal(type), ...shape });
const union = (...types) =>
  z.discriminatedUnion(
    'type',
    types.map((type) => variant(type, { x: word })),
  );

test.each([
  // Before, after, and whether that breaks a program that writes the message, and one that reads it.
  [{ a: word }, { a: word, b: word.optional() }, false, false],
  [{ a: word }, { a: word, b: z.object({ c: word }).optional() }, false, false],
  [{ a: word }, { a: word, b: word }, true, false],
  [{ a: word, b: word.optional() }, { a: word }, true, true],
  [{ a: word.optional() }, { a: word }, true, false],
  [{ a: word }, { a: word.optional() }, false, true],
  [{ a: word }, { a: word.nullable() }, false, true],
  [{ a: z.number() }, { a: z.int() }, true, false],
  [{ a: word.max(9) }, { a: word.max(8) }, true, false],
  [{ a: word.min(2) }, { a: word.min(1) }, false, true],
  [{ a: word }, { a: word.regex(/x/) }, true, false],
  [{ a: z.enum(['x', 'y']) }, { a: z.enum(['x']) }, true, true],
  [{ a: z.enum(['x']) }, { a: z.enum(['x', 'y']) }, false, true],
  [{ a: z.enum(['x']).or(word) }, { a: z.enum(['x', 'y']).or(word) }, false, false],
  [{ a: z.enum(['x', 'y']).or(word) }, { a: z.enum(['x']).or(word) }, false, true],
  [{ a: z.array(union('x', 'y')) }, { a: z.array(union('z', 'y', 'x')) }, false, false],
  [{ a: z.array(union('x', 'y', 'z')) }, { a: z.array(union('x', 'y')) }, true, true],
  [{ a: z.object({}) }, { a: z.strictObject({}) }, true, false],
])('a change to a message is told from an addition: %#', (before, after, ...expected) => {
  const breaks = (verb) => {
    const factsOf = (shape) =>
      Object.fromEntries(schemaFacts(`${verb} it`, z.toJSONSchema(z.object(shape), { io: 'input' })));
    return breaksBetween(factsOf(before), factsOf(after)).length > 0;
  };
  expect([breaks('accepts'), breaks('sends')]).toEqual(expected);
});

test('a change to a command is told from an addition', () => {
  const factsOf = (build) => {
    const program = new Command();
    build(program);
    return Object.fromEntries(commandFacts(program));
  };
  const format = (...choices) => new Option('--format <name>').choices(choices);
  const before = factsOf((program) => {
    program.command('run').argument('[goal]').option('--json').addOption(format('text', 'sarif'));
    program.command('show').argument('<id>');
  });
  const added = factsOf((program) => {
    program
      .command('run')
      .argument('[tasks...]')
      .option('-j, --json')
      .addOption(format('text', 'sarif', 'xml'));
    program.command('view').alias('show').argument('[id]');
    program.command('purge').argument('<id>');
  });
  const broken = factsOf((program) =>
    program
      .command('run')
      .argument('<goal>')
      .option('--json <file>')
      .addOption(format('text'))
      .requiredOption('--to <x>'),
  );
  expect(breaksBetween(before, added)).toEqual([]);
  expect(breaksBetween(before, broken)).toEqual([
    'command assay > run > argument 1 is newly required',
    'command assay > run > --json no longer takes switch',
    'command assay > run > --format no longer takes sarif',
    'command assay > show was removed',
    'command assay > run > --to is new, and required',
  ]);
});
