import type { ApprovalRequest, Decision, PanelSelection } from '@assay/contracts';
import { button, h, onSubmit, setText } from '../dom.ts';
import { capitalised, unmasked } from '../words.ts';

export type Answer = Pick<Decision, 'decision' | 'guidance' | 'scope' | 'panel'>;

/** The fields and buttons for one kind of wait. */
export interface Question {
  element: HTMLElement;
  /** Whether the person has put words in it that would be lost with it. */
  hasWords(): boolean;
  /** Names the draft that approving would accept. */
  offer?(draft: string): void;
}

/** Unsent guidance by run, which outlives a look at another view. */
export const unsent = new Map<string, string>();

export function escalationQuestion(id: string, answer: (given: Answer) => void): Question {
  const guidance = h('textarea', {
    rows: 3,
    required: true,
    dir: 'auto',
    placeholder: 'Say what to change, and it gets one more revision.',
    'aria-label': 'Guidance',
    oninput: () => (guidance.value ? unsent.set(id, guidance.value) : unsent.delete(id)),
  });
  guidance.value = unsent.get(id) ?? '';
  const decide = (decision: Answer['decision']) => () =>
    answer({ decision, guidance: guidance.value.trim() || undefined });
  const approve = button('Approve', decide('approve'));
  const element = h(
    'form',
    'stack tight',
    guidance,
    h('button', 'button primary', 'Send guidance'),
    h('div', 'actions even', approve, button('Reject', decide('reject'), 'button danger')),
  );
  onSubmit(element, decide('revise'));
  return {
    element,
    hasWords: () => guidance.value.trim() !== '',
    offer: (draft) => setText(approve, `Approve ${draft.toLowerCase()}`),
  };
}

const KIND: Record<ApprovalRequest['kind'], string> = {
  run: 'Start a run',
  read: 'Read files',
  write: 'Write files',
  command: 'Run a command',
  setup: 'Install dependencies',
  external: 'Call an outside tool',
};

const SCOPES = [
  ['once', 'Once', 'Only this request.'],
  ['run', 'This run', 'Requests of this kind, until this run ends.'],
  [
    'session',
    'The session',
    'Requests of this kind in every run of this recipe, until the approval expires.',
  ],
] as const;

const choice = (input: HTMLInputElement, name: string, about: string) =>
  h('label', 'choice', input, h('span', {}, h('b', {}, name), ' ', h('span', 'hint', about)));

export function approvalQuestion(
  request: ApprovalRequest,
  selection: PanelSelection | undefined,
  answer: (given: Answer) => void,
): Question {
  const checkers = (request.kind === 'run' ? (selection?.checkers ?? []) : []).map((checker) => ({
    ...checker,
    box: h('input', { type: 'checkbox', checked: checker.chosen }),
  }));
  const scopes = SCOPES.map(([scope, name, about]) => {
    const radio = h('input', { type: 'radio', name: 'scope', checked: scope === 'once' });
    return { scope, radio, label: choice(radio, name, about) };
  });
  const turned = (on: boolean) =>
    checkers.filter(({ chosen, box }) => chosen !== on && box.checked === on).map(({ id }) => id);
  const approve = () =>
    answer({
      decision: 'approve',
      scope: scopes.find(({ radio }) => radio.checked)?.scope,
      panel: checkers.length > 0 ? { add: turned(true), veto: turned(false) } : undefined,
    });
  const needOne = () =>
    checkers[0]?.box.setCustomValidity(
      checkers.some(({ box }) => box.checked) ? '' : 'Keep at least one checker.',
    );

  const element = h(
    'form',
    { class: 'stack', onchange: needOne },
    h(
      'div',
      'request',
      h(
        'p',
        {},
        h('b', {}, KIND[request.kind]),
        h('span', `risk ${request.risk}`, `${capitalised(request.risk)} risk`),
      ),
      h('p', request.kind === 'run' ? {} : 'mono', unmasked(request.summary)),
      request.policy && h('p', 'hint', `Asked by the policy ${request.policy}`),
    ),
    h(
      'div',
      'choices',
      checkers.length > 0 &&
        h(
          'fieldset',
          {},
          h('legend', {}, 'Checkers', h('span', 'hint', ' Untick to veto, tick to add')),
          ...checkers.map(({ box, id, reason }) => choice(box, id, reason)),
        ),
      h('fieldset', {}, h('legend', {}, 'Approve for'), ...scopes.map(({ label }) => label)),
    ),
    h(
      'div',
      'actions',
      // Not a submit button, or Enter on a checkbox would approve.
      button('Approve', () => element.reportValidity() && approve(), 'button primary'),
      button('Reject', () => answer({ decision: 'reject' }), 'button danger'),
    ),
  );
  element.addEventListener('submit', (event) => event.preventDefault());
  return { element, hasWords: () => false };
}
