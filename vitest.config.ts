import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // The models of tests are too small to keep a second core busy, so two files run side by side.
    maxWorkers: 2,
  },
});
