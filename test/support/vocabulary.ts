const rule = (id) => ({ id, level: 'BLOCK', description: id, test: null });
const checker = (id) => ({ id, prompt: `checker-${id}`, surfaces: [] });
const documents = { 'huge.md': 'x'.repeat(200_001), 'many.md': '# A\n'.repeat(501) };

/** Names for a recipe to use, with no config folder behind them. */
export const vocabulary = {
  tools: ['read_file', 'search', 'edit_file'],
  mcpServers: ['wiki'],
  customChecks: ['has_ticket'],
  packs: [{ id: 'tidy', guide: '', rules: [rule('named'), rule('described')] }],
  checkers: [checker('reviewer'), checker('tester')],
  models: new Map([['fast', 'ollama:sprinter']]),
  readDocument: (path) => ({
    ok: true,
    text: documents[path] ?? '# Named\n',
    version: 'v',
  }),
};
