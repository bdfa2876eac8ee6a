import { cleanSource, type Fault, faultAt, type Position } from './source.ts';

export interface Token extends Position {
  kind: 'word' | 'text' | 'sign';
  /** For quoted text, what is between the quotes, with its escapes undone. */
  value: string;
  /** As written in the file. */
  raw: string;
}

export interface Line {
  indent: number;
  tokens: [Token, ...Token[]];
  end: Position;
  /** Its fault is already reported, so its tokens may stop short. */
  broken: boolean;
}

const TAB_WIDTH = 4;
const BLOCK_QUOTE = /["“”]{3}/y;
const BLOCK_END = /(?<!\\)["“”]{3}(?!["“”])/g;
const SPACE = /(?:[^\S\n]|\u200b)+/y;
// A colon inside a word belongs to it, as in a model's name.
const WORD = /[\p{L}\p{N}_][\p{L}\p{M}\p{N}_./*+-]*(?::[\p{L}\p{N}][\p{L}\p{M}\p{N}_./+-]*){0,3}/uy;
const SIGN = /[,:，、：،]|[<>]=?/y;
const PLAIN_SIGNS: Record<string, string> = { '，': ',', '、': ',', '،': ',', '：': ':' };
const CLOSERS: Record<string, string> = { '"': '"', '“': '”', '”': '”', '„': '“', '«': '»', '「': '」' };

const unescapeText = (text: string): string =>
  text.replace(/\\(["“”\\n])/g, (_, escaped: string) => (escaped === 'n' ? '\n' : escaped));

const plainSpaces = (text: string): string =>
  text.replaceAll('\t', ' '.repeat(TAB_WIDTH)).replaceAll('\u00a0', ' ');

function dedent(text: string): string {
  const [first = '', ...rest] = plainSpaces(text).split('\n');
  const margin = rest.reduce(
    (least, line) => (line.trim() ? Math.min(least, line.length - line.trimStart().length) : least),
    Number.POSITIVE_INFINITY,
  );
  return [first, ...rest.map((line) => line.slice(margin))].join('\n').trim();
}

/** The index of the quote that ends the text opened at index 0, or -1. */
function closingQuote(line: string): number {
  const opener = line.charAt(0);
  let depth = 1;
  for (let index = 1; index < line.length; index++) {
    if (line[index] === '\\') index++;
    else if (line[index] === CLOSERS[opener] && --depth === 0) return index;
    else if (line[index] === opener) depth++;
  }
  // An editor that curls quotes as they are typed leaves a pair half curled.
  const other = /(?<=.)(?<!\\)["“”]/.exec(line);
  return other?.index ?? -1;
}

class Lexer {
  readonly faults: Fault[] = [];
  private readonly source: string;
  private offset = 0;
  private line = 1;
  private lineStart = 0;

  constructor(text: string) {
    this.source = `${cleanSource(text)}\n`;
  }

  lines(): Line[] {
    const lines: Line[] = [];
    while (this.offset < this.source.length) {
      const line = this.readLine();
      if (line) lines.push(line);
      this.take(this.source.indexOf('\n', this.offset) + 1 - this.offset);
    }
    return lines;
  }

  private readLine(): Line | null {
    const indent = plainSpaces(this.skipSpace()).length;
    const tokens: Token[] = [];
    let end = this.position();
    let broken = false;
    while (!broken && !'#\n'.includes(this.source.charAt(this.offset))) {
      const token = this.readToken();
      if (token) tokens.push(token);
      broken = token === null;
      end = this.position();
      this.skipSpace();
    }
    const [first, ...rest] = tokens;
    return first ? { indent, tokens: [first, ...rest], end, broken } : null;
  }

  private readToken(): Token | null {
    const word = this.match(WORD);
    if (word) return this.token('word', word, word.length);
    const sign = this.match(SIGN);
    if (sign) return this.token('sign', PLAIN_SIGNS[sign] ?? sign, sign.length);
    if (this.match(BLOCK_QUOTE)) return this.readBlock();
    const character = String.fromCodePoint(this.source.codePointAt(this.offset) ?? 0);
    if (Object.hasOwn(CLOSERS, character)) return this.readText();
    const code = `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
    return this.refuse(
      `unexpected character ${/\p{C}/u.test(character) ? code : `${character} (${code})`}`,
      'Put text in double quotes, start a comment with #, or remove it.',
    );
  }

  private readText(): Token | null {
    const rest = this.source.slice(this.offset, this.source.indexOf('\n', this.offset));
    const close = closingQuote(rest);
    if (close !== -1) return this.token('text', unescapeText(rest.slice(1, close)), close + 1);
    return this.refuse(
      'this quote is not closed',
      'Close it on this line, or put several lines between """.',
    );
  }

  private readBlock(): Token | null {
    BLOCK_END.lastIndex = this.offset + 3;
    const close = BLOCK_END.exec(this.source)?.index;
    if (close === undefined) return this.refuse('this """ is not closed', 'End the text with another """.');
    const value = unescapeText(dedent(this.source.slice(this.offset + 3, close)));
    return this.token('text', value, close + 3 - this.offset);
  }

  private match(pattern: RegExp): string {
    pattern.lastIndex = this.offset;
    return pattern.exec(this.source)?.[0] ?? '';
  }

  private skipSpace(): string {
    return this.take(this.match(SPACE).length);
  }

  private token(kind: Token['kind'], value: string, length: number): Token {
    return { kind, value, ...this.position(), raw: this.take(length) };
  }

  private take(length: number): string {
    const taken = this.source.slice(this.offset, this.offset + length);
    for (let at = taken.indexOf('\n'); at !== -1; at = taken.indexOf('\n', at + 1)) {
      this.line++;
      this.lineStart = this.offset + at + 1;
    }
    this.offset += length;
    return taken;
  }

  private position(): Position {
    return { line: this.line, column: this.offset - this.lineStart + 1 };
  }

  private refuse(message: string, suggestion: string): null {
    this.faults.push(faultAt(this.position(), message, suggestion));
    return null;
  }
}

/** Splits a recipe into lines of tokens. Blank lines and comments are dropped. */
export function tokenize(text: string): { lines: Line[]; faults: Fault[] } {
  const lexer = new Lexer(text);
  return { lines: lexer.lines(), faults: lexer.faults };
}
