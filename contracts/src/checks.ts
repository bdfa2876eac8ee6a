import { z } from 'zod';

const values = z.array(z.string().min(1)).min(1);
const count = z.int().min(0);
const range = { min: count.optional(), max: count.optional() };

export const CheckSpec = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('contains'), values, ignoreCase: z.boolean().optional() }),
  z.strictObject({ type: z.literal('excludes'), values, ignoreCase: z.boolean().optional() }),
  z.strictObject({ type: z.literal('matches'), pattern: z.string(), ignoreCase: z.boolean().optional() }),
  z.strictObject({ type: z.literal('min_length'), chars: count }),
  z.strictObject({ type: z.literal('max_length'), chars: count }),
  z.strictObject({ type: z.literal('no_placeholders') }),
  z.strictObject({ type: z.literal('json') }),
  z.strictObject({ type: z.literal('words'), ...range }),
  z.strictObject({ type: z.literal('sentences'), ...range }),
  z.strictObject({ type: z.literal('paragraphs'), ...range }),
  z.strictObject({ type: z.literal('bullets'), ...range }),
  z.strictObject({ type: z.literal('starts_with'), value: z.string().min(1) }),
  z.strictObject({ type: z.literal('ends_with'), value: z.string().min(1) }),
  z.strictObject({ type: z.literal('case'), value: z.enum(['lower', 'upper']) }),
  z.strictObject({
    type: z.literal('command'),
    run: z.string().min(1),
    /** For work that is not a change: the file that it is saved as before the command runs. */
    file: z.string().optional(),
    timeoutSeconds: z.number().positive().optional(),
  }),
  /** An operator's module in the config folder. A task may also name its id as the `type`. */
  z.strictObject({ type: z.literal('custom'), id: z.string() }),
]);
export type CheckSpec = z.infer<typeof CheckSpec>;

export const CHECK_TYPES: readonly string[] = CheckSpec.options.map((option) => option.shape.type.value);

type CustomOutcome = boolean | { pass: boolean; detail?: string };

/** The default export of a module in the config folder's `checks/`. */
export interface CustomCheck {
  id: string;
  description: string;
  run(answer: string): CustomOutcome | Promise<CustomOutcome>;
}
