import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type AuditPage,
  type AuditRecord,
  type BlobRef,
  type Decision,
  generatedId,
  type ListRequest,
  messageOf,
  type Result,
  type RunDetail,
  type RunEvent,
  RunId,
  type Running,
  type RunPage,
  SUBJECTS,
  type Task,
} from '@assay/contracts';
import { AuthorizationError, connect as connectNats, type Subscription } from '@nats-io/transport-node';
import { type BrokerAccess, brokerAccessFrom, connectionOptions } from './connection/index.ts';
import { AssayError, hasCode } from './errors.ts';
import { abortable, type CallOptions, replyIn, type SendOptions, Wire } from './wire.ts';

const ASK_TIMEOUT_MS = 24 * 3_600_000;
const LOOK_EVERY_MS = 3000;
/** How long a stack may be unreachable, as it is during a restart, before a wait gives up. */
const OUTAGE_MS = 60_000;

export interface WaitOptions extends CallOptions {
  onEvent?(event: RunEvent): void;
}
export type RunOptions = WaitOptions & SendOptions;

/** An id that no other task has, for callers who need to know it before they send the task. */
export const newTaskId = (): string => `r${randomBytes(6).toString('hex')}`;

const taskOf = (task: Task | string): Task => (typeof task === 'string' ? { goal: task } : task);

function eventsOf(id: string | undefined): string {
  if (id === undefined || RunId.safeParse(id).success) return SUBJECTS.events(id ?? '*');
  throw new AssayError('invalid_request', 'An id is 1 to 128 letters, digits, "_" or "-".');
}

export class Client {
  readonly #wire: Wire;

  constructor(wire: Wire) {
    this.#wire = wire;
  }

  /** Queues a task, and resolves once the broker has stored it. */
  async submit(task: Task | string, options: SendOptions = {}): Promise<{ id: string; seq: number }> {
    const seq = await this.#wire.store(
      SUBJECTS.tasks,
      await this.#wire.prepare(taskOf(task), options),
      options,
    );
    return { id: taskOf(task).id ?? generatedId(seq), seq };
  }

  /** Runs a task until it ends or waits for a person. Aborting stops the waiting; `cancel` stops the run. */
  async run(task: Task | string, options: RunOptions = {}): Promise<Result> {
    const id = taskOf(task).id ?? newTaskId();
    const outgoing = await this.#wire.prepare({ ...taskOf(task), id }, options);
    const { promise: answered, resolve, reject } = deferred<Result>();
    let asking = 0;
    const ask = (): void => {
      asking++;
      this.#wire
        .send(SUBJECTS.ask, outgoing, {}, ASK_TIMEOUT_MS)
        .then((reply) => resolve(replyIn(reply)))
        .catch((error: unknown) => hasCode(error, 'unavailable') || reject(error))
        .finally(() => asking--);
    };
    // Only the reply to an ask proves that the result is this task's, so a lost one is asked for again.
    let unseenLooks = 0;
    return this.#await(id, answered, options, ask, (state) => {
      const overdue = state === null && Number.isInteger(Math.log2(++unseenLooks)) && unseenLooks > 1;
      if (asking === 0 || overdue || (state && state.status !== 'running')) ask();
    });
  }

  /** Waits until a run that has been submitted ends or waits for a person. */
  wait(id: string, options: WaitOptions = {}): Promise<Result> {
    const { promise: settled, resolve, reject } = deferred<Result>();
    const take = (state: Result | Running | null): void => {
      if (state && state.status !== 'running') resolve(state);
    };
    const look = (target = id): void => void this.get(target).then(take, () => {});
    const onEvent = (event: RunEvent): void => {
      if (event.type === 'run.finished' || event.type === 'run.waiting') look();
      // Somebody else's refused task may claim this id too, so a refusal counts only while there is no run.
      if (event.type === 'task.refused') {
        this.get(id).catch((error: unknown) =>
          hasCode(error, 'not_found') ? look(event.storedAs) : reject(error),
        );
      }
      options.onEvent?.(event);
    };
    return this.#await(id, settled, { ...options, onEvent }, look, take);
  }

  async #await(
    id: string,
    outcome: Promise<Result>,
    { signal, onEvent }: WaitOptions,
    begin: () => void,
    onLook: (state: Result | Running | null) => void,
  ): Promise<Result> {
    signal?.throwIfAborted();
    const events = onEvent && this.#listen(id, onEvent);
    const done = new AbortController();
    const looking = async (): Promise<never> => {
      for (let heardAtMs = Date.now(); ; ) {
        await sleep(LOOK_EVERY_MS, undefined, { signal: done.signal });
        try {
          onLook(await this.#find(id));
          heardAtMs = Date.now();
        } catch (error) {
          if (!hasCode(error, 'unavailable') || Date.now() - heardAtMs > OUTAGE_MS) throw error;
        }
      }
    };
    try {
      begin();
      return await this.#whole(await abortable(Promise.race([outcome, looking()]), signal), { signal });
    } finally {
      done.abort();
      events?.unsubscribe();
    }
  }

  #listen(id: string, onEvent: (event: RunEvent) => void): Subscription | undefined {
    // An invalid id gets its `invalid_task` result from the stack, and has no events.
    if (!RunId.safeParse(id).success) return undefined;
    return this.#wire.connection.subscribe(eventsOf(id), {
      callback: (error, message) => void (error ?? onEvent(message.json())),
    });
  }

  #find(id: string): Promise<Result | Running | null> {
    return this.get(id).catch((error: unknown) => {
      if (hasCode(error, 'not_found')) return null;
      throw error;
    });
  }

  async #whole(result: Result, options: CallOptions): Promise<Result> {
    return result.outputRef ? this.#wire.read(result.id, 'result', options) : result;
  }

  /** A run's result, or that it is running. Throws `not_found` for an unknown id. */
  async get(id: string, options: CallOptions = {}): Promise<Result | Running> {
    const state = await this.#wire.request<Result | Running>(SUBJECTS.get, { id }, options);
    return state.status === 'running' ? state : this.#whole(state, options);
  }

  /** A run with all of its drafts. */
  detail(id: string, options: CallOptions = {}): Promise<RunDetail> {
    return this.#wire.read(id, 'detail', options);
  }

  /** Progress from now on: of one run until it has finished, or of all runs. Aborting ends it quietly. */
  watch(id?: string, { signal }: CallOptions = {}): AsyncIterable<RunEvent> {
    // Subscribed at once, so that nothing is missed between this call and the first read.
    const subscription = this.#wire.connection.subscribe(eventsOf(id));
    const end = (): void => subscription.unsubscribe();
    if (signal?.aborted) end();
    signal?.addEventListener('abort', end, { once: true });
    return (async function* () {
      try {
        for await (const message of subscription) {
          const event = message.json<RunEvent>();
          yield event;
          if (id !== undefined && event.type === 'run.finished') return;
        }
      } finally {
        signal?.removeEventListener('abort', end);
        end();
      }
    })();
  }

  list(request: ListRequest = {}, options: CallOptions = {}): Promise<RunPage> {
    return this.#wire.request(SUBJECTS.list, request, options);
  }

  /** Answers a waiting run. Throws `already_decided` when somebody else was first. */
  async decide(decision: Decision, options: CallOptions = {}): Promise<void> {
    await this.#wire.request(SUBJECTS.decide, decision, options);
  }

  async cancel(id: string, options: CallOptions & { by?: string } = {}): Promise<void> {
    await this.#wire.request(SUBJECTS.cancel, { id, by: options.by }, options);
  }

  /** Erases a finished run, with its drafts and its audit. */
  async purge(id: string, options: CallOptions = {}): Promise<void> {
    await this.#wire.request(SUBJECTS.purge, { id }, options);
  }

  async audit(id: string, options: CallOptions = {}): Promise<AuditRecord[]> {
    const records: AuditRecord[] = [];
    for (let cursor: number | null | undefined; cursor !== null; ) {
      const page: AuditPage = await this.#wire.request(SUBJECTS.audit, { id, cursor }, options);
      records.push(...page.records);
      cursor = page.next;
    }
    return records;
  }

  /** Puts a workspace snapshot in the broker, for a task sent in the next few minutes to name. */
  upload(bytes: Uint8Array, options: CallOptions = {}): Promise<BlobRef> {
    return this.#wire.upload(bytes, options);
  }

  close(): Promise<void> {
    return this.#wire.connection.close();
  }
}

function deferred<Value>() {
  let resolve: (value: Value) => void = () => {};
  let reject: (error: unknown) => void = () => {};
  const promise = new Promise<Value>((onValue, onError) => {
    [resolve, reject] = [onValue, onError];
  });
  return { promise, resolve, reject };
}

/** Connects to a stack. With no argument, the `ASSAY_NATS_*` variables say where and as whom. */
export async function connect(access: BrokerAccess = brokerAccessFrom(process.env)): Promise<Client> {
  const options = connectionOptions(access);
  try {
    const connection = await connectNats({ ...options, name: 'assay-client' });
    return new Client(new Wire(connection, !options.user && !options.authenticator));
  } catch (error) {
    if (error instanceof AuthorizationError) {
      throw new AssayError(
        'unauthorized',
        'The broker refused the credentials. Use those that "assay credentials" prints.',
      );
    }
    const remedy = 'Start a stack with "assay up" or "docker compose up", or set ASSAY_NATS_URL.';
    throw new AssayError(
      'unavailable',
      `Cannot reach the broker at ${options.servers} (${messageOf(error)}). ${remedy}`,
    );
  }
}
