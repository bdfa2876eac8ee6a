import {
  atOrAbove,
  type Condition,
  type Ending,
  excerpt,
  type Round,
  type RunContext,
  type Stop,
  type UnresolvedReason,
} from '@assay/contracts';
import { repeatedRound } from './replies.ts';
import { outputRound, roundAt, warn } from './rounds.ts';
import { actionable, isWorse, type Standing, standingOf } from './standing.ts';
import { mayStartAfresh } from './steps.ts';

const ACCEPTED: Ending = { status: 'accepted', reason: 'passed' };

function holds(condition: Condition, round: Round, standing: Standing): boolean {
  switch (condition.on) {
    case 'verdict':
      return (standing.verdict === condition.verdict) === condition.is;
    case 'score':
      return standing.score !== null && standing.score < condition.below;
    case 'severity':
      return actionable(round).some(({ severity }) => atOrAbove(severity, condition.atLeast));
    case 'check':
      return (round.checks ?? []).some(
        ({ id, pass }) => !pass && (condition.id === null || [id, id.split('#')[0]].includes(condition.id)),
      );
  }
}

function setbackOf(worse: Round, best: Round): string {
  const had = new Set(best.findings.map(({ id }) => id));
  const broken = actionable(worse).filter(({ id }) => !had.has(id));
  const faults = (broken.length > 0 ? broken : actionable(worse)).slice(0, 3);
  return `The last attempt was worse than this draft. ${faults.map(({ description }) => excerpt(description, 200)).join(' ')}`.trim();
}

function fixedNothing(draft: Standing, base: Standing): boolean {
  const still = new Set(draft.blocking.map(({ id }) => id));
  return base.blocking.length > 0 && base.blocking.every(({ id }) => still.has(id));
}

/** Weighs the draft in hand against the best so far, and notes how the next revision should go about it. */
export function weigh(context: RunContext): RunContext {
  const round = roundAt(context, context.revision);
  if (!round || round.checks === null) return context;
  const best = roundAt(context, context.best);
  if (!best) return { ...context, best: round.revision };

  const { plan } = context;
  const [standing, bestStanding] = [standingOf(round, plan), standingOf(best, plan)];
  const repeated = repeatedRound(context) !== undefined;
  const worse = isWorse(standing, bestStanding, plan);
  const stuck = round.mode === 'edit' && (repeated || fixedNothing(standing, bestStanding));
  return {
    ...context,
    best: worse || repeated ? best.revision : round.revision,
    setback: worse ? setbackOf(round, best) : null,
    afresh: context.afresh || (stuck && plan.revision.mode === 'auto'),
  };
}

function unresolved(context: RunContext, reason: UnresolvedReason, policy?: string): Ending {
  return { status: policy === 'escalate' && context.plan.escalate ? 'waiting' : 'unresolved', reason };
}

function halted({ code, message }: Stop): Ending {
  if (code === 'budget' || code === 'deadline') return { status: 'unresolved', reason: code };
  const reason = code === 'unusable_draft' ? 'model_unavailable' : code === 'approval' ? 'denied' : code;
  return { status: 'failed', reason, error: { code, message } };
}

/** Why the best draft cannot be helped by a rewrite, if it cannot. */
function impasse(context: RunContext, best: Round, standing: Standing): Ending | null {
  const { review, minScore } = context.plan;
  if (best.doubts.length > 0 && context.plan.escalate && context.guidance.length === 0) {
    return unresolved(context, 'disputed', 'escalate');
  }
  const tooLow = standing.blocking.length === 0 && (standing.score ?? 100) < (minScore ?? 0);
  if (standing.blocking.some(({ disputed }) => !disputed) || (tooLow && actionable(best).length > 0))
    return null;
  return best.review === 'model' || best.review === 'void'
    ? unresolved(context, 'disputed', review?.onDisputed)
    : unresolved(context, 'critic_unavailable', review?.onUnavailable);
}

/** Why there will be no more revisions, though the best draft could use one. */
function exhausted(context: RunContext): Ending | null {
  const { onCap, onRegression } = context.plan.revision;
  if (context.revisionCap === 0) return unresolved(context, 'report_only');

  const round = roundAt(context, context.revision);
  const repeated = round !== undefined && repeatedRound(context) !== undefined;
  const anotherWay = round?.mode === 'edit' && context.afresh && mayStartAfresh(context);
  if (repeated && !anotherWay) return unresolved(context, 'no_progress', onCap);
  if (round && context.best !== round.revision && !repeated && onRegression === 'escalate') {
    return unresolved(context, 'regression', 'escalate');
  }
  return context.revision >= context.revisionCap ? unresolved(context, 'revision_cap', onCap) : null;
}

/** How the run ends now, or null to revise. */
function endingOf(context: RunContext): Ending | null {
  const { halt, plan } = context;
  const best = outputRound(context);
  if (!best || best.checks === null)
    return halted(halt ?? { code: 'internal', message: 'There is no draft.' });

  const standing = standingOf(best, plan);
  const { when } = plan.revision;
  const asked = when?.some((all) => all.every((condition) => holds(condition, best, standing)));
  // A revision that could not be used has only cost a try.
  const stop = halt && halt.code !== 'unusable_draft' ? halted(halt) : null;
  if (standing.clearedBy !== null) {
    // Warnings alone may leave the score above the bar, yet the task asked for their repair.
    const warned = context.brief.fixWarnings && actionable(best).some(({ source }) => source !== 'critic');
    const polish = (asked || warned) && actionable(best).length > 0 && !stop && !exhausted(context);
    return polish ? null : ACCEPTED;
  }
  if (stop) return stop;
  const blocked = impasse(context, best, standing);
  // Work that a revision would have helped, had it not made things worse, is reported as a regression.
  const spent = exhausted(context);
  if (spent?.reason === 'regression') return spent;
  return blocked ?? spent ?? (asked === false ? unresolved(context, 'report_only') : null);
}

/** Sets `ending`, unless the run should revise. */
export function decide(context: RunContext): RunContext {
  const ending = endingOf(context);
  const { halt } = context;
  const decided = { ...context, ending, halt: null, steps: [] };
  if (!halt || ending?.error) return decided;
  const setback =
    halt.code === 'unusable_draft' ? `The last attempt could not be used. ${halt.message}` : null;
  return warn({ ...decided, setback }, { code: halt.code, message: halt.message });
}
