import type { RecipeStats, Stats } from '@assay/contracts';
import { get } from './api.ts';
import { h, redrawn } from './dom.ts';
import { emptyState, type View } from './view.ts';
import { number, plural } from './words.ts';

const FINDINGS_SHOWN = 5;

const share = (count: number, of: number): string => (of === 0 ? '–' : `${Math.round((count / of) * 100)}%`);

function card({
  recipe,
  runs,
  accepted,
  firstDrafts,
  revisions,
  grades,
  usage,
  priced,
  findings,
}: RecipeStats) {
  const figures = {
    Accepted: share(accepted, runs),
    'First draft passed': share(firstDrafts.passed, firstDrafts.drafts),
    'Revisions a run': (revisions / runs).toFixed(1),
    'Tokens a run': number(Math.round((usage.inputTokens + usage.outputTokens) / runs)),
    'Price a run': usage.usd === null ? '–' : `$${(usage.usd / priced).toFixed(4)}`,
    'Mean grade': (grades / runs).toFixed(0),
  };
  const frequent = findings
    .slice(0, FINDINGS_SHOWN)
    .map(({ rule, runs: count }) => `${rule} (${number(count)})`);
  return h(
    'section',
    'card stats',
    h('h2', {}, recipe, ' ', h('span', 'hint', plural(runs, 'run'))),
    h(
      'dl',
      {},
      ...Object.entries(figures).map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value))),
    ),
    h('p', 'quiet', frequent.length > 0 ? `Most frequent findings: ${frequent.join(', ')}` : 'No findings.'),
  );
}

export function statsView(): View {
  const cards = h('div');
  const show = redrawn(cards, (recipes: RecipeStats[]) =>
    recipes.length > 0
      ? recipes.map(card)
      : [emptyState('Nothing to count yet', 'A run is counted when it ends.')],
  );
  const heading = h('div', {}, h('h1', {}, 'Stats'), h('p', 'quiet', 'Every finished run, by recipe.'));
  return {
    title: 'Stats',
    element: h('div', {}, h('div', 'page-head', heading), cards),
    refresh: async () => show((await get<Stats>('/v1/stats')).recipes),
    concerns: ({ type }) => type === 'run.finished',
  };
}
