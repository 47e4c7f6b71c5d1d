import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['src/**/*.test.ts'],
    // The core keeps no state between calls, so test files can share workers and their loaded modules.
    isolate: false,
    // The default leaves a core idle, which on a small CI runner is half of the machine.
    maxWorkers: '100%',
    testTimeout: 60_000,
  },
});
