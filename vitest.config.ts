import { defineConfig } from 'vitest/config';

const conditions = ['@assay/source', 'node', 'import', 'default'];

export default defineConfig({
  resolve: { conditions },
  ssr: { resolve: { conditions } },
  test: {
    include: ['{contracts,machines,services/*}/src/**/*.test.ts', 'test/**/*.test.ts'],
    exclude: ['test/compose/**', 'test/real-model/**', '**/fixtures/**', '**/node_modules/**'],
    // Generous, because no test asserts on speed: these only end a hang.
    testTimeout: 90_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    globalSetup: ['test/support/prepare-broker.ts'],
  },
});
