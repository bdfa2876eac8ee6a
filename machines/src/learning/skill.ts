import type { Lesson } from '@assay/contracts';
import { SKILL_PREFIX } from '@assay/contracts/prompts';

export const skillId = (lessonId: string): string => `${SKILL_PREFIX}${lessonId}`;

/** A lesson as a prompt file for the config folder. */
export function skillFile({ id, recipe, text, with: given, without: withheld }: Lesson): string {
  return [
    '---',
    'schema: assay.prompt/1',
    `id: ${skillId(id)}`,
    `recipe: ${JSON.stringify(recipe)}`,
    `description: ${given.passed} of ${given.drafts} first drafts passed with it, and ${withheld.passed} of ${withheld.drafts} without`,
    '---',
    text.replaceAll('{{', '\\{{'),
  ].join('\n');
}
