import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

test.each([
  ['docs/client.md', 'examples/client/run.mjs'],
  ['docs/library.md', 'examples/library/improve.mjs'],
])('%s shows %s as it is tested', (page, example) => {
  expect(read(page)).toContain(`\`\`\`js\n${read(example)}\`\`\``);
});
