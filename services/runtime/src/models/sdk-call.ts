import type {
  LanguageModelV3CallOptions,
  LanguageModelV3GenerateResult,
  LanguageModelV3Message,
} from '@ai-sdk/provider';
import type { ChatMessage, ModelReply } from '@assay/contracts';
import type { Provider } from './endpoint.ts';
import { ExchangeError } from './http.ts';
import type { WireRequest } from './quirks.ts';
import { argumentsObject, type Generation } from './wire.ts';

/** About 1,024 tokens, the least that Anthropic caches. */
const CACHEABLE_CHARS = 4000;
const CACHED = { anthropic: { cacheControl: { type: 'ephemeral' } } };
const BROKEN_OFF = /^(error|abort|insufficient_system_resource|malformed_function_call)$/i;

function sdkMessage(message: ChatMessage): LanguageModelV3Message {
  const text = { type: 'text', text: message.content } as const;
  switch (message.role) {
    case 'system':
      return { role: 'system', content: message.content };
    case 'user':
      return { role: 'user', content: [text] };
    case 'assistant': {
      const calls = (message.toolCalls ?? []).map((call) => ({
        type: 'tool-call' as const,
        toolCallId: call.id,
        toolName: call.name,
        input: argumentsObject(call.arguments),
      }));
      // Anthropic and Google refuse an empty turn, which the retry of an empty reply would hold.
      if (calls.length === 0 && !text.text.trim()) {
        return { role: 'assistant', content: [{ ...text, text: '(no reply)' }] };
      }
      return { role: 'assistant', content: text.text.trim() ? [text, ...calls] : calls };
    }
    case 'tool': {
      const { callId: toolCallId, name: toolName, content: value } = message;
      return {
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId, toolName, output: { type: 'text', value } }],
      };
    }
  }
}

/** OpenAI's strict mode refuses a schema with an optional or an unlisted property. */
function isStrict(schema: unknown): boolean {
  if (typeof schema !== 'object' || schema === null) return true;
  const { type, properties, required, additionalProperties } = schema as Record<string, unknown>;
  if ([type].flat().includes('object')) {
    const listed = Array.isArray(required) ? required : [];
    const complete = Object.keys(properties ?? {}).every((name) => listed.includes(name));
    if (!complete || additionalProperties !== false) return false;
  }
  return Object.values(schema).every(isStrict);
}

export function callOptions(request: WireRequest, provider: Provider): LanguageModelV3CallOptions {
  const { messages, maxOutputTokens, temperature, schema, tools } = request;
  const prompt = messages.map(sdkMessage);
  const [first] = prompt;
  if (provider === 'anthropic' && first?.role === 'system' && first.content.length >= CACHEABLE_CHARS) {
    first.providerOptions = CACHED;
  }
  const renamed = request.completionCap && provider !== 'anthropic' && provider !== 'google';
  const strictJsonSchema = isStrict(schema);
  return {
    prompt,
    temperature,
    maxOutputTokens: renamed ? undefined : maxOutputTokens,
    responseFormat: schema && { type: 'json', schema },
    tools: tools?.map(({ name, description, parameters }) => ({
      type: 'function',
      name,
      description,
      inputSchema: parameters,
    })),
    providerOptions: {
      openai: { strictJsonSchema, ...(renamed && { maxCompletionTokens: maxOutputTokens }) },
      compatible: { strictJsonSchema, ...(renamed && { max_completion_tokens: maxOutputTokens }) },
    },
  };
}

function finishOf({
  unified,
  raw = '',
}: LanguageModelV3GenerateResult['finishReason']): ModelReply['finish'] {
  if (BROKEN_OFF.test(raw)) throw new ExchangeError({ kind: 'unfinished', detail: raw });
  if (unified === 'length' || /^(max_tokens|model_length)$/i.test(raw)) return 'length';
  return unified === 'content-filter' ? 'filtered' : 'stop';
}

export function generationOf({ content, finishReason, usage }: LanguageModelV3GenerateResult): Generation {
  const joined = (type: 'text' | 'reasoning') =>
    content.map((part) => (part.type === type ? part.text : '')).join('');
  const toolCalls = content
    .filter((part) => part.type === 'tool-call')
    .map((part) => ({ id: part.toolCallId, name: part.toolName, arguments: part.input || '{}' }));
  const { total: input, cacheRead, cacheWrite } = usage.inputTokens;
  // Some servers count reasoning only in the grand total.
  const beyondInput = input ? Number(usage.raw?.total_tokens ?? 0) - input : 0;
  return {
    reply: { text: joined('text'), toolCalls, finish: finishOf(finishReason) },
    reasoning: joined('reasoning'),
    usage: { input, output: Math.max(usage.outputTokens.total ?? 0, beyondInput), cacheRead, cacheWrite },
  };
}
