import { expect, test } from 'vitest';
import { manifestOf, packageDependencies } from '../../scripts/package/dependencies.mjs';

test('the package depends on what its workspaces do', () => {
  expect(manifestOf('.').dependencies, 'Run "npm run regenerate".').toEqual(packageDependencies());
});
