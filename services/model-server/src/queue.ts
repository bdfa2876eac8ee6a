import { ApiError } from './api-error.ts';

export const MAX_WAITING = 256;

/** Runs jobs one at a time, in order. A job whose signal fires while it waits gives up its place. */
export class Queue {
  readonly #waiting = new Set<() => void>();
  #busy = false;

  async run<T>(signal: AbortSignal, job: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    if (this.#busy) await this.#turn(signal);
    this.#busy = true;
    try {
      return await job();
    } finally {
      const [next] = this.#waiting;
      this.#busy = next !== undefined;
      next?.();
    }
  }

  #turn(signal: AbortSignal): Promise<void> {
    if (this.#waiting.size >= MAX_WAITING) {
      throw new ApiError(
        429,
        'queue_full',
        `${MAX_WAITING} requests already wait for the model. Try again later.`,
      );
    }
    return new Promise((resolve, reject) => {
      const leave = () => {
        this.#waiting.delete(start);
        reject(signal.reason);
      };
      const start = () => {
        this.#waiting.delete(start);
        signal.removeEventListener('abort', leave);
        resolve();
      };
      this.#waiting.add(start);
      signal.addEventListener('abort', leave, { once: true });
    });
  }
}
