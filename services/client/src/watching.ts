import { setTimeout as sleep } from 'node:timers/promises';
import type { RunEvent } from '@assay/contracts';
import type { CallOptions } from './options.ts';
import { eventsOf, LOOK_EVERY_MS, stateOf } from './waiting.ts';
import type { Wire } from './wire.ts';

/** A run's last events are published just after its result can be read. */
const LAST_EVENTS_MS = 250;

/** Events are not stored, so the last one is made from the result when it came too early or was lost. */
async function missedEnd(wire: Wire, id: string, signal: AbortSignal): Promise<RunEvent> {
  for (; ; await sleep(LOOK_EVERY_MS, undefined, { signal })) {
    const state = await stateOf(wire, id).catch(() => null);
    wire.link.closed.throwIfAborted();
    if (!state || state.status === 'running' || state.status === 'waiting') continue;
    await sleep(LAST_EVENTS_MS, undefined, { signal });
    const { status, reason } = state;
    return { v: 1, id, at: new Date().toISOString(), type: 'run.finished', status, reason };
  }
}

export function watchEvents(
  wire: Wire,
  id: string | undefined,
  { signal }: CallOptions,
): AsyncIterable<RunEvent> {
  wire.link.closed.throwIfAborted();
  // Subscribed at once, so that nothing is missed between this call and the first read.
  const subscription = wire.connection.subscribe(eventsOf(id));
  const end = (): void => subscription.unsubscribe();
  if (signal?.aborted) end();
  signal?.addEventListener('abort', end, { once: true });

  return (async function* () {
    const over = new AbortController();
    let last: RunEvent | undefined;
    if (id !== undefined) {
      missedEnd(wire, id, over.signal).then((event) => {
        last = event;
        end();
      }, end);
    }
    try {
      for await (const message of subscription) {
        if (signal?.aborted) return;
        const event = message.json<RunEvent>();
        yield event;
        if (id !== undefined && event.type === 'run.finished') return;
      }
      if (last && !signal?.aborted) yield last;
    } finally {
      over.abort();
      signal?.removeEventListener('abort', end);
      end();
    }
  })();
}
