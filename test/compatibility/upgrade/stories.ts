import { fileURLToPath } from 'node:url';
import { cast, write } from '../../support/coding.ts';
import { critique, fault, LYON, PARIS, PASS, workIn } from '../../support/replies.ts';

export const RELEASES = fileURLToPath(new URL('fixtures', import.meta.url));

/** A fixture is opened years after it was made, so nothing in it may expire. */
export const KEEP_FOR_EVER = { ASSAY_RETENTION_DAYS: '0' };

/** Adds two files to a workspace. Otherwise drafts Lyon, and repairs it unless the goal is to insist. */
export function script(request) {
  const { model, text } = request;
  if (text.includes('Add two files')) return cast({ drafter: [write('a.txt'), write('b.txt')] })(request);
  if (model === 'critic') return workIn(text).includes('Lyon') ? critique(fault('Lyon')) : PASS;
  if (text.includes('Insist') && !text.includes('Louvre'))
    return text.includes('<draft>') ? `${LYON} Truly.` : LYON;
  return text.includes('<draft>') ? PARIS : LYON;
}

/** What a replayed history must still come to. Wording may change. */
export const outcomeOf = ({
  status,
  reason,
  clearedBy,
  output,
  verdict,
  score,
  revisions,
  usage,
  trail,
}) => ({
  ...{ status, reason, clearedBy, output, verdict, score, revisions, usage },
  trail: trail.map(({ findings }) => findings.map(({ id, rule, severity }) => `${id} ${rule} ${severity}`)),
});
