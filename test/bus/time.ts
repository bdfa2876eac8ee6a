const START_MS = Date.UTC(2030, 0, 1);

const isBefore = (one, other) =>
  one.atMs < other.atMs || (one.atMs === other.atMs && one.order < other.order);

/** A tick that is queued from a microtask runs only when no microtask is left. */
const quiet = () => new Promise((resolve) => process.nextTick(resolve));

/** Virtual time. Events run one at a time, and each runs until all that it woke is waiting again. */
export class Timeline {
  nowMs = START_MS;
  /** The host whose code is running. */
  current = null;
  #heap = [];
  #order = 0;

  /** Returns the event: set its `action` to null to cancel it. */
  at(atMs, action, host = null) {
    return this.#push({ atMs, action, host, order: 0 });
  }

  after(ms, action, host = null) {
    return this.at(this.nowMs + ms, action, host);
  }

  /** Runs until `isDone`, and says whether that came by `limitMs`. */
  async run(isDone, limitMs = Number.POSITIVE_INFINITY) {
    await Promise.resolve();
    await quiet();
    while (!isDone()) {
      if (!(this.#heap[0]?.atMs <= limitMs)) return false;
      const event = this.#pop();
      const { action, host } = event;
      if (!action || host?.dead) continue;
      this.nowMs = Math.max(this.nowMs, event.atMs);
      if (host?.isPaused()) {
        event.atMs = host.pausedUntilMs;
        this.#push(event);
        continue;
      }
      this.current = host;
      action();
      if (host) await quiet();
    }
    return true;
  }

  #push(event) {
    const heap = this.#heap;
    event.order = this.#order++;
    let index = heap.length;
    for (; index > 0 && isBefore(event, heap[(index - 1) >> 1]); index = (index - 1) >> 1)
      heap[index] = heap[(index - 1) >> 1];
    heap[index] = event;
    return event;
  }

  #pop() {
    const heap = this.#heap;
    const [first] = heap;
    const last = heap.pop();
    if (heap.length === 0) return first;
    let index = 0;
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && isBefore(heap[child + 1], heap[child])) child++;
      if (!isBefore(heap[child], last)) break;
      heap[index] = heap[child];
      index = child;
    }
    heap[index] = last;
    return first;
  }
}

/** One process. When it is dead none of its events run, and while it is paused they wait. */
export class Host {
  dead = false;
  pausedAtMs = 0;
  pausedUntilMs = 0;
  offlineUntilMs = 0;

  constructor(timeline, name) {
    this.timeline = timeline;
    this.name = name;
  }

  isPaused() {
    return this.timeline.nowMs < this.pausedUntilMs;
  }

  after(ms, action) {
    return this.timeline.after(ms, action, this);
  }

  /** The `Clock` port. */
  clock(nonce) {
    return {
      nowMs: () => this.timeline.nowMs,
      nonce,
      sleep: (ms, signal) =>
        new Promise((resolve, reject) => {
          if (signal?.aborted) return reject(signal.reason);
          const abort = () => {
            timer.action = null;
            reject(signal.reason);
          };
          const timer = this.after(ms, () => {
            signal?.removeEventListener('abort', abort);
            resolve();
          });
          signal?.addEventListener('abort', abort, { once: true });
        }),
    };
  }
}
