export interface Observation {
  topic: string;
  /** `fail`: runs cannot work until it is put right. */
  level: 'ok' | 'warn' | 'fail';
  message: string;
  figures?: Record<string, number>;
}
