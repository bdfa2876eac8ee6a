import { suggestName } from '../suggest.ts';
import { excerpt } from '../text.ts';
import type { Line, Token } from './lexer.ts';
import { type Fault, faultAt, type Position, placeholderFaults } from './source.ts';

/** A line, with the lines indented under it. */
export interface Statement extends Line {
  body: Statement[];
}

export function nest(lines: Line[]): Statement[] {
  const roots: Statement[] = [];
  const open: Statement[] = [];
  for (const line of lines) {
    while ((open.at(-1)?.indent ?? -1) >= line.indent) open.pop();
    const statement = { ...line, body: [] };
    (open.at(-1)?.body ?? roots).push(statement);
    open.push(statement);
  }
  return roots;
}

/** Ends the reading of one statement, whose fault has been recorded. */
class Abandoned extends Error {}

const NUMBER = /^\d[\d_]{0,18}(?:\.\d{1,9})?$/;
const QUOTED_CHARS = 40;

export const quoted = (name: string): string => `"${excerpt(name, QUOTED_CHARS)}"`;

/** Reads one statement's tokens from left to right. */
export class Reader {
  readonly statement: Statement;
  /** The statement's right form, which is the remedy for a wrong one. */
  usage: string;
  private readonly faults: Fault[];
  private index = 0;

  constructor(statement: Statement, usage: string, faults: Fault[]) {
    this.statement = statement;
    this.usage = usage;
    // A broken line is still read, for what it declares and for its body, but one fault in it is enough.
    this.faults = statement.broken ? [] : faults;
  }

  /** Runs `read`, which must use up the line. */
  readAll(read: () => void): void {
    try {
      read();
      this.accept(':');
      if (this.peek()) this.expected('the end of the line');
    } catch (error) {
      if (!(error instanceof Abandoned)) throw error;
    }
  }

  peek(): Token | undefined {
    return this.statement.tokens[this.index];
  }

  get here(): Position {
    return this.peek() ?? this.statement.end;
  }

  /** What is left of the line, without its spaces. */
  get rest(): string {
    return this.statement.tokens
      .slice(this.index)
      .map(({ raw }) => raw)
      .join('');
  }

  get atEnd(): boolean {
    const token = this.peek();
    return token === undefined || (token.kind === 'sign' && token.value === ':');
  }

  report(at: Position, message: string, suggestion: string): void {
    this.faults.push(faultAt(at, message, suggestion));
  }

  fail(at: Position, message: string, suggestion = `Write it as: ${this.usage}`): never {
    this.report(at, message, suggestion);
    throw new Abandoned();
  }

  expected(what: string): never {
    const token = this.peek();
    return this.fail(this.here, `expected ${what}${token ? `, but found ${quoted(token.value)}` : ''}`);
  }

  /** Takes the first of these phrases that comes next, if any does. */
  accept(...phrases: string[]): boolean {
    for (const phrase of phrases) {
      const words = phrase.split(' ');
      const found = words.every((word, ahead) => {
        const token = this.statement.tokens[this.index + ahead];
        return token?.kind !== 'text' && token?.value === word;
      });
      if (!found) continue;
      this.index += words.length;
      return true;
    }
    return false;
  }

  expect(...phrases: [string, ...string[]]): void {
    if (!this.accept(...phrases)) this.expected(`"${phrases[0]}"`);
  }

  take(what: string, ...kinds: Token['kind'][]): Token {
    const token = this.peek();
    if (!token || !kinds.includes(token.kind)) return this.expected(what);
    if (token.value === '') this.fail(token, 'there is nothing between these quotes');
    this.index++;
    return token;
  }

  /** A word, or quoted text where a word cannot spell it. */
  name(what: string): Token {
    return this.take(what, 'word', 'text');
  }

  /** Quoted text for a model, which may hold these placeholders. */
  prose(placeholders: readonly string[]): string {
    const token = this.take('text in double quotes', 'text');
    if (token.value.trim() === '') this.fail(token, 'there is nothing between these quotes');
    this.faults.push(...placeholderFaults(token.raw, token, placeholders));
    return token.value;
  }

  /** The next name if it is one of `known`. An unknown one is reported, and reading goes on. */
  known<Name extends string>(what: string, known: readonly Name[]): Name | undefined {
    const token = this.name(`the ${what}`);
    const name = known.find((candidate) => candidate === token.value);
    if (name === undefined)
      this.report(token, `unknown ${what} ${quoted(token.value)}`, suggestName(token.value, known));
    return name;
  }

  oneOf<Name extends string>(what: string, known: readonly Name[]): Name {
    const name = this.known(what, known);
    if (name === undefined) throw new Abandoned();
    return name;
  }

  number(range?: { min: number; max: number; whole?: boolean }): number {
    const token = this.peek();
    if (token?.kind !== 'word' || !NUMBER.test(token.value)) return this.expected('a number');
    this.index++;
    const value = Number(token.value.replaceAll('_', ''));
    if (range && (value < range.min || value > range.max || (range.whole && !Number.isInteger(value)))) {
      const kind = range.whole ? 'a whole number' : 'a number';
      this.fail(token, `${token.value} is out of range`, `Use ${kind} from ${range.min} to ${range.max}.`);
    }
    return value;
  }

  /** One or more items with `separator` between them, less those that were unknown. */
  list<Item>(readItem: () => Item | undefined, separator = ','): Item[] {
    const items = [readItem()];
    while (this.accept(separator)) items.push(readItem());
    return items.filter((item) => item !== undefined);
  }
}
