import type { ModelInfo, ModelReply, ModelRequest, Stop, ToolUse, Warning } from '@assay/contracts';

export type Asked = { ok: true; reply: ModelReply } | { ok: false; stop: Stop };

/** A job's only way to a model or a tool. It asks governance first and counts what is spent. */
export interface Governed {
  model(): Promise<ModelInfo>;
  /** One answer, never a cut-off one: passing faults are retried, and a cut-off reply gets more room. */
  ask(request: ModelRequest): Promise<Asked>;
  /** Null when the tool may run. `denied` is for the model to observe; any other stop ends the job. */
  permit(use: ToolUse): Promise<Stop | null>;
  /** Counts a tool's running time against the budget. */
  spendMs(ms: number): void;
  /** Adds a limit of this result to its warnings. */
  warn(warning: Warning): void;
}
