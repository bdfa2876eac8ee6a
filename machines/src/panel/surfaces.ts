/** What a change can have that makes a checker relevant. A checker's prompt file lists those that earn it. */
export const SURFACES = [
  'design',
  'behaviour',
  'large',
  'parsing',
  'auth',
  'files',
  'network',
  'subprocess',
  'deserialisation',
  'queries',
  'secrets',
  'user-data',
] as const;
export type Surface = (typeof SURFACES)[number];
