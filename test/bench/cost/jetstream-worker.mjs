// The floor: one process and one work queue. A step stores the next one, and then acknowledges its own.
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { STEPS, stepAfter } from './task.mjs';

const connection = await connect({ servers: process.env.NATS_URL });
const manager = await jetstreamManager(connection);
await manager.streams.add({ name: 'STEPS', subjects: ['step.*'], retention: 'workqueue' });
await manager.streams.add({ name: 'DONE', subjects: ['done'] });
await manager.consumers.add('STEPS', { durable_name: 'worker', ack_policy: 'explicit' });

const client = jetstream(connection);
const consumer = await client.consumers.get('STEPS', 'worker');
await consumer.consume({
  max_messages: 256,
  async callback(message) {
    const [, step] = message.subject.split('.');
    const state = message.json();
    Object.assign(state, await STEPS[step](state));
    const next = stepAfter(step, state);
    if (next) await client.publish(`step.${next}`, JSON.stringify(state));
    else await client.publish('done', JSON.stringify({ id: state.id, output: state.work }));
    message.ack();
  },
});
console.log('ready');
