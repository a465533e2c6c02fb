import { describe, expect, test } from "vitest";
import { countBy, mean, sum } from "../../src/base/arrays.js";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import * as relddpm from "../../src/index.js";
import { Accountant, type Meter } from "../../src/privacy/accountant.js";
import { Noise } from "../../src/privacy/noise.js";
import { chooseBounds, sampleByPerson } from "../../src/privacy/people/bounds.js";
import { drawTree } from "../../src/privacy/people/draw.js";
import { fitTree } from "../../src/privacy/people/fit.js";
import { keysByName } from "../../src/privacy/people/keys.js";
import { treeOfDatabase } from "../../src/privacy/people/tree.js";
import { type PrivateSettings, privatize } from "../../src/privacy/privatize.js";
import type { Declaration } from "../../src/schema/schema.js";
import type { Cell } from "../../src/table/column.js";
import { Table } from "../../src/table/table.js";
import { times } from "../statistics.js";
import { failure } from "../support.js";
import { seededNoise } from "./support.js";

type Rows = Record<string, Cell>[];
const tablesOf = (rows: Record<string, Rows>): Map<string, Table> =>
  new Map(Object.entries(rows).map(([name, own]) => [name, Table.fromObjects(own)]));
const share = (rows: Rows, holds: (row: Rows[0], i: number) => boolean): number =>
  mean(rows.map((row, i) => Number(holds(row, i))));

async function drawn(
  rows: Record<string, Rows>,
  declared: Record<string, Declaration>,
  settings: Partial<PrivateSettings>,
) {
  const real = {
    tables: tablesOf(rows),
    declarations: new Map(Object.entries(declared)),
    isSingle: Object.keys(rows).length === 1,
  };
  const { tables, statement } = await privatize(
    real,
    { epsilon: 8, seed: 1, noise: seededNoise(1), ...settings },
    new Run(),
  );
  const rowsOf = ({ columns }: (typeof tables)[0]): Rows =>
    columns[0].codes.map((_, row) =>
      Object.fromEntries(columns.map(({ name, cells, codes }) => [name, cells[codes[row]]])),
    );
  return { statement, tables: Object.fromEntries(tables.map((table) => [table.name, rowsOf(table)])) };
}

/** Members order more, and by card. An order has numbered lines, whose product follows how it was paid. */
function shop(people: number): Record<string, Rows> {
  const random = new Random("shop");
  const customers = times(people, (i) => ({ id: 70_000 + i, member: i % 3 === 0 ? "yes" : "no" }));
  const orders = customers
    .flatMap(({ id, member }) =>
      times(member === "yes" ? 3 : random.below(2), () => ({
        customer_id: id,
        paid: member === "yes" ? "card" : "cash",
      })),
    )
    .map((order, i) => ({ id: 900_000 + i, ...order }));
  const lines = orders.flatMap(({ id, paid }) =>
    times(1 + random.below(2), (i) => ({ order_id: id, line: i + 1, product_id: paid === "card" ? "tea" : "jam" })),
  );
  return { customers, orders, lines, products: [{ id: "tea" }, { id: "jam" }, { id: "oil" }] };
}
const refers = (column: string, references: string) => ({ columns: [column], references });
const SHOP: Record<string, Declaration> = {
  customers: { primaryKey: ["id"] },
  orders: { primaryKey: ["id"], foreignKeys: [refers("customer_id", "customers")] },
  lines: {
    primaryKey: ["order_id", "line"],
    foreignKeys: [refers("order_id", "orders"), refers("product_id", "products")],
  },
  products: { primaryKey: ["id"] },
};

describe("bounds on a person's rows", () => {
  test("a sample takes each of a person's rows equally often", () => {
    const noise = seededNoise(1);
    const taken = times(2000, () => [...sampleByPerson(Int32Array.of(0, 1, 0, 0, 0, 0), 2, noise)]);
    expect(taken.every((rows) => rows.length === 3 && rows.includes(1))).toBe(true);
    for (const row of [0, 3, 5]) expect(mean(taken.map((rows) => Number(rows.includes(row))))).toBeCloseTo(0.4, 1);
  });

  test("the cap covers most people, and one person with many rows does not move it", () => {
    const personOf = Int32Array.from([...times(6000, (i) => i % 1000), ...times(3000, () => 1000)]);
    const meter = new Accountant(1, 1e-6, seededNoise(1)).meter();
    expect(chooseBounds(personOf, 1001, { meter, rho: 0.001, deviation: 30 }).cap).toBe(6);
    expect(chooseBounds(personOf, 1001, { meter, rho: 0.001, deviation: 30, cap: 2 })).toEqual({ cap: 2, counted: 2 });
  });
});

describe("an entity", () => {
  const random = new Random("visits");
  const visits = times(1200, (person) => {
    const [sex, start] = [random.below(2) ? "f" : "m", random.below(100)];
    return times(2 + (person % 4), (i) => ({
      patient: `P${person}`,
      sex,
      day: new Date(Date.UTC(2024, 0, 1 + start + 7 * i)).toISOString().slice(0, 10),
      step: i === 0 ? "intake" : i % 2 ? "test" : "review",
    }));
  }).flat();

  test("keeps constant cells, the order of steps and their gaps, under the user's cap", async () => {
    const settings = { maxRowsPerEntity: 4, trainRows: 3000 };
    const { tables, statement } = await drawn({ visits }, { visits: { history: { entity: ["patient"] } } }, settings);
    const rows = tables.visits;
    const pairs = rows.flatMap((row, i) => (rows[i - 1]?.patient === row.patient ? [[rows[i - 1], row]] : []));
    const holding = (holds: (a: Rows[0], b: Rows[0]) => boolean): number =>
      mean(pairs.map(([a, b]) => Number(holds(a, b))));
    expect(statement).toMatchObject({ unit: 'all rows with one "patient"', maxRowsPerEntity: 4 });
    expect(Math.max(...countBy(rows, ({ patient }) => [patient, 1]).values())).toBe(4);
    expect(holding((a, b) => a.sex === b.sex)).toBe(1);
    expect(holding((a, b) => b.step === (a.step === "test" ? "review" : "test"))).toBeGreaterThan(0.9);
    expect(holding((a, b) => Date.parse(String(b.day)) - Date.parse(String(a.day)) === 7 * 86_400_000)).toBeGreaterThan(
      0.8,
    );
    expect(sum(statement.ledger.map(({ rho }) => rho)) / statement.rho).toBeGreaterThan(0.99);
  });

  test("gives an ordinary model of histories", async () => {
    const options = { epsilon: 8, entity: "patient", preset: "fast", steps: 4, threads: 1, trainRows: 200 } as const;
    const model = await relddpm.fit(visits, options);
    const rows = (await model.sample({ entities: 10 })).toObjects();
    expect(new Set(rows.map(({ patient, sex }) => `${patient} ${sex}`)).size).toBe(10);
    expect(model.privacy?.maxRowsPerEntity).toBeGreaterThanOrEqual(6);
  });
});

describe("a database", () => {
  test("children follow their parents, under new keys, and kept tables stay", async () => {
    const { tables, statement } = await drawn(shop(1500), SHOP, { keep: "products" });
    const { customers, orders, lines, products } = tables;
    const memberOf = new Map(customers.map(({ id, member }) => [id, member]));
    const paidOf = new Map(orders.map(({ id, paid }) => [id, paid]));
    expect(products).toEqual(shop(0).products);
    expect(statement.public).toContain('all of table "products"');
    expect([...customers, ...orders].every(({ id }) => Number(id) < 70_000)).toBe(true);
    expect(orders.every(({ customer_id }) => memberOf.has(customer_id))).toBe(true);
    expect(share(orders, (row) => memberOf.get(row.customer_id) === "yes")).toBeCloseTo(0.75, 1);
    expect(share(orders, (row) => (memberOf.get(row.customer_id) === "yes") === (row.paid === "card"))).toBeGreaterThan(
      0.95,
    );
    expect(share(lines, (row) => (paidOf.get(row.order_id) === "card") === (row.product_id === "tea"))).toBeGreaterThan(
      0.9,
    );
    expect(
      share(
        lines,
        (row, i) => row.line === (lines[i - 1]?.order_id === row.order_id ? Number(lines[i - 1].line) + 1 : 1),
      ),
    ).toBe(1);
  });

  test("given the same answers, a person with many rows changes no question, and no count by more than is paid for", async () => {
    const asked: { question: unknown[]; values: Map<unknown, number>; answer: unknown }[] = [];
    let greatest = 0;
    class Replaying extends Accountant {
      isReplay = false;
      override meter(rowsPerUnit = 1, table?: string): Meter {
        const meter = super.meter(rowsPerUnit, table);
        const ask = <T>(question: unknown[], values: Map<unknown, number>, answer: T, sensitivity?: number): T => {
          if (!this.isReplay) return asked[asked.push({ question, values, answer }) - 1].answer as T;
          const first = asked.shift() as (typeof asked)[0];
          expect(question).toEqual(first.question);
          const keys = [...new Set([...values.keys(), ...first.values.keys()])];
          const gaps = keys.map((key) => Math.abs((values.get(key) ?? 0) - (first.values.get(key) ?? 0)));
          const change = sensitivity ? Math.max(...gaps) / sensitivity : sum(gaps);
          expect(change, String(question)).toBeLessThanOrEqual(rowsPerUnit);
          greatest = Math.max(greatest, change);
          return first.answer as T;
        };
        const listed = (values: ArrayLike<number>): Map<unknown, number> => new Map(Array.from(values).entries());
        return {
          ...meter,
          count: (why, counts, rho) => ask([why, rho, counts.length], listed(counts), meter.count(why, counts, rho)),
          countKeys: (why, counts, rho, delta) =>
            ask([why, rho, delta], new Map(counts), meter.countKeys(why, counts, rho, delta)),
          choose: (why, scores, rho, most = 1) =>
            ask([why, rho, scores.length], listed(scores), meter.choose(why, scores, rho, most), most),
        };
      }
    }
    /** Gives every person the same coins in both runs. */
    class FirstRows extends Noise {
      override below = (): number => 0;
    }
    const plain = shop(500);
    const orders = times(60, (i) => ({ id: i, customer_id: 1, paid: i % 2 ? "gold" : "card" }));
    const lines = times(300, (i) => ({ order_id: i % 60, line: 900 + i, product_id: "oil" }));
    const planted = {
      ...plain,
      customers: [{ id: 1, member: "founder" }, ...plain.customers],
      orders: [...orders, ...plain.orders],
      lines: [...lines, ...plain.lines],
    };
    const declarations = new Map(Object.entries({ ...SHOP, lines: { ...SHOP.lines, history: { order: "line" } } }));
    const results = [];
    for (const rows of [plain, planted]) {
      const accountant = Object.assign(new Replaying(8, 1e-6, seededNoise(2)), { isReplay: rows === planted });
      const [run, random] = [new Run(), new Random(1)];
      const root = treeOfDatabase({ tables: tablesOf(rows), declarations }, new Set(["products"]), run);
      const fitted = await fitTree(root, {
        accountant,
        noise: new FirstRows(),
        people: 500,
        namesTables: true,
        random,
        run,
      });
      results.push((await drawTree(fitted, 50, random, run)).map(({ columns }) => columns));
    }
    expect([asked.length, greatest > 1]).toEqual([0, true]);
    expect(results[1]).toEqual(results[0]);
  });

  test("a year in a primary key is no counter, and stays unique for its parent", async () => {
    const { customers } = shop(600);
    const bills = customers.flatMap(({ id }, i) => times(2, (n) => ({ customer_id: id, year: 2015 + (i % 4) + n })));
    const declared = { primaryKey: ["customer_id", "year"], foreignKeys: [refers("customer_id", "customers")] };
    const { tables } = await drawn({ customers, bills }, { customers: SHOP.customers, bills: declared }, {});
    expect(share(tables.bills, ({ year }) => Number(year) >= 2015 && Number(year) < 2020)).toBeGreaterThan(0.95);
    expect(new Set(tables.bills.map((row) => JSON.stringify(row))).size).toBe(tables.bills.length);
  });

  test("keys follow from names, and one that only the rows suggest is refused", () => {
    const tables = tablesOf(shop(3));
    const keys = keysByName(tables, new Map(), new Map());
    expect(keys.get("orders")).toEqual(SHOP.orders);
    expect(keys.get("lines")).toEqual({ foreignKeys: SHOP.lines.foreignKeys });
    const inferred = new Map([["orders", { foreignKeys: [refers("paid", "products")] }]]);
    expect(() => keysByName(tables, new Map(), inferred)).toThrow("keys are not read off the rows");
  });

  test.each<[string | undefined, Record<string, Declaration>, string, RegExp]>([
    [undefined, {}, "invalid_data", /"lines" refers to "orders".* "products", so a row may concern two people/],
    ["lines", {}, "invalid_option", /whose rows refer to real rows of "orders"/],
    [
      "products",
      { orders: { primaryKey: ["id"] } },
      "invalid_data",
      /each of "customers".* "orders" could be that table/,
    ],
    [
      "products",
      { customers: { primaryKey: ["id"], foreignKeys: [refers("member", "customers")] } },
      "invalid_data",
      /refers to itself/,
    ],
    [
      "products",
      { customers: { primaryKey: ["id"], foreignKeys: [refers("member", "orders")] } },
      "invalid_data",
      /cycle/,
    ],
    ["products", { orders: { ...SHOP.orders, primaryKey: ["paid"] } }, "invalid_data", /same primary key/],
    [
      "products",
      { orders: { ...SHOP.orders, history: { entity: ["paid"] } } },
      "invalid_option",
      /must be its foreign key/,
    ],
  ])("other shapes are refused: keep %s, with %j", async (keep, changed, code, message) => {
    await expect(drawn(shop(30), { ...SHOP, ...changed }, { keep })).rejects.toMatchObject(failure(code, message));
  });
});
