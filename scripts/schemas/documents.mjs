import { readFileSync } from 'node:fs';
import { asyncApiDocument } from './asyncapi.mjs';
import { ACCEPTED, jsonSchemaOf, SENT } from './messages.mjs';

/** What schemas/ should hold, by file name. */
export function schemaDocuments() {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  const schemas = Object.keys({ ...ACCEPTED, ...SENT }).map((name) => [
    `${name}.schema.json`,
    jsonSchemaOf(name),
  ]);
  return { ...Object.fromEntries(schemas), 'asyncapi.json': asyncApiDocument(version) };
}
