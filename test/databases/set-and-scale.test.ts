import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { dateWriter } from "../../src/constraints/quantities.js";
import {
  complete,
  type Database,
  fit,
  loadModel,
  type Model,
  oversample,
  type SampleOptions,
  type SampleSummary,
  synthesize,
} from "../../src/index.js";
import { times } from "../statistics.js";
import { failure, scratchFile, scratchFolder } from "../support.js";
import {
  BRIEFLY,
  dayAfter,
  expectShopFacts,
  expectValidKeys,
  rowsOf,
  SHOP_SCHEMA,
  SHOP_TABLES,
  shop,
} from "./support.js";

const HASH = "$2a$12$abcdefghijklmnopqrstuv=/.0123456789ABCDEFGHIJKLMNOPQR";
const distinct = (rows: readonly Record<string, unknown>[], column: string) => [
  ...new Set(rows.map((row) => row[column])),
];

describe("a database's model", () => {
  const real = shop(60);
  let model: Model<Database>;
  beforeAll(async () => {
    model = await fit(real, { ...BRIEFLY, schema: SHOP_SCHEMA });
  });
  const sample = async (options: SampleOptions) => {
    const summaries: SampleSummary[] = [];
    const made = rowsOf(
      await model.sample({ seed: 1, threads: 1, ...options, onSummary: (each) => summaries.push(each) }),
    );
    expectValidKeys(made, SHOP_TABLES);
    return { made, summary: summaries[0] };
  };

  test("set values reach copies, totals and kept tables", async () => {
    const { made, summary } = await sample({ set: ["email=a=b@example.test", "line.quantity=7", "country.name=X"] });
    expect(distinct(made.invoice, "sent_to")).toEqual(["a=b@example.test"]);
    expect(distinct(made.line, "quantity")).toEqual([7]);
    expect(distinct(made.country, "name")).toEqual(["X"]);
    expectShopFacts(made);
    expect(summary.warnings).toEqual([]);
  });

  test("a config that keeps no table refuses a model that keeps one", async () => {
    const config = scratchFile(JSON.stringify({ keep: false }), "relddpm.json");
    await expect(model.sample({ config })).rejects.toMatchObject(failure("invalid_option", /real rows in "country"/));
  });

  test("a found fact gives way to a value, and leaves the summary", async () => {
    const { made, summary } = await sample({ set: { "invoice.total": -1 } });
    expect(distinct(made.invoice, "total")).toEqual([-1]);
    expect(summary.warningDetails).toMatchObject([{ code: "constraint_not_met", table: "invoice" }]);
    expect(summary.facts?.filter(({ kind }) => kind === "total")).toEqual([]);
  });

  test.each<[SampleOptions["scale"], Record<string, number>]>([
    ["invoice=3", { customer: 1, product: 1, invoice: 3, line: 3 }],
    [[2, "customer=0.5"], { customer: 0.5, product: 2, invoice: 0.5, line: 0.5 }],
    [
      { customer: 2, invoice: 0.5 },
      { customer: 2, product: 1, invoice: 0.5, line: 0.5 },
    ],
  ])("the descendants follow a scale of %j", async (scale, factors) => {
    const { made } = await sample({ scale });
    for (const [name, factor] of Object.entries(factors))
      expect(made[name].length, name).toBe(Math.round(factor * real[name].length));
    expectShopFacts(made);
  });

  test.each<[SampleOptions, RegExp]>([
    [{ scale: "invoices=2" }, /unknown table "invoices"; the nearest are "invoice"/],
    [{ scale: "country=2" }, /real rows are kept/],
    [{ scale: "invoice=0" }, /--scale must be/],
    [{ set: "price=1" }, /several tables/],
    [{ set: "customer.emial=1" }, /nearest are "customer.email"/],
    [{ set: "quantity=0", rule: "line.quantity > 0" }, /broken by the value that is set for "quantity"/],
    [{ set: "email" }, /has no value/],
    [{ set: "invoice.customer_id=1" }, /it is a key/],
    [{ set: "quantity=1.5" }, /whole numbers/],
    [{ set: "joined=yesterday" }, /YYYY-MM-DD/],
    [{ set: "segment=private", where: "segment = 'business'" }, /set to one value/],
  ])("%j is refused", async (options, message) => {
    await expect(model.sample(options)).rejects.toMatchObject(failure("invalid_option", message));
  });

  test("completion sets only new rows", async () => {
    const data = { ...real, customer: real.customer.slice(5) };
    const made = rowsOf(await complete(data, { ...BRIEFLY, schema: SHOP_SCHEMA, set: "segment=new" }));
    expect(made.customer.slice(0, 55)).toEqual(data.customer);
    expect(distinct(made.customer.slice(55), "segment")).toEqual(["new"]);
  });
});

describe("one table", () => {
  const users = times(80, (i) => ({
    password: i === 0 ? HASH : `$2a$12$${(i * 7919 ** 3).toString(36).repeat(8).slice(0, 53)}`,
    admin: i % 8 === 0,
    state: i % 2 === 0 ? "open" : "closed",
    closed_on: i % 2 === 0 ? null : dayAfter(i),
  }));

  test("a model keeps a schema's value, even a real one, and the option wins", async () => {
    const path = join(scratchFolder(), "users.relddpm");
    await fit(users, { ...BRIEFLY, schema: { columns: { password: { value: HASH } } }, output: path });
    const model = await loadModel(path);
    const rows = (await model.sample({ seed: 1, set: ["admin=yes", "state=closed"] })).toObjects();
    expect(["password", "admin", "state"].map((name) => distinct(rows, name))).toEqual([[HASH], [true], ["closed"]]);
    expect(distinct(rows, "closed_on")).not.toContain(null);
    expect(distinct((await model.sample({ set: "password=" })).toObjects(), "password")).toEqual([null]);
  });

  test("oversampling sets only new rows", async () => {
    const rows = (await oversample(users, { ...BRIEFLY, label: "admin", set: "password=x" })).toObjects();
    expect(rows.slice(0, 80)).toEqual(users);
    expect(distinct(rows.slice(80), "password")).toEqual(["x"]);
  });

  test("histories take values in constant and changing columns", async () => {
    const visits = times(160, (i) => ({ patient: i >> 2, day: dayAfter(i), sex: "fm"[(i >> 2) % 2], km: 3 * i }));
    const model = await fit(visits, { ...BRIEFLY, entity: "patient", order: "day" });
    const rows = (await model.sample({ seed: 1, set: ["sex=x", "km=5"] })).toObjects();
    expect([distinct(rows, "sex"), distinct(rows, "km"), rows.length]).toEqual([["x"], [5], 160]);
  });

  test("a unique column, a broken rule and a table's scale are refused", async () => {
    const schema = { unique: ["password"] };
    await expect(synthesize(users, { schema, set: "password=x" })).rejects.toThrow(/no two rows may share/);
    await expect(fit(users, { set: "state=x", rule: "state <> 'x'" })).rejects.toThrow(/broken by the value/);
    await expect(synthesize(users, { scale: "data=2" })).rejects.toThrow(/applies to a database/);
  });
});

test("a date that is moved to follow 9999-12-31 stays in that year", () => {
  const later = Date.UTC(10_000, 0, 20);
  expect(dateWriter({ type: "date", nulls: [] })(later, "2024-01-01")).toBe("9999-12-31");
  expect(dateWriter({ type: "datetime", nulls: [] })(later, "2024-01-01T10:00:00")).toBe("9999-12-31T23:59:59");
});
