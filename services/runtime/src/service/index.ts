export * from './clock.ts';
export { deskOf } from './desk.ts';
export { optimiseOnlyBusyWasm } from './engine.ts';
export * from './process.ts';
