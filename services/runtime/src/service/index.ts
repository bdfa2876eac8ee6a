export * from './clock.ts';
export * from './process.ts';
