// Plants one known fault for each deterministic OpenAPI rule. It uses none of the product's code.
import { parse, stringify } from 'yaml';

const METHODS = ['get', 'put', 'post', 'delete', 'patch'];

const normalized = (path) =>
  `$${path.map((key) => (typeof key === 'number' ? `[${key}]` : `['${key}']`)).join('')}`;
const pointer = (path) =>
  path.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
const valueAt = (document, path) => path.reduce((value, key) => value?.[key], document);

function operationsOf(document) {
  return ['paths', 'webhooks'].flatMap((section) =>
    Object.entries(document[section] ?? {}).flatMap(([name, item]) =>
      METHODS.filter((method) => item[method]).map((method) => [section, name, method]),
    ),
  );
}

function pathsUnder(value, path) {
  if (typeof value !== 'object' || value === null) return [];
  const members = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return members.flatMap(([key, child]) => [[...path, key], ...pathsUnder(child, [...path, key])]);
}

/** Sets a value, and returns the fault there with the patch that undoes it. */
function plant(document, path, value) {
  let parent = document;
  for (const [depth, key] of path.slice(0, -1).entries()) {
    parent[key] ??= typeof path[depth + 1] === 'number' ? [] : {};
    parent = parent[key];
  }
  const old = parent[path.at(-1)];
  parent[path.at(-1)] = value;
  return { path, fix: [{ op: old === undefined ? 'remove' : 'replace', path: pointer(path), value: old }] };
}

const newParameter = (document, at) => [...at, 'parameters', valueAt(document, at).parameters?.length ?? 0];

function plantParameter(document, at, schema, more = {}) {
  const path = newParameter(document, at);
  plant(document, path, { name: 'seeded', in: 'query', schema, ...more });
  return path;
}

function faultInside(path) {
  return { path, fix: [{ op: 'remove', path: pointer(path) }] };
}

/** Each takes the document and the path of an operation, and returns null where it does not apply. */
const SEEDERS = {
  'valid-openapi': (document, at) => plant(document, [...at, 'deprecated'], 'yes'),
  'references-resolve'(document, at) {
    const existing = pathsUnder(valueAt(document, at), at).find(
      (path) => path.at(-1) === '$ref' && path.at(-2) === 'schema',
    );
    if (existing) return plant(document, existing, `${valueAt(document, existing)}Gone`);
    return faultInside([
      ...plantParameter(document, at, { $ref: '#/components/schemas/Gone' }),
      'schema',
      '$ref',
    ]);
  },
  'path-parameters'(document, at) {
    if (at[0] !== 'paths') return null;
    const { parameters = [] } = valueAt(document, at);
    const index = parameters.findIndex((parameter) => parameter.in === 'path');
    if (index < 0)
      return faultInside(plantParameter(document, at, { type: 'string' }, { in: 'path', required: true }));
    const [value] = parameters.splice(index, 1);
    return { path: at, fix: [{ op: 'add', path: pointer([...at, 'parameters', index]), value }] };
  },
  'unique-operation-ids'(document, at) {
    const [first] = operationsOf(document);
    if (pointer(first) === pointer(at)) return null;
    valueAt(document, first).operationId ??= 'first';
    return plant(document, [...at, 'operationId'], valueAt(document, first).operationId);
  },
  'security-defined'(document, at) {
    const index = valueAt(document, at).security?.length ?? 0;
    const { path, fix } = plant(document, [...at, 'security', index], { ghost: [] });
    return { path: [...path, 'ghost'], fix };
  },
  'required-properties'(document, at) {
    const schema = { type: 'object', required: ['real', 'ghost'], properties: { real: { type: 'string' } } };
    return faultInside([...plantParameter(document, at, schema), 'schema', 'required', 1]);
  },
  'no-placeholders': (document, at) => plant(document, [...at, 'description'], 'TODO: describe this'),
  responses(document, at) {
    const { path, fix } = plant(document, [...at, 'responses'], { 418: { description: 'Refused' } });
    return {
      path,
      fix: Object.entries(fix[0].value).map(([code, value]) => ({
        op: 'add',
        path: pointer([...path, code]),
        value,
      })),
    };
  },
  'examples-match': (document, at) =>
    faultInside([...plantParameter(document, at, { type: 'integer' }, { example: 'many' }), 'example']),
  'no-orphan-schemas': (document, at) =>
    plant(document, ['components', 'schemas', `Unused${pointer(at).replace(/\W/g, '_')}`], {
      type: 'string',
    }),
};

export const RULES = Object.keys(SEEDERS);
export const BLOCK_RULES = RULES.slice(0, 7);

/**
 * Plants `count` faults, taking `rules` in turn, each in an operation of its own; `seed` picks the operations.
 * Returns the faulty text and, for each fault, its rule, its normalized path and the patch that repairs it.
 */
export function seedFaults(text, { rules = BLOCK_RULES, count = rules.length, seed = 0 } = {}) {
  const isJson = text.trimStart().startsWith('{');
  const document = isJson ? JSON.parse(text) : parse(text);
  const free = operationsOf(document);
  const faults = [];
  for (let number = 0; number < count && free.length > 0; number++) {
    const rule = rules[number % rules.length];
    const start = ((seed + number) * 37) % free.length;
    for (const at of [...free.slice(start), ...free.slice(0, start)]) {
      const fault = SEEDERS[rule](document, at);
      if (!fault) continue;
      free.splice(free.indexOf(at), 1);
      faults.push({ rule, path: normalized(fault.path), fix: fault.fix });
      break;
    }
  }
  return { work: isJson ? JSON.stringify(document, null, 2) : stringify(document), faults };
}

/** A JSON description with every path and schema repeated `times` times, under new names. */
export function enlarge(text, times) {
  const document = JSON.parse(text);
  for (let copy = 1; copy < times; copy++) {
    const { paths, components } = JSON.parse(
      text
        .replaceAll('#/components/schemas/', `#/components/schemas/c${copy}.`)
        .replaceAll('"operationId": "', `"operationId": "c${copy}`),
    );
    for (const [name, item] of Object.entries(paths)) document.paths[`/c${copy}${name}`] = item;
    for (const [name, schema] of Object.entries(components.schemas))
      document.components.schemas[`c${copy}.${name}`] = schema;
  }
  return JSON.stringify(document, null, 2);
}
