/** A SQL database of which only a sample is read. What each engine reads of it is in contract.test.ts. */
import { beforeAll, describe, expect, test } from "vitest";
import { readDataset } from "../../src/api/pipeline/read.js";
import { Run } from "../../src/base/run.js";
import { type Database, type FitSummary, fit, inspect, sample } from "../../src/index.js";
import { failure, scratchFolder, sharedFolder } from "../support.js";
import { LARGE_SHOP, type Rows, SIZES, upTo, wholeHistogram } from "./large-shop.js";
import { copy, inSqlite, QUICK, scratch, sqliteFile } from "./support.js";

function histogramOf(parents: Rows, children: Rows, column: string): [number, number][] {
  const counts = new Map(parents.map(({ id }) => [id, 0]));
  for (const row of children)
    if (row[column] !== null) counts.set(row[column], (counts.get(row[column]) as number) + 1);
  const all = [...counts.values()];
  return [...new Set(all)].sort((a, b) => a - b).map((count) => [count, all.filter((each) => each === count).length]);
}

describe("a large database", () => {
  const path = `${sharedFolder()}/shop.sqlite`;
  beforeAll(() => {
    inSqlite(path, "SELECT 1", LARGE_SHOP);
  });

  test("gives a model with the sizes and child counts of the whole, whose ids pass all real ones", async () => {
    const output = scratch("shop.relddpm");
    let summary: FitSummary | undefined;
    await fit(path, { ...QUICK, preset: "fast", readRows: 1000, output, onSummary: (given) => (summary = given) });
    expect(summary?.warningDetails.map(({ code }) => code)).not.toContain("orphan_keys");
    const made = Object.entries(await sample<Database>(output, { seed: 1, threads: 1 }));
    expect(Object.fromEntries(made.map(([name, { rowCount }]) => [name, rowCount]))).toEqual(SIZES);
    const { users, products, orders, notes } = Object.fromEntries(
      made.map(([name, table]) => [name, table.toObjects() as Rows]),
    );
    expect(histogramOf(users, orders, "user_id")).toEqual(wholeHistogram(path, "users", "orders WHERE user_id"));
    expect(histogramOf(products, orders, "product_id")).toEqual(
      wholeHistogram(path, "products", "orders WHERE product_id"),
    );
    expect(orders.filter(({ gift_for }) => gift_for === null).length).toBe(3000);
    expect(notes.filter(({ subject_type }) => subject_type === "User").length).toBe(300);
    for (const { id, orders_count } of users)
      expect(orders.filter(({ user_id }) => user_id === id).length).toBe(orders_count);
    expect(Math.min(...orders.map(({ id }) => Number(id)))).toBe(4001);
    expect(Math.min(...users.map(({ code }) => Number(String(code).slice(2))))).toBe(10_101);
  });

  test("keeps the only root of a tree", async () => {
    const staff = sqliteFile(`CREATE TABLE staff (id INTEGER PRIMARY KEY, boss INT REFERENCES staff);
      ${upTo(20_000)} INSERT INTO staff SELECT i, nullif((i + 3) / 5, 0) FROM n`);
    const { tables } = await readDataset(staff, "database", { readRows: 1000 }, new Run(), { sampling: {} });
    expect(tables.get("staff")?.toObjects()).toContainEqual({ id: 1, boss: null });
  });

  test("is inspected with the sizes and keys of the whole", async () => {
    const { tables } = await inspect(path, { readRows: 1000, threads: 1 });
    expect(Object.fromEntries(tables.map(({ name, rows }) => [name, rows]))).toEqual(SIZES);
    const keys = tables.find(({ name }) => name === "orders")?.foreignKeys;
    expect(keys?.find(({ columns }) => columns[0] === "gift_for")).toMatchObject({ missing: 3000, orphans: 0 });
  });

  test("has the tables of --keep whole, and refuses what a sample cannot give", async () => {
    const read = (options: object, sampling = {}, location = path) =>
      readDataset(location, "database", { readRows: 1000, ...options }, new Run(), { sampling });
    expect((await read({ keep: "badges" })).tables.get("users")?.rowCount).toBe(SIZES.users);
    const replies =
      sqliteFile(`${LARGE_SHOP}; CREATE TABLE replies (id INTEGER PRIMARY KEY, order_id INT REFERENCES orders);
      ${upTo(30)} INSERT INTO replies SELECT i, i * 97 FROM n`);
    await expect(read({}, { hideRare: 5 }, replies)).rejects.toMatchObject(
      failure("invalid_option", /--hide-rare counts people/),
    );
    await expect(fit(path, { readRows: 1000, epsilon: 1 })).rejects.toThrow(
      /--read-rows cannot be combined with --epsilon/,
    );
    const folder = scratchFolder();
    await copy(replies, folder, { table: "badges,users" });
    await expect(read({}, {}, folder)).rejects.toMatchObject(
      failure("invalid_option", /--read-rows applies to a SQL database/),
    );
  });
});
