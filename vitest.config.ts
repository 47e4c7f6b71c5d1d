import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['src/**/*.test.ts'],
    // The core keeps no state between calls, so test files can share workers and their loaded modules.
    isolate: false,
    testTimeout: 60_000,
  },
});
