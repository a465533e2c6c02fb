import { beforeAll, describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { buildDiffusion } from "../../src/diffusion/architectures.js";
import { distill } from "../../src/diffusion/distill.js";
import { KnownCells } from "../../src/diffusion/known.js";
import { Sampler } from "../../src/diffusion/sampler.js";
import { forEachStep, studentOf } from "../../src/diffusion/student.js";
import { decodeModel, encodeModel } from "../../src/io/model-file.js";
import { applySchema } from "../../src/pii/profile.js";
import { fitTable } from "../../src/synthesizer/fit.js";
import { generate, type Request } from "../../src/synthesizer/generate.js";
import { TableModel } from "../../src/synthesizer/table-model.js";
import { collect } from "../../src/table/stream.js";
import { Table } from "../../src/table/table.js";
import { mapNamed } from "../../src/tensor/graph.js";
import { initialWeights } from "../../src/tensor/layers.js";
import type { Arrays } from "../../src/tensor/program.js";
import { expectAllNear, expectNear, mean, share, times } from "../statistics.js";
import { cellsOf, numbersOf, smallPreset } from "../tables.js";

const runWith = (sampler?: Run["sampler"]): Run => Object.assign(new Run({ threads: 1 }), { sampler });

test("the flow of an untrained denoiser leaves normal scores as they are, and gives each level its share", async () => {
  const code = { kind: "code", counts: [60, 30, 10], nulls: [] } as const;
  const diffusion = buildDiffusion(smallPreset(8).architecture, [[{ kind: "rank" }], [code]]);
  const { layout, schedule, denoiser } = diffusion;
  const student = { levels: times(11, (i) => Math.tan(((11 - i) * Math.PI) / 24)) };
  const weights = forEachStep(student, initialWeights(denoiser.parameters, new Random(1)));
  const setup = { layout, schedule, guides: [], denoise: () => expect.unreachable() };
  const sampler = new Sampler({ ...setup, student: studentOf(diffusion, student, weights) }, runWith());
  const size = 8192;
  const { rows } = await sampler.draw(
    size,
    { known: new KnownCells(layout, size).arrays, conditions: [] },
    new Random(2),
  );
  await sampler.release();
  const scoresOf = (values: Float32Array): number[] => times(size, (row) => values[row * layout.width]);
  expectAllNear(scoresOf(rows), scoresOf(new Random(2).fillNormal(new Float32Array(rows.length))), 1e-4);
  const codes = [...layout.read(rows, size)[1]];
  expectAllNear(
    times(3, (level) => share(codes, (own) => own === level)),
    [0.6, 0.3, 0.1],
    0.02,
  );
});

describe("a distilled model", () => {
  const random = new Random("distill");
  // The context decides the side, and the kind decides whether y follows x or mirrors it.
  const sideOf = (row: number): number => row % 2;
  const real = Table.fromObjects(
    times(3000, (row) => {
      const [x, kind] = [random.normal(), ["same", "mirrored", "flat"][random.below(3)]];
      const y = { same: x, mirrored: -x, flat: 0 }[kind] as number;
      return { x, y: y + 0.15 * random.normal(), kind, side: sideOf(row) ? "left" : "right" };
    }),
  );
  const context = { width: 1, describe: (row: number, into: Float32Array) => void into.fill(sideOf(row)) };
  const fit = (steps: number, sampler?: Run["sampler"]) =>
    fitTable(
      applySchema(real),
      { name: "data", preset: smallPreset(), steps, key: [1], findRules: false, context },
      runWith(sampler),
    );
  const draw = (from: TableModel, sampler?: Run["sampler"], request: Partial<Request> = {}): Promise<Table> =>
    collect(generate(from, { count: 2048, key: [2], context, caseOf: (row) => row, ...request }, runWith(sampler)));
  /** The share of rows whose y is near where their kind puts it. */
  const fitting = (table: Table): number => {
    const [x, y, kinds] = [numbersOf(table, "x"), numbersOf(table, "y"), cellsOf(table, "kind")];
    const slopes: Record<string, number> = { same: 1, mirrored: -1, flat: 0 };
    return share(
      times(table.rowCount, (row) => Math.abs(y[row] - slopes[String(kinds[row])] * x[row])),
      (gap) => gap < 0.3,
    );
  };
  let model: TableModel;
  beforeAll(async () => {
    const fitted = await fit(1000, "short");
    expect(fitted.training.shortSteps).toBe(4);
    model = fitted.model;
  }, 120_000);

  test("keeps the dependence and the context of the long sampler's rows", async () => {
    const [short, long] = [await draw(model), await draw(model, "long")];
    expect(numbersOf(short, "x")).not.toEqual(numbersOf(long, "x"));
    expect(fitting(long)).toBeGreaterThan(0.85);
    expect(fitting(short)).toBeGreaterThan(fitting(long) - 0.03);
    const sides = cellsOf(short, "side").map((side, row) => (side === "left") === (sideOf(row) === 1));
    expect(share(sides, Boolean)).toBeGreaterThan(0.98);
  });

  test("keeps known cells and masks", async () => {
    const [[x], [kind]] = [model.partsOf(0), model.partsOf(2)];
    const levels = model.cellsOf(2);
    const present = Uint8Array.from(levels, (level) => Number(level !== "flat"));
    const reveal: Request["reveal"] = (_, known, row) => {
      known.fix(row, x, 1);
      known.restrict(row, kind, present);
    };
    const rows = await draw(model, "short", { reveal });
    expectAllNear(
      numbersOf(rows, "x"),
      times(2048, () => 1),
      0.1,
    );
    expect(new Set(cellsOf(rows, "kind"))).toEqual(new Set(["same", "mirrored"]));
    const kinds = cellsOf(rows, "kind");
    expectNear(mean(numbersOf(rows, "y").map((y, row) => (kinds[row] === "same" ? y : -y))), 1, 0.1);
  });

  test("leaves guidance and known cells to the long sampler, unless told otherwise", async () => {
    const plain = new TableModel({ ...model.spec, student: undefined }, model.weights);
    const reveal: Request["reveal"] = (_, known, row) => void known.fix(row, model.partsOf(0)[0], 1);
    for (const request of [{ guidance: 2 }, { reveal }]) {
      const few = { ...request, count: 16 };
      expect(await draw(model, undefined, few)).toEqual(await draw(plain, undefined, few));
    }
  });

  test("gives the same rows from its file", async () => {
    const [stored] = decodeModel(encodeModel({ tables: [model] }), "the model").tables;
    expect(await draw(stored, undefined, { count: 16 })).toEqual(await draw(model, undefined, { count: 16 }));
  });

  test("is dropped if its student strays from the teacher", async () => {
    const { diffusion } = model;
    const data = { count: real.rowCount, parts: model.encode(real.columns), context };
    // Random weights give a flow that is far too rough for four steps.
    const stirred = mapNamed(diffusion.denoiser.parameters, ({ shape }) => ({ shape, spread: 0.3 }));
    const studentFrom = (weights: Arrays) =>
      distill(diffusion, weights, 4, { key: [1], run: runWith(), data, isForced: false });
    expect(await studentFrom(initialWeights(stirred, new Random(1)))).toBeUndefined();
    expect(await studentFrom(initialWeights(diffusion.denoiser.parameters, new Random(1)))).toBeDefined();
  });

  test("is not made by a short run, and asking such a model for it is a warning", async () => {
    const { model: brief } = await fit(5);
    const run = runWith("short");
    await collect(generate(brief, { count: 1, key: [1] }, run));
    expect([brief.spec.student, run.warnings]).toEqual([
      undefined,
      [expect.stringMatching(/^--sampler short has no effect/)],
    ]);
  });
});
