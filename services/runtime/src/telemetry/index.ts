export { metrics } from '@opentelemetry/api';
export * from './log.ts';
export * from './random.ts';
export * from './sdk.ts';
export * from './spans.ts';
