import { LEASE_MS } from '../bus/index.ts';

/** What this process can be sure of about its hold on one message. Once in doubt, it stays in doubt. */
export class Lease {
  #untilMs: number;
  #wasConfirmed = false;

  constructor(nowMs: number) {
    this.#untilMs = nowMs + LEASE_MS;
  }

  isHeld(nowMs: number): boolean {
    return nowMs < this.#untilMs;
  }

  /** The broker has answered a renewal. It answers a late one too, though another may have the message by then. */
  confirm(askedAtMs: number, nowMs: number): void {
    if (!this.isHeld(nowMs)) return;
    this.#untilMs = Math.max(this.#untilMs, askedAtMs + LEASE_MS);
    this.#wasConfirmed = true;
  }

  /** A broker that crashes forgets its latest deliveries, and makes them again at once. */
  doubtIfNew(): void {
    if (!this.#wasConfirmed) this.#untilMs = 0;
  }
}
