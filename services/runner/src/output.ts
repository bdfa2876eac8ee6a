import { RUNNER_LIMITS } from '@assay/contracts/runner';

const HALF = RUNNER_LIMITS.keptOutputChars / 2;

/** Keeps the start and the end of a command's output, however much passes through. */
export class Output {
  #head = '';
  #tail = '';
  #cut = false;
  bytes = 0;

  add(text: string): void {
    this.bytes += Buffer.byteLength(text);
    const room = HALF - this.#head.length;
    this.#head += text.slice(0, room);
    const rest = this.#tail + text.slice(room);
    this.#cut ||= rest.length > HALF;
    this.#tail = rest.slice(-HALF);
  }

  toString(): string {
    if (!this.#cut) return this.#head + this.#tail;
    const head = this.#head.replace(/[\ud800-\udbff]$/, '');
    return `${head}\n[The middle of the output is left out.]\n${this.#tail.replace(/^[\udc00-\udfff]/, '')}`;
  }
}

/** Writes the sandbox's paths as the project's own, so that they mean something to whoever reads them. */
export function relativePaths(
  text: string,
  root: string,
  dependencies: { path: string; source: string }[],
): string {
  return dependencies
    .reduce((result, { path, source }) => result.split(source).join(`${root}/${path}`), text)
    .replace(
      new RegExp(String.raw`(?:file://|(?<=\x1b\[\d{1,2}m)|(?<![\w./-]))${root}(?:(/)|(?![\w.-]))`, 'g'),
      (_, slash) => (slash ? '' : '.'),
    );
}
