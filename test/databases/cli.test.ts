import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { relddpm } from "../cli/support.js";
import { scratchFolder } from "../support.js";

const pathOf = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const withoutSteps = (text: string): string => text.replace(/, trained for \d+ steps?/g, "");

test("the guide's example prints what it says", async () => {
  const line = `synthesize ${pathOf("examples/bookshop")} -o bookshop.sqlite --scale 2 --seed 1 --steps 1 --preset fast`;
  const { status, stderr } = await relddpm(scratchFolder(), line);
  const [, printed] = /^```text\n(.*?)^```/ms.exec(readFileSync(pathOf("docs/databases.md"), "utf8")) ?? [];
  expect(withoutSteps(stderr)).toContain(withoutSteps(printed));
  expect(status).toBe(0);
});

test("a model file alone gives a folder like the input, with children for a given file", async () => {
  const folder = scratchFolder();
  const given = pathOf("examples/bookshop/books.csv");
  const line = `sample ${pathOf("test/fixtures/database-2.relddpm")} -o made --given ${given} --scale 0.2 --json`;
  const { stdout } = await relddpm(folder, line);
  expect(JSON.parse(stdout).tables).toContainEqual({ name: "books", realRows: 60, rows: 60, kept: "given" });
  expect(readdirSync(join(folder, "made"))).toEqual(readdirSync(pathOf("examples/bookshop")));
  expect(readFileSync(join(folder, "made/books.csv"), "utf8")).toBe(readFileSync(given, "utf8"));
});
