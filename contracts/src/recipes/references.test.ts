import { expect, test } from 'vitest';
import { sectionsOf } from './references.ts';

const sections = (text) => sectionsOf('House policy.md', text, new Set());

test.each([
  [
    '# Don’t Guess ##\n## 2. C# tips\n## Возврат\n## 返金\n## !!!',
    'dont-guess 2-c-tips возврат 返金 section',
  ],
  ['# A\n# A\n# Goal\n# C1', 'a a-2 goal-2 c1-2'],
  ['Refunds\n=======\ntext\n\n---\n- item\n---\nGifts\n--', 'refunds gifts'],
  ['# A\n```sh\n# comment\n```\n#hashtag\n# B', 'a b'],
  ['---\ntitle: x\n---\n# A', 'house-policy a'],
  ['No headings.', 'house-policy'],
])('%j has the rules %s', (text, ids) => {
  expect(sections(text).map(({ id }) => id)).toEqual(ids.split(' '));
});

test('a section holds its subsections', () => {
  const text = '# A\na\n## B\nb\n# C\nc\n';
  expect(sections(text).map(({ start, end }) => text.slice(start, end))).toEqual([
    '# A\na\n## B\nb\n',
    '## B\nb\n',
    '# C\nc\n',
  ]);
});
