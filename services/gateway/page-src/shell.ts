import { button, h, setText, spoken } from './dom.ts';
import { openAccount, session } from './session.ts';

/** What every view has round it. */
export function createShell() {
  const count = h('span', 'count');
  const links = {
    inbox: h('a', { href: '#/inbox' }, 'Inbox', count),
    runs: h('a', { href: '#/runs' }, 'Runs'),
    stats: h('a', { href: '#/stats' }, 'Stats'),
    new: h('a', { href: '#/new' }, 'New task'),
  };
  const account = button('', () => openAccount(), 'link account');
  const notice = h('p', { class: 'notice', role: 'status' });
  const main = h('main', { tabindex: -1 });
  const brand = h('span', 'brand', h('img', { src: '/icon.svg', alt: '' }), h('span', {}, 'Assay'));
  document.body.append(
    button('Skip to content', () => main.focus(), 'button skip'),
    h(
      'header',
      'top',
      h('div', {}, brand, h('nav', { 'aria-label': 'Main' }, ...Object.values(links)), account),
    ),
    notice,
    main,
  );

  let waiting = '';
  let title = '';
  const retitle = () => {
    document.title = `${waiting && `(${waiting}) `}${title} · Assay`;
  };
  return {
    main,
    showPlace(section: string, name: string): void {
      for (const [key, link] of Object.entries(links)) link.ariaCurrent = key === section ? 'page' : null;
      title = name;
      retitle();
    },
    showWaiting(amount: string): void {
      waiting = amount;
      count.replaceChildren(...(amount ? [spoken(', '), amount, spoken(' waiting')] : []));
      retitle();
    },
    showSession: () => setText(account, session.signedIn ? 'Signed in' : 'Sign in'),
    showNotice: (text: string) => setText(notice, text),
  };
}
