import type { Call } from './gateway.ts';

export const HEARTBEAT_MS = 10_000;
/** A reader with this much unread is cut off, so that it cannot fill the gateway's memory. */
export const MOST_UNREAD_BYTES = 4 * 1024 * 1024;

/** A response of server-sent events. Sending never waits for the reader. */
export class EventStream {
  readonly response: Response;
  readonly #call: Call;
  #controller: ReadableStreamDefaultController<Uint8Array> | undefined;

  constructor(call: Call, onHeartbeat?: () => void) {
    this.#call = call;
    const body = new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.#controller = controller;
        },
        cancel: () => this.#release(),
      },
      new ByteLengthQueuingStrategy({ highWaterMark: MOST_UNREAD_BYTES }),
    );
    this.response = call.body(body, 200, {
      'Content-Type': 'text/event-stream; charset=utf-8',
      'X-Accel-Buffering': 'no',
    });
    // At once, so that proxies pass the headers on.
    this.#write(': open\n\n');
    const { closed } = call.var;
    if (closed.aborted) return;
    const heartbeat = setInterval(() => {
      this.#write(': alive\n\n');
      if (this.#controller) onHeartbeat?.();
    }, HEARTBEAT_MS);
    closed.addEventListener('abort', () => {
      clearInterval(heartbeat);
      this.#release();
    });
  }

  /** JSON holds no line break, so no text in `data` can pass for another event. */
  send(data: object, name?: string): void {
    this.#write(`${name ? `event: ${name}\n` : ''}data: ${JSON.stringify(data)}\n\n`);
  }

  /** The last events go as one write, so that a long one does not count against the next. */
  end(...last: (object | '[DONE]')[]): void {
    const data = last.map((event) => (typeof event === 'string' ? event : JSON.stringify(event)));
    if (data.length > 0) this.#write(data.map((line) => `data: ${line}\n\n`).join(''));
    this.#controller?.close();
    this.#release();
  }

  #write(text: string): void {
    if (!this.#controller) return;
    if ((this.#controller.desiredSize ?? 0) > 0) {
      this.#controller.enqueue(Buffer.from(text));
      return;
    }
    this.#release();
    this.#call.env.outgoing.destroy();
  }

  #release(): void {
    this.#controller = undefined;
  }
}
