import type { AuditPage, AuditRecord } from '@assay/contracts';
import { get, runPath, withQuery } from '../api.ts';
import { button, guarded, h, problemLine } from '../dom.ts';
import { session } from '../session.ts';
import { unmasked } from '../words.ts';

const entry = ({ at, actor, action, subject, decision, policies, detail }: AuditRecord) =>
  h(
    'li',
    {},
    h('p', {}, h('b', {}, decision), ` ${actor} ${action} `, h('span', 'mono', unmasked(subject))),
    h('p', 'hint', [new Date(at).toLocaleTimeString(), ...policies, detail].filter(Boolean).join(' · ')),
  );

/** Governance's record of a run, read each time it is opened. */
export function auditLog(id: string): HTMLElement {
  const list = h('ol', 'decisions');
  const problem = problemLine();
  let cursor: number | null = null;
  const more = button('Show more', () => read(), 'link');
  const element = h('details', 'audit', h('summary', {}, 'Audit log'), list, problem, more);
  const read = guarded(element, problem, async () => {
    if (!session.signedIn) throw new Error('Sign in to read the audit log.');
    const { records, next } = await get<AuditPage>(withQuery(runPath(id, '/audit'), { cursor }));
    list.append(...records.map(entry));
    if (!list.hasChildNodes()) list.append(h('li', 'hint', 'Nothing is recorded yet.'));
    cursor = next;
    more.hidden = next === null;
  });
  element.addEventListener('toggle', () => {
    list.replaceChildren();
    cursor = null;
    more.hidden = true;
    if (element.open) void read();
  });
  return element;
}
