import { setMaxListeners } from 'node:events';
import { AssayError } from '@assay/client';

export const MOST_HELD = 1024;

/** The responses that stay open, such as event streams and waits, and the work that outlives a response. */
export class Connections {
  readonly #stopping = new AbortController();
  readonly #errands = new Set<Promise<unknown>>();
  #held = 0;

  constructor() {
    setMaxListeners(0, this.#stopping.signal);
  }

  /** Aborts when the gateway is told to stop. */
  get stopping(): AbortSignal {
    return this.#stopping.signal;
  }

  /** Takes a place until `closed` aborts. */
  hold(closed: AbortSignal): void {
    closed.throwIfAborted();
    if (this.#held >= MOST_HELD) {
      throw new AssayError(
        'overloaded',
        `This gateway already has ${MOST_HELD} streams and waits open. Try again later, or run another copy.`,
      );
    }
    this.#held++;
    closed.addEventListener('abort', () => this.#held--, { once: true });
  }

  /** Work to finish before the broker is let go. It must not reject. */
  addErrand(errand: Promise<unknown>): void {
    this.#errands.add(errand);
    void errand.finally(() => this.#errands.delete(errand));
  }

  stop(): void {
    this.#stopping.abort();
  }

  async finishErrands(): Promise<void> {
    await Promise.all(this.#errands);
  }
}
