import type { RunPage, RunSummary } from '@assay/contracts';
import { get, getRecipes, withQuery } from './api.ts';
import { button, fill, h, problemLine, redrawn, setText, spoken } from './dom.ts';
import { emptyState, runLink, statusLabel, type View } from './view.ts';
import { fromNow, plural, REASON, STATUS } from './words.ts';

const PAGE_SIZE = 25;

interface Filter {
  status?: string;
  recipe?: string;
}

function createRow(id: string, withStatus: boolean) {
  const link = h('a', { class: 'run-row', href: runLink(id) });
  const show = redrawn(link, ({ run, age }: { run: RunSummary; age: string }) => [
    h(
      'span',
      'about',
      h('span', { class: 'goal', dir: 'auto' }, run.goal),
      h(
        'span',
        'facts',
        run.reason && h('span', 'reason', REASON[run.reason]),
        run.recipe && h('span', {}, run.recipe),
        run.revisions > 0 && h('span', 'minor', plural(run.revisions, 'revision')),
        h('span', 'minor', run.id),
      ),
    ),
    withStatus && statusLabel(run.status),
    h('span', 'score', ...(run.score === null ? [] : [h('small', {}, 'Score '), `${run.score}`])),
    h('time', { datetime: run.updatedAt, title: new Date(run.updatedAt).toLocaleString() }, age),
  ]);
  return { item: h('li', {}, link), show };
}

/** One page of runs. A row keeps its element from one refresh to the next, and with it the focus. */
function createList(options: { withStatus: boolean; empty(filter: Filter): HTMLElement }) {
  const list = h('ul', { class: 'card runs', hidden: true });
  const empty = h('div');
  const showEmpty = redrawn(empty, (shown: Filter | null) => [shown && options.empty(shown)]);
  const problem = problemLine();
  const newer = button('Newer', () => turnTo(cursors.slice(0, -1)));
  const older = button('Older', () => next !== null && turnTo([...cursors, next]));
  const place = h('span', { class: 'quiet', role: 'status' });
  const pager = h('nav', { class: 'pager', 'aria-label': 'Pages', hidden: true }, newer, place, older);
  let rows = new Map<string, ReturnType<typeof createRow>>();
  let filter: Filter = {};
  let cursors: number[] = [];
  let next: number | null = null;
  let reads = 0;

  async function refresh(): Promise<void> {
    const read = ++reads;
    const page = await get<RunPage>(
      withQuery('/v1/runs', { ...filter, limit: PAGE_SIZE, cursor: cursors.at(-1) }),
    );
    if (read !== reads) return;
    if (page.runs.length === 0 && cursors.length > 0) return turnTo(cursors.slice(0, -1));
    next = page.next;
    rows = new Map(page.runs.map(({ id }) => [id, rows.get(id) ?? createRow(id, options.withStatus)]));
    for (const run of page.runs) rows.get(run.id)?.show({ run, age: fromNow(run.updatedAt) });
    fill(list, ...[...rows.values()].map(({ item }) => item));
    list.hidden = rows.size === 0;
    showEmpty(rows.size === 0 ? filter : null);
    pager.hidden = cursors.length === 0 && next === null;
    newer.ariaDisabled = `${cursors.length === 0}`;
    older.ariaDisabled = `${next === null}`;
    setText(place, `Page ${cursors.length + 1}`);
    setText(problem, '');
  }
  function turnTo(trail: number[]): void {
    cursors = trail;
    next = null;
    refresh().catch((error: Error) => setText(problem, error.message));
  }
  return {
    element: h('div', {}, problem, list, empty, pager),
    refresh,
    narrow(to: Filter): void {
      filter = to;
      turnTo([]);
    },
  };
}

const tryLink = () => h('a', { class: 'button', href: '#/new' }, 'Try a task');

export function inboxView(): View {
  const list = createList({
    withStatus: false,
    empty: () =>
      emptyState(
        'Nothing is waiting',
        'A run comes here when it cannot meet its bar, or needs approval.',
        tryLink(),
      ),
  });
  list.narrow({ status: 'waiting' });
  const heading = h('div', {}, h('h1', {}, 'Inbox'), h('p', 'quiet', 'Runs that are waiting for a person.'));
  return {
    title: 'Inbox',
    element: h('div', {}, h('div', 'page-head', heading), list.element),
    refresh: list.refresh,
    concerns: ({ type }) => type.startsWith('run.'),
  };
}

export function runsView(query: URLSearchParams): View {
  const list = createList({
    withStatus: true,
    empty: ({ status, recipe }) =>
      status || recipe
        ? emptyState('No runs match', 'Try another status or recipe.')
        : emptyState(
            'No runs yet',
            'Tasks appear here as soon as they start, whoever sends them.',
            tryLink(),
          ),
  });
  const statuses = Object.entries(STATUS).map(([value, name]) => new Option(name, value));
  const status = h('select', {}, new Option('Any status', ''), ...statuses);
  const recipe = h('select', {}, new Option('Any recipe', ''));
  const offer = (name: string) => {
    if (![...recipe.options].some(({ value }) => value === name)) recipe.add(new Option(name));
  };
  offer(query.get('recipe') ?? '');
  recipe.value = query.get('recipe') ?? '';
  status.value = statuses.find(({ value }) => value === query.get('status'))?.value ?? '';

  const onchange = () => {
    const filter = { status: status.value, recipe: recipe.value };
    history.replaceState(null, '', withQuery('#/runs', filter));
    list.narrow(filter);
  };
  onchange();
  const filters = h(
    'div',
    { class: 'actions', onchange },
    h('label', {}, spoken('Status'), status),
    h('label', {}, spoken('Recipe'), recipe),
  );
  const heading = h('div', {}, h('h1', {}, 'Runs'), h('p', 'quiet', 'Live, with the latest change first.'));
  let offered = false;
  return {
    title: 'Runs',
    element: h('div', {}, h('div', 'page-head', heading, filters), list.element),
    async refresh() {
      await list.refresh();
      if (!offered) for (const { name } of await getRecipes()) offer(name);
      offered = true;
    },
    concerns: ({ type }) => type.startsWith('run.') || type === 'draft.started' || type === 'task.refused',
  };
}
