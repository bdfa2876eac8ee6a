import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';

export const SCHEMAS = new URL('../../schemas/', import.meta.url);
export const readSchema = (file) => JSON.parse(readFileSync(new URL(file, SCHEMAS), 'utf8'));

const ajv = new Ajv({ allErrors: true, allowUnionTypes: true });

/** How a message breaks the published schema of this name. */
export function faultsAgainst(name, message) {
  if (!ajv.getSchema(name)) ajv.addSchema(readSchema(`${name}.schema.json`), name);
  ajv.validate(name, message);
  return (ajv.errors ?? []).map((error) => `${name}${error.instancePath} ${error.message}`);
}
