export * from './folders.ts';
export * from './text-file.ts';
