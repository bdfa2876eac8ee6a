import type { Log } from '../telemetry/index.ts';
import { type Bus, jsonPacket, type Message } from './port.ts';
import { INSIDE } from './topology.ts';

const KEPT_BYTES = 64 * 1024;

/** Keeps a message that cannot be handled, so that it can be acknowledged and block nothing. */
export async function recordPoison(
  { bus, log }: { bus: Bus; log: Log },
  role: string,
  { subject, headers, body }: Message,
  cause: string,
): Promise<void> {
  log.error({ subject, cause }, 'Set aside a message that cannot be handled');
  const start = Buffer.from(body.subarray(0, KEPT_BYTES)).toString('base64');
  await bus.store(
    INSIDE.poison(role),
    jsonPacket({ v: 1, subject, headers, cause, bytes: body.length, start }),
  );
}
