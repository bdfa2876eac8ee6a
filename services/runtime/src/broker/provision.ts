import { UserError } from '@assay/contracts';
import {
  AckPolicy,
  DiscardPolicy,
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamManager,
  jetstreamManager,
  RetentionPolicy,
  StorageType,
} from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { type Capacity, LEASE_MS, STREAMS, type StreamPlan, streamPlans } from '../bus/index.ts';

const NO_LIMIT = -1;
const WAITING_PULLS = 4096;

async function exists(lookUp: Promise<unknown>): Promise<boolean> {
  const missing: number[] = [JetStreamApiCodes.StreamNotFound, JetStreamApiCodes.ConsumerNotFound];
  try {
    await lookUp;
    return true;
  } catch (error) {
    if (error instanceof JetStreamApiError && missing.includes(error.code)) return false;
    throw error;
  }
}

async function ensureStream(manager: JetStreamManager, plan: StreamPlan, replicas: number): Promise<void> {
  const { name } = plan;
  const limits = {
    subjects: plan.subjects,
    num_replicas: replicas,
    max_bytes: plan.maxBytes ?? NO_LIMIT,
    max_msgs: plan.maxMessages ?? NO_LIMIT,
    max_msgs_per_subject: plan.keeps === 'last' ? 1 : NO_LIMIT,
    // The default would silently drop the oldest acknowledged task.
    discard: plan.maxBytes ? DiscardPolicy.New : DiscardPolicy.Old,
  };
  const retention = plan.keeps === 'queue' ? RetentionPolicy.Workqueue : RetentionPolicy.Limits;
  if (await exists(manager.streams.info(name))) await manager.streams.update(name, limits);
  else await manager.streams.add({ name, retention, storage: StorageType.File, ...limits });

  for (const consumer of plan.consumers) {
    const pacing = { ack_wait: LEASE_MS * 1e6, max_ack_pending: consumer.maxPending ?? NO_LIMIT };
    if (await exists(manager.consumers.info(name, consumer.name))) {
      await manager.consumers.update(name, consumer.name, pacing);
      continue;
    }
    await manager.consumers.add(name, {
      durable_name: consumer.name,
      filter_subject: consumer.filter,
      ack_policy: AckPolicy.Explicit,
      max_waiting: WAITING_PULLS,
      ...pacing,
    });
  }
}

function managerOf(connection: NatsConnection): Promise<JetStreamManager> {
  if (!connection.info?.jetstream)
    throw new UserError('The broker has JetStream turned off. Start nats-server with -js.', 1);
  return jetstreamManager(connection, { checkAPI: false, timeout: 10_000 });
}

export const isProvisioned = async (connection: NatsConnection): Promise<boolean> =>
  exists((await managerOf(connection)).streams.info(STREAMS.intake));

/** Creates the streams and consumers, or brings their limits up to date. It never removes a message. */
export async function provision(
  connection: NatsConnection,
  capacity: Capacity,
  replicas: number,
): Promise<void> {
  const manager = await managerOf(connection);
  for (const plan of streamPlans(capacity)) await ensureStream(manager, plan, replicas);
}
