/**
 * A surface is a flat map from a path, such as `accepts task > budget > usd`, to what is promised there:
 * `required`, `types`, `values` (the only ones), `known` (some of them), `min`, `max`, `pattern`, `closed`.
 */
const STEP = ' > ';

export const pathOf = (...steps) => steps.join(STEP);
export const parentOf = (path) => path.split(STEP).slice(0, -1).join(STEP);

function resolved(schema, root) {
  if (!schema?.$ref) return schema ?? {};
  const target = schema.$ref
    .split('/')
    .slice(1)
    .reduce((inner, key) => inner[key], root);
  return resolved(target, root);
}

function branchesOf(given, root) {
  const schema = resolved(given, root);
  const { anyOf, oneOf, allOf, ...rest } = schema;
  if (allOf?.length === 1 && !allOf[0].if) return branchesOf({ ...resolved(allOf[0], root), ...rest }, root);
  const options = anyOf ?? oneOf;
  if (!options) return [schema];
  return options.flatMap((option) => branchesOf(option, root).map((branch) => ({ ...rest, ...branch })));
}

const valuesOf = (schema) => schema.enum ?? ('const' in schema ? [schema.const] : undefined);

function factOf(branches) {
  const real = branches.filter(({ type }) => type !== 'null');
  const values = real.flatMap((branch) => valuesOf(branch) ?? []);
  const bound = (pick, ...keys) => {
    const bounds = real.map((branch) => keys.map((key) => branch[key]).find((value) => value !== undefined));
    return bounds.length > 0 && !bounds.includes(undefined) ? pick(...bounds) : undefined;
  };
  return {
    types: branches.every(({ type }) => type)
      ? [...new Set(branches.flatMap(({ type }) => type))].sort()
      : undefined,
    ...(values.length > 0 && { [real.every(valuesOf) ? 'values' : 'known']: values }),
    min: bound(Math.min, 'minimum', 'exclusiveMinimum', 'minLength', 'minItems'),
    max: bound(Math.max, 'maximum', 'exclusiveMaximum', 'maxLength', 'maxItems'),
    pattern: real.length === 1 ? real[0].pattern : undefined,
    closed: real.every(({ additionalProperties }) => additionalProperties === false) || undefined,
  };
}

/** What tells an object from the others in its union: its `type`, or else its required fields. */
const labelOf = ({ properties = {}, required = [] }) =>
  `(${properties.type?.const ?? properties.status?.const ?? required[0] ?? 'other'})`;

function* membersOf(path, schema, root) {
  const { properties = {}, required = [], items, additionalProperties, allOf = [] } = schema;
  for (const [name, inner] of Object.entries(properties))
    yield* schemaFacts(pathOf(path, name), inner, root, required.includes(name));
  if (items) yield* schemaFacts(pathOf(path, '[]'), items, root);
  if (Object.keys(additionalProperties || {}).length > 0)
    yield* schemaFacts(pathOf(path, '*'), additionalProperties, root);
  for (const part of allOf) {
    if (part.then) yield* schemaFacts(pathOf(path, labelOf(part.then)), part.then, root);
    else yield* membersOf(path, resolved(part, root), root);
  }
}

/** Yields `[path, fact]` for a JSON Schema and everything in it. `root` is what its references point into. */
export function* schemaFacts(path, schema, root = schema, required = false) {
  const branches = branchesOf(schema, root);
  yield [path, { required: required || undefined, ...factOf(branches) }];
  const isUnion = branches.filter(({ properties }) => properties).length > 1;
  for (const branch of branches) {
    if (isUnion && branch.properties) yield* schemaFacts(pathOf(path, labelOf(branch)), branch, root);
    else yield* membersOf(path, branch, root);
  }
}
