export { openApiDocument } from './operations.ts';
export { startGateway } from './server.ts';
