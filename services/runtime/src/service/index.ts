export * from './clock.ts';
export { deskOf } from './desk.ts';
export { NODE_ARGUMENTS, optimiseOnlyBusyWasm } from './engine.ts';
export * from './process.ts';
