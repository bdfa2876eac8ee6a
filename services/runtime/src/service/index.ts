export * from './clock.ts';
export { deskOf } from './desk.ts';
export * from './process.ts';
