/** Every kind of constraint describes itself, counts exactly the rows that break it, and is met by `enforce`. */
import { expect, test } from "vitest";
import { Run } from "../../src/base/run.js";
import type { Block, Constraint } from "../../src/constraints/constraint.js";
import { readCrossRule } from "../../src/constraints/cross-rules.js";
import { enforce } from "../../src/constraints/enforce.js";
import { copyConstraint } from "../../src/constraints/kinds/copy.js";
import { crossRuleConstraints } from "../../src/constraints/kinds/cross-rule.js";
import { followsConstraint } from "../../src/constraints/kinds/follows.js";
import { ForeignKey } from "../../src/constraints/kinds/foreign-key.js";
import { readRules, ruleConstraints } from "../../src/constraints/kinds/rule.js";
import { serialConstraint } from "../../src/constraints/kinds/serial.js";
import { totalConstraint } from "../../src/constraints/kinds/total.js";
import { Unique } from "../../src/constraints/kinds/unique.js";
import { KeyPaths } from "../../src/constraints/paths.js";
import { DAY, fitNumberSpelling } from "../../src/constraints/quantities.js";
import { verify } from "../../src/constraints/verify.js";
import { Window, Windows } from "../../src/constraints/window.js";
import { parseExpression } from "../../src/expression/expression.js";
import { applySchema } from "../../src/pii/profile.js";
import { Table, takeRows } from "../../src/table/table.js";
import { times } from "../statistics.js";

const day = (days: number): string => new Date(Date.UTC(2024, 0, 1 + days)).toISOString().slice(0, 10);
const shops = times(4, (i) => ({ id: 10 + i, opened: day(7 * i), fee: 5 + i, sold: 40 * i + 120 }));
const sales = times(20, (i) => {
  const [shop, place] = [i % 4, Math.floor(i / 4)];
  const dates = { day: day(7 * shop + place), paid: day(7 * shop + place + 2), wait: place };
  return {
    shop_id: 10 + shop,
    ...dates,
    fee: 5 + shop,
    amount: 8 * shop + 20 + 2 * place,
    state: place ? "done" : "open",
  };
});
const [DAY_AT, WAIT, FEE, AMOUNT] = [1, 3, 4, 5];

/** The rows above, with some cells of the seventh sale or of its shop changed. */
function blockWith(sale = {}, shop = {}): Block {
  const typed = (rows: object[], row: number, cells: object) =>
    applySchema(Table.fromObjects(rows.with(row, { ...rows[row], ...cells })), {
      columns: new Map(["id", "shop_id"].filter((name) => name in rows[0]).map((name) => [name, { type: "integer" }])),
    });
  return {
    tables: new Map([
      ["shops", typed(shops, 2, shop)],
      ["sales", typed(sales, 6, sale)],
    ]),
  };
}

const clean = blockWith();
const { columns } = clean.tables.get("sales");
const key = () => new ForeignKey({ table: "sales", columns: [0] }, { table: "shops", columns: [0] }, columns);
const rule = async (sql: string, kind?: "condition") =>
  ruleConstraints("sales", await readRules([{ sql }], columns), columns, kind)[0];
const fact = (table: string, target: number) => ({ table, target, text: "a fact" });
const follows = () => {
  const window = new Window("sales", DAY_AT);
  window.learned = { gap: WAIT, unit: DAY, tight: false };
  return followsConstraint(fact("sales", DAY_AT), { path: [key()], column: 1 }, "lower", window);
};
const paths = new KeyPaths([
  { name: "shops", columns: clean.tables.get("shops").columns, primaryKey: [0], keys: [] },
  { name: "sales", columns, primaryKey: [], keys: [key()] },
]);
const across = async (sql: string) =>
  crossRuleConstraints(await readCrossRule(paths, await parseExpression(sql, "the rule")), paths, new Windows())[0];
const serial = () =>
  serialConstraint(fact("sales", WAIT), key(), {
    order: DAY_AT,
    start: 0,
    step: 1,
    spelling: fitNumberSpelling(columns[WAIT]),
  });
const total = () =>
  totalConstraint(fact("shops", 3), key(), { factors: [AMOUNT], spelling: fitNumberSpelling(columns[AMOUNT]) });

const KINDS: [name: string, build: () => Constraint | Promise<Constraint>, text: string, broken: Block, row: number][] =
  [
    ["a rule", () => rule("amount > 0"), "amount > 0", blockWith({ amount: -1 }), 6],
    ["an ordering", () => rule("day < paid"), "day < paid", blockWith({ day: day(300) }), 6],
    [
      "a condition",
      () => rule("amount > 0", "condition"),
      'the condition "amount > 0"',
      blockWith({ amount: null }),
      6,
    ],
    [
      "a unique key",
      () => Unique.of("sales", { columns: [0, DAY_AT] }, columns, [0]),
      "UNIQUE (shop_id, day)",
      blockWith({ day: day(14) }),
      6,
    ],
    [
      "a partial unique key",
      () => Unique.of("sales", { columns: [0], where: "state = 'open'" }, columns, [0]),
      "UNIQUE (shop_id) WHERE state = 'open'",
      blockWith({ state: "open" }),
      6,
    ],
    ["a foreign key", key, "FOREIGN KEY (shop_id) REFERENCES shops", blockWith({ shop_id: 99 }), 6],
    [
      "a copy",
      () => copyConstraint(fact("sales", FEE), { path: [key()], column: 2 }),
      "a fact",
      blockWith({ fee: 1 }),
      6,
    ],
    ["a date after its parent's", follows, "a fact", blockWith({ day: day(13) }), 6],
    ["a serial number", serial, "a fact", blockWith({ wait: 7 }), 6],
    [
      "a bound by a parent",
      () => across("sales.amount < shops.sold"),
      "sales.amount < shops.sold",
      blockWith({ amount: 900 }),
      6,
    ],
    [
      "a sum of children",
      () => across("sold = sum(sales.amount)"),
      "sold = sum(sales.amount)",
      blockWith({}, { sold: 1 }),
      2,
    ],
    ["a total", total, "a fact", blockWith({}, { sold: 1 }), 2],
  ];

test.each(KINDS)("%s is described, and counts its violations", async (_, build, text, broken, row) => {
  const constraint = await build();
  expect(constraint.text).toBe(text);
  expect(await constraint.violations(clean)).toEqual([]);
  expect(await constraint.violations(broken)).toEqual([row]);
  await verify(clean, [constraint], new Run());
  await expect(verify(broken, [constraint], new Run())).rejects.toThrow(/is violated by 1 generated row/);
  await verify({ ...broken, sourceOf: () => "real" }, [constraint], new Run());
});

test.each(KINDS)("%s is enforced, and no other row changes", async (_, build, _text, broken, row) => {
  const constraint = await build();
  const { table } = constraint;
  // The sampler of this test always gives the clean row.
  const redraw = async ({ rows }) => takeRows(clean.tables.get(table), rows);
  const fixed = constraint.kind === "foreign key" ? [] : [0];
  const task = { table, constraints: [constraint], block: broken, fixed, isFirstPass: true, redraw, key: [1] };
  const { rows, unmet } = await enforce(task, new Run());
  expect(unmet).toEqual([]);
  expect(await constraint.violations({ tables: new Map([...broken.tables, [table, rows]]) })).toEqual([]);
  expect(rows.toObjects().toSpliced(row, 1)).toEqual(broken.tables.get(table).toObjects().toSpliced(row, 1));
});

test("a value that moves for a unique key passes the rules and the parent's date", async () => {
  const constraints = [
    await Unique.of("sales", { columns: [0, DAY_AT] }, columns, [0]),
    await rule("isodow(day) <= 5"),
    await rule("day < paid"),
    follows(),
  ];
  // That shop has sales on all five weekdays of its first week, and this one repeats the Friday.
  const block = blockWith();
  const more = applySchema(Table.fromObjects([...sales, { ...sales[18] }, { ...sales[18] }]), {
    columns: new Map([["shop_id", { type: "integer" }]]),
  });
  const tables = new Map([...block.tables, ["sales", more]]);
  const redraw = async ({ table, rows }) => takeRows(table, rows);
  const task = { table: "sales", constraints, block: { tables }, fixed: [0], isFirstPass: true, redraw, key: [1] };
  const { rows, unmet } = await enforce(task, new Run());
  expect(unmet).toEqual([]);
  const moved = rows.toObjects().slice(-2);
  expect(moved.map((row) => row.day)).toEqual([day(21), day(22)]);
  expect(moved.every((row) => row.paid > row.day)).toBe(true);
});

test("a unique key remembers earlier blocks, and takes equal numbers for equal however they are spelt", async () => {
  const table = (...cells: string[]) =>
    applySchema(Table.fromObjects(cells.map((n) => ({ n }))), { columns: new Map([["n", { type: "number" }]]) });
  const [first, second] = [table("1.5", "2"), table("3", "1.50", "2.0")].map((rows) => ({
    tables: new Map([["t", rows]]),
  }));
  const unique = await Unique.of("t", { columns: [0] }, first.tables.get("t").columns);
  expect(await unique.violations(second)).toEqual([]);
  await unique.remember(first);
  expect(await unique.violations(second)).toEqual([1, 2]);
});
