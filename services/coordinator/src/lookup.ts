import {
  type AuditPage,
  AuditRecord,
  CHUNK_BYTES,
  type ListRequest,
  parseTask,
  type Refusal,
  type RunPage,
  type RunSummary,
  refusal,
} from '@assay/contracts';
import { type Bus, INSIDE, jsonOf, STREAMS, type Stored, summaryIn } from '@assay/runtime/bus';

const FIRST_WINDOW = 1000;
const WIDEST_WINDOW = 64_000;

export const notFound = (id: string): Refusal =>
  refusal(
    'not_found',
    `There is no run "${id}". Its task may still be queued, may have been refused under another id, or may have expired.`,
  );

/** The task that a generated id stands for, while it waits for a slot. A task's own id is unknown until then. */
export async function queuedTask(bus: Bus, id: string): Promise<Stored | null> {
  if (!/^_[1-9]\d{0,14}$/.test(id)) return null;
  const stored = await bus.read(STREAMS.intake, { seq: Number(id.slice(1)) });
  const parsed = stored && parseTask(stored.body);
  return parsed && (parsed.ok ? parsed.task.id : parsed.claimedId) === undefined ? stored : null;
}

/** A stream reads only forwards, so the newest runs are found by reading ever earlier windows of it. */
export async function listRuns(
  bus: Bus,
  { status, recipe, cursor, limit }: ListRequest & { limit: number },
): Promise<RunPage> {
  const { firstSeq, lastSeq } = await bus.extent(STREAMS.runs);
  const found: { seq: number; summary: RunSummary }[] = [];
  let end = cursor ?? lastSeq + 1;
  for (
    let width = FIRST_WINDOW;
    end > Math.max(1, firstSeq) && found.length <= limit;
    width = Math.min(width * 4, WIDEST_WINDOW)
  ) {
    const window: typeof found = [];
    const fromSeq = Math.max(1, end - width);
    for await (const stored of bus.scan(STREAMS.runs, {
      subject: INSIDE.run('*'),
      fromSeq,
      headersOnly: true,
    })) {
      if (stored.seq >= end) break;
      const summary = summaryIn(stored);
      if (
        summary &&
        summary.status === (status ?? summary.status) &&
        summary.recipe === (recipe ?? summary.recipe)
      ) {
        window.push({ seq: stored.seq, summary });
      }
    }
    found.push(...window.slice(-(limit + 1)).reverse());
    end = fromSeq;
  }
  const page = found.slice(0, limit);
  return {
    v: 1,
    runs: page.map(({ summary }) => summary),
    next: found.length > limit ? (page.at(-1)?.seq ?? null) : null,
  };
}

export async function readAudit(bus: Bus, id: string, fromSeq = 1): Promise<AuditPage> {
  const records: AuditRecord[] = [];
  let bytes = 0;
  for await (const { body, seq } of bus.scan(STREAMS.audit, { subject: INSIDE.audit(id), fromSeq })) {
    bytes += body.length;
    if (bytes > CHUNK_BYTES && records.length > 0) return { v: 1, records, next: seq };
    const record = AuditRecord.safeParse(jsonOf(body)).data;
    if (record) records.push(record);
  }
  return { v: 1, records, next: null };
}
