/** Files that a release has written must keep opening. */
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { type Database, inspect, sample } from "../src/index.js";
import { MODEL_VERSION } from "../src/io/model-file.js";
import { SCHEMA_VERSION } from "../src/schema/schema.js";
import { byId, rowsOf } from "./databases/support.js";
import { share, times } from "./statistics.js";
import { grid } from "./support.js";

const pathOf = (name: string): string => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const names = readdirSync(pathOf(""));
const TYPES = ["id", "category", "number", "integer", "date", "category", "category", "text", "boolean"];

test("every version of each format has a sample", () => {
  const models = times(MODEL_VERSION, (i) => `default-${i + 1}.relddpm`);
  expect(names).toEqual(expect.arrayContaining([...models, ...times(SCHEMA_VERSION, (i) => `schema-${i + 1}.json`)]));
});

test.each(names.filter((name) => /^(?:default|paper)-/.test(name)))(
  "the model %s gives what it learned",
  async (name) => {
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
  },
);

test.each(names.filter((name) => name.startsWith("sieved-")))("the model %s keeps its sieve", async (name) => {
  const rows = (await sample(pathOf(name), { rows: 1000, seed: 1 })).toObjects();
  expect(share(rows, ({ x, y }) => y >= x && y < x + 30)).toBeGreaterThan(0.85);
});

test.each(names.filter((name) => name.startsWith("database-")))("the model %s gives its database", async (name) => {
  const { genres, books, customers, orders, lines } = rowsOf(await sample<Database>(pathOf(name), { seed: 1 }));
  expect([genres[0], books.length, customers.length]).toEqual([{ id: 1, name: "Crime" }, 60, 200]);
  const [bookOf, customerOf, orderOf] = [books, customers, orders].map(byId);
  expect(lines.map(({ book_id }) => bookOf.get(book_id)?.price)).toEqual(lines.map(({ price }) => price));
  expect(orders.map(({ customer_id }) => customerOf.get(customer_id)?.email)).toEqual(
    orders.map((row) => row.receipt_to),
  );
  const isLibrary = (order: unknown): boolean => customerOf.get(orderOf.get(order)?.customer_id)?.kind === "library";
  expect(share(lines, ({ order_id, quantity }) => isLibrary(order_id) === Number(quantity) > 2)).toBeGreaterThan(0.75);
});

test.each(names.filter((name) => name.startsWith("schema-")))("the schema %s applies", async (name) => {
  const [table] = (await inspect(pathOf("orders.csv"), { schema: pathOf(name) })).tables;
  expect(table.columns.map(({ type }) => type)).toEqual(TYPES);
  expect(table.primaryKey).toEqual(["id"]);
});
