import { AssayError } from '@assay/client';
import { excerpt, plural, type Reason, type Result } from '@assay/contracts';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { headersFor, statusOf } from '../errors.ts';
import type { Call } from '../gateway.ts';
import type { ChatRefusal, Report } from './schemas.ts';

export const BEST_EFFORT = ':best-effort';
const SUMMARY_CHARS = 300;
/** With the paths that an OpenAI client may try and that we do not serve. */
const OPENAI_PATH = /^\/v1\/(chat|models|responses|completions|embeddings)(\/|$)/;

const TYPES: Record<number, string> = {
  401: 'authentication_error',
  403: 'permission_error',
  422: 'not_accepted',
  429: 'rate_limit_error',
};
const FAILURES: Partial<Record<Reason, ContentfulStatusCode>> = {
  invalid_task: 400,
  denied: 403,
  model_unavailable: 502,
  invalid_critique: 502,
  no_governance: 503,
};

export const speaksOpenAi = (path: string): boolean => OPENAI_PATH.test(path);

export class BadParameter extends AssayError {
  readonly param: string;

  constructor(param: string, message: string, code = 'unsupported_parameter') {
    super(code, message);
    this.param = param;
  }
}

function explain(result: Result): string {
  const { id, status, reason, summary, error } = result;
  const where = `/v1/runs/${id}`;
  if (status === 'failed') return `Assay's run ${id} failed: ${error?.message ?? summary}`;
  if (status === 'waiting') return `Assay's run ${id} waits for a person. Its result will be at ${where}.`;
  if (status !== 'unresolved') return `Assay's run ${id} was ${status}.`;
  const cause = `${reason}, after ${plural(result.revisions, 'revision')}`;
  const remedy = result.output
    ? `The best draft is at ${where}; to receive such drafts, add "${BEST_EFFORT}" to the model's name.`
    : `See ${where}.`;
  return `Assay did not accept the work (${cause}). ${excerpt(summary, SUMMARY_CHARS)} ${remedy}`;
}

/** A run that gave nothing that the caller may take for an answer. */
export class NotAccepted extends AssayError {
  readonly status: ContentfulStatusCode;
  readonly report: Report;

  constructor(result: Result, report: Report) {
    super(result.reason, explain(result));
    this.status = result.status === 'failed' ? (FAILURES[result.reason] ?? 500) : 422;
    this.report = report;
  }
}

const chatStatusOf = (error: AssayError): ContentfulStatusCode =>
  error instanceof NotAccepted ? error.status : statusOf(error);

export function chatRefusal(error: AssayError): ChatRefusal {
  const status = chatStatusOf(error);
  return {
    error: {
      message: error.message,
      type: TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'server_error'),
      param: error instanceof BadParameter ? error.param : null,
      code: error.code,
      ...(error instanceof NotAccepted && { assay: error.report }),
    },
  };
}

/** The SDKs retry a 5xx of themselves. After a run, that would pay for the whole loop again, unasked. */
export function refuseChat(call: Call, error: AssayError): Response {
  const status = chatStatusOf(error);
  const headers = error instanceof NotAccepted ? { 'X-Should-Retry': 'false' } : headersFor(status);
  return call.json(chatRefusal(error), status, headers);
}
