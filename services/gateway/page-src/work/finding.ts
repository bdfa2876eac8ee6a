import type { Finding } from '@assay/contracts';
import { h } from '../dom.ts';
import { capitalised } from '../words.ts';
import { toneOf } from './place.ts';

const SOURCE: Record<Finding['source'], string> = {
  check: 'Check',
  rule: 'Rule',
  heuristic: 'Heuristic',
  critic: 'Critic',
  human: 'Person',
};

const aside = (label: string, text: string) => h('p', 'aside', h('b', {}, `${label} `), text);

/** The place and the quote are repeated only where they could not be marked in the work. */
export function findingNote(finding: Finding, marked: boolean): HTMLElement {
  const {
    severity,
    disputed,
    inherited,
    location,
    evidence,
    suggestion,
    citation,
    objections = [],
  } = finding;
  const place = marked ? undefined : (location?.path ?? location?.file);
  return h(
    'div',
    { class: `finding ${toneOf(finding)}`, role: 'note', 'aria-label': 'Finding' },
    h(
      'p',
      'finding-head',
      h('span', 'severity', capitalised(severity)),
      disputed && h('span', 'tag', 'Disputed'),
      inherited && h('span', 'tag', 'Inherited'),
      h(
        'span',
        'facts',
        h('span', {}, finding.checkers?.join(', ') || SOURCE[finding.source]),
        h('span', {}, finding.rule),
        place && h('span', 'mono', place),
      ),
    ),
    h('p', { dir: 'auto' }, finding.description),
    !marked && evidence && aside('Quotes', `“${evidence}”`),
    citation && aside('Reference', `“${citation}”`),
    suggestion && aside('Fix', suggestion),
    ...objections.map((objection) => aside('The verifier objects', objection)),
    inherited && h('p', 'aside', 'Already in the draft that was sent. It is not scored or repaired.'),
  );
}
