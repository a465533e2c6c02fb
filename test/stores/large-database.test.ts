/** A SQL database of which only a sample is read. */
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readDataset } from "../../src/api/pipeline/read.js";
import { Run } from "../../src/base/run.js";
import { type Database, type FitSummary, fit, inspect, sample } from "../../src/index.js";
import { failure, scratchFolder, sharedFolder } from "../support.js";
import { mysqlProgram, startMysql } from "./mysql-server.js";
import { postgresFolder, type Server, startPostgres } from "./postgres-server.js";
import { copy, inSqlite, QUICK, scratch, sqliteFile } from "./support.js";

const upTo = (count: number): string =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;

/** Users own orders and, through either, notes. Products are shared, a gift names another user, and few users have a badge. */
const SHOP = `
  CREATE TABLE users (id INTEGER PRIMARY KEY, code VARCHAR(12) NOT NULL UNIQUE, orders_count INT NOT NULL);
  CREATE TABLE products (id INTEGER PRIMARY KEY, weight INT NOT NULL);
  CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INT NOT NULL REFERENCES users, product_id INT NOT NULL REFERENCES products,
    gift_for INT REFERENCES users, size INT NOT NULL);
  CREATE TABLE badges (id INTEGER PRIMARY KEY, user_id INT NOT NULL REFERENCES users, level INT NOT NULL);
  CREATE TABLE notes (id INTEGER PRIMARY KEY, subject_type TEXT NOT NULL, subject_id INT NOT NULL);
  ${upTo(600)} INSERT INTO users SELECT i, 'U-' || (9500 + i), 0 FROM n;
  ${upTo(40)} INSERT INTO products SELECT i, i * 7 % 11 FROM n;
  ${upTo(4000)} INSERT INTO orders SELECT i, 1 + (i * i * 31 + i) % 997 * ((i * 13) % 600) / 997, 1 + i * 37 % 101 * (i % 40) / 101,
    iif(i % 4, NULL, 1 + i * 53 % 600), i * 17 % 9 FROM n;
  ${upTo(4)} INSERT INTO badges SELECT i, i * 131, i FROM n;
  ${upTo(900)} INSERT INTO notes SELECT i, iif(i % 3, 'Order', 'User'), 1 + i * 29 % iif(i % 3, 4000, 600) FROM n;
  CREATE INDEX by_user ON orders (user_id);
  UPDATE users SET orders_count = (SELECT count(*) FROM orders WHERE user_id = users.id)`;
const SIZES = { users: 600, products: 40, orders: 4000, badges: 4, notes: 900 };

type Rows = Record<string, unknown>[];

function histogramOf(parents: Rows, children: Rows, column: string): [number, number][] {
  const counts = new Map(parents.map(({ id }) => [id, 0]));
  for (const row of children)
    if (row[column] !== null) counts.set(row[column], (counts.get(row[column]) as number) + 1);
  const all = [...counts.values()];
  return [...new Set(all)].sort((a, b) => a - b).map((count) => [count, all.filter((each) => each === count).length]);
}

describe("a large database", () => {
  const path = `${sharedFolder()}/shop.sqlite`;
  const servers: Server[] = [];
  async function emptyDatabase(start: () => Promise<Server>): Promise<string> {
    servers.push(await start());
    return servers[servers.length - 1].create();
  }
  const wholeHistogram = (parent: string, condition: string): unknown[][] =>
    inSqlite(
      path,
      `SELECT n, count(*) FROM (SELECT (SELECT count(*) FROM ${condition} = p.id) AS n FROM ${parent} p) GROUP BY 1`,
    );
  beforeAll(() => {
    inSqlite(path, "SELECT 1", SHOP);
  });
  afterAll(() => Promise.all(servers.map((server) => server.stop())));

  const ENGINES: Record<string, () => Promise<string>> = {
    SQLite: async () => path,
    DuckDB: async () => scratch("shop.duckdb"),
    ...((postgresFolder || process.env.CI === "true") && { PostgreSQL: () => emptyDatabase(startPostgres) }),
    ...((mysqlProgram || process.env.CI === "true") && { MySQL: () => emptyDatabase(startMysql) }),
  };

  test.each(Object.keys(ENGINES))(
    "in %s is read as some roots with all their children, and counted whole",
    async (engine) => {
      const location = await ENGINES[engine]();
      if (location !== path) await copy(path, location);
      const run = new Run({ threads: 1 });
      const { tables, declarations, whole } = await readDataset(location, "database", { readRows: 1000 }, run, {
        sampling: {},
      });
      const [users, orders, badges] = ["users", "orders", "badges"].map(
        (name) => tables.get(name)?.toObjects() as Rows,
      );
      expect(orders.length).toBeGreaterThan(200);
      expect(orders.length).toBeLessThan(1500);
      expect(tables.get("products")?.rowCount).toBe(SIZES.products);
      for (const { id, orders_count } of users)
        expect(orders.filter(({ user_id }) => user_id === id).length).toBe(orders_count);
      expect(orders.every(({ user_id }) => users.some(({ id }) => id === user_id))).toBe(true);
      expect(badges.filter(({ user_id }) => users.some(({ id }) => id === user_id)).length).toBeGreaterThanOrEqual(3);
      expect(declarations.get("notes")?.foreignKeys?.map(({ references }) => references)).toEqual(["orders", "users"]);

      const keyOn = (column: string, type?: string) =>
        whole?.keys.find((key) => key.columns[0] === column && key.type === type);
      expect(keyOn("product_id")?.histogram).toEqual(wholeHistogram("products", "orders WHERE product_id"));
      expect(keyOn("gift_for")).toMatchObject({
        nulls: 3000,
        histogram: wholeHistogram("users", "orders WHERE gift_for"),
      });
      expect(keyOn("subject_id", "User")).toMatchObject({
        nulls: 600,
        histogram: wholeHistogram("users", "notes WHERE subject_type = 'User' AND subject_id"),
      });
      expect(whole?.tables.find(({ name }) => name === "users")?.greatest.get("code")).toBe("U-10100");
      expect(run.warningDetails.map(({ code }) => code)).toEqual(["database_sampled"]);
    },
  );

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
    expect(histogramOf(users, orders, "user_id")).toEqual(wholeHistogram("users", "orders WHERE user_id"));
    expect(histogramOf(products, orders, "product_id")).toEqual(wholeHistogram("products", "orders WHERE product_id"));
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
    const replies = sqliteFile(`${SHOP}; CREATE TABLE replies (id INTEGER PRIMARY KEY, order_id INT REFERENCES orders);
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
