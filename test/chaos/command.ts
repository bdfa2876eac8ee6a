import { availableParallelism, loadavg } from 'node:os';
import { parseArgs } from 'node:util';

/** Flags with their defaults: a number takes a whole number, and false makes a switch. */
export function readFlags(defaults) {
  const options = Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [name, { type: value === false ? 'boolean' : 'string' }]),
  );
  try {
    const given = Object.entries(parseArgs({ options }).values).map(([name, value]) => {
      if (value === true) return [name, value];
      if (!/^[1-9]\d{0,9}$/.test(value)) throw new Error(`--${name} needs a whole number, not "${value}"`);
      return [name, Number(value)];
    });
    return { ...defaults, ...Object.fromEntries(given) };
  } catch (error) {
    console.error(`${error.message}. The flags are --${Object.keys(defaults).join(', --')}.`);
    process.exit(2);
  }
}

export const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

export const machine = () =>
  `${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)}, Node ${process.versions.node}`;

/** Runs `work`, prints its checks and exits. The site is stopped whatever happens, Ctrl-C included. */
export async function conclude(site, work) {
  const interrupted = new Promise((_, reject) => {
    for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => reject(new Error('Interrupted.')));
  });
  let passed = false;
  try {
    const checks = await Promise.race([work(), interrupted]);
    for (const { claim, figure, breaches } of checks) {
      console.log(`${breaches.length === 0 ? 'ok  ' : 'FAIL'} ${claim}: ${figure}`);
      for (const breach of breaches.slice(0, 8)) console.log(`       ${breach}`);
      if (breaches.length > 8) console.log(`       and ${breaches.length - 8} more`);
    }
    passed = checks.every(({ breaches }) => breaches.length === 0);
  } catch (error) {
    console.error(error);
  }
  await site.stop({ keepLogs: !passed });
  if (!passed) console.log(`The logs are in ${site.folder}`);
  process.exit(passed ? 0 : 1);
}

/** Calls `work` on each item, `width` at a time. */
export async function inParallel(items, width, work) {
  const queue = items[Symbol.iterator]();
  await Promise.all(
    Array.from({ length: width }, async () => {
      for (const item of queue) await work(item);
    }),
  );
}
