import { messageOf, UserError } from '@assay/contracts';
import { readTextFile } from '@assay/runtime/files';
import type { z } from 'zod';

export function firstIssue({ issues: [issue] }: z.ZodError): string {
  return [issue?.path.join('.'), issue?.message].filter(Boolean).join(': ');
}

/** Parses one of a model's own files, named by `origin` in the error. */
export function parseJson<T>(text: string, schema: z.ZodType<T>, origin: string): T {
  let cause: string;
  try {
    const parsed = schema.safeParse(JSON.parse(text));
    if (parsed.success) return parsed.data;
    cause = firstIssue(parsed.error);
  } catch (error) {
    cause = messageOf(error);
  }
  throw new UserError(`Cannot use ${origin} (${cause}). Fetch it again, or name a GGUF build of the model.`);
}

export const readJson = <T>(path: string, schema: z.ZodType<T>): T =>
  parseJson(readTextFile(path), schema, path);
