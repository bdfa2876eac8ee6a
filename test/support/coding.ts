import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { gitRepo } from './git-repo.ts';
import { PASS } from './replies.ts';
import { ROOT } from './stack.ts';

export const GOAL = 'fix the failing slugify test';
export const SOURCE = 'src/slugify.js';
export const BROKEN = ".replace(/[^a-z0-9]/g, '-')";
export const HALF_FIXED = ".replace(/[^a-z0-9]+/g, '-')";
export const FIXED = `${HALF_FIXED}\n    .replace(/^-|-$/g, '')`;

export const edit = (old_text, new_text, path = SOURCE) => ['edit_file', { path, old_text, new_text }];
export const write = (path, content = 'written\n') => ['write_file', { path, content }];
export const command = (text) => ['run_command', { command: text }];

/** examples/slugify, committed to a repository that lasts as long as the test. */
export function exampleRepo() {
  const repo = gitRepo();
  onTestFinished(repo.remove);
  cpSync(join(ROOT, 'examples/slugify'), repo.root, { recursive: true });
  repo.commit();
  return {
    ...repo,
    read: (path = SOURCE) => readFileSync(join(repo.root, path), 'utf8'),
    runTests: () => execFileSync(process.execPath, ['--test'], { cwd: repo.root, stdio: 'pipe' }),
  };
}

const INTRODUCTIONS = {
  reviewer: 'You are the reviewer.',
  critic: 'You are the critic.',
  tester: 'You are the tester.',
  bugbot: 'You are bugbot.',
  'security-review': 'You are the security reviewer.',
};

export const agentOf = ({ model, messages: [system] }) =>
  Object.keys(INTRODUCTIONS).find((id) => system.content.includes(INTRODUCTIONS[id])) ?? model;

/** What the tools have told a model so far. */
export const observationsIn = ({ messages }) =>
  messages.filter(({ role }) => role === 'tool').map(({ content }) => content);

/**
 * A script for the drafter and each checker. An agent's part is a list of tool calls, made one a turn, with
 * perhaps a last word; or a function from the request to such a list. A checker with no last word passes.
 */
export const cast = (parts) => async (request) => {
  const agent = agentOf(request);
  const part = parts[agent] ?? [];
  const steps = typeof part === 'function' ? await part(request) : part;
  const step = steps[observationsIn(request).length] ?? (agent === 'drafter' ? 'Done.' : PASS);
  return Array.isArray(step) ? { toolCalls: [{ name: step[0], arguments: step[1] }] } : step;
};

/** Gives the stack's model a new script. Returns a view of the requests that come after it. */
export function direct({ model }, parts) {
  const start = model.requests.length;
  model.setScript(cast(parts));
  return (agent) => model.requests.slice(start).filter((request) => !agent || agentOf(request) === agent);
}
