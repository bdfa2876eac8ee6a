import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '@assay/client';
import { STREAMS } from '@assay/runtime/bus';
import { jetstreamManager } from '@nats-io/jetstream';
import { accessOf, connectTo, goalOf, hearResults } from '../chaos/access.ts';
import { conclude, inParallel, machine, readFlags, seconds } from '../chaos/command.ts';
import { NativeSite } from '../chaos/native-site.ts';
import { percentile, usageOf } from './usage.ts';

const CALL_MS = 20;
const SENDERS = 256;
const ASK_EVERY_MS = 500;
/** Heaps grow to their working size in the first third. After it, the last third may exceed the second by this. */
const MOST_GROWTH = 1.2;
/** The default cap on active runs, and as many again that ended while one was slow. */
const MOST_OVERTAKEN = 512;
const STUCK_MS = 60_000;

const flags = readFlags({ tasks: 50_000, seconds: 180, drain: false });
const site = new NativeSite({ nodes: 1, copies: 1 });
const services = Object.values(site.services).flat();
const watched = [...services, ...site.brokers, 'model'];
const goal = goalOf('batch', CALL_MS, CALL_MS);

/** Samples every process each second, until the time is up or no task is left. */
async function watch(results) {
  const samples = [];
  const endMs = flags.drain ? Number.POSITIVE_INFINITY : Date.now() + flags.seconds * 1000;
  for (let movedAtMs = Date.now(); ; await sleep(1000)) {
    if (results.size > samples.at(-1)?.finished) movedAtMs = Date.now();
    const usage = Object.fromEntries(watched.map((name) => [name, usageOf(site.pidOf(name))]));
    samples.push({ atMs: Date.now(), finished: results.size, usage });
    if (Date.now() > Math.min(endMs, movedAtMs + STUCK_MS) || results.size >= flags.tasks) return samples;
  }
}

async function askUntil(signal, client, results) {
  const asks = [];
  for (; !signal.aborted; await sleep(ASK_EVERY_MS)) {
    const [askedAtMs, finishedBefore] = [Date.now(), results.size];
    const { status } = await client.run(goal, { signal: AbortSignal.timeout(STUCK_MS) });
    asks.push({ status, ms: Date.now() - askedAtMs, waitedFor: results.size - finishedBefore });
  }
  return asks;
}

/** Stops the coordinator, so that nothing moves, and looks in the broker for each task that has no result. */
async function unaccountedFor(receipts, results) {
  await site.end(site.services.coordinator[0], 'SIGTERM');
  const { streams } = await jetstreamManager(await connectTo(site, 'coordinator'), { checkAPI: false });
  const missing = [];
  await inParallel(receipts, 64, async ({ id, seq }) => {
    if (!results.has(id) && !(await streams.getMessage(STREAMS.intake, { seq }))) missing.push(id);
  });
  return missing;
}

function memoryOf(samples, name) {
  const peakIn = (third) =>
    Math.max(
      ...samples
        .filter((_, index) => Math.floor((index * 3) / samples.length) === third)
        .map(({ usage }) => usage[name].megabytes),
    );
  return [0, 1, 2].map(peakIn);
}

function printCosts(samples, asks) {
  const [first, last] = [samples[0], samples.at(-1)];
  const runs = last.finished - first.finished + asks.length;
  const cpuOf = (name) => last.usage[name].cpuMs - first.usage[name].cpuMs;
  const totalMs = watched.reduce((sum, name) => sum + cpuOf(name), 0);
  const elapsedMs = last.atMs - first.atMs;
  console.log(
    `${Math.round((runs / elapsedMs) * 1000)} runs a second, of four calls each, on ${(totalMs / elapsedMs).toFixed(2)} cores' worth of CPU (${machine()})`,
  );
  const row = (name) => ({
    'CPU ms a run': Number((cpuOf(name) / runs).toFixed(1)),
    'CPU %': Math.round((cpuOf(name) / totalMs) * 100),
    'peak MB in each third': memoryOf(samples, name).map(Math.round).join(' '),
  });
  console.table(Object.fromEntries(watched.map((name) => [name, row(name)])));
}

function judge({ receipts, results, missing, samples, asks }) {
  const failed = [...results].filter(([, status]) => status !== 'accepted');
  const newest = receipts.reduce((most, { id, seq }) => (results.has(id) ? Math.max(most, seq) : most), 0);
  const overtaken = receipts.filter(({ id, seq }) => seq < newest && !results.has(id)).length;
  const growth = services.map((name) => [name, memoryOf(samples, name)[2] / memoryOf(samples, name)[1]]);
  const askMs = asks.map(({ ms }) => ms);
  const unless = (holds, breach) => (holds ? [] : [breach]);
  return [
    {
      claim: 'Every task is accounted for',
      figure: `${results.size} finished, and ${receipts.length - results.size - missing.length} are still in the queue`,
      breaches: [
        ...missing.map((id) => `${id} has no result, and is not queued`),
        ...failed.map(([id, status]) => `${id} is ${status}`),
        ...unless(!flags.drain || results.size === receipts.length, 'The queue did not drain'),
        ...site.crashes,
      ],
    },
    {
      claim: 'Early tasks finish while later ones wait',
      figure: `${overtaken} unfinished tasks are older than the newest finished one`,
      breaches: unless(results.size > 0 && overtaken <= MOST_OVERTAKEN, 'Tasks did not finish in order'),
    },
    {
      claim: "Each service's memory is flat",
      figure: `the most growth from the second third to the last is ${Math.round((Math.max(...growth.map(([, by]) => by)) - 1) * 100)}%`,
      breaches: growth.filter(([, by]) => !(by <= MOST_GROWTH)).map(([name]) => `${name} grew`),
    },
    {
      // Counted in tasks, since on a saturated CPU the seconds only measure the machine.
      claim: 'An ask shares the machine with the active runs, and does not wait for the queue',
      figure: `${asks.length} asks, median ${seconds(percentile(askMs, 0.5))}, slowest ${seconds(Math.max(...askMs))}; at most ${Math.max(...asks.map(({ waitedFor }) => waitedFor))} tasks finished during one`,
      breaches: asks
        .filter(({ status, waitedFor }) => status !== 'accepted' || waitedFor > MOST_OVERTAKEN)
        .map(({ status, waitedFor }) => `One was ${status} after ${waitedFor} tasks had finished`),
    },
  ];
}

await conclude(site, async () => {
  if (process.platform !== 'linux') throw new Error('This reads /proc, so it needs Linux.');
  await site.open();
  const client = await connect(accessOf(site, 'client'));
  const [results, receipts] = [new Map(), []];
  // Only the batch has generated ids.
  await hearResults(site, ({ id, status }) => id.startsWith('_') && results.set(id, status));

  const startMs = Date.now();
  await inParallel(Array(flags.tasks).fill(goal), SENDERS, async (task) => {
    receipts.push(await client.submit(task));
  });
  console.log(`${site.description} stored ${receipts.length} tasks in ${seconds(Date.now() - startMs)}`);

  const watching = new AbortController();
  const [samples, asks] = await Promise.all([
    watch(results).finally(() => watching.abort()),
    askUntil(watching.signal, client, results),
  ]);
  printCosts(samples, asks);
  return judge({ receipts, results, missing: await unaccountedFor(receipts, results), samples, asks });
});
