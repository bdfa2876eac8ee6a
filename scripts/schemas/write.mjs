import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { schemaDocuments } from './documents.mjs';

const folder = new URL('../../schemas/', import.meta.url);
const documents = schemaDocuments();
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
for (const [name, document] of Object.entries(documents))
  writeFileSync(new URL(name, folder), `${JSON.stringify(document, null, 2)}\n`);
