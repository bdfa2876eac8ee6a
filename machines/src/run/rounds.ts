import type { Round, RunContext, Warning } from '@assay/contracts';

const MOST_WARNINGS = 20;

export const roundAt = (context: RunContext, revision: number | null): Round | undefined =>
  context.rounds.find((round) => round.revision === revision);

/** The round being judged. Only the phases after a draft may ask for it. */
export function roundInHand(context: RunContext): Round {
  const round = context.rounds.at(-1);
  if (!round) throw new Error(`Run ${context.id} has no draft to judge.`);
  return round;
}

/** The draft that the run would return now. Before any round has finished, that is the first. */
export const outputRound = (context: RunContext): Round | undefined =>
  roundAt(context, context.best) ?? context.rounds[0];

export const givenDraft = (context: RunContext): string | null =>
  context.rounds[0]?.mode === 'given' ? context.rounds[0].work : null;

export const newRound = (draft: Pick<Round, 'revision' | 'mode' | 'work' | 'base' | 'discarded'>): Round => ({
  checks: null,
  ...draft,
  findings: [],
  review: 'none',
  summary: '',
  checkers: [],
  doubts: [],
  unread: [],
});

export const amend = (context: RunContext, revision: number, change: Partial<Round>): RunContext => ({
  ...context,
  rounds: context.rounds.map((round) => (round.revision === revision ? { ...round, ...change } : round)),
});

export function warn(context: RunContext, ...added: Warning[]): RunContext {
  const byText = new Map([...context.warnings, ...added].map((warning) => [warning.message, warning]));
  return { ...context, warnings: [...byText.values()].slice(0, MOST_WARNINGS) };
}
