export { startRunner } from './server.ts';
