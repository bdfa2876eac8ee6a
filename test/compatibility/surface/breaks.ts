import { parentOf } from './facts.ts';

/** An addition, but one that a reader with an older schema refuses, so it must be recorded on purpose. */
export const NEW_VALUE = 'has the new value';

const isWithin = (type, types) => types.includes(type) || (type === 'integer' && types.includes('number'));

/** What `wide` allows and `narrow` does not. */
function* excess(wide, narrow) {
  if (narrow.types) yield* (wide.types ?? ['any type']).filter((type) => !isWithin(type, narrow.types));
  if (narrow.values) yield* (wide.values ?? ['any value']).filter((value) => !narrow.values.includes(value));
  if ((wide.min ?? -Infinity) < (narrow.min ?? -Infinity)) yield `less than ${narrow.min}`;
  if ((wide.max ?? Infinity) > (narrow.max ?? Infinity)) yield `more than ${narrow.max}`;
  if (narrow.pattern && narrow.pattern !== wide.pattern) yield `text outside ${narrow.pattern}`;
}

function* acceptedBreaks(before, now) {
  if (now.required && !before.required) yield 'is newly required';
  if (now.closed && !before.closed) yield 'no longer takes other fields';
  for (const lost of excess(before, now)) yield `no longer takes ${lost}`;
}

/** For what Assay sends it is the other way round: a reader is broken by what it was not told to expect. */
function* sentBreaks(before, now) {
  if (before.required && !now.required) yield 'may now be missing';
  for (const added of excess(now, before))
    yield now.values?.includes(added) ? `${NEW_VALUE} ${added}` : `may now be ${added}`;
  const listed = now.values ?? now.known ?? [];
  for (const value of before.values ?? before.known ?? []) if (!listed.includes(value)) yield `lost ${value}`;
}

/** The changes that could break a program written against `before`. Additions are not among them. */
export function breaksBetween(before, now) {
  const isSent = (path) => path.startsWith('sends ');
  const changed = Object.entries(before).flatMap(([path, fact]) => {
    if (!(path in now))
      return parentOf(path) in now || !(parentOf(path) in before) ? `${path} was removed` : [];
    return [...(isSent(path) ? sentBreaks : acceptedBreaks)(fact, now[path])].map((how) => `${path} ${how}`);
  });
  const demanded = Object.keys(now).filter(
    (path) => !(path in before) && !isSent(path) && now[path].required && parentOf(path) in before,
  );
  return [...changed, ...demanded.map((path) => `${path} is new, and required`)];
}
