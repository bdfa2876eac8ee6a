import { excerpt, isRecord } from '@assay/contracts';
import { BadParameter } from './errors.ts';
import { ChatRequest } from './schemas.ts';

const MOST_IGNORED = 32;

export const isSet = (value: unknown): boolean => {
  if (Array.isArray(value)) return value.length > 0;
  return isRecord(value) ? Object.keys(value).length > 0 : Boolean(value);
};

interface Limit {
  /** Whether this value asks for something, as opposed to a default that a library sends anyway. */
  asks(value: unknown, request: ChatRequest): boolean;
  because: string;
}

const NO_TOOLS = "Assay cannot call the caller's tools; a recipe can give the drafter its own";
const NO_LOGPROBS = 'The answer comes from several model calls, so it has no log probabilities';
const NO_AUDIO = 'Assay answers in text only';
const forcesCall = (choice: unknown): boolean => choice !== 'none' && choice !== 'auto';

/** What would change the shape or the meaning of the answer, so that ignoring it would mislead. */
const LIMITS: Record<string, Limit> = {
  tools: { asks: (tools, { tool_choice }) => isSet(tools) && tool_choice !== 'none', because: NO_TOOLS },
  functions: { asks: (all, { function_call }) => isSet(all) && function_call !== 'none', because: NO_TOOLS },
  tool_choice: { asks: forcesCall, because: NO_TOOLS },
  function_call: { asks: forcesCall, because: NO_TOOLS },
  n: { asks: (n) => n !== 1, because: 'A run gives one answer' },
  logprobs: { asks: isSet, because: NO_LOGPROBS },
  top_logprobs: { asks: isSet, because: NO_LOGPROBS },
  logit_bias: { asks: isSet, because: "Token numbers mean nothing to the recipe's model" },
  audio: { asks: isSet, because: NO_AUDIO },
  modalities: { asks: (kinds) => [kinds].flat().some((kind) => kind !== 'text'), because: NO_AUDIO },
  web_search_options: { asks: () => true, because: 'Assay does not search the web' },
};

/** Refuses what cannot be honoured, and names the rest that have no effect. */
export function ignoredIn(request: ChatRequest): string[] {
  for (const [name, { asks, because }] of Object.entries(LIMITS)) {
    const value = request[name] ?? null;
    if (value !== null && asks(value, request))
      throw new BadParameter(name, `${because}. Leave out "${name}".`);
  }
  const known = [...Object.keys(ChatRequest.shape), ...Object.keys(LIMITS)];
  return Object.keys(request)
    .filter((name) => request[name] !== null && !known.includes(name))
    .slice(0, MOST_IGNORED)
    .map((name) => excerpt(name, 64));
}
