import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { fit, type Model, type SynthesizeSummary, synthesize, Table } from "../../src/index.js";
import { correlation, distanceBetween, expectNear, share, times } from "../statistics.js";
import { failure, grid, readTable, scratchFile, sharedFolder } from "../support.js";
import { cellsOf, customers, numbersOf, toCsv } from "../tables.js";

const BRIEF = { preset: "fast", steps: 5, seed: 1 } as const;

describe("a model of a CSV file", () => {
  const input = join(sharedFolder(), "customers.csv");
  let real: Table;
  let model: Model;
  let generated: Table;
  beforeAll(async () => {
    writeFileSync(input, toCsv(customers(1500)));
    real = await readTable(input);
    model = await fit(input, { preset: "fast", steps: 400, seed: 1 });
    generated = await model.sample({ seed: 1 });
  });

  test("generates the same columns and as many rows, in the same form", () => {
    expect([generated.columnNames, generated.rowCount]).toEqual([real.columnNames, real.rowCount]);
    const form =
      /^\d\d,\d+\.\d\d,(?:02139|00501|10001),(?:plus|basic),(?:0|\d+000),(?:n\/a|\d\.\d),(?:true|false|),(?:yes|no)$/;
    expect(
      grid(generated)
        .slice(1)
        .filter((row) => !form.test(row.join())),
    ).toEqual([]);
  });

  test.each(["age", "spend", "debt"])("keeps the range and distribution of %s", (name) => {
    const [fake, own] = [numbersOf(generated, name), numbersOf(real, name)];
    expect(Math.min(...fake)).toBeGreaterThanOrEqual(Math.min(...own));
    expect(Math.max(...fake)).toBeLessThanOrEqual(Math.max(...own));
    expect(distanceBetween(fake, own)).toBeLessThan(0.07);
  });

  test.each([
    ["score", "n/a"],
    ["rated", null],
    ["rated", "true"],
    ["debt", "0"],
    ["zip", "00501"],
    ["churned", "yes"],
  ])("keeps the rate at which %s is %s", (name, cell) => {
    const rateIn = (table: Table): number => share(cellsOf(table, name), (found) => found === cell);
    expectNear(rateIn(generated), rateIn(real), 0.06);
  });

  test("keeps the relations between columns, and nulls that go together", () => {
    const rows = generated.toObjects();
    expect(correlation(numbersOf(generated, "age"), numbersOf(generated, "spend"))).toBeGreaterThan(0.9);
    expect(share(rows, ({ zip, plan }) => (zip === "02139") === (plan === "plus"))).toBeGreaterThan(0.97);
    expect(share(rows, ({ age, churned }) => Number(age) < 40 === churned)).toBeGreaterThan(0.93);
    expect(share(rows, ({ score, rated }) => (score === null) === (rated === null))).toBeGreaterThan(0.97);
  });

  test("does not copy real rows", () => {
    const known = new Set(grid(real).slice(1).map(String));
    expect(share(grid(generated).slice(1), (row) => known.has(String(row)))).toBeLessThan(0.005);
  });

  test.each([
    [{ rows: 0 }, 0],
    [{ rows: 3 }, 3],
    [{ scale: 0.1 }, 150],
    [{ scale: 1e-9 }, 1],
  ])("gives for %j the first %i rows", async (size, count) => {
    expect(grid(await model.sample({ ...size, seed: 1 }))).toEqual(grid(generated).slice(0, count + 1));
  });

  test("streams the rows that it samples", async () => {
    const batches: Table[] = [];
    for await (const batch of model.stream({ seed: 1 })) batches.push(batch);
    expect(batches.length).toBeGreaterThan(1);
    expect(batches.flatMap((batch) => batch.toObjects())).toEqual(generated.toObjects());
  });

  test("serves synthesize, which then trains nothing and reports a seed that repeats it", async () => {
    const summaries: SynthesizeSummary[] = [];
    const phases = new Set<string>();
    const table = await synthesize(input, {
      model,
      rows: 5,
      mark: "fake",
      onSummary: (summary) => summaries.push(summary),
      onProgress: ({ phase }) => phases.add(phase),
    });
    expect(phases).toEqual(new Set(["sampling"]));
    expect(summaries).toMatchObject([{ command: "synthesize", realRows: 1500, rows: 5, training: undefined }]);
    expect(cellsOf(table, "fake")).toEqual(times(5, () => true));
    expect(grid(await model.sample({ rows: 5, mark: "fake", seed: summaries[0].seed }))).toEqual(grid(table));
    await expect(synthesize([{ age: 1, extra: 2 }], { model })).rejects.toMatchObject(
      failure("invalid_data", /data lacks "spend".*model lacks "extra"/),
    );
  });
});

test("synthesize is fit, then sample", async () => {
  const rows = customers(30);
  expect(grid(await synthesize(rows, BRIEF))).toEqual(
    grid(await (await fit(rows, BRIEF)).sample({ seed: BRIEF.seed })),
  );
});

test("objects keep their types", async () => {
  const rows = times(60, (i) => ({
    count: i,
    ratio: i / 7,
    code: String(i),
    member: i % 2 === 0,
    big: 2n ** 60n + BigInt(i) * 10n ** 9n,
    day: new Date(864e5 * (i % 3)),
  }));
  const typesOf = (row: object): string =>
    Object.values(row)
      .map((value) => value.constructor.name)
      .join();
  const generated = (await synthesize(rows, BRIEF)).toObjects();
  expect(new Set(generated.map(typesOf))).toEqual(new Set([typesOf(rows[0])]));
  expect(generated.filter(({ count }) => !Number.isInteger(count))).toEqual([]);
});

test.each<[string, string, (row: number) => string, RegExp]>([
  ["only numbers", "a,b", (row) => `${row},${row / 4}`, /^\d+,\d+(?:\.(?:25|5|75))?$/],
  ["only categories", "a,b", (row) => `${"xyz"[row % 3]},${"pq"[row % 2]}`, /^[xyz],[pq]$/],
  ["one column of numbers", "a", (row) => `${row}.5`, /^\d+\.5$/],
  ["one column of categories", "a", (row) => "xy"[row % 2], /^[xy]$/],
  ["constant and empty columns", "a,b,c,d", (row) => `7.0,,k,${row}`, /^7\.0,,k,\d+$/],
  ["nothing but constant and empty columns", "a,b", () => "k,", /^k,$/],
  ["odd and repeated names", "a.b,select,__proto__,価格,A,a,a", (row) => `1,2,${row},4,5,6,7`, /^1,2,\d+,4,5,6,7$/],
])("a table of %s works, with ten rows", async (_, header, line, form) => {
  const [names, ...rows] = grid(await synthesize(scratchFile([header, ...times(10, line)].join("\n")), BRIEF));
  expect(names.join()).toBe(header);
  expect(rows).toHaveLength(10);
  expect(rows.filter((row) => !form.test(row.join()))).toEqual([]);
});

test("a single row is a table", async () => {
  const row = { a: 1.5, b: "x" };
  expect((await synthesize([row], { rows: 2 })).toObjects()).toEqual([row, row]);
});

test("relations survive in fewer rows than a batch, with the preset's own budget", async () => {
  const random = new Random("few");
  const rows = times(40, (x) => ({ x, y: x + 2 * random.normal(), half: x < 20 ? "low" : "high" }));
  const generated = await synthesize(rows, { preset: "fast", rows: 500, seed: 1 });
  expect(correlation(numbersOf(generated, "x"), numbersOf(generated, "y"))).toBeGreaterThan(0.8);
  expect(share(generated.toObjects(), ({ x, half }) => Number(x) < 20 === (half === "low"))).toBeGreaterThan(0.85);
});

test("a declared category of 10,000 levels gives real and varied levels", async () => {
  const rows = times(10_000, (row) => ({ item: `item ${row}` }));
  const schema = { columns: { item: { type: "category" } } } as const;
  const generated = cellsOf(await synthesize(rows, { ...BRIEF, rows: 500, schema }), "item");
  expect(generated.filter((cell) => !/^item \d{1,4}$/.test(String(cell)))).toEqual([]);
  expect(new Set(generated).size).toBeGreaterThan(450);
});

test("a schema changes what is generated", async () => {
  const rows = times(30, (row) => ({ zip: 10_000 + row * row, name: `person ${row}`, unset: null }));
  const schema = {
    columns: { zip: { type: "category" }, name: { type: "ignore" }, unset: { type: "number" } },
  } as const;
  const generated = (await synthesize(Table.fromObjects(rows), { ...BRIEF, schema })).toObjects();
  expect(generated).toHaveLength(30);
  expect(rows.map(({ zip }) => ({ zip, name: null, unset: null }))).toEqual(expect.arrayContaining(generated));
});
