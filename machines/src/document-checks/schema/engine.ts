import { isRecord } from '@assay/contracts';
import { _, Ajv, type CodeKeywordDefinition, type KeywordCxt, type Name, type Options } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { fullFormats } from 'ajv-formats/dist/formats.js';
import { RE2JS } from 're2js';

export type Draft = '7' | '2019-09' | '2020-12';

export interface Engine {
  ajv: Ajv;
  /** Starts a new allowance of steps. Validation throws TooCostly when it is spent. */
  refuel(): void;
}

export class TooCostly extends Error {}

const MAX_STEPS = 30_000_000;
/** ajv copies its list of errors at each reference, so a long list makes every step dearer. */
const ERRORS_PER_STEP = 16;
/** The formats are backtracking patterns, so they are not tried on longer text. */
const MAX_FORMAT_CHARS = 2048;
const METERED = ['$ref', '$dynamicRef', '$recursiveRef', 'allOf', 'anyOf', 'oneOf', 'properties'];
const CLASSES = { '7': Ajv, '2019-09': Ajv2019, '2020-12': Ajv2020 };

const CACHED_PATTERNS = 256;
const patterns = new Map<string, RE2JS>();

export function compilePattern(source: string): RE2JS {
  const pattern = patterns.get(source) ?? RE2JS.compile(RE2JS.translateRegExp(source));
  if (!patterns.has(source) && patterns.size >= CACHED_PATTERNS) patterns.clear();
  patterns.set(source, pattern);
  return pattern;
}

/** Equal for equal values, whatever their key order. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  return `{${Object.keys(value)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)}}`;
}

function boundedFormats(): Options['formats'] {
  // "url" is in no standard, and its pattern can stall even on short text.
  const entries = Object.entries(fullFormats).flatMap(([name, format]) => {
    const { type, validate = format } = format as { type?: string; validate?: unknown };
    if (name === 'url') return [];
    if (type === 'number' || format === true) return [[name, format]];
    const test =
      validate instanceof RegExp
        ? (text: string) => validate.test(text)
        : (validate as (text: string) => boolean);
    return [[name, (text: string) => text.length > MAX_FORMAT_CHARS || test(text)]];
  });
  return Object.fromEntries(entries);
}

function extend(ajv: Ajv, keyword: string, before: (context: KeywordCxt) => void): void {
  const definition = ajv.getKeyword(keyword) as CodeKeywordDefinition | false;
  if (!definition) return;
  const { code } = definition;
  definition.code = (context, type) => {
    before(context);
    code.call(definition, context, type);
  };
}

/** Makes the keyword's own error say, in `params.bounds`, which of the errors before it came from which branch. */
function recordBranches(ajv: Ajv, keyword: string): void {
  const names = new WeakMap<object, Name>();
  const definition = ajv.getKeyword(keyword) as CodeKeywordDefinition;
  definition.error = {
    message: definition.error?.message ?? keyword,
    params: (context) => _`{bounds: ${names.get(context)}, passing: ${context.params.passing ?? null}}`,
  };
  extend(ajv, keyword, (context) => {
    const bounds = context.gen.const('bounds', _`[errors]`);
    names.set(context, bounds);
    const subschema = context.subschema.bind(context);
    context.subschema = (application, valid) => {
      const inner = subschema(application, valid);
      context.gen.code(_`${bounds}.push(errors)`);
      return inner;
    };
  });
}

/** ajv's own comparisons are quadratic in a list's length, and throw on a key named "valueOf". */
function replaceComparisons(ajv: Ajv, spend: (steps: number) => void): void {
  const keyOf = (value: unknown): string => {
    const key = canonical(value);
    spend(key.length);
    return key;
  };
  const among = (allowed: unknown[]) => {
    const keys = new Set(allowed.map(canonical));
    return (data: unknown) => keys.has(keyOf(data));
  };
  for (const keyword of ['enum', 'const', 'uniqueItems']) ajv.removeKeyword(keyword);
  ajv.addKeyword({ keyword: 'enum', schemaType: 'array', errors: false, compile: among });
  ajv.addKeyword({ keyword: 'const', errors: false, compile: (only: unknown) => among([only]) });
  ajv.addKeyword({
    keyword: 'uniqueItems',
    type: 'array',
    errors: false,
    error: { message: 'must not have duplicate items' },
    validate: (wanted: boolean, items: unknown[]) =>
      !wanted || new Set(items.map(keyOf)).size === items.length,
  });
}

/** An ajv that no schema or document can stall, and whose errors can be told apart by branch. */
export function createEngine(draft: Draft, options: { formats: boolean; trustedPatterns?: boolean }): Engine {
  let steps = MAX_STEPS;
  const spend = (cost: number): void => {
    steps -= cost;
    if (steps < 0) throw new TooCostly();
  };
  const linearPattern = (source: string) => {
    const pattern = compilePattern(source);
    const test = (text: string): boolean => {
      spend(text.length);
      return pattern.test(text);
    };
    return { test, toString: () => source };
  };
  const regExp = options.trustedPatterns ? undefined : Object.assign(linearPattern, { code: 're2js' });
  const ajv = new CLASSES[draft]({
    allErrors: true,
    verbose: true,
    strict: false,
    logger: false,
    ownProperties: true,
    inlineRefs: false,
    validateSchema: false,
    validateFormats: options.formats,
    formats: boundedFormats(),
    multipleOfPrecision: 8,
    code: { optimize: false, ...(regExp && { regExp }) },
  });
  replaceComparisons(ajv, spend);
  for (const keyword of METERED) {
    extend(ajv, keyword, ({ gen, schema }) => {
      const width = typeof schema === 'object' ? Object.keys(schema).length : 1;
      gen.code(_`${gen.scopeValue('keyword', { ref: spend })}(${width} + errors / ${ERRORS_PER_STEP})`);
    });
  }
  for (const keyword of ['anyOf', 'oneOf', 'contains']) recordBranches(ajv, keyword);
  const refuel = (): void => {
    steps = MAX_STEPS;
  };
  return { ajv, refuel };
}
