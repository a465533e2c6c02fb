import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // The models of tests are too small to keep a second core busy, so two files run side by side.
    maxWorkers: 2,
    projects: [
      { extends: true, test: { name: "isolated", include: ["test/**/*.test.ts"], exclude: ["test/stores/**"] } },
      // Each of these files loads most of the library, which takes seconds, so they share their processes.
      { extends: true, test: { name: "stores", include: ["test/stores/*.test.ts"], isolate: false } },
    ],
  },
});
