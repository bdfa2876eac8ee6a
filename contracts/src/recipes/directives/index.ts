import { AGENT_DIRECTIVES } from './agent.ts';
import { BOUND_DIRECTIVES } from './bounds.ts';
import { REVIEW_DIRECTIVES } from './review.ts';
import { REVISE_DIRECTIVES } from './revise.ts';
import { WORK_DIRECTIVES } from './work.ts';

export { HEADER_DIRECTIVES } from './header.ts';
export { REVISE_BODY_DIRECTIVES } from './revise.ts';
export { AGENT_DIRECTIVES };

export const RUN_DIRECTIVES = {
  ...WORK_DIRECTIVES,
  ...REVIEW_DIRECTIVES,
  ...REVISE_DIRECTIVES,
  ...BOUND_DIRECTIVES,
};

/** The directives that a paradigm's contract chooses from. */
export type DirectiveName = keyof typeof RUN_DIRECTIVES | keyof typeof AGENT_DIRECTIVES;
