import type { z } from 'zod';
import type { Access } from './access.ts';
import type { Handler } from './gateway.ts';

export interface Reply {
  description: string;
  json?: z.ZodType;
  /** The data of each server-sent event. */
  events?: z.ZodType;
}

export interface Operation {
  route: [method: 'get' | 'post' | 'delete', path: string];
  summary: string;
  description?: string;
  access: Access;
  query?: z.ZodObject;
  /** `text` says what a body in plain text means. */
  body?: { json: z.ZodType; text?: string; optional?: boolean };
  /** Whether it passes a `traceparent` header on. */
  traced?: boolean;
  replies: Record<number, Reply>;
  /** What each status means, beside those that any route may give. */
  refusals?: Record<number, string>;
  handle: Handler;
}
