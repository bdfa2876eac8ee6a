import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@assay/contracts';
import { createInbox, type Msg, type NatsConnection, type Subscription } from '@nats-io/transport-node';
import { type Delivery, LEASE_MS, type Queue, type Settlement, type Stoppable } from '../bus/index.ts';
import type { Log } from '../telemetry/index.ts';
import { deliveryOf } from './messages.ts';

/** Short, because a paused process swallows whatever its open pulls bring until they expire. */
const PULL_MS = 3000;
const PULL_GRACE_MS = 2000;
const REFUSED_PAUSE_MS = 500;
const RETRY_MS = 1000;
const EXPIRED = 408;

export interface PullerOptions {
  connection: NatsConnection;
  inboxPrefix: string;
  log: Log;
  queue: Queue;
  slots: number;
  handle(delivery: Delivery): Promise<Settlement>;
}

/**
 * Pulls exactly as many messages as there are free slots. The client library's `consume` buffers messages
 * whose leases then run out, and its `fetch` costs a subscription each time.
 */
export class Puller implements Stoppable {
  readonly #options: PullerOptions;
  readonly #inbox: string;
  readonly #subscription: Subscription;
  readonly #inHand = new Map<Msg, Promise<void>>();
  readonly #renewal: NodeJS.Timeout;
  /** Messages that the one open pull may still bring. */
  #awaited = 0;
  #pulls = 0;
  #watchdog: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(options: PullerOptions) {
    this.#options = options;
    this.#inbox = createInbox(options.inboxPrefix);
    this.#subscription = options.connection.subscribe(`${this.#inbox}.*`, {
      callback: (error, message) => void (error ?? this.#receive(message)),
    });
    this.#renewal = setInterval(() => {
      for (const message of this.#inHand.keys()) this.#send(message.reply, '+WPI');
    }, LEASE_MS / 4);
    this.#pull();
  }

  /** A broker that restarted has forgotten the open pull. */
  pullAgain(): void {
    this.#awaited = 0;
    this.#pull();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#watchdog);
    // Draining lets messages that are already on their way arrive, to be handed back at once.
    await Promise.race([this.#subscription.drain().catch(() => {}), sleep(RETRY_MS, null, { ref: false })]);
    await Promise.all(this.#inHand.values());
    clearInterval(this.#renewal);
  }

  #send(subject: string | undefined, body: string, reply?: string): void {
    if (subject && !this.#options.connection.isClosed())
      this.#options.connection.publish(subject, body, { reply });
  }

  #pullAgainIn(ms: number): void {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.pullAgain(), ms);
  }

  #pull(): void {
    const { queue, slots } = this.#options;
    const batch = slots - this.#inHand.size;
    if (this.#stopped || this.#awaited > 0 || batch <= 0) return;
    this.#awaited = batch;
    const request = JSON.stringify({ batch, expires: PULL_MS * 1e6 });
    this.#send(
      `$JS.API.CONSUMER.MSG.NEXT.${queue.stream}.${queue.consumer}`,
      request,
      `${this.#inbox}.${++this.#pulls}`,
    );
    this.#pullAgainIn(PULL_MS + PULL_GRACE_MS);
  }

  #receive(message: Msg): void {
    if (!message.reply) {
      // A status, which ends the pull that it names.
      if (message.subject !== `${this.#inbox}.${this.#pulls}`) return;
      if (message.headers?.code === EXPIRED) this.pullAgain();
      else this.#pullAgainIn(REFUSED_PAUSE_MS);
      return;
    }
    if (this.#stopped) {
      this.#send(message.reply, '-NAK');
      return;
    }
    this.#awaited = Math.max(0, this.#awaited - 1);
    this.#inHand.set(message, this.#work(message, message.reply));
    this.#pull();
  }

  async #work(message: Msg, receipt: string): Promise<void> {
    const { handle, log } = this.#options;
    const settlement = await handle(deliveryOf(message, receipt)).catch((error: unknown): Settlement => {
      log.warn({ subject: message.subject, cause: messageOf(error) }, 'A message will be tried again');
      return { retryInMs: RETRY_MS };
    });
    this.#inHand.delete(message);
    this.#send(
      receipt,
      settlement === 'ack' ? '+ACK' : `-NAK {"delay":${Math.ceil(settlement.retryInMs) * 1e6}}`,
    );
    this.#pull();
  }
}
