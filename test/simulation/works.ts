/**
 * Every work, of any kind, is three named parts. A part's value is never used twice and says whether it is
 * sound (`good7`), wrong (`bad8`) or of the wrong type (`9`), so the oracles can tell who saw and changed what.
 */
export const PARTS = ['alpha', 'beta', 'gamma'];
/** A text's one check demands this word. */
export const SIGNATURE = 'Signed';
/** A file that is not part of any first change, and that no finding cites. */
export const LOCKED_FILE = 'src/locked.js';
export const CHANGED_FILE = 'src/parts.js';

export const SCHEMA = {
  type: 'object',
  properties: Object.fromEntries(PARTS.map((part) => [part, { type: 'string' }])),
  required: PARTS,
};

export const partsOf = (work) =>
  Object.fromEntries(
    [...work.matchAll(/(alpha|beta|gamma|extra)\W+(?:is )?((?:good|bad)?\d+)/g)].map(([, part, value]) => [
      part,
      /^\d/.test(value) ? Number(value) : value,
    ]),
  );

export const fileDiff = (file, lines) =>
  [`--- a/${file}`, `+++ b/${file}`, `@@ -1,1 +1,${lines.length + 1} @@`, ' // Start.']
    .concat(lines.map((line) => `+${line}`))
    .join('\n')
    .concat('\n');

const lines = (parts, line) => Object.entries(parts).map(([part, value]) => line(part, value));

export const WRITE = {
  text: (parts, signed) =>
    [
      ...lines(parts, (part, value) => `The part ${part} is ${value}, as was asked.`),
      signed ? SIGNATURE : 'Bye',
    ].join('\n'),
  json: (parts) => JSON.stringify(parts, null, 2),
  change: (parts) =>
    fileDiff(
      CHANGED_FILE,
      lines(parts, (part, value) => `const ${part} = '${value}';`),
    ),
};

/** How many of its checks a work fails, and how many faults are behind that. */
export function checkFaults(kind, work) {
  if (kind === 'text') return work.includes(SIGNATURE) ? 0 : 1;
  if (kind === 'change') return 0;
  try {
    const document = JSON.parse(work);
    return PARTS.filter((part) => typeof document[part] !== 'string').length;
  } catch {
    return PARTS.length;
  }
}
