import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type ProfiledTable, profileTable, realBatches } from "../../src/api/pipeline/profile.js";
import { readDataset, readTable } from "../../src/api/pipeline/read.js";
import { sum } from "../../src/base/arrays.js";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { Split } from "../../src/diffusion/split.js";
import { type FitSummary, fit, impute, type OversampleSummary, oversample, write } from "../../src/index.js";
import { openSource } from "../../src/io/files/formats.js";
import { readModel } from "../../src/io/model-file.js";
import { fitIdPattern } from "../../src/pii/identifier.js";
import { PRESETS } from "../../src/synthesizer/presets.js";
import { takeTrainingSample } from "../../src/synthesizer/training-sample/take.js";
import { tally } from "../../src/table/column.js";
import { collect, tableSource } from "../../src/table/stream.js";
import type { TrainingSample } from "../../src/table/training-sample.js";
import { times } from "../statistics.js";
import { failure, grid, scratchFile, scratchFolder, sharedFolder } from "../support.js";
import { cellsOf, numbersOf, smallPreset, toCsv } from "../tables.js";

const COUNT = 9000;
const trainRows = 400;
const BRIEF = { trainRows, steps: 3, seed: 1, threads: 1 } as const;

const random = new Random("large");
/** The lowest amount, the latest day and the rarest kinds each lie in a row of their own, far from the start. */
const ROWS = times(COUNT, (row) => ({
  id: `A-${10_000 + row}`,
  amount: row === 7001 ? "-512.25" : row % 7 === 0 ? "n/a" : (100 + 20 * random.normal()).toFixed(2),
  day: new Date(86_400_000 * (row === 8002 ? 25_000 : 15_000 + random.below(3000))).toISOString().slice(0, 10),
  kind: row === 8500 ? "seen only once" : row % 2000 === 1999 ? "rare" : row % 10 === 0 ? "" : `k${random.below(3)}`,
  fraud: row % 300 === 1 ? "1" : "0",
}));
const countOf = (name: keyof (typeof ROWS)[0], cell: string): number => ROWS.filter((row) => row[name] === cell).length;

const folder = sharedFolder();
const input = join(folder, "in.csv");
writeFileSync(input, toCsv(ROWS));

async function profiled(path: string, run: Run, label?: string): Promise<ProfiledTable> {
  return profileTable(
    await readDataset(path, "table", {}, run, { sampling: { rows: trainRows, label } }),
    { label },
    run,
  );
}

const usual = { ...PRESETS.default };
beforeAll(() => void Object.assign(PRESETS.default, smallPreset(16)));
afterAll(() => void Object.assign(PRESETS.default, usual));

describe.each(["csv", "parquet", "jsonl", "sqlite", "duckdb"])("a large table as %s", (extension) => {
  const path = join(folder, `in.${extension}`);
  beforeAll(async () => void (path === input || (await write(input, path, { threads: 1 }))));

  test("has exact levels, nulls and ranges in a small training sample, and passes through as it would be read whole", async () => {
    const run = new Run({ threads: 1 });
    const [whole, profile] = [await readTable(path, {}, run), await profiled(path, run)];
    const read = profile.table;
    const { counts, weights, rowNumbers } = profile.trainingSample as TrainingSample;
    expect([profile.allRows, ...counts.map(sum)]).toEqual(times(6, () => COUNT));
    expect(read.rowCount).toBeLessThan(1.3 * trainRows);
    expect(sum(weights) / COUNT).toBeCloseTo(1, 0.5);
    for (const position of [3, 4])
      expect(tally(read.columns[position], counts[position])).toEqual(tally(whole.columns[position]));
    const missing = cellsOf(whole, "amount")[0];
    expect(tally(read.columns[1], counts[1]).get(missing)).toBe(countOf("amount", "n/a"));
    expect([...rowNumbers]).toEqual(expect.arrayContaining([7001, 8002, 8500, 1999, 3999, 5999, 7999, COUNT - 1]));

    const [header, ...rows] = grid(whole);
    expect(grid(read)).toEqual([header, ...Array.from(rowNumbers, (row) => rows[row])]);
    const passed = await collect(realBatches(profile, run));
    expect(JSON.stringify(grid(passed))).toBe(JSON.stringify(grid(whole)));
    expect(passed.columns.map(({ origin }) => origin)).toEqual(whole.columns.map(({ origin }) => origin));
  });
});

test.each(["csv", "parquet"])(
  "a fast scan of %s gives the training sample that the careful reader gives",
  async (extension) => {
    const [source, run] = [await openSource(join(folder, `in.${extension}`)), new Run({ threads: 1 })];
    const careful = await takeTrainingSample({ ...source, fastScan: undefined }, { rows: trainRows }, run);
    const quick = await takeTrainingSample(
      { ...source, batches: () => expect.unreachable() },
      { rows: trainRows },
      run,
    );
    expect(grid(quick.table)).toEqual(grid(careful.table));
    expect(quick.trainingSample).toEqual(careful.trainingSample);
  },
);

test.each<[string, string, number, RegExp]>([
  ["a repeated header", "id,amount,day,kind,fraud\nA-1,1,2020-01-01,k0,0\n", 1, /repeats its header/],
  ["an empty row", ",,,,\n", 0, /no value at all/],
  ["totals", "Total,900000,,,30\n", 0, /row of totals/],
  ["another line end", "A-1,1,2020-01-01,k0,0\r\n", 1, /^/],
  ["Windows-1252", "A-1,1,2020-01-01,caf\xe9,0\n", 1, /Windows-1252/],
])("far down a large CSV file, %s is met as in a small one", async (_, ending, added, warning) => {
  // Beyond the head from which the dialect is detected.
  const text = toCsv([...ROWS, ...ROWS]) + ending;
  const run = new Run({ threads: 1 });
  const read = await profiled(scratchFile(Buffer.from(text, "latin1")), run);
  expect(read.allRows).toBe(2 * COUNT + added);
  expect(run.warnings.join()).toMatch(warning);
});

test("a fault far down a large file is reported with its place in the whole", async () => {
  await expect(fit(scratchFile(`${toCsv([...ROWS, ...ROWS])}A-1,1\n`), BRIEF)).rejects.toMatchObject(
    failure("invalid_data", /line 18002 has 2 cells/),
  );
  const schema = { columns: { fraud: { type: "boolean" as const } } };
  await expect(fit(scratchFile(`${toCsv(ROWS)}A-1,1,,,maybe\n`), { ...BRIEF, schema })).rejects.toMatchObject(
    failure("invalid_schema", /row 9001 holds "maybe"/),
  );
});

test("a key or a type that JSON shows only at its end is known from the first batch", async () => {
  const lines = [...times(COUNT, (a) => ({ a, b: null })), { a: 1, b: true, c: "late" }].map((row) =>
    JSON.stringify(row),
  );
  const batches = (await openSource(scratchFile(lines.join("\n"), "in.jsonl"))).batches(new Run(), 100);
  const kinds: unknown[] = [];
  for await (const { columns } of batches) kinds.push(columns.map(({ origin }) => origin?.kind));
  expect(kinds).toEqual(times(3, () => ["number", "boolean", "text"]));
});

test("a table of up to twice the rows is held whole", async () => {
  const table = await readTable(ROWS.slice(0, 2 * trainRows), {}, new Run());
  expect(await takeTrainingSample(tableSource(table), { rows: trainRows }, new Run())).toEqual({ table });
});

test("the model has the whole table's counts and ranges, and says where rules were checked", async () => {
  const [output, summaries] = [join(scratchFolder(), "m.relddpm"), [] as FitSummary[]];
  await fit(input, { ...BRIEF, output, rule: "amount > 0", onSummary: (summary) => summaries.push(summary) });
  const [{ spec, codecs }] = (await readModel(output)).tables;
  const kinds = spec.codecs.flatMap((codec) => (codec.kind === "category" && codec.column === 3 ? codec.levels : []));
  expect(kinds.map(({ count }) => count)).toEqual(kinds.map(({ cell }) => countOf("kind", String(cell ?? ""))));
  expect(kinds).toHaveLength(6);
  const highest = Math.max(...ROWS.map(({ amount }) => Number(amount) || 0));
  expect(codecs.find(({ columns }) => columns[0] === 1)?.scale?.range).toEqual([-512.25, highest]);
  expect(spec.standIns).toMatchObject([{ pattern: { next: "19000" } }]);
  const [{ realRows, training, warnings }] = summaries;
  expect([realRows, training?.rules?.[0].checkedRows]).toEqual([COUNT, training?.excerptRows]);
  expect(warnings.join()).toMatch(/1 real row of the \d+ that were checked, such as row 7002/);
});

test("a rare class has all its rows in the training sample, and is trained on at its real rate", async () => {
  const { table: read, trainingSample } = await profiled(input, new Run(), "fraud");
  const frauds = numbersOf(read, "fraud");
  expect(sum(frauds)).toBe(30);
  const drawn = new Split(read.rowCount, new Uint32Array(), trainingSample?.weights).draw(100_000, random, true);
  expect(sum(drawn.map((row) => frauds[row])) / drawn.length).toBeCloseTo(30 / COUNT, 2.7);
});

test("oversample writes every real row unchanged, and counts the classes exactly", async () => {
  const [output, summaries] = [join(scratchFolder(), "out.csv"), [] as OversampleSummary[]];
  const options = { ...BRIEF, label: "fraud", share: "1=0.01", guidance: 1, output };
  const made = await oversample(input, { ...options, onSummary: (summary) => summaries.push(summary) });
  expect(readFileSync(output, "utf8").startsWith(readFileSync(input, "utf8"))).toBe(true);
  expect(summaries[0].classes).toEqual([
    { value: "0", realRows: COUNT - 30, newRows: 0, probabilityFactor: 1, varied: false },
    { value: "1", realRows: 30, newRows: 61, probabilityFactor: 30 / 91, varied: false },
  ]);
  expect(new Set(cellsOf(made, "id")).size).toBe(COUNT + 61);
});

describe("made-up values beside a large table", () => {
  // Half of all codes of this form are real, and few of those are in the training sample.
  const codes = random.shuffle(
    times(26 * 26 * 10, (i) =>
      String.fromCharCode(65 + (i % 26), 48 + Math.floor(i / 676), 65 + (Math.floor(i / 26) % 26)),
    ),
  );
  const rows = times(3400, (row) => ({ code: codes[row], again: codes[row], kind: row % 20 === 0 ? "rare" : "usual" }));
  const schema = { columns: { code: { type: "id" }, again: { type: "text", unique: true } } } as const;
  const options = { ...BRIEF, trainRows: 200, schema, findRules: false };

  test.each([false, true])("oversample repeats no real one, with onlyNew %s", async (onlyNew) => {
    const made = await oversample(rows, { ...options, label: "kind", share: "rare=0.08", guidance: 1, onlyNew });
    for (const name of ["code", "again"] as const) {
      const all = [...(onlyNew ? rows.map((row) => row[name]) : []), ...cellsOf(made, name)];
      expect([all.length, new Set(all).size]).toEqual([3511, 3511]);
    }
  });

  test("nor does impute, in any batch", async () => {
    const holed = rows.map((row, i) => (i % 30 === 0 ? { ...row, code: "", again: "" } : row));
    const filled = await impute(
      scratchFile(holed.map((row) => JSON.stringify(row, (_, cell) => cell || null)).join("\n"), "in.jsonl"),
      options,
    );
    for (const name of ["code", "again"]) expect(new Set(cellsOf(filled, name)).size).toBe(rows.length);
  });

  test("a dense counter is not taken for scattered ids, however thin its training sample", () => {
    const trainingSample = times(100, (i) => 1 + i * 20_000);
    expect([fitIdPattern(trainingSample).kind, fitIdPattern(trainingSample, 2e6).kind]).toEqual(["range", "sequence"]);
  });
});

test("impute fills the nulls of every batch, and changes nothing else", async () => {
  const rows = times(COUNT, (row) => ({ a: row % 500 === 0 ? null : row % 9, b: `b${row % 4}` }));
  const path = scratchFile(rows.map((row) => JSON.stringify(row)).join("\n"), "in.jsonl");
  const filled = await impute(path, {
    ...BRIEF,
    onSummary: ({ columns }) => expect(columns).toEqual([{ name: "a", filled: 18 }]),
  });
  expect(cellsOf(filled, "a")).not.toContain(null);
  expect(numbersOf(filled, "a").map((a, row) => (row % 500 === 0 ? null : a))).toEqual(rows.map(({ a }) => a));
  expect(cellsOf(filled, "b")).toEqual(rows.map(({ b }) => b));
});
