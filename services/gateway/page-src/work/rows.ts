export interface Mark {
  from: number;
  to: number;
  className: string;
}

/** One line on show. */
export interface Row {
  kind: 'plain' | 'added' | 'removed' | 'file' | 'hunk';
  text: string;
  /** Its number in the work, or in a change's new file. Removed code has that of the line after it. */
  line?: number;
  file?: string;
  marks?: Mark[];
}

export const linesOf = (work: string): string[] => work.replace(/\r?\n$/, '').split(/\r?\n/);

export const textRows = (work: string): Row[] =>
  linesOf(work).map((text, index) => ({ kind: 'plain', text, line: index + 1 }));

const HUNK = /^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const KINDS: Record<string, Row['kind']> = { '+': 'added', '-': 'removed' };

/** The name on a `---` or `+++` line. Git quotes an unusual one, and writes its bytes in octal. */
function nameIn(header: string): string {
  const name = header.slice('+++ '.length).split('\t')[0] ?? '';
  const decode = (run: string) =>
    new TextDecoder().decode(Uint8Array.from(run.slice(1).split('\\'), (octal) => Number.parseInt(octal, 8)));
  const plain = name.startsWith('"')
    ? name.slice(1, -1).replace(/(?:\\[0-3][0-7]{2})+|\\(["\\])/g, (run, escaped) => escaped ?? decode(run))
    : name;
  return plain.replace(/^[ab]\//, '');
}

/** A unified diff by file and new line. Hunks are counted out, since code can look like a header. */
export function patchRows(patch: string): Row[] {
  const rows: Row[] = [];
  let heading: Row | undefined;
  let [file, oldName] = ['', ''];
  let [line, oldLeft, newLeft] = [0, 0, 0];
  for (const text of linesOf(patch)) {
    const hunk = HUNK.exec(text);
    if (text.startsWith('\\')) rows.push({ kind: 'hunk', text });
    else if (oldLeft > 0 || newLeft > 0) {
      const kind = KINDS[text.charAt(0)] ?? 'plain';
      rows.push({ kind, text: text.slice(1), line, file });
      if (kind !== 'added') oldLeft--;
      if (kind !== 'removed') [line, newLeft] = [line + 1, newLeft - 1];
    } else if (hunk) {
      [oldLeft, line, newLeft] = [Number(hunk[1] ?? 1), Number(hunk[2]), Number(hunk[3] ?? 1)];
      rows.push({ kind: 'hunk', text });
    } else if (text.startsWith('diff --git ')) {
      // This names a file with no hunks: one that is binary, or only renamed.
      file = text.slice(text.lastIndexOf(' b/') + ' b/'.length);
      heading = { kind: 'file', text: text.includes(' b/') ? file : text, file };
      rows.push(heading);
    } else if (text.startsWith('--- ')) oldName = nameIn(text);
    else if (text.startsWith('+++ ')) {
      file = nameIn(text) === '/dev/null' ? oldName : nameIn(text);
      if (heading) Object.assign(heading, { text: file, file });
      else rows.push({ kind: 'file', text: file, file });
      heading = undefined;
    } else if (!text.startsWith('index ')) rows.push({ kind: 'hunk', text });
  }
  return rows;
}
