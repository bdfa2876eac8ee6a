import type { Episode, Result, RunContext, Usage } from '@assay/contracts';
import { blocks, standingOf } from '../run/standing.ts';

const POINTS = { accepted: 100, unresolved: 50, revision: 10, critic: 10, person: 30, cost: 10 };
/** A run is costly at this many times its recipe's mean. */
const COSTLY = 2;

export const tokensIn = ({ inputTokens, outputTokens }: Usage): number => inputTokens + outputTokens;

export function firstDraftPassed({ rounds: [first], plan }: RunContext): boolean | null {
  if (first?.mode !== 'first') return null;
  const { verdict, clearedBy } = standingOf(first, plan);
  if (clearedBy !== null) return true;
  return verdict === null || verdict === 'pass' ? null : false;
}

/** Grades the whole way to a result, so that work accepted at once outranks work accepted after a struggle. */
export function episodeOf(
  result: Result,
  context: RunContext | null,
  at: string,
  meanTokens: number,
): Episode {
  const { id, status, reason, revisions, usage } = result;
  const criticSteppedIn = Boolean(
    context?.rounds.some(({ findings }) =>
      findings.some((finding) => finding.source === 'critic' && blocks(finding, context.plan)),
    ),
  );
  // To approve a tool call is not to step in on the work.
  const personSteppedIn = Boolean(context?.decisions.some(({ subject }) => subject.startsWith('escalation')));
  const costly = meanTokens > 0 && tokensIn(usage) > meanTokens * COSTLY;
  const lost =
    revisions * POINTS.revision +
    Number(criticSteppedIn) * POINTS.critic +
    Number(personSteppedIn) * POINTS.person +
    Number(costly) * POINTS.cost;
  const earned = status === 'accepted' || status === 'unresolved' ? POINTS[status] : 0;
  return {
    id,
    at,
    status,
    reason,
    grade: Math.max(0, earned - lost),
    firstDraftPassed: context && firstDraftPassed(context),
    criticSteppedIn,
    personSteppedIn,
    revisions,
    usage,
  };
}

/** The rules that a run broke, under names that mean the same in every task and hold none of its text. */
export function rulesBroken({ trail }: Result): Set<string> {
  const upheld = trail.flatMap(({ findings }) => findings).filter((one) => !one.disputed && !one.inherited);
  return new Set(upheld.map(({ rule }) => rule.replace(/#\d+$/, '').replace(/^c\d+$/, 'criteria')));
}
