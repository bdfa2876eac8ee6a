import { createContext, Script } from 'node:vm';
import type { TimeLimit } from '@assay/machines/checks';

/** Under a job's lease, so that a slow pattern never looks like a dead worker. */
const LONGEST_SEARCH_MS = 5000;

const script = new Script('work()');
const sandbox = createContext({ work: (): unknown => undefined });

/** Interrupts synchronous work that runs too long, by throwing. It is a stopwatch, not a sandbox. */
export const timeLimit: TimeLimit = (work) => {
  sandbox.work = work;
  return script.runInContext(sandbox, { timeout: LONGEST_SEARCH_MS });
};
