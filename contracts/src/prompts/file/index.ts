import { z } from 'zod';
import type { Diagnostic } from '../../diagnostic.ts';
import {
  cleanSource,
  type Fault,
  FILE_START,
  faultAt,
  type Position,
  placeholderFaults,
} from '../../recipes/source.ts';
import { suggestName } from '../../suggest.ts';
import { SKILL_PREFIX } from '../index.ts';
import { type Entry, readYamlMap } from './yaml-map.ts';

export { readYamlMap } from './yaml-map.ts';

const SCHEMA = 'assay.prompt/1';
const FENCE = '---';
const CHECKER_PREFIX = 'checker-';

const Frontmatter = z.object({
  schema: z.literal(SCHEMA),
  id: z.string().regex(/^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$/),
  tags: z.array(z.string()).default([]),
  surfaces: z.array(z.string()).optional(),
  recipe: z.string().optional(),
  description: z.string().optional(),
});

const EXAMPLES: Record<string, string> = {
  schema: SCHEMA,
  id: 'critique',
  tags: '[critic]',
  surfaces: '[design]',
  recipe: 'answer',
  description: 'What this prompt is for',
} satisfies Record<keyof z.infer<typeof Frontmatter>, string>;

export interface Prompt {
  id: string;
  idPosition: Position;
  body: string;
  /** Set for a skill. */
  recipe?: string;
  /** Set when the prompt is tagged `checker`. */
  checker: { id: string; surfaces: string[] } | null;
}

function split(text: string, faults: Fault[]) {
  const lines = cleanSource(text).split('\n');
  const open = lines.findIndex((line) => line !== '');
  if (lines[open] !== FENCE) {
    const remedy = `Start the file with "${FENCE}", then "schema: ${SCHEMA}", "id: NAME" and another "${FENCE}", each on its own line.`;
    faults.push(faultAt(FILE_START, `the opening "${FENCE}" fence of the frontmatter is missing`, remedy));
    return null;
  }
  const close = lines.indexOf(FENCE, open + 1);
  if (close === -1) {
    const remedy = `Put "${FENCE}" on its own line between the frontmatter and the prompt.`;
    faults.push(faultAt(FILE_START, `the closing "${FENCE}" fence of the frontmatter is missing`, remedy));
    return null;
  }
  const header = readYamlMap(lines.slice(open + 1, close).join('\n'), { line: open + 2, column: 1 });
  const body = lines.slice(close + 1).join('\n');
  faults.push(...header.faults, ...placeholderFaults(body, { line: close + 2, column: 1 }, ['goal']));
  if (body.trim() === '')
    faults.push(faultAt({ line: close + 1, column: 1 }, 'the prompt is empty', 'Write it below this line.'));
  return header.faults.length > 0 ? null : { entries: header.entries, body: body.trim() };
}

function readPrompt(entries: Entry[], body: string, surfaces: readonly string[], faults: Fault[]) {
  const entryOf = (key: string) => entries.find((entry) => entry.key === key);
  const report = (key: string, message: string, suggestion: string) =>
    faults.push(faultAt(entryOf(key) ?? FILE_START, message, suggestion));
  for (const { key } of entries.filter((entry) => !Object.hasOwn(EXAMPLES, entry.key)))
    report(key, `unknown frontmatter key "${key}"`, suggestName(key, Object.keys(EXAMPLES)));

  const parsed = Frontmatter.safeParse(Object.fromEntries(entries.map(({ key, value }) => [key, value])));
  for (const key of new Set(parsed.error?.issues.map((issue) => String(issue.path[0])))) {
    const message = entryOf(key) ? `"${key}" is not valid` : `the frontmatter has no "${key}"`;
    report(key, message, `Write it like this: ${key}: ${EXAMPLES[key]}`);
  }
  if (!parsed.success) return null;

  const { id, tags, recipe, surfaces: earnedBy } = parsed.data;
  const isChecker = tags.includes('checker');
  if (isChecker && !id.startsWith(CHECKER_PREFIX))
    report('id', `a checker's id must start with "${CHECKER_PREFIX}"`, `Write id: ${CHECKER_PREFIX}${id}`);
  if (!isChecker && (earnedBy || id.startsWith(CHECKER_PREFIX)))
    report('tags', 'this looks like a checker, but is not tagged as one', 'Write tags: [checker]');
  for (const surface of (earnedBy ?? []).filter((name) => !surfaces.includes(name)))
    report('surfaces', `unknown surface "${surface}"`, suggestName(surface, surfaces));
  if (id.startsWith(SKILL_PREFIX) && recipe === undefined)
    report('id', 'a skill must name its recipe', `Add a line such as: recipe: ${EXAMPLES.recipe}`);
  if (!id.startsWith(SKILL_PREFIX) && recipe !== undefined)
    report('recipe', 'only a skill names a recipe', `Remove it, or write id: ${SKILL_PREFIX}${id}`);
  const checker = isChecker ? { id: id.slice(CHECKER_PREFIX.length), surfaces: earnedBy ?? [] } : null;
  return { id, idPosition: entryOf('id') ?? FILE_START, body, recipe, checker };
}

/** `prompt` is there whenever its frontmatter could be read, so that one fault is not reported again by its users. */
export function parsePrompt(
  text: string,
  file: string,
  surfaces: readonly string[],
): { prompt: Prompt | null; diagnostics: Diagnostic[] } {
  const faults: Fault[] = [];
  const parts = split(text, faults);
  const prompt = parts && readPrompt(parts.entries, parts.body, surfaces, faults);
  return { prompt, diagnostics: faults.map((fault) => ({ file, ...fault })) };
}
