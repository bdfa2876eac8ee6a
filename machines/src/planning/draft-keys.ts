import { createScanner } from 'jsonc-parser';

function jsonHasKey(text: string, key: string): boolean {
  const scanner = createScanner(text, true);
  let depth = 0;
  let matched = false;
  do {
    scanner.scan();
    const first = text[scanner.getTokenOffset()];
    if (first === undefined) return false;
    if (matched && first === ':') return true;
    if (first === '{' || first === '[') depth++;
    if (first === '}' || first === ']') depth--;
    matched = depth === 1 && scanner.getTokenValue() === key;
  } while (depth > 0);
  return false;
}

/** Every line at the margin before the key must be YAML too, so that prose which mentions it does not count. */
function yamlHasKey(text: string, key: string): boolean {
  for (const [line] of text.matchAll(/^[^\s#%].{0,200}/gm)) {
    if (/^(?:---|- |[\]}])/.test(line)) continue;
    const name = /^(["']?)([\w$.-]+)\1 *:(?:\s|$)/.exec(line)?.[2];
    if (name === undefined || name === key) return name === key;
  }
  return false;
}

/** Scans without parsing: it is quicker, and a document with a syntax error further down still routes. */
export function hasTopLevelKey(draft: string, key: string): boolean {
  if (!draft.includes(key)) return false;
  const text = draft.trimStart();
  return text.startsWith('{') ? jsonHasKey(text, key) : yamlHasKey(text, key);
}
