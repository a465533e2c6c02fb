/** Files that a release has written must keep opening. */
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { inspect, sample } from "../src/index.js";
import { MODEL_VERSION } from "../src/io/model-file.js";
import { SCHEMA_VERSION } from "../src/table/schema.js";
import { share, times } from "./statistics.js";
import { grid } from "./support.js";

const pathOf = (name: string): string => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const names = readdirSync(pathOf(""));
const TYPES = ["id", "category", "number", "integer", "date", "category", "category", "text", "boolean"];

test("every version of each format has a sample", () => {
  const models = times(MODEL_VERSION, (i) => `default-${i + 1}.relddpm`);
  expect(names).toEqual(expect.arrayContaining([...models, ...times(SCHEMA_VERSION, (i) => `schema-${i + 1}.json`)]));
});

test.each(names.filter((name) => name.endsWith(".relddpm")))("the model %s gives what it learned", async (name) => {
  expect((await inspect(pathOf(name))).tables[0].columns.map(({ type }) => type)).toEqual(TYPES);
  const rows = grid(await sample(pathOf(name), { rows: 300, seed: 1 })).slice(1);
  for (const row of rows) {
    expect(row.join(";")).toMatch(
      /^A-\d+;(large|small);\d+,\d\d €;(\d+|n\/a);\d\d\.\d\d\.2024;s\d+;zone \d;\S+@example\.\w+;(yes|no)$/,
    );
    expect(row[6]).toBe(`zone ${Number(String(row[5]).slice(1)) % 4}`);
  }
  expect(
    share(rows, ([, size, price]) => (size === "large") === Number.parseInt(String(price), 10) > 50),
  ).toBeGreaterThan(0.8);
});

test.each(names.filter((name) => name.startsWith("schema-")))("the schema %s applies", async (name) => {
  const [table] = (await inspect(pathOf("orders.csv"), { schema: pathOf(name) })).tables;
  expect(table.columns.map(({ type }) => type)).toEqual(TYPES);
  expect(table.primaryKey).toEqual(["id"]);
});
