import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from '@nats-io/transport-node';
import { AssayError } from './errors.ts';

const LOOK_EVERY_MS = 50;

/** Whether a connection is up, away for now, or closed for good. */
export class Link {
  readonly #closing = new AbortController();
  #isAway = false;

  constructor(connection: NatsConnection) {
    // Every wait in progress listens to it.
    setMaxListeners(0, this.#closing.signal);
    void this.#follow(connection);
    void connection
      .closed()
      .then(() => this.#closing.abort(new AssayError('closed', 'The connection to the broker is closed.')));
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  async #follow(connection: NatsConnection): Promise<void> {
    for await (const { type } of connection.status()) {
      if (type === 'disconnect' || type === 'reconnect') this.#isAway = type === 'disconnect';
    }
  }

  /** What is sent while the broker is away is dropped, so a sender waits here first. */
  async whenUp(patienceMs: number, signal: AbortSignal | undefined): Promise<void> {
    for (const untilMs = Date.now() + patienceMs; ; await sleep(LOOK_EVERY_MS)) {
      signal?.throwIfAborted();
      this.closed.throwIfAborted();
      if (!this.#isAway) return;
      if (Date.now() >= untilMs)
        throw new AssayError('unavailable', 'The broker is away. Check it with "assay doctor".');
    }
  }
}
