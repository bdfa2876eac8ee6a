import { isMap, isNode, parseDocument } from 'yaml';
import { type Fault, FILE_START, faultAt, type Position, positionIn } from '../../recipes/source.ts';
import { messageOf } from '../../user-error.ts';

export interface Entry extends Position {
  key: string;
  value: unknown;
}

/** Reads a small YAML map of names, keeping where each key is. Curly quotes and tabs count as plain ones. */
export function readYamlMap(source: string, start = FILE_START): { entries: Entry[]; faults: Fault[] } {
  const text = source
    .replace(/[“”„]/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(/[\t\u00a0]/g, ' ');
  const at = (offset = 0) => positionIn(text, offset, start);
  const refuse = (offset: number, message: string) => ({
    entries: [],
    faults: [faultAt(at(offset), message, 'Write one "key: value" on each line.')],
  });
  const document = parseDocument(text, { prettyErrors: false });
  const [error] = document.errors;
  if (error) return refuse(error.pos[0], `invalid YAML: ${error.message}`);
  if (document.contents === null) return { entries: [], faults: [] };
  if (!isMap(document.contents)) return refuse(document.contents.range[0], 'expected keys with values');
  try {
    const entries = document.contents.items.map(({ key, value }) => ({
      key: String(key),
      value: isNode(value) ? value.toJS(document) : null,
      ...at(key?.range[0]),
    }));
    return { entries, faults: [] };
  } catch (unresolved) {
    return refuse(0, `invalid YAML: ${messageOf(unresolved)}`);
  }
}
