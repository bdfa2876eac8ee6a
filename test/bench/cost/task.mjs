// The one task that every system runs, and its steps as the peers use them.
import { Agent, request } from 'node:http';

const FILLER = 'The river, the museums and the old quarters draw visitors in every season of the year. ';
const draftAbout = (city) => `The capital of France is ${city}. ${FILLER.repeat(23)}`.trim();

export const GOAL = 'Describe the capital of France.';
export const MUST_CONTAIN = 'capital';
export const FIRST_DRAFT = draftAbout('Lyon');
export const FINAL_DRAFT = draftAbout('Paris');
export const CALLS_A_TASK = 4;

const agent = new Agent({ keepAlive: true });

/** The cheapest call that Node can make, so that no peer pays for a model library. */
const ask = (model, content) =>
  new Promise((resolve, reject) => {
    const options = { method: 'POST', agent, headers: { 'content-type': 'application/json' } };
    request(`${process.env.MODEL_URL}/chat/completions`, options, (response) => {
      let body = '';
      response.setEncoding('utf8').on('data', (text) => {
        body += text;
      });
      response.on('end', () => resolve(JSON.parse(body).choices[0].message.content));
    })
      .on('error', reject)
      .end(JSON.stringify({ model, messages: [{ role: 'user', content }] }));
  });

/** Each takes the state so far, and returns what it adds. */
export const STEPS = {
  draft: async ({ goal }) => ({ work: await ask('drafter', goal) }),
  check: async ({ work }) => ({ passed: work.includes(MUST_CONTAIN) }),
  critique: async ({ goal, work }) => ({
    findings: JSON.parse(await ask('critic', `${goal}\n<work>\n${work}\n</work>`)).findings,
  }),
  audit: async ({ work, findings }) => ({
    upheld: findings.filter(({ evidence }) => work.includes(evidence)),
  }),
  revise: async ({ goal, work, upheld }) => ({
    work: await ask('drafter', `${goal}\n<draft>\n${work}\n</draft>\n${JSON.stringify(upheld)}`),
  }),
};

/** The step after `done`, or null at the end. */
export function stepAfter(done, { findings }) {
  if (done === 'critique') return findings.length > 0 ? 'audit' : null;
  return { draft: 'check', check: 'critique', audit: 'revise', revise: 'check' }[done];
}
