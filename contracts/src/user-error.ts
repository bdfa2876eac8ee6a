/** A fault that the person can fix. Its message names the cause and the remedy, and is shown with no stack. */
export class UserError extends Error {
  override readonly name = 'UserError';
  /** 2 for wrong usage or invalid input, 1 for anything else. */
  readonly exitCode: 1 | 2;

  constructor(message: string, exitCode: 1 | 2 = 2) {
    super(message);
    this.exitCode = exitCode;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
