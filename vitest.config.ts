import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

const FILES = readdirSync(new URL("test", import.meta.url), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".test.ts"))
  .map((name) => `test/${name.replaceAll("\\", "/")}`);

/** The signs that a file changes its process, or measures something that an earlier file may have left in it. */
const STATEFUL = [
  /\bvi\.(?:mock|spyOn|stub|useFakeTimers)/,
  /Object\.assign\(PRESETS|shrinkControllers\(/,
  /process\.(?:chdir|listenerCount|memoryUsage)/,
  /\bcountOpen(?:Programs|Buffers)\(/,
];

function isStateful(file: string): boolean {
  const source = readFileSync(new URL(file, import.meta.url), "utf8");
  return STATEFUL.some((sign) => sign.test(source));
}

/** These take long for their size. A project starts its largest files first, so one of them would run alone at the end. */
const LONG = ["test/{docs,package,python}.test.ts", "test/cli/complete.test.ts", "test/constraints/property.test.ts"];

const ISOLATED = [...FILES.filter(isStateful), ...LONG];

export default defineConfig({
  test: {
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // The models of tests are too small to keep a second core busy, so two files run side by side.
    maxWorkers: 2,
    // Projects start in the order of their names.
    projects: [
      { extends: true, test: { name: "isolated", include: ISOLATED } },
      // A new process takes seconds to load the library and its engines and to compile the hot loops.
      { extends: true, test: { name: "shared", include: FILES, exclude: ISOLATED, isolate: false } },
    ],
  },
});
