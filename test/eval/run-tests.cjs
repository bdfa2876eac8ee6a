// Runs examples.js against solution.js, in the sandbox. Its tests use console.assert, which does not throw, so
// failures are counted here, and each is shown with its source as a test runner would.
const { readFileSync } = require('node:fs');
const { createContext, runInContext } = require('node:vm');

const TIMEOUT_MS = 5000;
const MOST_SHOWN = 3;

const [setUp, ...assertions] = readFileSync('examples.js', 'utf8').split('console.assert(');
const failed = new Set();
const ignore = () => {};
const context = createContext({
  require,
  module: {},
  exports: {},
  console: { log: ignore, error: ignore, assert: ignore },
  assertion: (index, holds) => holds || failed.add(index),
});

const sourceOf = (index) =>
  assertions[index]
    .split('\n}')[0]
    .replace(/\s+/g, ' ')
    .replace(/\);? ?$/, '')
    .trim();

try {
  runInContext(readFileSync('solution.js', 'utf8'), context, { timeout: TIMEOUT_MS });
  const tests = setUp + assertions.map((rest, index) => `assertion(${index}, ${rest}`).join('');
  runInContext(`{${tests}\n}`, context, { timeout: TIMEOUT_MS });
  for (const index of [...failed].slice(0, MOST_SHOWN)) console.log(`FAIL expected ${sourceOf(index)}`);
  console.log(`# fail ${failed.size}`);
  process.exitCode = failed.size > 0 ? 1 : 0;
} catch (error) {
  console.log(`${error?.name}: ${error?.message}`);
  process.exitCode = 1;
}
