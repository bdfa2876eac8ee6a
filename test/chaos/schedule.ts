import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { LEASE_MS } from '@assay/runtime/bus';
import { RESUME_MS } from './verdict.ts';

export const SLOW_CALL_MS = LEASE_MS * 3 + 2000;
const ROUND_MS = RESUME_MS + 3000;
const LONG_MS = LEASE_MS + 2500;
/** Lets a cluster's returning node catch up before the next one is lost. */
const CALM_MS = 6000;

/** Numbers in [0, 1) that the seed alone decides. */
export function randomFrom(seed) {
  let count = 0;
  return () => createHash('sha256').update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}

const shuffled = (items, random) =>
  items
    .map((item) => [random(), item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item);

/** Deals every item once before it deals any again, so that even a short run sees them all. */
function deckOf(items, random) {
  let left = [];
  return () => {
    if (left.length === 0) left = shuffled(items, random);
    return left.pop();
  };
}

/**
 * Rounds of faults. A round of services strikes one copy of every role at once. A round of the broker strikes
 * one node, and a coordinator with it. The first two spare the drafters, which are in their slow calls.
 */
export function planRounds({ brokers, services }, cycles, random) {
  const between = (least, most) => Math.round(least + random() * (most - least));
  const kinds = Object.fromEntries(
    Object.keys(services).map((role) => [role, deckOf(['kill', 'pause', 'restart'], random)]),
  );
  const strike = (role, kind = kinds[role]()) => ({
    kind,
    role,
    target: services[role][between(0, services[role].length - 1)],
    afterMs: between(0, 2500),
    forMs: kind === 'pause' ? LONG_MS : between(0, 3000),
  });
  const ofServices = (spared) => ({
    leastMs: ROUND_MS,
    faults: Object.keys(services).flatMap((role) => (role === spared ? [] : strike(role))),
  });
  const node = deckOf(brokers, random);
  const ofBroker = ([kind, forMs]) => ({
    leastMs: forMs + CALM_MS,
    faults: [{ kind, role: 'broker', target: node(), afterMs: 0, forMs }, strike('coordinator', 'kill')],
  });
  const outages = [
    ['kill', 500],
    ['kill', LONG_MS],
    ['pause', LONG_MS],
    ['restart', 500],
  ];
  const cycle = () => shuffled([ofServices(), ofServices(), ofServices(), ...outages.map(ofBroker)], random);
  return [ofServices('drafter'), ofServices('drafter'), ...Array.from({ length: cycles }, cycle).flat()];
}

async function inflict(site, fault, say) {
  const { kind, target, afterMs, forMs } = fault;
  await sleep(afterMs);
  say(`${kind} ${target}`);
  const startMs = Date.now();
  await (kind === 'pause' ? site.pause(target) : site.end(target, kind === 'kill' ? 'SIGKILL' : 'SIGTERM'));
  const struckMs = Date.now();
  await sleep(forMs);
  await (kind === 'pause' ? site.resume(target) : site.start(target));
  return { ...fault, startMs, struckMs, endMs: Date.now() };
}

/** Returns the faults, each with its times: begun, in full effect, and over. */
export async function playRound(site, { faults, leastMs }, say) {
  const [played] = await Promise.all([
    Promise.all(faults.map((fault) => inflict(site, fault, say))),
    sleep(leastMs),
  ]);
  return played;
}
