import type { RunPage } from '@assay/contracts';
import { get, hasCode } from './api.ts';
import { button, h } from './dom.ts';
import { inboxView, runsView } from './lists.ts';
import { coalesced, follow } from './live.ts';
import { newTaskView } from './new-task.ts';
import { runView } from './run/view.ts';
import { openAccount, readSession, session, TOKEN_CHANGED, takeTokenFromAddress } from './session.ts';
import { createShell } from './shell.ts';
import { statsView } from './stats.ts';
import { emptyState, type View } from './view.ts';

const MOST_COUNTED = 99;
/** Keeps times current, and the count in the title of a tab that is hidden and so has no stream. */
const POLL_MS = 30_000;
const INBOX_EVENTS = ['run.waiting', 'run.resumed', 'run.finished'];
const OFFLINE = 'Connection lost. Reconnecting… What you have typed is safe.';

const shell = createShell();
let view: View | undefined;
let stream = new AbortController();
let streamLost = false;

const mayRead = (): boolean => session.open || session.signedIn;

function lockedView(): View {
  const action = button('Sign in', () => openAccount(), 'button primary');
  const text = 'This Assay shows its runs only to people who have the operator’s token.';
  return {
    title: 'Sign in',
    element: h('div', {}, h('h1', 'spoken', 'Assay'), emptyState('Sign in to see runs', text, action)),
    refresh: async () => {},
    concerns: () => false,
  };
}

function complain(error: unknown): void {
  const told = error instanceof Error && !hasCode(error, 'unreachable');
  shell.showNotice(told ? error.message : OFFLINE);
}

const refreshView = coalesced(async () => {
  await view?.refresh().then(() => shell.showNotice(streamLost ? OFFLINE : ''), complain);
});

const refreshCount = coalesced(async () => {
  if (!mayRead()) return shell.showWaiting('');
  await get<RunPage>(`/v1/runs?status=waiting&limit=${MOST_COUNTED}`).then(
    ({ runs, next }) => shell.showWaiting(`${runs.length || ''}${next === null ? '' : '+'}`),
    complain,
  );
});

function viewAt(section: string, id: string | undefined, query: URLSearchParams): View {
  if (!mayRead()) return lockedView();
  if (section === 'runs') return id ? runView(id) : runsView(query);
  if (section === 'stats') return statsView();
  return section === 'new' ? newTaskView() : inboxView();
}

function route(): void {
  const [path = '', query] = location.hash.split('?');
  const [, section = 'inbox', id] = path.split('/');
  view = viewAt(section, id, new URLSearchParams(query));
  shell.main.replaceChildren(view.element);
  shell.showPlace(section || 'inbox', view.title);
}

const refreshAll = coalesced(async () => {
  const couldRead = mayRead();
  await readSession().then(shell.showSession, complain);
  if (!view || couldRead !== mayRead()) route();
  void refreshView();
  void refreshCount();
});

/** A browser allows one host six connections, so only a tab in view holds a stream. */
function listen(): void {
  stream.abort();
  stream = new AbortController();
  if (document.hidden) return;
  const changed = (lost: boolean) => {
    streamLost = lost && mayRead();
    void refreshAll();
  };
  void follow(stream.signal, {
    opened: () => changed(false),
    lost: () => changed(true),
    event(event) {
      if (view?.concerns(event)) void refreshView();
      if (INBOX_EVENTS.includes(event.type)) void refreshCount();
    },
  });
}

await takeTokenFromAddress();
void refreshAll();
listen();
setInterval(refreshAll, POLL_MS);
addEventListener(TOKEN_CHANGED, listen);
addEventListener('storage', refreshAll);
document.addEventListener('visibilitychange', listen);
addEventListener('hashchange', async () => {
  await takeTokenFromAddress();
  route();
  shell.main.focus({ preventScroll: true });
  scrollTo(0, 0);
  void refreshView();
});
