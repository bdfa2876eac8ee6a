import { Result, Task } from '@assay/contracts';
import { z } from 'zod';

const Part = z.looseObject({ type: z.string(), text: z.string().optional(), refusal: z.string().optional() });

export const Message = z.looseObject({
  role: z.enum(['system', 'developer', 'user', 'assistant', 'tool', 'function']),
  content: z.union([z.string(), z.array(Part)]).nullish(),
  name: z.string().nullish(),
});
export type Message = z.infer<typeof Message>;

const ResponseFormat = z.discriminatedUnion('type', [
  z.looseObject({ type: z.literal('text') }),
  z.looseObject({ type: z.literal('json_object') }),
  z.looseObject({
    type: z.literal('json_schema'),
    json_schema: z.looseObject({ description: z.string().nullish(), schema: Task.shape.schema }),
  }),
]);

/** The fields of a task that a chat has no other way to set. */
export const TaskOptions = Task.pick({
  criteria: true,
  checks: true,
  maxRevisions: true,
  minSeverity: true,
  rigor: true,
  budget: true,
  labels: true,
});

export const ChatRequest = z.looseObject({
  model: z.string().describe('A recipe. With ":best-effort" after it, an unaccepted draft is returned too.'),
  messages: z.array(Message).min(1),
  response_format: ResponseFormat.nullish(),
  stop: z.union([z.string(), z.array(z.string())]).nullish(),
  stream: z.boolean().nullish(),
  stream_options: z.looseObject({ include_usage: z.boolean().nullish() }).nullish(),
  // Read with the rest of the task, which knows the operator's own checks.
  assay: z.record(z.string(), z.unknown()).nullish(),
});
export type ChatRequest = z.infer<typeof ChatRequest>;

export const DocumentedChatRequest = ChatRequest.extend({ assay: TaskOptions.nullish() });

export const Report = Result.pick({
  id: true,
  status: true,
  reason: true,
  clearedBy: true,
  verdict: true,
  score: true,
  revisions: true,
  summary: true,
  findings: true,
  warnings: true,
  traceId: true,
}).extend({ ignored: z.array(z.string()).describe('Parameters of the request that had no effect.') });
export type Report = z.infer<typeof Report>;

const Tokens = z
  .object({ prompt_tokens: z.number(), completion_tokens: z.number(), total_tokens: z.number() })
  .describe('Of every model call in the run.');

const envelope = { id: z.string(), created: z.int(), model: z.string() };

export const Completion = z.object({
  ...envelope,
  object: z.literal('chat.completion'),
  choices: z.array(
    z.object({
      index: z.literal(0),
      message: z.object({ role: z.literal('assistant'), content: z.string(), refusal: z.null() }),
      logprobs: z.null(),
      finish_reason: z.literal('stop'),
    }),
  ),
  usage: Tokens,
  assay: Report,
});
export type Completion = z.infer<typeof Completion>;

export const Chunk = z.object({
  ...envelope,
  object: z.literal('chat.completion.chunk'),
  choices: z.array(
    z.object({
      index: z.literal(0),
      delta: z.object({ role: z.literal('assistant').optional(), content: z.string().optional() }),
      logprobs: z.null(),
      finish_reason: z.literal('stop').nullable(),
    }),
  ),
  usage: Tokens.nullish(),
  assay: Report.optional(),
});
export type Chunk = z.infer<typeof Chunk>;

export const ChatRefusal = z.object({
  error: z.object({
    message: z.string(),
    type: z.string(),
    param: z.string().nullable(),
    code: z.string(),
    assay: Report.optional(),
  }),
});
export type ChatRefusal = z.infer<typeof ChatRefusal>;

export const Model = z.object({
  id: z.string(),
  object: z.literal('model'),
  created: z.int(),
  owned_by: z.string(),
  description: z.string().nullable(),
});
export type Model = z.infer<typeof Model>;

export const ModelList = z.object({ object: z.literal('list'), data: z.array(Model) });
