// Turns IFEval into a set for `assay eval`: node test/eval/ifeval.mjs ifeval.jsonl > set.jsonl
// Each constraint is declared with the built-in check that a user would pick, or not at all.
import { rowsOf, SLOW_MODEL_BUDGET } from './rows.mjs';

const SCRIPTS = {
  Arabic: ['ar', 'fa', 'ur'],
  Bengali: ['bn'],
  Cyrillic: ['bg', 'ru', 'uk'],
  Devanagari: ['hi', 'mr', 'ne'],
  Gujarati: ['gu'],
  Gurmukhi: ['pa'],
  Hangul: ['ko'],
  Hebrew: ['he'],
  Kannada: ['kn'],
  Malayalam: ['ml'],
  Tamil: ['ta'],
  Telugu: ['te'],
  Thai: ['th'],
};

const range = (relation, count) => (relation === 'at least' ? { min: count } : { max: count - 1 });
const exactly = (count) => ({ min: count, max: count });
const matches = (pattern, description, options) => ({ type: 'matches', pattern, description, ...options });
const contains = (values, options) => ({ type: 'contains', values, ignoreCase: true, ...options });

const CHECKS = {
  'change_case:capital_word_frequency': (given) =>
    matches(
      '\\b[A-Z]+\\b',
      'a word in CAPITAL LETTERS',
      range(given.capital_relation, given.capital_frequency),
    ),
  'change_case:english_capital': () => ({ type: 'case', value: 'upper' }),
  'change_case:english_lowercase': () => ({ type: 'case', value: 'lower' }),
  'combination:repeat_prompt': (given) => ({
    type: 'starts_with',
    value: given.prompt_to_repeat,
    ignoreCase: true,
  }),
  'combination:two_responses': () => ({ type: 'paragraphs', separator: '******', ...exactly(2) }),
  'detectable_content:number_placeholders': (given) =>
    matches('\\[.*?\\]', 'a placeholder in square brackets, like [name]', { min: given.num_placeholders }),
  'detectable_content:postscript': (given) => contains([given.postscript_marker]),
  'detectable_format:constrained_response': () => ({
    type: 'contains',
    values: ['My answer is yes.', 'My answer is no.', 'My answer is maybe.'],
    any: true,
  }),
  'detectable_format:json_format': () => ({ type: 'json' }),
  'detectable_format:multiple_sections': ({ section_spliter: word, num_sections: min }) =>
    matches(`${word}\\s?\\d+`, `a numbered heading, like "${word} 1"`, { min }),
  'detectable_format:number_bullet_lists': (given) => ({ type: 'bullets', ...exactly(given.num_bullets) }),
  'detectable_format:number_highlighted_sections': (given) =>
    matches('\\*[^\\n*]*[^\\s*][^\\n*]*\\*', 'a phrase between asterisks, like *this phrase*', {
      min: given.num_highlights,
    }),
  'detectable_format:title': () =>
    matches('<<[^\\n]+>>', 'a title in double angle brackets, like <<My Title>>'),
  'keywords:existence': (given) => contains(given.keywords),
  'keywords:forbidden_words': (given) => ({
    type: 'excludes',
    values: given.forbidden_words,
    ignoreCase: true,
    wholeWord: true,
  }),
  'keywords:frequency': (given) => contains([given.keyword], range(given.relation, given.frequency)),
  'keywords:letter_frequency': (given) =>
    contains([given.letter], range(given.let_relation, given.let_frequency)),
  // No check tells languages of one script apart, so one that is written in Latin letters goes undeclared.
  'language:response_language': ({ language }) =>
    Object.entries(SCRIPTS).flatMap(([value, codes]) =>
      codes.includes(language) ? { type: 'script', value } : [],
    ),
  'length_constraints:nth_paragraph_first_word': (given) => [
    { type: 'paragraphs', ...exactly(given.num_paragraphs) },
    { type: 'starts_with', value: given.first_word, paragraph: given.nth_paragraph, ignoreCase: true },
  ],
  'length_constraints:number_paragraphs': (given) => ({
    type: 'paragraphs',
    separator: '***',
    ...exactly(given.num_paragraphs),
  }),
  'length_constraints:number_sentences': (given) => ({
    type: 'sentences',
    ...range(given.relation, given.num_sentences),
  }),
  'length_constraints:number_words': (given) => ({
    type: 'words',
    ...range(given.relation, given.num_words),
  }),
  'punctuation:no_comma': () => ({ type: 'excludes', values: [','] }),
  'startend:end_checker': (given) => ({ type: 'ends_with', value: given.end_phrase, ignoreCase: true }),
  'startend:quotation': () => [
    { type: 'starts_with', value: '"' },
    { type: 'ends_with', value: '"' },
  ],
};

for (const { key, prompt, instruction_id_list: ids, kwargs } of rowsOf(process.argv[2])) {
  const checks = ids.flatMap((id, index) => CHECKS[id]?.(kwargs[index]) ?? []);
  const expected = { instruction_id_list: ids, kwargs };
  console.log(
    JSON.stringify({ id: `ifeval-${key}`, goal: prompt, checks, budget: SLOW_MODEL_BUDGET, expected }),
  );
}
