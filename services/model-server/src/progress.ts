const PROGRESS_INTERVAL_MS = 1_000;

/** `done` and `total` are bytes. */
export type Report = (event: { message: string; done?: number; total?: number }) => void;

/** Reports the first step, the last, and at most one a second between them. */
export function progress(report: Report, message: string): (done: number, total?: number) => void {
  let lastMs = Number.NEGATIVE_INFINITY;
  return (done, total) => {
    if (done !== total && performance.now() - lastMs < PROGRESS_INTERVAL_MS) return;
    lastMs = performance.now();
    report({ message, done, total });
  };
}
