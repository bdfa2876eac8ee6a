import type { ModelReply } from '@assay/contracts';
import { parseJson } from './http.ts';
import type { WireRequest } from './quirks.ts';

/** Any count may be missing. The input count includes the cached tokens. */
export interface Usage {
  input?: number;
  output?: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface Generation {
  reply: ModelReply;
  /** Only for estimating tokens. It goes no further. */
  reasoning: string;
  usage: Usage;
}

/** A model whose server is ready for it, with what the server says of it. */
export interface Wire {
  /** The model really used, where that differs from the name asked for. */
  name?: string;
  parameters: number | null;
  contextTokens: number | null;
  nativeTools: boolean;
  /** Makes one request, and throws when it fails. */
  generate(request: WireRequest, signal: AbortSignal): Promise<Generation>;
}

/** Servers want an object here, even where the model wrote something else. */
export function argumentsObject(json: string): object {
  const parsed = parseJson(json);
  return typeof parsed === 'object' && parsed !== null && !Array.isArray(parsed) ? parsed : {};
}
