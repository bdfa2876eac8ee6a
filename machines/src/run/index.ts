export { CRITIC_PATIENCE_MS, msLeft, TICK_MS, workerNeeded } from './absence.ts';
export * from './advance.ts';
export * from './machine.ts';
export * from './result.ts';
export { roundAt } from './rounds.ts';
export { compareStandings, standingOf } from './standing.ts';
export { jobOf, type Moment, WORKER_OF } from './steps.ts';
export { objectionTo, UNNAMED } from './waiting.ts';
