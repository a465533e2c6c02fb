/** One trained model of a small shop: what it learns, its facts, its options and its file. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { profileDatabase } from "../../src/api/pipeline/profile.js";
import { readDataset } from "../../src/api/pipeline/read.js";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import {
  type Database,
  type FitSummary,
  fit,
  loadModel,
  type Model,
  RelddpmError,
  type SampleOptions,
  type SampleSummary,
  type Table,
} from "../../src/index.js";
import { decodeModel, encodeModel, type StoredDatabase } from "../../src/io/model-file.js";
import { learnTable } from "../../src/relational/synthesis/learn.js";
import { Synthesis } from "../../src/relational/synthesis/synthesis.js";
import { PRESETS } from "../../src/synthesizer/presets.js";
import { concatTables } from "../../src/table/table.js";
import { share } from "../statistics.js";
import { failure, sharedFolder } from "../support.js";
import {
  BRIEFLY,
  byId,
  childrenOf,
  expectShopFacts,
  expectValidKeys,
  type Rows,
  rowsOf,
  SHOP_SCHEMA,
  SHOP_TABLES,
  shop,
  sortedCounts,
  synthesizeRows,
} from "./support.js";

const real = shop();
const path = join(sharedFolder(), "shop.relddpm");
const TRAINING = { ...BRIEFLY, steps: 40, schema: SHOP_SCHEMA };
let model: Model<Database>;
let fitted: FitSummary;
let made: Rows;

async function sampled(options: SampleOptions): Promise<Rows> {
  const rows = rowsOf(await model.sample({ seed: 2, threads: 1, ...options }));
  expectValidKeys(rows, SHOP_TABLES);
  expectShopFacts(rows);
  return rows;
}

beforeAll(async () => {
  const onSummary = (summary: FitSummary): void => {
    fitted = summary;
  };
  model = await fit(real, { ...TRAINING, output: path, onSummary });
  made = await sampled({});
});

test("facts across tables are listed, and a lookup table is kept", () => {
  expect(fitted.facts?.map(({ text }) => text)).toEqual([
    "customer.segment <> 'business' OR count(invoice) > 0",
    "invoice.sent_to = customer.email",
    "invoice.day >= customer.joined",
    "invoice.due >= customer.joined",
    "invoice.total = sum(line.price * line.quantity)",
    "line.price = product.price",
  ]);
  expect(fitted.tables?.filter(({ kept }) => kept)).toMatchObject([{ name: "country", kept: "lookup" }]);
  expect(made.country).toEqual(real.country);
});

test("every key has its real counts, and dates their real distances", () => {
  for (const [parent, child] of [
    ["country", "customer"],
    ["customer", "invoice"],
    ["invoice", "line"],
  ]) {
    const counts = [made, real].map((rows) => sortedCounts(rows[parent], rows[child], `${parent}_id`));
    expect(counts[0]).toEqual(counts[1]);
  }
  const customers = byId(made.customer);
  const days = (from: unknown, to: unknown): number => (Date.parse(String(to)) - Date.parse(String(from))) / 86_400_000;
  expect(share(made.invoice, ({ customer_id, day }) => days(customers.get(customer_id)?.joined, day) <= 40)).toBe(1);
  expect(share(made.invoice, ({ day, due }) => days(day, due) < 30)).toBeGreaterThan(0.95);
});

test("the number of children follows the parent, and a row follows its grandparent", async () => {
  // Counts are kept exactly, so any chance excess of one segment is a mismatch. Its standard error is 0.47 / √customers.
  const made = await sampled({ scale: 6 });
  const families = childrenOf(made.customer, made.invoice, "customer_id");
  expect(
    share([...families.keys()], (i) => families[i].length >= 3 === (made.customer[i].segment === "business")),
  ).toBeGreaterThan(0.9);
  const [invoices, customers] = [byId(made.invoice), byId(made.customer)];
  const segmentOf = (id: unknown): unknown => customers.get(invoices.get(id)?.customer_id)?.segment;
  expect(
    share(made.line, ({ invoice_id, quantity }) => Number(quantity) >= 10 === (segmentOf(invoice_id) === "business")),
  ).toBeGreaterThan(0.9);
});

test("the file gives the same rows, and holds no personal value", async () => {
  const loaded = await loadModel<Database>(path);
  expect(rowsOf(await loaded.sample({ seed: 2, threads: 1 }))).toEqual(made);
  expect(readFileSync(path).equals(encodeModel(loaded))).toBe(true);
  expect(readFileSync(path, "latin1") + JSON.stringify(made)).not.toMatch(/real\.person/);
});

test("a table learned alone has the weights that it has among the others", async () => {
  const run = new Run({ threads: 1 });
  const plan = await profileDatabase(await readDataset(real, "database", TRAINING, run), TRAINING, run);
  const alone = await learnTable(
    plan,
    "customer",
    { preset: PRESETS.fast, steps: TRAINING.steps, key: [TRAINING.seed] },
    run,
  );
  const among = model.database?.tables.find(({ spec }) => spec.name === "customer");
  expect([alone.spec, alone.model?.weights, alone.guide]).toEqual([among?.spec, among?.model?.weights, among?.guide]);
});

test("a large output comes in chunks that add up, never collide, and can be made alone", async () => {
  const open = (shard?: string) => model.stream({ scale: 1.5, seed: 3, chunkRows: 600, threads: 1, shard });
  const chunks: Map<string, Table>[] = [];
  for await (const chunk of open()) chunks.push(new Map(Object.entries(chunk)));
  expect(chunks).toHaveLength(3);
  expect(chunks.map((chunk) => chunk.has("country"))).toEqual([true, false, false]);
  const { country: none, ...last } = rowsOf((await open("3/3").next()).value);
  expect(none).toEqual([]);
  expect(last).toEqual(rowsOf(Object.fromEntries(chunks[2])));
  expectValidKeys({ ...last, country: real.country }, SHOP_TABLES);
  const whole = rowsOf(
    Object.fromEntries(
      Object.keys(real).map((name) => [name, concatTables(chunks.flatMap((chunk) => chunk.get(name) ?? []))]),
    ),
  );
  expectValidKeys(whole, SHOP_TABLES);
  for (const name of ["customer", "product", "invoice", "line"])
    expect(whole[name]).toHaveLength(Math.round(1.5 * real[name].length));
  expect(new Set(whole.customer.map(({ email }) => email)).size).toBe(whole.customer.length);
});

test("a stream yields tables by name, and a mark tells kept rows from generated ones", async () => {
  const summaries: SampleSummary[] = [];
  const chunks: Rows[] = [];
  const options = {
    seed: 2,
    threads: 1,
    scale: 0.1,
    mark: "new",
    onSummary: (summary: SampleSummary) => summaries.push(summary),
  };
  for await (const chunk of model.stream(options)) chunks.push(rowsOf(chunk));
  const marks = Object.entries(chunks[0]).map(([name, rows]) => [name, [...new Set(rows.map((row) => row.new))]]);
  expect(Object.fromEntries(marks)).toEqual({
    country: [false],
    customer: [true],
    product: [true],
    invoice: [true],
    line: [true],
  });
  expect(summaries[0].rows).toBe(Object.values(chunks[0]).flat().length);
});

test("a condition gives such parents with the descendants that they would have", async () => {
  const rows = await sampled({ where: "customer.segment = 'business'", scale: 0.3 });
  expect(rows.customer.map(({ segment }) => segment)).toEqual(new Array(45).fill("business"));
  expect(rows.invoice.length / 45).toBeGreaterThan(3);
});

test("a condition on a kept table leaves the rows that meet it, with their descendants", async () => {
  const rows = await sampled({ where: "country.name = 'Kenya'" });
  expect(rows.country).toEqual([real.country[1]]);
  expect(rows.customer).toHaveLength(real.customer.filter(({ country_id }) => country_id === 2).length);
});

test("given parents, new ones too, come back unchanged with children of their kind", async () => {
  const customer = real.customer.slice(0, 30).map((row, i) => ({ ...row, id: 9000 + i, email: `new${i}@mail.test` }));
  const rows = await sampled({ given: customer });
  expect(rows.customer).toEqual(customer);
  const counts = childrenOf(rows.customer, rows.invoice, "customer_id").map(({ length }) => length);
  expect(share([...counts.keys()], (i) => counts[i] >= 3 === (i % 3 === 0))).toBeGreaterThan(0.8);
});

test("given parents may lack columns, and a kept table may be given new rows", async () => {
  const country = [{ id: 77, name: "Peru" }];
  const rows = await sampled({ given: { country, customer: [{ segment: "business" }, { segment: "business" }] } });
  expect(rows.customer).toMatchObject(
    [0, 1].map(() => ({ segment: "business", country_id: 77, id: expect.any(Number) })),
  );
  const alone = await sampled({ given: { country }, scale: 0.5 });
  expect(alone.customer.length).toBeGreaterThan(10);
});

test("a rule names its table", async () => {
  const rows = await sampled({ rule: "line.quantity <> 11", scale: 0.2 });
  expect(rows.line.filter(({ quantity }) => quantity === 11)).toEqual([]);
});

test.each<[SampleOptions, string, RegExp]>([
  [{ rows: 5 }, "invalid_option", /--rows applies to one table.*--scale/],
  [{ share: "segment=business=0.5" }, "invalid_option", /--share applies to one table/],
  [{ mark: "total" }, "invalid_option", /--mark names "total"/],
  [{ where: "custmer.segment = 'x'" }, "invalid_option", /unknown table "custmer".*"customer"/],
  [{ where: "price > 3" }, "invalid_option", /which table.*table\.column/],
  [{ where: "invoice.total > 3" }, "invalid_option", /"invoice.total", which follows from another table/],
  [{ where: "country.name = 'Mars'" }, "unsatisfiable", /no row of the kept table "country"/],
  [{ rule: "product.price > customer.joined" }, "invalid_option", /no keys lead from one/],
  [{ given: { client: [{ id: 1 }] } }, "invalid_data", /unknown table "client"/],
  [{ given: { customer: [{ id: 1, age: 3 }] } }, "invalid_data", /unknown column "age"/],
  [{ given: { customer: [{ id: 1 }, { id: 1 }] } }, "invalid_data", /same primary key "1"/],
  [
    { given: { customer: [{ id: 1, country_id: 9 }] } },
    "invalid_data",
    /row 1 holds "9", which names no row of table "country"/,
  ],
  [{ given: { invoice: [{ id: 1, customer_id: 1 }] } }, "invalid_data", /give that table too/],
])("%j is refused", async (options, code, message) => {
  await expect(model.sample({ threads: 1, ...options })).rejects.toMatchObject(failure(code, message));
});

describe("keep", () => {
  const small = shop(60);

  test("copies the tables that it names, and warns of personal columns", async () => {
    const { made: rows, summary } = await synthesizeRows(small, SHOP_TABLES, { keep: "customer,product", scale: 2 });
    expect([rows.customer, rows.product, rows.invoice.length]).toEqual([
      small.customer,
      small.product,
      2 * small.invoice.length,
    ]);
    expectShopFacts(rows);
    expect(summary.warnings).toEqual([expect.stringMatching(/"customer" is kept.*personal data in "email"/)]);
  });

  test("can be turned off, and refuses a table whose parents would be new", async () => {
    const { country, customer } = small;
    const tables = { country: SHOP_TABLES.country, customer: SHOP_TABLES.customer };
    expect((await synthesizeRows({ country, customer }, tables, { keep: false, scale: 2 })).made.country).toHaveLength(
      8,
    );
    await expect(synthesizeRows(small, SHOP_TABLES, { keep: "invoice" })).rejects.toMatchObject(
      failure("invalid_option", /real rows of "customer"/),
    );
    await expect(synthesizeRows(small, SHOP_TABLES, { keep: "lines" })).rejects.toMatchObject(
      failure("invalid_option", /unknown table "lines"/),
    );
  });
});

test("a header whose database is changed at random gives rows or an expected failure", async () => {
  const bytes = readFileSync(path);
  const end = 16 + bytes.readUInt32LE(12);
  type Node = Record<string, unknown>;
  const placesIn = (node: Node): [Node, string][] =>
    Object.entries(node).flatMap(([key, child]): [Node, string][] => {
      if (["traits", "tensors", "pairs", "columns", "histogram"].includes(key)) return [[node, key]];
      return [[node, key], ...(typeof child === "object" && child !== null ? placesIn(child as Node) : [])];
    });
  const random = new Random("fuzz");
  const outcomes = { refused: 0, sampled: 0 };
  for (let round = 0; round < 24; round++) {
    const header = JSON.parse(bytes.toString("utf8", 16, end));
    const places = placesIn(header.database);
    const [node, key] = places[random.below(places.length)];
    const choices = typeof node[key] === "number" ? [0, 1, 2, 4, 99, 1e9] : [undefined, true, false, [], "id"];
    node[key] = choices[random.below(choices.length)];
    const text = Buffer.from(JSON.stringify(header));
    const body = Buffer.concat([bytes.subarray(0, 16), text, bytes.subarray(end, -32)]);
    body.writeUInt32LE(text.length, 12);
    try {
      const { database } = decodeModel(Buffer.concat([body, createHash("sha256").update(body).digest()]), "the file");
      const run = new Run({ threads: 1 });
      await (await Synthesis.of(database as StoredDatabase, { scale: 0.02, key: [1] }, run)).chunk(0, run);
      outcomes.sampled++;
    } catch (error) {
      expect(error, `${key} = ${JSON.stringify(node[key])}`).toBeInstanceOf(RelddpmError);
      outcomes.refused++;
    }
  }
  expect(Math.min(outcomes.refused, outcomes.sampled)).toBeGreaterThan(2);
});
