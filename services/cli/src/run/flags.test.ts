import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../../../../test/support/temp.ts';
import { overridesOf } from './flags.ts';

const withSchema = (text) => overridesOf({ schema: join(tempFolder({ 's.yaml': text }), 's.yaml') });

test('--schema is read before anything starts, and a fault names its file', async () => {
  expect(await withSchema('type: object\r\n')).toEqual({ schema: { type: 'object' } });
  for (const text of ['', 'just prose', 'type: objec'])
    await expect(withSchema(text)).rejects.toThrow(/Cannot use the schema .*s\.yaml/);
});
