import { UserError } from '@assay/contracts';
import { RUNNER_LIMITS } from '@assay/contracts/runner';

/** Lets a fixed number of holders in at once, in the order that they came. */
export class Slots {
  #free: number;
  readonly #waiting = new Set<() => void>();

  constructor(count: number) {
    this.#free = count;
  }

  /** Resolves with the way to give the slot back. An aborted wait leaves the queue. */
  async take(signal: AbortSignal): Promise<() => void> {
    signal.throwIfAborted();
    if (this.#free > 0) this.#free -= 1;
    else await this.#wait(signal);
    return () => {
      const [next] = this.#waiting;
      if (next) next();
      else this.#free += 1;
    };
  }

  #wait(signal: AbortSignal): Promise<void> {
    if (this.#waiting.size >= RUNNER_LIMITS.queuedRequests) {
      throw new UserError(
        'Too many commands are waiting for the sandbox. Try again, or raise ASSAY_SANDBOX_CONCURRENCY.',
      );
    }
    return new Promise((resolve, reject) => {
      const wake = () => {
        this.#waiting.delete(wake);
        signal.removeEventListener('abort', wake);
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      this.#waiting.add(wake);
      signal.addEventListener('abort', wake);
    });
  }
}
