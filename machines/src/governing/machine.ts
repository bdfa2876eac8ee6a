import type { Grant, Permit, PermitRequest, Principal } from '@assay/contracts';
import { assign, fromPromise, setup } from 'xstate';
import { runToEnd } from '../actors/index.ts';
import { holdToAllowance } from './ceilings.ts';
import { type Matter, type Policy, startMatter, useMatter } from './questions.ts';

export interface GovernancePorts {
  policy: Policy;
  /** Whether every run needs a person's approval. */
  governed: boolean;
  /** An unexpired approval for the session. */
  sessionGrant(recipe: string, key: string): Promise<Grant | null>;
  /** Must have stored the decision before it resolves. */
  record(permit: Permit): Promise<void>;
}

interface Input {
  role: Principal;
  request: PermitRequest;
  ports: GovernancePorts;
}
interface Context extends Input {
  permit: Permit;
}

const deny = (policies: string[], message: string): Permit => ({
  decision: 'deny',
  policies,
  code: 'denied',
  message,
});

async function rule({ role, request, ports }: Input, { question, approval }: Matter): Promise<Permit> {
  const ask = (approved: boolean) =>
    ports.policy({ ...question, context: { ...question.context, approved } });
  const plain = ask(false);
  if (plain.allow) return { decision: 'allow', policies: plain.policies };

  const approved = ask(true);
  if (!approved.allow) {
    const cause =
      approved.policies.length > 0
        ? `Policy "${approved.policies.join('", "')}" forbids`
        : 'No policy permits';
    return deny(approved.policies, `${cause} this for the ${role}: ${approval.summary}.`);
  }
  const policies = plain.policies.length > 0 ? plain.policies : approved.policies;
  const grant =
    request.grants.findLast(({ key }) => key === approval.callKey || key === approval.kindKey) ??
    (await ports.sessionGrant(request.recipe, approval.kindKey));
  if (!grant) return { decision: 'ask', policies, approval: { ...approval, policy: policies.join(', ') } };
  return grant.allow
    ? { decision: 'allow', policies: [...policies, `approved by ${grant.by}`] }
    : deny(
        policies,
        `This needs a person's approval, which was not given (${grant.by}): ${approval.summary}.`,
      );
}

/** One decision: may the run go on at all, may it make this call, and can it afford to? */
export const governanceMachine = setup({
  types: { input: {} as Input, context: {} as Context, output: {} as Permit },
  actors: {
    ruleOnRun: fromPromise<Permit, Input>(({ input }) =>
      rule(input, startMatter(input.role, input.request, input.ports.governed)),
    ),
    ruleOnUse: fromPromise<Permit, Input>(({ input }) =>
      rule(input, useMatter(input.role, input.request, input.ports.governed)),
    ),
    record: fromPromise<void, Context>(({ input }) => input.ports.record(input.permit)),
  },
}).createMachine({
  id: 'governance',
  context: ({ input }) => ({ ...input, permit: deny([], 'Nothing permitted this.') }),
  output: ({ context }) => context.permit,
  initial: 'admitting',
  states: {
    admitting: {
      // A lesson is written after its run has ended.
      always: { guard: ({ context }) => context.request.use.action === 'lesson.write', target: 'weighing' },
      invoke: {
        src: 'ruleOnRun',
        input: ({ context }) => context,
        onDone: [
          { guard: ({ event }) => event.output.decision === 'allow', target: 'weighing' },
          { target: 'recording', actions: assign({ permit: ({ event }) => event.output }) },
        ],
      },
    },
    weighing: {
      invoke: {
        src: 'ruleOnUse',
        input: ({ context }) => context,
        onDone: {
          target: 'recording',
          actions: assign({
            permit: ({ context, event: { output } }) =>
              output.decision === 'allow' ? holdToAllowance(context.request, output.policies) : output,
          }),
        },
      },
    },
    // A decision that could not be stored is never given, and no answer is a no.
    recording: { invoke: { src: 'record', input: ({ context }) => context, onDone: 'answered' } },
    answered: { type: 'final' },
  },
});

export const decidePermit = (input: Input): Promise<Permit> => runToEnd(governanceMachine, input);
