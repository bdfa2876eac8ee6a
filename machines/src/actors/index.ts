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

/** A machine's result, which every path to its final state must have set. */
export function settled<Value>(value: Value | null): Value {
  if (value === null) throw new Error('A machine ended with no result.');
  return value;
}
