import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { keyDiagram } from "../../src/cli/inspect.js";
import { fit, inspect } from "../../src/index.js";
import { times } from "../statistics.js";

const random = new Random("shop");
const countries = ["Norway", "Chile", "Ghana"].map((label, id) => ({ id, label }));
const customers = times(80, (id) => ({ id, country_id: id % 3, parent_id: id < 70 ? null : id - 70, rate: id / 8 }));
const orders = times(200, (id) => {
  const [customer_id, low] = [id < 3 ? 99 : random.below(80), random.below(1000)];
  return { id, customer_id, rate: id < 3 ? 0 : customer_id / 8, low, high: low + 1 + random.below(50) };
});
const invoices = times(50, (order_id) => ({ order_id, code: `c${order_id % 7}x${order_id}` }));
const shop = { orders, invoices, customers, countries };

test("a database's keys are drawn, with its facts and rules, and its schema gives the same back", async () => {
  const declared = { tables: { invoices: { unique: ["code"], rules: ["code <> ''"] } } };
  const { tables, facts, schema } = await inspect(shop, { schema: declared });
  expect(keyDiagram(tables).slice(1, -1)).toEqual([
    "  table                 primary key  foreign key",
    "  countries             id *                        kept as it is",
    "  └─< customers         id *         country_id *",
    "      ├── customers     (above)      parent_id *    one to one, 70 nulls",
    "      └─< orders        id *         customer_id *  3 orphans",
    "          └── invoices  order_id *   order_id *     one to one",
  ]);
  expect(facts?.map(({ text }) => text)).toEqual(["orders.rate = customers.rate"]);
  expect(tables[2].rules).toContainEqual({
    sql: "low < high",
    found: true,
    kept: true,
    rows: 200,
    byChance: expect.closeTo(100, -2),
  });
  expect(schema).toMatchObject({
    tables: {
      countries: { foreignKeys: [] },
      orders: { rules: expect.arrayContaining(["low < high"]) },
      invoices: { unique: [["code"]], rules: ["code <> ''"] },
    },
  });
  const again = await inspect(shop, { schema });
  expect(again.schema).toEqual(schema);
  expect(keyDiagram(again.tables).join()).not.toContain("*");
});

test("a database's model shows its own columns, keys, kept tables and facts", async () => {
  const model = await fit({ countries, customers, orders }, { preset: "fast", steps: 1, seed: 1, threads: 1 });
  const [data, learned] = [await inspect({ countries, customers, orders }), await inspect(model)];
  expect(learned).toMatchObject({ kind: "model", facts: data.facts, schema: data.schema });
  expect(learned.tables.map(({ kept, training }) => kept ?? training?.steps)).toEqual([true, 1, 1]);
  expect(learned.tables.map(({ columns }) => columns.length)).toEqual([2, 4, 5]);
});
