// Reproduces both of the paper's tables. See docs/benchmarks.md.
await import("./oversampling.mjs");
await import("./completion.mjs");
