export type {
  AuditRecord,
  CheckResult,
  CheckSpec,
  Decision,
  Finding,
  ListRequest,
  Result,
  RunDetail,
  RunEvent,
  Running,
  RunPage,
  RunSummary,
  Task,
} from '@assay/contracts';
export { Client, connect, newTaskId, type RunOptions, type WaitOptions } from './client.ts';
export type { BrokerAccess } from './connection/index.ts';
export { AssayError } from './errors.ts';
export type { CallOptions, SendOptions } from './wire.ts';
