export const PASS = JSON.stringify({ verdict: 'pass', summary: 'Sound.', findings: [] });

export const fault = (evidence, more = {}) => ({
  rule: 'goal',
  severity: 'high',
  evidence,
  description: `"${evidence}" is wrong.`,
  suggestion: 'Correct it.',
  ...more,
});

export const critique = (...findings) =>
  JSON.stringify({ verdict: 'issues', summary: 'Not right.', findings });

/** The work that a critic was shown. */
export const workIn = (text) => /<work>\n([\s\S]*)\n<\/work>/.exec(text)?.[1] ?? '';

export const LYON = 'The capital of France is Lyon.';
export const PARIS = 'The capital of France is Paris.';
export const QUESTION = 'What is the capital of France?';

/** Drafts a wrong answer, faults it, and then repairs it: one revision, four calls. */
export function oneRevision({ model, text }) {
  if (model === 'critic') return workIn(text).includes('Lyon') ? critique(fault('Lyon')) : PASS;
  return text.includes('<draft>') ? PARIS : LYON;
}
