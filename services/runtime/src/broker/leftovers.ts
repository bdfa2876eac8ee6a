import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@assay/contracts';
import { type JetStreamManager, jetstreamManager } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { type Stoppable, type StreamPlan, streamPlans } from '../bus/index.ts';
import type { Log } from '../telemetry/index.ts';

const LOOK_EVERY_MS = 10_000;
/** How many of a consumer's latest deliveries a crash may have touched. */
const RECENT = 5000;

/** A search by a narrower subject can miss these very messages. The client library's type lacks the second field. */
const FIRST_MESSAGE = { seq: 1, next_by_subj: '>' };

function takes(filter: string, subject: string): boolean {
  const tokens = subject.split('.');
  return filter.split('.').every((part, index) => ['*', '>', tokens[index]].includes(part));
}

/** Deletes what an idle consumer has passed. A busy one's ack floor proves nothing: it can jump over a message. */
async function clearQueue({ streams, consumers }: JetStreamManager, plan: StreamPlan): Promise<number> {
  for (let cleared = 0; ; cleared++) {
    const oldest = await streams.getMessage(plan.name, FIRST_MESSAGE);
    const owner = oldest && plan.consumers.find(({ filter = '>' }) => takes(filter, oldest.subject));
    if (!owner) return cleared;
    const { delivered, num_ack_pending } = await consumers.info(plan.name, owner.name);
    if (num_ack_pending > 0 || oldest.seq > delivered.stream_seq) return cleared;
    await streams.deleteMessage(plan.name, oldest.seq, false);
  }
}

/** A consumer may also await the ack of a message that is gone, and so never be idle. Sending it can lose nothing. */
async function acknowledgeGaps(
  connection: NatsConnection,
  { streams, consumers }: JetStreamManager,
  plan: StreamPlan,
): Promise<void> {
  for (const { name } of plan.consumers) {
    const { delivered, num_ack_pending } = await consumers.info(plan.name, name);
    if (num_ack_pending === 0) continue;
    const { first_seq } = (await streams.info(plan.name)).state;
    // Each is looked up, since the stream's own list of deleted messages is incomplete.
    for (
      let seq = Math.max(1, first_seq, delivered.stream_seq - RECENT);
      seq <= delivered.stream_seq;
      seq++
    ) {
      if (!(await streams.getMessage(plan.name, { seq })))
        connection.publish(`$JS.ACK.${plan.name}.${name}.1.${seq}.0.0.0`, '+ACK');
    }
  }
}

/**
 * When nats-server 2.9 is killed, the messages acknowledged in its last two seconds return to their queues, and are
 * never delivered. They would keep their runs from being erased.
 */
export function clearLeftovers(connection: NatsConnection, log: Log): Stoppable {
  const queues = streamPlans({ activeRuns: 0, intakeBytes: 0 }).filter(({ keeps }) => keeps === 'queue');
  let mendedServer = '';
  async function look(): Promise<void> {
    if (!connection.info?.version.startsWith('2.9.')) return;
    const manager = await jetstreamManager(connection, { checkAPI: false });
    const server = connection.info?.server_id ?? '';
    for (const queue of queues) {
      if (server !== mendedServer) await acknowledgeGaps(connection, manager, queue);
      const cleared = await clearQueue(manager, queue);
      if (cleared > 0)
        log.info({ stream: queue.name, cleared }, 'Cleared messages that a crash of the broker left');
    }
    mendedServer = server;
  }
  const stopping = new AbortController();
  void (async () => {
    while (await sleep(LOOK_EVERY_MS, true, { signal: stopping.signal }).catch(() => false))
      await look().catch((error: unknown) =>
        log.debug({ cause: messageOf(error) }, 'Left for the next look'),
      );
  })();
  return { stop: async () => stopping.abort() };
}
