import {
  type ActorOptions,
  type AnyStateMachine,
  createActor,
  type InputFrom,
  type OutputFrom,
} from 'xstate';

/** Runs one actor of `machine` to its final state. A port that throws stops the actor and rejects. */
export function runToEnd<Machine extends AnyStateMachine>(
  machine: Machine,
  input: InputFrom<Machine>,
): Promise<OutputFrom<Machine>> {
  return new Promise((resolve, reject) => {
    const actor = createActor<AnyStateMachine>(machine, { input } satisfies ActorOptions<AnyStateMachine>);
    actor.subscribe({ complete: () => resolve(actor.getSnapshot().output), error: reject });
    actor.start();
  });
}
