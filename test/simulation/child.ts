import { GOALS, loadSetting, simulate } from './simulate.ts';

/** Runs the seeds that its parent sends, and stops at `mostFailures`. Breaches count if they start with `only`. */
process.once('message', async ({ seeds, withHistory, mostFailures, only }) => {
  const setting = await loadSetting();
  const report = { goals: GOALS, ran: 0, counts: {}, failures: [], histories: {} };
  for (const seed of seeds) {
    const history = withHistory ? [] : undefined;
    const { breaches: found, counts } = await simulate(seed, setting, history);
    report.ran++;
    report.histories[seed] = history;
    for (const [name, count] of Object.entries(counts))
      report.counts[name] = (report.counts[name] ?? 0) + count;
    const breaches = found.filter((breach) => breach.startsWith(only));
    if (breaches.length > 0 && report.failures.push({ seed, breaches }) >= mostFailures) break;
  }
  process.send(report, () => process.exit(0));
});
