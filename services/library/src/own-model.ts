import { AssayError } from '@assay/client';
import { abortable } from '@assay/client/signals';
import { estimateInputTokens, estimateTokens, LIMITS, type Model, type ModelOutcome } from '@assay/contracts';
import type { ModelFunction, Prompt } from './options.ts';

/** How policy and the audit name a function of the caller's. */
const PROVIDER = 'function';

function textOf(reply: unknown, name: string): string {
  if (typeof reply === 'string' || reply === null) return reply ?? '';
  throw new AssayError('invalid_reply', `"${name}" must return a string, but it gave ${typeof reply}.`);
}

/**
 * A caller's function as a model, so that policy, budget and deadline hold for it too.
 * What it throws goes to `fail`, which must end the run: it is the caller's to see, not ours to retry.
 */
export function ownModel(name: string, write: ModelFunction, fail: (error: unknown) => void): Model {
  return {
    describe: async () => ({
      name,
      provider: PROVIDER,
      small: false,
      nativeTools: false,
      contextTokens: null,
      price: null,
    }),

    async call(request, limits): Promise<ModelOutcome> {
      const startMs = Date.now();
      const costOf = (text: string) => ({
        inputTokens: estimateInputTokens(request),
        outputTokens: estimateTokens(text),
        usd: null,
        ms: Date.now() - startMs,
      });
      const late = new AbortController();
      const timer = setTimeout(() => late.abort(new Error(`"${name}" ran out of time.`)), limits.timeoutMs);
      const signal = AbortSignal.any([limits.signal, late.signal]);
      const { schema, maxOutputTokens } = request;
      const messages = request.messages.map(({ role, content }): Prompt['messages'][number] => ({
        role: role === 'tool' ? 'user' : role,
        content,
      }));
      try {
        signal.throwIfAborted();
        const reply = Promise.resolve(write({ messages, schema, maxOutputTokens, signal }));
        const text = textOf(await abortable(reply, signal), name);
        if (Buffer.byteLength(text) <= LIMITS.replyBytes)
          return { ok: true, reply: { text, toolCalls: [], finish: 'stop' }, cost: costOf(text) };
        const message = `"${name}" returned more than ${LIMITS.replyBytes} bytes. Ask for shorter work.`;
        return { ok: false, failure: { message, retryable: false }, cost: costOf('') };
      } catch (error) {
        if (!signal.aborted) fail(error);
        const failure = { message: `"${name}" ran out of time.`, retryable: false, timedOut: true };
        return { ok: false, failure, cost: costOf('') };
      } finally {
        clearTimeout(timer);
      }
    },
  };
}
