import { setFlagsFromString } from 'node:v8';

/** Large enough that a run's record is cut from the pool, and gets no allocation of its own. */
const BUFFER_POOL_BYTES = 64 * 1024;

/** Node's defaults suit a process that has the machine to itself. A service shares it with the others. */
export function shareTheMachine(): void {
  // Helper threads spend more on waking up than they save on a heap this small.
  setFlagsFromString('--no-parallel-scavenge');
  // By default the heap may grow to four times what is live. A ceiling would instead fail large tasks.
  setFlagsFromString('--heap-growing-percent=50');
  Buffer.poolSize = BUFFER_POOL_BYTES;
}

/** Call before Cedar loads. V8 would otherwise spend most of a second optimising code that runs once, at the start. */
export function optimiseOnlyBusyWasm(): void {
  setFlagsFromString('--wasm-tiering-budget=100000000');
}
