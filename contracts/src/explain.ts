import type { z } from 'zod';
import { suggestName } from './suggest.ts';
import { excerpt } from './text.ts';

const MOST_PROBLEMS = 10;

/** The parts of a zod schema that lead to the field names at a path. */
interface Definition {
  innerType?: Schema;
  element?: Schema;
  shape?: Record<string, Schema>;
  options?: Schema[];
  discriminator?: string;
  values?: unknown[];
}
interface Schema {
  def: Definition;
}

const child = (value: unknown, key: PropertyKey): unknown =>
  typeof value === 'object' && value !== null ? Reflect.get(value, key) : undefined;

function fieldsAt({ def }: Schema, value: unknown, path: PropertyKey[]): string[] {
  const { discriminator } = def;
  const inner = discriminator
    ? def.options?.find((option) =>
        option.def.shape?.[discriminator]?.def.values?.includes(child(value, discriminator)),
      )
    : def.innerType;
  if (inner) return fieldsAt(inner, value, path);
  const [key, ...rest] = path;
  if (key === undefined) return Object.keys(def.shape ?? {});
  const next = def.element ?? def.shape?.[String(key)];
  return next ? fieldsAt(next, child(value, key), rest) : [];
}

const nameOf = (path: PropertyKey[]): string =>
  path
    .map((key) => (typeof key === 'number' ? `[${key}]` : `.${excerpt(String(key), 64)}`))
    .join('')
    .replace(/^\./, '');

const shown = (value: unknown): string => excerpt(JSON.stringify(value) ?? 'nothing', 60);

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  record: 'an object',
};

function bound(origin: string, word: string, limit: number | bigint): string {
  if (origin === 'array') return `must have ${word} ${limit} item${limit === 1 ? '' : 's'}.`;
  if (origin === 'string') return `must have ${word} ${limit} character${limit === 1 ? '' : 's'}.`;
  return `must be ${word} ${limit}.`;
}

function complaint(issue: z.core.$ZodIssue, found: unknown): string {
  if (found === undefined && issue.code !== 'custom') return 'is required.';
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}, not ${shown(found)}.`;
    case 'invalid_value':
      return `cannot be ${shown(found)}. Use ${issue.values.map(shown).join(', ')}.`;
    case 'too_big':
      return bound(issue.origin, issue.inclusive ? 'at most' : 'less than', issue.maximum);
    case 'too_small':
      return bound(issue.origin, issue.inclusive ? 'at least' : 'more than', issue.minimum);
    case 'invalid_union':
      return `cannot be ${shown(found)}.`;
    default:
      return `${issue.message.replace(/\.$/, '')}.`;
  }
}

/** Says of each fault in `value` which field it is in, what is wrong and what would be right. */
export function explainIssues(schema: z.ZodType, value: unknown, error: z.ZodError): string {
  const problems = error.issues.slice(0, MOST_PROBLEMS).flatMap((issue) => {
    if (issue.code === 'unrecognized_keys') {
      const known = fieldsAt(schema as Schema, value, issue.path);
      return issue.keys
        .slice(0, MOST_PROBLEMS)
        .map((key) => `Unknown field "${nameOf([...issue.path, key])}". ${suggestName(key, known)}`);
    }
    const subject = issue.path.length > 0 ? `"${nameOf(issue.path)}"` : 'The body';
    return `${subject} ${complaint(issue, issue.path.reduce(child, value))}`;
  });
  return problems.join(' ');
}
