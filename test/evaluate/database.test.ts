import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import type { Schema } from "../../src/index.js";
import { times } from "../statistics.js";
import { failure, scratchFile, scratchFolder } from "../support.js";
import { evaluated, holes, statuses } from "./support.js";

const schema: Schema = {
  tables: {
    shop: { primaryKey: "id" },
    sale: { primaryKey: "id", foreignKeys: [{ columns: "shop_id", references: "shop", expectedCount: "sales" }] },
  },
};

/** Larger shops sell dearer things. */
function chain(key: string) {
  const random = new Random(key);
  const shop = times(150, (id) => ({ id, size: Math.round(100 + 30 * random.normal()), sales: id % 4 }));
  const sale = shop
    .flatMap(({ id, size, sales }) =>
      times(sales, () => ({
        shop_id: id,
        price: Math.round(size + 10 * random.normal()),
        day: `2024-03-${10 + random.below(20)}`,
        at: `0${random.below(10)}:30:00`,
        "kind's": `'${random.below(3)}`,
      })),
    )
    .map((row, id) => ({ id, ...row }));
  return { shop, sale };
}

const [real, fresh] = [chain("real"), chain("fresh")];

test("a table gives the same evaluation as a database of that one table", async () => {
  const [own, options] = [{ primaryKey: "id" }, { queries: { queries: ["SELECT avg(size) FROM data"] } }];
  expect(await evaluated(real.shop, fresh.shop, { ...options, schema: own })).toEqual(
    await evaluated({ data: real.shop }, { data: fresh.shop }, { ...options, schema: { tables: { data: own } } }),
  );
});

test("a single table's foreign key to itself is checked, whatever the schema calls the table", async () => {
  const staff = times(60, (id) => ({
    id,
    boss: id === 0 ? null : Math.floor(id / 7),
    team: id % 3,
    pay: (id * 37) % 50,
  }));
  const broken = staff.map((row) => (row.id >= 56 ? { ...row, boss: 999 } : row));
  const named = (name: string): Schema => ({
    tables: { [name]: { primaryKey: "id", foreignKeys: [{ columns: "boss", references: name }] } },
  });
  const expected = await evaluated({ data: staff }, { data: broken }, { schema: named("data") });
  expect(expected.relationships).toMatchObject([{ key: "data.boss", orphans: { real: 0, synthetic: 4 } }]);
  expect(statuses(expected)["orphans data.boss"]).toBe("fail");
  for (const name of ["data", "staff"])
    expect(await evaluated(staff, broken, { schema: named(name) })).toEqual(expected);

  const outward = { primaryKey: "id", foreignKeys: [{ columns: "team", references: "team" }] };
  expect((await evaluated(staff, broken, { schema: { tables: { data: outward } } })).relationships).toEqual([]);
});

describe("relationships", () => {
  test("another real database passes", async () => {
    const evaluation = await evaluated(real, fresh, { schema });
    expect(statuses(evaluation)).toMatchObject({
      "primaryKey sale": "pass",
      "orphans sale.shop_id": "pass",
      "crossTrends sale.shop_id": "pass",
    });
    expect(evaluation.verdict.status).toBe("pass");
    const [{ childrenPerParent, pairs, trendError, shuffledTrendError }] = evaluation.relationships;
    expect(childrenPerParent.mean).toEqual({ real: 1.48667, synthetic: 1.48667 });
    expect(childrenPerParent.bands.at(-1)).toEqual({ from: 3, real: 24.6667, synthetic: 24.6667 });
    expect(pairs[0].columns).toEqual(["size", "price"]);
    expect(pairs[0].association.real).toBeGreaterThan(0.9);
    expect(shuffledTrendError).toBeGreaterThan(1.3 * Number(trendError?.synthetic));
  });

  test("children assigned to other parents fail the trends across the key", async () => {
    const keys = new Random(1).shuffle(fresh.sale.map(({ shop_id }) => shop_id));
    const sale = fresh.sale.map((row, i) => ({ ...row, shop_id: keys[i] }));
    expect(statuses(await evaluated(real, { ...fresh, sale }, { schema }))).toMatchObject({
      "trends sale": "pass",
      "childCounts sale.shop_id": "pass",
      "crossTrends sale.shop_id": "fail",
    });
  });

  test("repeated keys, orphans and wrong counts are counted", async () => {
    const sale = fresh.sale.with(0, { ...fresh.sale[0], id: 1, shop_id: 999 });
    const evaluation = await evaluated(real, { ...fresh, sale }, { schema });
    expect(evaluation.tables.map(({ primaryKeyFaults }) => primaryKeyFaults)).toEqual([0, 1]);
    expect(evaluation.relationships[0]).toMatchObject({ orphans: { real: 0, synthetic: 1 }, wrongCounts: 1 });
    expect(statuses(evaluation)).toMatchObject({
      "primaryKey sale": "fail",
      "orphans sale.shop_id": "fail",
      "childCounts sale.shop_id": "fail",
    });
  });

  test("a copied lookup table is no leak, unless it is personal, and a larger table only if it is named", async () => {
    const region = times(12, (id) => ({ id, tax: id * 1.5, label: "abcdefghijkl"[id] }));
    const owner = times(12, (id) => ({ id, age: 30 + id, email: `a${id}@b.test` }));
    const extend = ({ shop, sale }: typeof real) => ({
      region,
      owner,
      shop: shop.map((row) => ({ ...row, region_id: row.id % 12, owner_id: row.id % 11 })),
      sale,
    });
    const foreignKeys = ["region", "owner"].map((references) => ({ columns: `${references}_id`, references }));
    const key = { primaryKey: "id" };
    const schema = { tables: { region: key, owner: key, shop: { ...key, foreignKeys } } };
    const leaks = async (keep?: string) => {
      const options = { schema, keep };
      const { verdict, tables } = await evaluated(extend(real), extend({ ...fresh, shop: real.shop }), options);
      const failed = verdict.checks.filter(({ topic, status }) => topic === "privacy" && status === "fail");
      return [new Set(failed.map(({ subject }) => subject)), tables.flatMap(({ name, kept }) => (kept ? name : []))];
    };
    expect(await leaks()).toEqual([new Set(["owner", "shop"]), ["region"]]);
    expect(await leaks("shop,owner")).toEqual([new Set(["owner"]), ["region", "shop"]]);
    await expect(leaks("shops")).rejects.toMatchObject(failure("invalid_option", /unknown table "shops"/));
  });

  test("a copy of a parent's column of fake values is not compared", async () => {
    const withCodes = ({ shop, sale }: typeof real, letter: string) => ({
      shop: shop.map((row) => ({ ...row, zip: `${letter}${row.id % 90} X` })),
      sale: sale.map((row) => ({ ...row, posted: `${letter}${row.shop_id % 90} X` })),
    });
    const { tables } = await evaluated(withCodes(real, "A"), withCodes(fresh, "B"));
    expect(tables[1].columns.at(-1)).toMatchObject({ type: "category", comparedAs: "skipped" });
  });

  test("a missing table is named", async () => {
    await expect(evaluated(real, { shop: fresh.shop }, { schema })).rejects.toMatchObject(
      failure("invalid_data", /synthetic database lacks the table "sale"/),
    );
  });
});

describe("completion", () => {
  const table = (...values: number[]) => ({ t: values.map((x) => ({ x, odd: x % 2 === 1 })) });
  const [whole, incomplete, completed] = [table(2, 4, 9), table(2, 4), table(2, 4, 6)];
  const [total, byGroup, average] = [
    "SELECT sum(x) FROM v",
    "SELECT odd, count(*) FROM t GROUP BY 1",
    "SELECT avg(x) FROM t",
  ];
  const views = { v: "FROM t;" };
  // The sum is off by 9 and then 3 of 15 + 5. Of two groups one is missing, and then the other is off by half.
  const scores = {
    relativeError: { incomplete: 0.475, synthetic: 0.45 },
    errorReduction: 0.0526316,
    biasReduction: 0.5,
  };

  test("is scored against the real database", async () => {
    const queries = { views, bias: [average], queries: [{ sql: total, floor: 5 }, byGroup] };
    const evaluation = await evaluated(whole, completed, { incomplete, queries });
    expect(evaluation.queries).toEqual({ source: "file", truth: "real", count: 2, ...scores });
    expect(evaluation.tables[0]).not.toHaveProperty("privacy");
  });

  test("is scored against stored answers, with the incomplete database as the real one", async () => {
    const queries = [
      { sql: total, floor: 5, answer: { "": 15 } },
      { sql: byGroup, answer: { False: 2, True: 1 } },
    ];
    const path = scratchFile(
      JSON.stringify({ views, bias: [{ sql: average, answer: { "": 5 } }], queries }),
      "queries.json",
    );
    const evaluation = await evaluated(incomplete, completed, { incomplete, queries: path });
    expect(evaluation.queries).toMatchObject({ truth: "stored", ...scores });
    expect(statuses(evaluation)).toEqual({ errorReduction: "warn", biasReduction: "pass" });
  });

  test("reads a SQL file, and finds the biased mean itself", async () => {
    const path = scratchFile(
      `-- it's a start; of sorts\nSELECT sum(x) FROM t WHERE ';' <> '--';\n/* ; */ ${byGroup};\n`,
      "queries.sql",
    );
    const { queries } = await evaluated(whole, completed, { incomplete, queries: path });
    expect(queries).toMatchObject({ count: 2, relativeError: { incomplete: 0.55 }, biasReduction: 0.5 });
  });

  test("says why there is no reduction where nothing is missing", async () => {
    const evaluation = await evaluated(whole, completed, { incomplete: whole, queries: { queries: [average] } });
    expect(evaluation.queries).toEqual({
      source: "file",
      truth: "real",
      count: 1,
      relativeError: { synthetic: 0.2, incomplete: 0 },
    });
    expect(evaluation.notes.join()).toMatch(/no error reduction/);
  });

  test("a random workload gives the missing rows part of the credit for part of them", async () => {
    const without = (keeps: (row: { price: number; id: number }) => boolean) => ({
      ...real,
      sale: real.sale.filter(keeps),
    });
    const options = { schema, incomplete: without(({ price }) => price < 100) };
    const evaluation = await evaluated(
      real,
      without(({ price, id }) => price < 100 || id % 4 > 0),
      options,
    );
    expect(evaluation.queries).toMatchObject({ source: "random", count: 500 });
    for (const share of [evaluation.queries?.errorReduction, evaluation.queries?.biasReduction]) {
      expect(share).toBeGreaterThan(0.65);
      expect(share).toBeLessThan(0.95);
    }
    expect(holes(evaluation)).toEqual([]);
  });
});

describe("queries", () => {
  const rows = { t: [{ a: 1, A: 5, 'say "x"': "b" }] };
  const ask = (sql: string, options = {}) => evaluated(rows, rows, { queries: { queries: [sql] }, ...options });

  test("see names that differ in case only, and names with quotes", async () => {
    const queries = { queries: [{ sql: 'SELECT "say ""x""", a + A_1 FROM t', answer: { b: 12 } }] };
    expect((await evaluated(rows, rows, { queries })).queries?.relativeError).toEqual({ synthetic: 0.5 });
  });

  test.each([
    ["DROP TABLE t", /not a single SELECT/],
    ["SELECT 1; DELETE FROM t", /not a single SELECT/],
    ["SELECT 1; SELECT 2", /not a single SELECT/],
    ["SET enable_external_access = true", /not a single SELECT/],
    ["SELECT (SELECT count(*) FROM enable_logging())", /calls "enable_logging"/],
    ["SELECT FROM WHERE", /failed \(.*syntax error/],
    ["SELECT sum(b) FROM t", /failed \(.*"b" not found/],
    ["SELECT 'one'", /must end with a column of numbers/],
    ["SELECT 1 FROM range(2)", /several rows for one group/],
    ["SELECT a, count(*), avg(a) FROM t GROUP BY 1", /aggregate before its last column/],
    ["SELECT 'x', 1 UNION ALL SELECT round(sum(a))::TEXT, count(*) FROM t", /aggregate before its last column/],
    ["SELECT avg(a) FROM t WHERE false", /no true answer/],
  ])("%s is refused", async (sql, message) => {
    await expect(ask(sql)).rejects.toMatchObject(failure("invalid_option", message));
  });

  test("one without a true answer among others is warned of", async () => {
    const warnings: string[] = [];
    const queries = [
      "SELECT a > (SELECT avg(a) FROM t), count(*) FROM t GROUP BY 1",
      "SELECT avg(a) FROM t WHERE false",
    ];
    await evaluated(rows, rows, { queries: { queries }, onWarning: (message) => warnings.push(message) });
    expect(warnings).toEqual([expect.stringMatching(/no true answer .*WHERE false/)]);
  });

  test("neither they nor views reach files", async () => {
    const [secret, target] = [scratchFile("x\n1\n"), join(scratchFolder(), "out.csv")];
    for (const [sql, message] of [
      [`SELECT sum(x) FROM read_csv('${secret}')`, /calls "read_csv"/],
      [`SELECT sum(x) FROM '${secret}'`, /Permission Error/],
      [`COPY t TO '${target}'`, /not a single SELECT/],
      [`SELECT 1; COPY t TO '${target}'`, /not a single SELECT/],
    ] as const) {
      await expect(ask(sql)).rejects.toMatchObject(failure("invalid_option", message));
      await expect(ask("", { queries: { views: { v: sql }, queries: ["SELECT 1"] } })).rejects.toMatchObject(
        failure("invalid_option", message),
      );
    }
    expect(existsSync(target)).toBe(false);
  });

  test("an endless one can be aborted", async () => {
    const controller = new AbortController();
    const onProgress = () => setTimeout(() => controller.abort(), 150);
    const endless = ask("SELECT sum(hash(range)) FROM range(1000000000000000)", {
      signal: controller.signal,
      onProgress,
    });
    await expect(endless).rejects.toMatchObject({ code: "aborted" });
  });

  test.each([
    ["{", /is not JSON/],
    ["-- nothing", /at least one query/],
    ['{"queries": [{"sql": "SELECT 1", "floor": "1"}]}', /at queries.0.floor/],
    ['["SELECT 1", {"sql": "SELECT 1", "answer": {"": 1}}]', /only some queries/],
  ])("the file %s is refused", async (text, message) => {
    await expect(ask("", { queries: scratchFile(text, "queries.json") })).rejects.toMatchObject(
      failure("invalid_option", message),
    );
  });
});
