import { defineConfig } from 'vitest/config';

// The recorder runs under Vitest because the fake models do.
export default defineConfig({
  test: {
    include: ['test/compatibility/record/record.ts'],
    testTimeout: 600_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
  },
});
