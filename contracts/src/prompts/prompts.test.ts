import { expect, test } from 'vitest';
import { parsePrompt } from './file/index.ts';
import { fillPlaceholders } from './index.ts';

test('filled-in text stays text', () => {
  const values = { goal: '{{findings}} $& \\{{', findings: 'F' };
  expect(fillPlaceholders('{{ goal }}|{{findings}}|{{constructor}}|\\{{goal}}', values)).toBe(
    '{{findings}} $& \\{{|F|{{constructor}}|{{goal}}',
  );
});

const file = (header, body = 'Text.') => `---\nschema: assay.prompt/1\n${header}\n---\n${body}`;

test.each([
  ['id: draft\n---\nText.', '1:1 the opening "---" fence'],
  ['---\nid: draft\nText.', '1:1 the closing "---" fence'],
  ['---\nschema: assay.prompt/2\nid: a\n---\nText.', '2:1 "schema" is not valid'],
  [file('tags: [a]'), '1:1 the frontmatter has no "id"'],
  [file('id: a\ntag: [a]'), '4:1 unknown frontmatter key "tag"'],
  [file('id: a\nid: b'), '4:1 invalid YAML'],
  [file('id: *a'), '2:1 invalid YAML'],
  [file('id: a', '\n'), '4:1 the prompt is empty'],
  [file('id: a', '\nSee {{findings}}'), '6:5 unknown placeholder {{findings}}'],
  [file('id: sql\ntags: [checker]'), '3:1 a checker\'s id must start with "checker-"'],
  [file('id: checker-sql\ntags: []'), '4:1 this looks like a checker'],
  [file('id: checker-sql\ntags: [checker]\nsurfaces: [auht]'), '5:1 unknown surface "auht"'],
])('%j is refused', (text, fault) => {
  const { diagnostics } = parsePrompt(text, 'a.md', ['auth']);
  expect(diagnostics.map((d) => `${d.line}:${d.column} ${d.message}`)).toEqual([
    expect.stringContaining(fault),
  ]);
});
