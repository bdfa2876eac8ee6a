/** A refusal with a status and an OpenAI error code of its own. */
export class ApiError extends Error {
  readonly status: 400 | 403 | 404 | 413 | 429;
  readonly code: string;

  constructor(status: ApiError['status'], code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}
