import { beforeAll, describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { applySchema } from "../../src/pii/profile.js";
import { fitTable } from "../../src/synthesizer/fit.js";
import { generate, type Request } from "../../src/synthesizer/generate.js";
import { GivenCells } from "../../src/synthesizer/given.js";
import { TableModel } from "../../src/synthesizer/table-model.js";
import { buildCells, type Cell } from "../../src/table/column.js";
import { collect } from "../../src/table/stream.js";
import { Table } from "../../src/table/table.js";
import { mapNamed } from "../../src/tensor/graph.js";
import { countOpenPrograms } from "../../src/tensor/program.js";
import { correlation, deviation, distanceBetween, expectNear, mean, share, times } from "../statistics.js";
import { failure, grid } from "../support.js";
import { cellsOf, fitSmall, numbersOf, smallPreset } from "../tables.js";

const draw = (model: TableModel, request: Omit<Request, "key">): Promise<Table> =>
  collect(generate(model, { key: [1], ...request }, new Run({ threads: 1 })));

test("a fit on two threads equals one on one thread", async () => {
  const real = applySchema(Table.fromObjects(times(300, (row) => ({ x: Math.sin(row), kind: `k${row % 3}` }))));
  const settings = { name: "data", preset: smallPreset(16), steps: 620, key: [1], findRules: false };
  const [one, two] = await Promise.all([1, 2].map((threads) => fitTable(real, settings, new Run({ threads }))));
  expect(two.model.spec.rankMaps).toHaveLength(1);
  expect([two.model.spec, two.model.weights]).toEqual([one.model.spec, one.model.weights]);
});

describe("a model of two correlated normals and the sign of the first", () => {
  const random = new Random("normals");
  // A conditional is learned from the rows near its value. With 3,000 in all, its deviation can be off by 0.1.
  const real = Table.fromObjects(
    times(12_000, () => {
      const x = random.normal();
      return { x, y: 0.8 * x + 0.6 * random.normal(), side: x > 0 ? "right" : "left" };
    }),
  );
  let model: TableModel;
  beforeAll(async () => {
    model = await fitSmall(real, 2000);
  });

  /** Even rows are given the first cell in the named column, and odd rows the second. */
  function drawGiven(name: string, cells: readonly Cell[]): Promise<Table> {
    const given = real.columnNames.map((own) => (own === name ? buildCells(2, (row) => cells[row]) : undefined));
    return draw(model, { count: 6000, reveal: new GivenCells(model, given).reveal, caseOf: (row) => row % 2 });
  }
  const alternate = <T>(values: T[], which: number): T[] => values.filter((_, row) => row % 2 === which);

  test("gives their joint distribution", async () => {
    const drawn = await draw(model, { count: 2000 });
    for (const name of ["x", "y"])
      expect(distanceBetween(numbersOf(drawn, name), numbersOf(real, name))).toBeLessThan(0.07);
    expectNear(correlation(numbersOf(drawn, "x"), numbersOf(drawn, "y")), 0.8, 0.07);
    expect(share(drawn.toObjects(), ({ x, side }) => Number(x) > 0 === (side === "right"))).toBeGreaterThan(0.92);
  });

  test("gives the conditional distribution of a known number", async () => {
    const known = [1, -0.75];
    const drawn = await drawGiven("x", known);
    for (const [which, x] of known.entries()) {
      const ys = alternate(numbersOf(drawn, "y"), which);
      expectNear(mean(alternate(numbersOf(drawn, "x"), which)), x, 0.01, "x");
      expectNear(mean(ys), 0.8 * x, 0.15, "mean");
      expectNear(deviation(ys), 0.6, 0.1, "deviation");
      expect(share(alternate(cellsOf(drawn, "side"), which), (side) => x > 0 === (side === "right"))).toBeGreaterThan(
        0.9,
      );
    }
  });

  test("gives the conditional distribution of a known category", async () => {
    const known = ["right", "left"];
    const drawn = await drawGiven("side", known);
    for (const [which, side] of known.entries()) {
      const expected = real
        .toObjects()
        .filter((row) => row.side === side)
        .map(({ y }) => Number(y));
      expect(new Set(alternate(cellsOf(drawn, "side"), which))).toEqual(new Set([side]));
      expect(distanceBetween(alternate(numbersOf(drawn, "y"), which), expected)).toBeLessThan(0.1);
    }
  });

  test("gives a row by its position, however many follow, and does not repeat itself from block to block", async () => {
    const count = model.diffusion.blockSize + 50;
    const [few, many] = [await draw(model, { count: 7 }), await draw(model, { count })];
    expect(grid(few)).toEqual(grid(many).slice(0, 8));
    expect(new Set(grid(many).slice(1).map(String)).size).toBe(count);
  });

  test("gives an error, never NaN, if its weights overflow", async () => {
    const broken = new TableModel(
      model.spec,
      mapNamed(model.weights, (values) => values.map((value) => value * 1e30)),
    );
    await expect(draw(broken, { count: 5 })).rejects.toMatchObject(failure("unsatisfiable", /invalid rows/));
    expect(countOpenPrograms()).toBe(0);
  });
});

test("training on a small table stops before its budget, and the reported steps repeat it", async () => {
  const random = new Random("noise");
  const table = Table.fromObjects(times(100, () => Object.fromEntries(times(10, (i) => [`c${i}`, random.normal()]))));
  const preset = { ...smallPreset(), steps: () => 20_000 };
  const { model, training } = await fitTable(
    applySchema(table),
    { name: "data", preset, key: [1] },
    new Run({ threads: 1 }),
  );
  expect(training.stoppedBy).toBe("validation");
  expect((await fitSmall(table, training.steps, preset)).weights).toEqual(model.weights);
});
