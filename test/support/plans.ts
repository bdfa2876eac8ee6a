export const writer = { agent: 'writer', instructions: null, model: null, temperature: null, tools: [] };

/** A `critic` plan that revises twice. `review` and `revision` are merged over its own. */
export function planWith({ review = {}, revision = {}, ...rest } = {}) {
  return {
    v: 1,
    recipe: 'answer',
    paradigm: 'critic',
    artifact: 'text',
    writer,
    checks: [],
    pack: null,
    review: review && {
      agent: 'writer',
      model: null,
      criteria: [],
      checkers: null,
      secondOpinion: null,
      heuristics: ['short', 'placeholders', 'refusal', 'echo'],
      onUnavailable: 'heuristics',
      onDisputed: 'finish',
      ...review,
    },
    revision: {
      max: 2,
      when: null,
      mode: 'auto',
      writer,
      onCap: 'finish',
      onRegression: 'continue',
      ...revision,
    },
    minSeverity: 'high',
    minScore: null,
    rigor: 'medium',
    budget: {},
    viewTokens: 8000,
    escalate: true,
    waitSeconds: 3600,
    references: [],
    prompts: {},
    ...rest,
  };
}
