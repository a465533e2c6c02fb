import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // The engine uses all cores, so files that run side by side only slow each other down.
    fileParallelism: false,
  },
});
