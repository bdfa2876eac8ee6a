import { jetstreamManager } from '@nats-io/jetstream';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { critique, fault, PASS, workIn } from '../support/replies.ts';
import { startStack, until } from '../support/stack.ts';

const REMEDY = 'Give prices in euros.';
const recipe = (name, more = '') =>
  `recipe ${name}\nagent writer uses critic\nrun writer:\n  critique\n  revise at most 1\n  ${more}\n`;
const config = {
  'recipes/shop.recipe': recipe('shop', 'lessons'),
  'recipes/plain.recipe': recipe('plain'),
  'recipes/secret.recipe': recipe('secret', 'lessons at most 1, 100 tokens'),
  'policy/secret.cedar': `@id("secrets-teach-nothing")
forbid (principal, action == Action::"lesson.write", resource == Recipe::"secret");`,
};

/** The drafter writes dollars unless its prompt says otherwise, and the critic faults them. */
function script({ model, text }) {
  if (model === 'drafter') return text.includes(REMEDY) ? 'It costs 5 euros.' : 'It costs 5 dollars.';
  return workIn(text).includes('dollars') ? critique(fault('dollars', { suggestion: REMEDY })) : PASS;
}

let stack: Awaited<ReturnType<typeof startStack>>;
let lesson = { id: '' };
const price = (id, name = 'shop') =>
  stack.client.run({ id, recipe: name, goal: `State the price of the ${id}.` });
const statsOf = async (name) => (await stack.client.stats({ recipe: name })).recipes[0];

beforeAll(async () => {
  stack = await startStack({ script, config, skip: ['runner'] });
});
afterAll(() => stack.stop());

test('a fault that one run fixed is avoided in the next first draft, and the critic is told nothing', async () => {
  expect(await price('kettle')).toMatchObject({ status: 'accepted', revisions: 1, lessons: [] });
  [lesson] = await stack.client.lessons();
  expect(lesson).toMatchObject({ recipe: 'shop', runs: ['kettle'], text: expect.stringContaining(REMEDY) });

  stack.model.requests.length = 0;
  expect(await price('toaster')).toMatchObject({ status: 'accepted', revisions: 0, lessons: [lesson.id] });
  expect(stack.model.requests.map(({ model, text }) => [model, text.includes(REMEDY)])).toEqual([
    ['drafter', true],
    ['critic', false],
  ]);
  expect(await stack.client.lessons()).toMatchObject([{ with: { drafts: 1, passed: 1 } }]);
  expect(await stack.client.audit('kettle')).toContainEqual(
    expect.objectContaining({ actor: 'learner', action: 'lesson.write', decision: 'allow' }),
  );
});

test('a recipe that did not opt in, or that policy forbids, is counted and learns nothing', async () => {
  for (const name of ['plain', 'secret']) {
    await price(`${name}-1`, name);
    expect(await statsOf(name)).toMatchObject({ runs: 1, findings: [{ rule: 'goal', runs: 1 }] });
    expect((await price(`${name}-2`, name)).revisions).toBe(1);
  }
  expect((await stack.client.lessons()).map((one) => one.recipe)).toEqual(['shop']);
  expect((await stack.client.audit('secret-1')).at(-1)).toMatchObject({
    decision: 'deny',
    policies: ['secrets-teach-nothing'],
  });
});

test("only the drafter's credentials can read lessons", async () => {
  const read = async (role) =>
    (await jetstreamManager(await stack.nats(role), { checkAPI: false })).streams.getMessage('ASSAY_LEARNT', {
      last_by_subj: 'learnt.ledger.*',
    });
  expect(await read('drafter')).not.toBeNull();
  for (const role of ['critic', 'verifier']) await expect(read(role)).rejects.toThrow(/permissions/i);
});

test('the command line and the gateway show the figures and the lesson', async () => {
  const [stats, list, shown] = await Promise.all(
    [['stats', 'shop'], ['lessons'], ['lessons', 'show', lesson.id]].map((args) => stack.assay(args)),
  );
  expect(stats.stdout).toMatch(
    /shop +2 +100% +50% +0\.5 .* 90 +goal 1\n[\s\S]*kettle .* accepted +80 +1 .* critic/,
  );
  expect(list.stdout).toMatch(new RegExp(`${lesson.id} +shop +active +1 +1/1 +0/0`));
  expect(shown.stdout).toContain('kettle: State the price of the kettle.');
  const { recipes } = await (await fetch(`${stack.info().httpUrl}/v1/stats`)).json();
  expect(recipes.map((one) => one.recipe)).toEqual(['plain', 'secret', 'shop']);
});

test('runs are the same while the learner is down, and it counts each of them once on its return', async () => {
  // Frozen first, since `assay up` starts a dead one again at once.
  process.kill(stack.info().pids.learner, 'SIGSTOP');
  expect(await price('lamp')).toMatchObject({ status: 'accepted', revisions: 0, lessons: [lesson.id] });
  expect(await price('fan', 'plain')).toMatchObject({ status: 'accepted', revisions: 1 });
  await stack.kill('learner');

  const { recipes } = await until(() => stack.client.stats().catch(() => null));
  expect(recipes.map(({ runs }) => runs)).toEqual([3, 2, 3]);
  expect(await stack.client.lessons()).toMatchObject([{ with: { drafts: 2, passed: 2 } }]);
});

test('a lesson goes with the run whose words it holds, or when it is deleted', async () => {
  await stack.client.purge('kettle');
  expect(await stack.client.lessons()).toEqual([]);
  expect((await price('clock')).revisions).toBe(1);
  const [again] = await stack.client.lessons();
  expect((await stack.assay(['lessons', 'delete', again.id])).code).toBe(0);
  await expect(stack.client.forget(again.id)).rejects.toMatchObject({ code: 'not_found' });
  expect((await price('radio')).lessons).toEqual([]);
  expect((await statsOf('shop')).runs).toBe(5);
});
