import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BROKEN, exampleRepo, FIXED, GOAL, HALF_FIXED, SOURCE } from '../support/coding.ts';
import { assay } from '../support/stack.ts';
import { hasDocker, needsDocker, startCompose } from './support.ts';

// The command line runs on the host, so the containers have the workspace only as a snapshot.
describe.skipIf(!hasDocker)(needsDocker('a code change under compose'), () => {
  let stack;
  let env;
  beforeAll(async () => {
    stack = await startCompose({});
    const { user, password } = JSON.parse(await stack.exec('gateway', 'assay', 'credentials', '--json'));
    env = { ASSAY_NATS_URL: stack.natsUrl, ASSAY_NATS_USER: user, ASSAY_NATS_PASSWORD: password };
  });
  afterAll(() => stack?.stop());

  test("the first fix fails the project's own tests, the second passes, and git applies the diff", async () => {
    const repo = exampleRepo();
    const ran = await assay(['run', GOAL, '--workspace', repo.root, '--json'], { env });
    expect(ran.code, ran.stderr).toBe(0);
    const result = JSON.parse(ran.stdout);
    expect(result).toMatchObject({ status: 'accepted', revisions: 1 });
    expect(result.trail).toMatchObject([
      { verdict: 'fail', source: 'checks' },
      { verdict: 'pass', source: 'model', checkers: ['reviewer', 'tester'] },
    ]);
    expect(repo.runTests).toThrow();
    repo.apply(result.output);
    expect(repo.runTests).not.toThrow();
    const audit = await assay(['audit', result.id], { env });
    expect(audit.stdout.match(/run_command npm test +allow +verifier-runs-checks/g)).toHaveLength(2);
  });

  test('"assay review --fix --apply" finishes a half-made change', async () => {
    const repo = exampleRepo();
    repo.write({ [SOURCE]: repo.read().replace(BROKEN, HALF_FIXED) });
    const ran = await assay(['review', '--fix', '--apply'], { env, cwd: repo.root });
    expect(ran.code, ran.stderr).toBe(0);
    expect(repo.read()).toContain(FIXED);
    expect(repo.runTests).not.toThrow();
  });
});
