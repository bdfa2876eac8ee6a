import type { Refusal } from '@assay/contracts';

const TIMEOUT_MS = 60_000;

/** A browser may refuse storage. The page then remembers for as long as it is open. */
function remembered(key: string) {
  let fallback = '';
  return {
    get(): string {
      try {
        return localStorage.getItem(key) ?? fallback;
      } catch {
        return fallback;
      }
    },
    set(value: string): void {
      try {
        if (value) localStorage.setItem(key, value);
        else localStorage.removeItem(key);
      } catch {
        fallback = value;
      }
    },
  };
}

export const token = remembered('assay.token');
export const reviewerName = remembered('assay.name');

export class ApiError extends Error {
  readonly code: string;
  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export const hasCode = (error: unknown, ...codes: string[]): error is ApiError =>
  error instanceof ApiError && codes.includes(error.code);

export function authorization(bearer = token.get()): Record<string, string> {
  return bearer ? { authorization: `Bearer ${bearer}` } : {};
}

async function request<Reply>(path: string, init: RequestInit): Promise<Reply> {
  const unreachable = (): never => {
    throw new ApiError('unreachable', 'Assay did not answer. Check that it is running, then try again.');
  };
  const response = await fetch(path, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(unreachable);
  const body: unknown = await response.json().catch(unreachable);
  if (response.ok) return body as Reply;
  const { code, message } = (body as Partial<Refusal>).error ?? unreachable();
  throw new ApiError(code, message);
}

export const get = <Reply>(path: string, bearer?: string): Promise<Reply> =>
  request(path, { headers: authorization(bearer), cache: 'no-store' });

export const post = <Reply>(path: string, body: object): Promise<Reply> =>
  request(path, {
    method: 'POST',
    headers: { ...authorization(), 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });

export const runPath = (id: string, part = ''): string => `/v1/runs/${encodeURIComponent(id)}${part}`;

export function withQuery(path: string, query: Record<string, string | number | null | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, `${value}`]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export interface Recipe {
  name: string;
  description?: string | null;
}

export const getRecipes = async (): Promise<Recipe[]> =>
  (await get<{ recipes: Recipe[] }>('/v1/recipes')).recipes;
