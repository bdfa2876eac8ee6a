import { afterAll, beforeAll, expect, test } from 'vitest';
import { oneRevision, PARIS, QUESTION } from '../support/replies.ts';
import { startStack } from '../support/stack.ts';

let stack;
beforeAll(async () => {
  stack = await startStack({ script: oneRevision, skip: ['runner'] });
});
afterAll(() => stack.stop());

test('a task in plain text is run, followed and listed', async () => {
  const { httpUrl } = stack.info();
  const posted = await fetch(`${httpUrl}/v1/runs`, { method: 'POST', body: QUESTION });
  expect(posted.status).toBe(202);
  const location = posted.headers.get('location');
  const events = await fetch(`${httpUrl}${location}/events`);
  expect(events.headers.get('x-content-type-options')).toBe('nosniff');
  expect(await events.text()).toContain(PARIS);
  expect((await (await fetch(`${httpUrl}/v1/runs?limit=5`)).json()).runs).toHaveLength(1);
  expect((await fetch(`${httpUrl}/vendor/diff.js`)).status).toBe(200);
  expect(stack.output()).toContain(`${httpUrl}/#token=`);
});
