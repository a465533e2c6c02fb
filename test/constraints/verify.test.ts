/** Nothing gets past the last check, and a summary claims only what passed it. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Job } from "../../src/api/job.js";
import { sampleBlocks } from "../../src/api/pipeline/sample.js";
import { Random } from "../../src/base/random.js";
import {
  type Database,
  fit,
  impute,
  inspect,
  oversample,
  type Progress,
  synthesize,
  Table,
  write,
} from "../../src/index.js";
import { buildCells, cellAt } from "../../src/table/column.js";
import { BRIEFLY, byId, keyTo, rowsOf, synthesizeRows } from "../databases/support.js";
import { times } from "../statistics.js";
import { inSqlite, sqliteFile } from "../stores/support.js";
import { failure, scratchFolder } from "../support.js";

const random = new Random("verify");
const moment = (minutes: number): string => new Date(Date.UTC(2023, 0, 1, 0, minutes)).toISOString().slice(0, 19);
const day = (days: number): string => moment(1440 * days).slice(0, 10);

const joined = times(60, () => random.below(500_000));
const users = joined.map((minutes, i) => ({ id: i + 1, joined: moment(minutes), tier: 1 + (i % 3) }));
const orders = times(240, (i) => {
  const [made, wait] = [joined[i % 60] + random.below(600_000), random.below(7000)];
  const dates = {
    made: moment(made),
    shipped: i % 2 ? moment(made + wait) : null,
    changed: moment(made + wait + random.below(2800)),
  };
  return { id: i + 1, user_id: 1 + (i % 60), tier: users[i % 60].tier, ...dates, amount: random.below(50) };
});
const SHOP = { users: { primaryKey: "id" }, orders: { primaryKey: "id", foreignKeys: [keyTo("users", "user_id")] } };
const shop = fit<Database>({ users, orders }, { ...BRIEFLY, steps: 60, schema: { tables: SHOP } });

const takings = times(6 * 42, (i) => ({
  shop: `s${i % 6}`,
  day: day(1 + Math.floor(i / 6)),
  amount: random.below(500),
})).filter((_, i) => Math.floor(i / 6) % 7 < 5);
const KEYED = { ...BRIEFLY, steps: 30, schema: { primaryKey: ["shop", "day"] }, rule: "isodow(day) <= 5" };
const keysOf = (rows): number => new Set(rows.map((row) => `${row.shop} ${row.day}`)).size;
const isWeekday = ({ day }): boolean => new Date(day).getUTCDay() % 6 > 0;

test.each([
  ["orders", "user_id", 0, /FOREIGN KEY \(user_id\)/],
  ["orders", "id", 241, /UNIQUE \(id\)/],
  ["orders", "tier", 9, /orders.tier = users.tier/],
  ["orders", "made", moment(-1), /orders.made >= users.joined/],
  ["orders", "made", moment(9e6), /made <=? (?:shipped|changed)/],
])("a block whose %s.%s is corrupted to %s is not written", async (name, column, cell, named) => {
  const folder = scratchFolder();
  const job = new Job({ seed: 1, threads: 1, output: join(folder, "out") });
  const model = await shop;
  async function* corrupted() {
    for await (const block of sampleBlocks(model, {}, job)) {
      const table = block.tables.get(name);
      const columns = table.columns.map((own) =>
        own.name === column
          ? { ...own, ...buildCells(table.rowCount, (row) => (row === 7 ? cell : cellAt(own, row))) }
          : own,
      );
      yield { ...block, tables: new Map([...block.tables, [name, new Table(columns)]]) };
    }
  }
  const failed = await job.deliver(corrupted(), { ...model.database, inputs: [] }, "written").catch((error) => error);
  expect(failed.message).toMatch(named);
  // A defect has no code, and gives status 1.
  expect(failed.code).toBeUndefined();
  expect(readdirSync(folder)).toEqual([]);
});

test.each([undefined, "orders.made < '2023-06-01'", "orders.changed > '2024-03-01'", "orders.tier = 2"])(
  "a row's dates stay in order and after its parent's, under the condition %s",
  async (where) => {
    const made = rowsOf(await (await shop).sample({ seed: 1, threads: 1, where }));
    const userOf = byId(made.users);
    expect(made.orders).toHaveLength(240);
    for (const order of made.orders) {
      const dates = [userOf.get(order.user_id).joined, order.made, order.shipped ?? order.made, order.changed];
      expect(dates).toEqual(dates.toSorted());
      expect(order.tier).toBe(userOf.get(order.user_id).tier);
      const met = { made: order.made < "2023-06-01", changed: order.changed > "2024-03-01", tier: order.tier === 2 };
      if (where) expect(met[/\.(\w+)/.exec(where)[1]]).toBe(true);
    }
  },
);

test("an impossible condition on a database is refused as on a table, before training", async () => {
  const phases = new Set<string>();
  const options = { ...BRIEFLY, onProgress: ({ phase }: Progress) => phases.add(phase), where: "orders.amount > 900" };
  const refusal = failure("unsatisfiable", /lies outside what the model learned \("amount" runs from/);
  await expect(synthesize({ users, orders }, { ...options, schema: { tables: SHOP } })).rejects.toMatchObject(refusal);
  await expect(synthesize(orders, { ...options, where: "amount > 900" })).rejects.toMatchObject(refusal);
  expect([...phases].filter((phase) => /learning|training/.test(phase))).toEqual([]);
});

test("a rule on a total is met by redrawing the children", async () => {
  const lines = times(200, (i) => ({
    id: i + 1,
    bill_id: 1 + (i % 100),
    amount: i < 100 ? i % 50 : 55 - (i % 50) - (i % 6),
  }));
  const bills = times(100, (i) => ({ id: i + 1, total: lines[i].amount + lines[i + 100].amount }));
  const tables = { bills: { primaryKey: "id" }, lines: { primaryKey: "id", foreignKeys: [keyTo("bills", "bill_id")] } };
  const { made } = await synthesizeRows({ bills, lines }, tables, { rule: "bills.total <= 60" });
  for (const { id, total } of made.bills) {
    expect(total).toBeLessThanOrEqual(60);
    expect(made.lines.reduce((sum, line) => sum + (line.bill_id === id ? line.amount : 0), 0)).toBe(total);
  }
});

test("a fact that given rows break is left out of the summary", async () => {
  const given = { users: users.slice(0, 5), orders: [{ id: 1, user_id: 1, tier: 3 }] };
  const summaries = [];
  await (await shop).sample({ seed: 1, threads: 1, given, onSummary: (summary) => summaries.push(summary) });
  const [{ facts, warningDetails }] = summaries;
  expect(warningDetails).toMatchObject([
    { code: "constraint_not_met", table: "orders", constraint: "orders.tier = users.tier" },
  ]);
  expect(facts.map(({ kind }) => kind)).toEqual(["follows", "follows", "follows"]);
});

test("a table's key of two columns is unique beside a rule, over all blocks and shards", async () => {
  const model = await fit(takings, KEYED);
  const histories = (await model.sample({ seed: 1, threads: 1, rows: 500 })).toObjects();
  expect([keysOf(histories), histories.every(isWeekday)]).toEqual([500, true]);
  const options = { seed: 1, threads: 1, histories: false, rows: model.tables[0].diffusion.blockSize + 200 };
  const rows = (await model.sample(options)).toObjects();
  expect([keysOf(rows), rows.every(isWeekday)]).toEqual([options.rows, true]);
  expect((await model.sample({ ...options, shard: "9/9" })).toObjects().at(-1)).toEqual(rows.at(-1));
});

test("new and imputed rows repeat no real key", async () => {
  const labelled = takings.map((row, i) => ({ ...row, late: i % 5 === 0 }));
  const more = (await oversample(labelled, { ...KEYED, label: "late" })).toObjects();
  expect([keysOf(more), more.every(isWeekday)]).toEqual([2 * 144, true]);
  const holed = takings.map((row, i) => (i % 4 === 0 ? { ...row, day: null } : row));
  const filled = (await impute(holed, { ...KEYED, schema: { unique: [["shop", "day"]] } })).toObjects();
  expect([keysOf(filled), filled.every(isWeekday)]).toEqual([180, true]);
});

test("a unique key that the rules leave too few values is refused", async () => {
  // As histories, the rows would be spread over more shops.
  const options = { ...KEYED, histories: false, rows: 400, rule: "day < '2023-02-15'" };
  await expect(synthesize(takings, options)).rejects.toMatchObject(
    failure("unsatisfiable", /"UNIQUE \(shop, day\)" cannot be met in \d+ rows.*ask for fewer rows/),
  );
});

test.each([
  ["amount = tier * 100", "amount > 150", ({ amount, tier }) => amount > 150 && amount === tier * 100],
  [
    "size = CASE WHEN amount > 30 THEN 'big' ELSE 'small' END",
    "size = 'big'",
    ({ size, amount }) => size === "big" && amount > 30,
  ],
  [
    "due = sent + 400",
    "due > '2024-06-01'",
    ({ due, sent }) => due > "2024-06-01" && Date.parse(due) - Date.parse(sent) === 400 * 864e5,
  ],
])("with the rule %s, the condition %s may ask for values that no real row has", async (rule, where, isRight) => {
  const bills = times(200, (i) => ({
    tier: 1 + (i % 3),
    amount: i % 50,
    size: "ab"[i % 2],
    sent: day(i),
    due: day(i + (i % 9)),
  }));
  const made = (await synthesize(bills, { ...BRIEFLY, steps: 30, rows: 50, rule, where })).toObjects();
  expect(made.filter(isRight)).toHaveLength(50);
  await expect(synthesize(bills, { ...BRIEFLY, rule, where: `${where} AND amount > 900` })).rejects.toThrow(
    /the condition/,
  );
});

test("the checks of a SQL target hold, though the source neither declares them nor has the rows to show them", async () => {
  const data = { users: users.slice(0, 12), orders: orders.filter(({ user_id }) => user_id <= 12) };
  const target = () =>
    sqliteFile(`CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INTEGER, tier INTEGER, made TEXT, shipped TEXT,
      changed TEXT, amount INTEGER CHECK (amount / 5 * 5 <> amount), CHECK (made <= changed), CHECK (unicode(made) > 0))`);
  const [whole, alone] = [target(), target()];
  await synthesize(data, { ...BRIEFLY, findRules: false, schema: { tables: SHOP }, output: whole });
  const file = join(scratchFolder(), "orders.csv");
  await write(data.orders, file);
  await synthesize(file, { ...BRIEFLY, findRules: false, output: alone });
  for (const output of [whole, alone]) expect(inSqlite(output, "SELECT count(*) FROM orders")).toEqual([[48]]);
});

test("personal data in a table's key of two columns is replaced, as inspect says", async () => {
  const logins = times(120, (i) => ({ email: `person${i % 12}@mail.org`, day: day(Math.floor(i / 12)), count: i % 7 }));
  const schema = { primaryKey: ["email", "day"] };
  expect((await inspect(logins, { schema })).tables[0].columns[0]).toMatchObject({ type: "text", fake: "email" });
  const made = (await synthesize(logins, { ...BRIEFLY, schema })).toObjects();
  expect(made.filter(({ email }) => /@example\./.test(String(email)))).toHaveLength(120);
});

test("given rows that repeat a key are refused, however far apart they are", async () => {
  const model = await fit(users, { ...BRIEFLY, schema: { primaryKey: "id" } });
  const given = [...times(model.tables[0].diffusion.blockSize + 5, (id) => ({ id })), { id: 3 }];
  await expect(model.sample({ seed: 1, threads: 1, given })).rejects.toMatchObject(
    failure("unsatisfiable", /given row.*UNIQUE \(id\)/),
  );
});

test("an imputed date leaves room for a row that has only one free key", async () => {
  const holed = takings.map((row, i) => ({
    ...row,
    ...(i % 5 === 0 && { day: null }),
    ...(i % 5 === 2 && { shop: null }),
  }));
  const filled = (await impute(holed, { ...KEYED, schema: { unique: [["shop", "day"]] } })).toObjects();
  expect(keysOf(filled)).toBe(180);
});

test("a rule that costs rows is named", async () => {
  const summaries = [];
  const options = { seed: 1, threads: 1, rule: "orders.id <> 250", onSummary: (summary) => summaries.push(summary) };
  expect((await (await shop).sample(options)).orders.rowCount).toBe(239);
  expect(summaries[0].warnings).toEqual(['table "orders" lacks 1 row that could not meet the rule "orders.id <> 250"']);
});
