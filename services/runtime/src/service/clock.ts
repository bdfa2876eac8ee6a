import { setTimeout as sleep } from 'node:timers/promises';
import { randomHex } from '../telemetry/index.ts';

/** Time and randomness, which a simulation replaces. */
export interface Clock {
  nowMs(): number;
  /** Rejects when `signal` aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  /** 32 unguessable hexadecimal digits. */
  nonce(): string;
}

export const SYSTEM_CLOCK: Clock = {
  nowMs: () => Date.now(),
  sleep: (ms, signal) => sleep(ms, undefined, { signal }),
  nonce: () => randomHex(16),
};
