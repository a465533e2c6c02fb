/** The structure of `src/` that `docs/architecture.md` describes. */
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";

const read = (path: string): string => readFileSync(new URL(`../${path}`, import.meta.url), "utf8");
const files = readdirSync(new URL("../src", import.meta.url), { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll("\\", "/"))
  .filter((file) => /\.tsx?$/.test(file));

/** An import names the compiled file. */
function sourceOf(path: string): string {
  const name = path.replace(/\.js$/, ".ts");
  return files.includes(`${name}x`) ? `${name}x` : name;
}

/** Imports of types and lazy ones count too. */
const importsOf = (file: string): string[] =>
  [...read(`src/${file}`).matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, path]) =>
    path.startsWith(".") ? sourceOf(posix.join(posix.dirname(file), path)) : path,
  );

function findCycle(imports: (file: string) => string[], starts: string[]): string[] | undefined {
  const cleared = new Set<string>();
  const visit = (file: string, path: string[]): string[] | undefined => {
    if (path.includes(file)) return [...path.slice(path.indexOf(file)), file];
    if (cleared.has(file)) return undefined;
    for (const next of imports(file)) {
      const cycle = visit(next, [...path, file]);
      if (cycle) return cycle;
    }
    cleared.add(file);
  };
  return starts.map((file) => visit(file, [])).find(Boolean);
}

test("imports point down the list of folders", () => {
  const layers = [...read("docs/architecture.md").matchAll(/^\| `(\w+)\/` +\|/gm)].map(([, name]) => name);
  const rank = (file: string): number => layers.indexOf(file.split("/")[0]);
  for (const file of files.filter((each) => each !== "index.ts")) {
    expect(rank(file), `${file} is in no listed folder`).toBeGreaterThanOrEqual(0);
    for (const path of importsOf(file)) {
      if (files.includes(path)) expect(rank(path), `${file} imports ${path}`).toBeGreaterThanOrEqual(rank(file));
      else if (path.startsWith("node:fs"))
        expect(rank(file), `${file} touches files`).toBeLessThanOrEqual(layers.indexOf("io"));
    }
  }
});

test("no files import each other in a circle", () => {
  expect(findCycle((file) => ({ a: ["b"], b: ["c"], c: ["b"] })[file], ["a"])).toEqual(["b", "c", "b"]);
  expect(findCycle((file) => importsOf(file).filter((path) => files.includes(path)), files)).toBeUndefined();
});

test("no two files export the same name", () => {
  const pattern = /^export (?:abstract |async )?(?:function\*?|class|interface|type|const) (\w+)/gm;
  const names = files.flatMap((file) => [
    ...new Set([...read(`src/${file}`).matchAll(pattern)].map(([, name]) => name)),
  ]);
  expect(names.filter((name, i) => names.indexOf(name) !== i)).toEqual([]);
});

test("the files that the page names exist", () => {
  const named = [...read("docs/architecture.md").matchAll(/`(?!test\/)([\w/-]+\.ts)`/g)].map(([, path]) => path);
  expect(named.length).toBeGreaterThan(20);
  expect(named.filter((path) => !files.includes(path))).toEqual([]);
});
