/** A request that Assay refused or could not answer. A run that failed is a result, not one of these. */
export class AssayError extends Error {
  override readonly name = 'AssayError';
  /** Such as `not_found`, `already_decided`, `overloaded` or `unavailable`. */
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export const hasCode = (error: unknown, ...codes: string[]): boolean =>
  error instanceof AssayError && codes.includes(error.code);
