import { beforeAll, describe, expect, test } from "vitest";
import { Model } from "../../src/api/model.js";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import {
  type Data,
  type OversampleOptions,
  type OversampleSummary,
  oversample,
  type Row,
  Table,
} from "../../src/index.js";
import { applySchema } from "../../src/pii/profile.js";
import { findClasses } from "../../src/schema/classes.js";
import { planClasses } from "../../src/synthesizer/classes.js";
import { PRESETS } from "../../src/synthesizer/presets.js";
import { distanceBetween, expectNear, mean, share, times } from "../statistics.js";
import { failure, grid } from "../support.js";
import { cellsOf, customers, fitSmall, textTable } from "../tables.js";

const BRIEF = { preset: "fast", steps: 10 } as const;

async function balance(
  data: Data,
  options: OversampleOptions,
): Promise<{ table: Table; added: Row[]; summary: OversampleSummary; phases: string[] }> {
  const summaries: OversampleSummary[] = [];
  const phases = new Set<string>();
  const table = await oversample(data, {
    seed: 1,
    ...options,
    onSummary: (summary) => summaries.push(summary),
    onProgress: ({ phase }) => phases.add(phase),
  });
  const [summary] = summaries;
  return { table, added: table.toObjects().slice(table.rowCount - summary.newRows), summary, phases: [...phases] };
}

function counts(values: readonly unknown[]): Map<unknown, number> {
  return new Map([...new Set(values)].map((value) => [value, values.filter((other) => other === value).length]));
}

describe("with a model of two overlapping classes", () => {
  const random = new Random("overlap");
  const makeRow = (row: number) => {
    const [rare, y] = [row % 5 === 0, random.normal()];
    return { x: random.normal() + (rare ? 1.5 : 0), y, kind: rare ? "rare" : "common", band: y > 1 ? "high" : "low" };
  };
  const rows = times(2000, makeRow);
  const manyRows = times(20_000, makeRow);
  const xsOf = (some: readonly Row[]): number[] => some.map(({ x }) => Number(x));
  const rareXs = xsOf(rows.filter(({ kind }) => kind === "rare"));
  let model: Model;
  beforeAll(async () => {
    model = new Model([await fitSmall(Table.fromObjects(rows), 700)]);
  });

  test("guidance 0 ignores the class, 1 is faithful to it, and more is more typical of it", async () => {
    const xsAt = async (guidance: number): Promise<number[]> =>
      xsOf((await balance(rows, { model, label: "kind", guidance, steps: 150 })).added);
    expect(distanceBetween(await xsAt(0), xsOf(rows))).toBeLessThan(0.08);
    expect(distanceBetween(await xsAt(1), rareXs)).toBeLessThan(0.12);
    expect(mean(await xsAt(3))).toBeGreaterThan(mean(rareXs) + 0.3);
  });

  test("by default, new rows keep to where calling a row rare raises F1", async () => {
    // For these two normals, F1 is highest at 0.60, and so a chance of 1.1 · 0.30 is reached at x = 1.2.
    const chosen = await balance(manyRows, { model, label: "kind", share: "rare=0.28", steps: 150 });
    expect(chosen.summary).toMatchObject({ selective: true, guidance: expect.toSatisfy((w) => w >= 1 && w <= 1.25) });
    expect(share(xsOf(chosen.added), (x) => x < 0.6)).toBeLessThan(0.03);
    // An exact model would give 0.19, and this one gives about 0.15, with a standard error of 0.008 in 2,222 rows.
    expect(share(xsOf(chosen.added), (x) => x < 1.5)).toBeGreaterThan(0.15 - 4 * 0.008);
    const plain = await balance(rows, { model, label: "kind", guidance: 1 });
    expect(plain.summary).toMatchObject({ selective: false, guidance: 1 });
    expect(share(xsOf(plain.added), (x) => x < 0.6)).toBeGreaterThan(0.12);
  });

  test("the new rows of a small class are variations of its real ones, unless a guidance is given", async () => {
    // The model has learned nothing of these rows' `y`, so new rows can have it from them alone.
    const own = rows.filter(({ kind, y }) => kind === "rare" && y < -1).slice(0, 10);
    const few = [...own, ...rows.filter(({ kind }) => kind === "common").slice(0, 600)];
    const lowShare = (added: Row[]): number => share(added, ({ y }) => Number(y) < -1);
    const varied = await balance(few, { model, label: "kind", onlyNew: true });
    expect(varied.summary).toMatchObject({ guidance: 1, classes: [{ varied: false }, { varied: true, newRows: 590 }] });
    expect(varied.summary.warningDetails).toMatchObject([{ code: "varied_real_rows", column: "kind" }]);
    // Before any is passed over, 0.4 of them keep `y`, and 0.16 of the others fall there by chance.
    expect(lowShare(varied.added)).toBeGreaterThan(0.5);
    expect(share(varied.added, ({ x, y }) => own.some((real) => real.x === x || real.y === y))).toBeLessThan(0.05);

    const plain = await balance(few, { model, label: "kind", onlyNew: true, guidance: 1 });
    expect(plain.summary).toMatchObject({
      selective: false,
      classes: [{ varied: false }, { varied: false }],
      warnings: [],
    });
    expect(lowShare(plain.added)).toBeLessThan(0.25);
  });

  test("a class is small by its rows in the whole table, so that a fold of --compare gets the output's method", async () => {
    const { columns } = applySchema(Table.fromObjects(rows.slice(0, 750)));
    const part = { columns, label: 2, classes: findClasses(columns[2]), wanted: [0, 1] };
    const variedWith = async (wholeCounts?: number[]) => {
      const request = { ...part, wholeCounts, preset: PRESETS.fast, budget: { steps: 1 }, key: [1] };
      return (await planClasses(model.tables[0], request, new Run({ threads: 1 }))).varied;
    };
    expect([await variedWith(), await variedWith([1000, 250])]).toEqual([
      [false, true],
      [false, false],
    ]);
  });

  test("a second label trains a controller alone", async () => {
    const { added, phases, summary } = await balance(rows, { model, label: "band", guidance: 2, steps: 100 });
    expect(phases).toEqual(["training the controller", "sampling"]);
    expect(summary.training).toMatchObject({ steps: 100 });
    expect(new Set(added.map(({ band }) => band))).toEqual(new Set(["high"]));
    expect(share(added, ({ y }) => Number(y) > 1)).toBeGreaterThan(0.9);
  });

  test("a label that the model has never seen is met by the controller, in the data's order of columns", async () => {
    const blind = new Model([await fitSmall(Table.fromObjects(rows.map(({ x, y }) => ({ x, y }))), 50)]);
    const relabelled = rows.map(({ x, y, kind }) => ({ y, fresh: kind === "rare", x }));
    const { table, added } = await balance(relabelled, { model: blind, label: "fresh", guidance: 1, steps: 200 });
    expect(table.columnNames).toEqual(["y", "fresh", "x"]);
    expect(counts(added.map(({ fresh }) => fresh))).toEqual(new Map([[true, 1200]]));
    expectNear(mean(xsOf(added)), mean(rareXs), 0.25);
  });

  test("real rows come first and unchanged, the mark tells them apart, and onlyNew leaves them out", async () => {
    const options = { model, label: "kind", steps: 5, mark: "synthetic" };
    const { table, added, summary } = await balance(rows, options);
    expect(table.toObjects().slice(0, 2000)).toEqual(rows.map((row) => ({ ...row, synthetic: false })));
    expect(counts(added.map(({ kind, synthetic }) => `${kind} ${synthetic}`))).toEqual(new Map([["rare true", 1200]]));
    expect(summary).toMatchObject({
      realRows: 2000,
      newRows: 1200,
      rows: 3200,
      classes: [
        { value: "common", realRows: 1600, newRows: 0, probabilityFactor: 1 },
        { value: "rare", realRows: 400, newRows: 1200, probabilityFactor: 0.25 },
      ],
      warnings: [],
    });
    const alone = await balance(rows, { ...options, onlyNew: true });
    expect(alone.table.toObjects()).toEqual(added);
    expect(alone.summary.rows).toBe(1200);
  });
});

test("a model of a file gives objects new rows of their own types", async () => {
  const text = customers(60);
  const file = textTable(
    Object.fromEntries(Object.keys(text[0]).map((name) => [name, text.map((row) => row[name] || null)])),
  );
  const objects = file.toObjects();
  const { added } = await balance(objects, { model: new Model([await fitSmall(file, 5)]), label: "churned" });
  const typesIn = (some: Row[]): Set<string> =>
    new Set(some.flatMap(Object.entries).map(([name, value]) => `${name}: ${value === null ? null : typeof value}`));
  expect(typesIn(added)).toEqual(typesIn(objects));
});

test("unlabelled rows are kept, and counted in a warning", async () => {
  const rows = times(30, (x) => ({ x, label: x < 20 ? "a" : x < 26 ? "b" : x < 29 ? null : "?" }));
  const { table, summary } = await balance(rows, { ...BRIEF, label: "label" });
  expect(table.toObjects().slice(0, 30)).toEqual(rows);
  expect(cellsOf(table, "label").slice(30)).toEqual(times(14, () => "b"));
  expect(summary.warnings).toEqual([expect.stringMatching(/"label" is missing in 4 rows/)]);
});

test.each([
  [0, 1],
  [false, true],
  ["01", "1"],
  [2n, 3n],
])("a label of %s and %s keeps its type, with a class of three rows", async (common, rare) => {
  const { added } = await balance(
    times(10, (x) => ({ x, label: x < 7 ? common : rare })),
    { ...BRIEF, label: "label" },
  );
  expect(added.map(({ label }) => label)).toEqual(times(4, () => rare));
});

test.each([
  ["ten named classes", 10, (which: number): string | number => `class ${which}`],
  ["fifteen numbered classes", 15, (which: number): string | number => which],
])("%s are each filled with rows of their own", async (_, classCount, nameOf) => {
  const random = new Random("classes");
  const rows = times(classCount, (which) =>
    times(20 + 4 * which, () => ({ x: 10 * which + random.normal(), label: nameOf(which) })),
  ).flat();
  const model = new Model([await fitSmall(Table.fromObjects(rows), 600)]);
  const { table, added } = await balance(rows, { model, label: "label", steps: 150 });
  expect([...counts(cellsOf(table, "label")).values()]).toEqual(times(classCount, () => 16 + 4 * classCount));
  expect(share(added, ({ x, label }) => nameOf(Math.round(Number(x) / 10) + 0) === label)).toBeGreaterThan(0.6);
});

test("balanced classes give the input and a note, without training", async () => {
  const input = textTable({ x: ["1.0", "2", "03", "4"], label: ["a", "b", "a", "b"] });
  const { table, summary, phases } = await balance(input, { label: "label" });
  expect(grid(table)).toEqual(grid(input));
  expect(summary.warnings).toEqual([expect.stringMatching(/balanced already/)]);
  expect(phases).toEqual([]);
});

test("a table of the label alone is filled up", async () => {
  const { added } = await balance(
    [..."aaab"].map((label) => ({ label })),
    { ...BRIEF, label: "label" },
  );
  expect(added).toEqual([{ label: "b" }, { label: "b" }]);
});

test("the steps that a cap on time reports repeat the rows", async () => {
  const options = { label: "churned", preset: "fast" } as const;
  const capped = await balance(customers(50), { ...options, steps: 1e9, maxTime: "200ms" });
  expect(capped.summary.training?.stoppedBy).toBe("time");
  expect((await balance(customers(50), { ...options, steps: capped.summary.training?.steps })).added).toEqual(
    capped.added,
  );
});

test("a label is required", async () => {
  await expect(oversample(customers(10), {} as OversampleOptions)).rejects.toMatchObject(
    failure("invalid_option", /needs --label/),
  );
});

test("new rows keep the constants and categories of a small class", async () => {
  const random = new Random("constants");
  const common = times(300, () => ({
    label: "ok",
    port: random.below(60_000),
    protocol: ["tcp", "udp", "icmp"][random.below(3)],
    flag: "abcde"[random.below(5)],
    size: random.below(1500),
    seconds: random.uniform(),
  }));
  const rare = times(8, (row) => ({
    label: "attack",
    port: 31_337,
    protocol: "udp",
    flag: "ab"[row % 2],
    size: 404,
    seconds: random.uniform(),
  }));
  const { added } = await balance([...common, ...rare], { label: "label", preset: "fast", seed: 1 });
  expect(new Set(added.map(({ port, protocol, size }) => [port, protocol, size].join()))).toEqual(
    new Set(["31337,udp,404"]),
  );
  expect(new Set(added.map(({ flag }) => flag))).toEqual(new Set(["a", "b"]));
  expect(new Set(added.map(({ seconds }) => seconds)).size).toBeGreaterThan(100);
});

test("a small class may get a category that it lacks by chance, but not one that it plainly avoids", async () => {
  const common = times(400, (row) => ({ label: "ok", town: row % 2 ? "capital" : `town ${row % 40}`, x: row % 7 }));
  const rare = times(12, (row) => ({ label: "odd", town: `town ${2 * row}`, x: row % 7 }));
  const { added } = await balance([...common, ...rare], { label: "label", ...BRIEF });
  const towns = new Set(added.map(({ town }) => town));
  expect(towns.size).toBeGreaterThan(12);
  expect(towns).not.toContain("capital");
});

test("data that is unlike the given model's is refused or warned of", async () => {
  const rows = (cell: (row: number) => number | string) =>
    times(100, (row) => ({ label: row % 5 ? "a" : "b", x: cell((row * 37) % 100) }));
  const model = new Model([await fitSmall(Table.fromObjects(rows((x) => x)), 2)]);
  const warningsFor = async (data: Data) => {
    const warnings: string[] = [];
    await oversample(data, { model, label: "label", guidance: 1, onWarning: (text) => warnings.push(text) });
    return warnings;
  };
  expect(await warningsFor(rows((x) => x))).toEqual([]);
  expect(await warningsFor(rows((x) => x + 1000))).toEqual([expect.stringMatching(/in "x", many values lie outside/)]);
  await expect(warningsFor(rows((x) => `w${x % 3}`))).rejects.toMatchObject(
    failure("invalid_data", /"x" as integer.*"w0"/),
  );
});
