import type { Assessment, CritiqueOptions, ImproveOptions, VerifyOptions } from './options.ts';

// On first use, so that a program that only connects to a stack never loads the machines or the models.
const loop = () => import('./loop.ts');

/** Runs the deterministic checks on an answer. It calls no model. */
export async function verify(answer: string, options: VerifyOptions): Promise<Assessment> {
  return (await loop()).assess('verify', answer, options);
}

/** Checks an answer and has a model criticise it. It changes nothing. */
export async function critique(answer: string, options: CritiqueOptions): Promise<Assessment> {
  return (await loop()).assess('critique', answer, options);
}

/** Has `regenerate` revise an answer until it meets the bar or the revisions run out, and keeps the best. */
export async function improve(answer: string, options: ImproveOptions): Promise<Assessment> {
  return (await loop()).assess('improve', answer, options);
}
