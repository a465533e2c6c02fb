import { beforeAll, describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { buildDiffusion } from "../../src/diffusion/architectures.js";
import type { Network } from "../../src/diffusion/diffusion.js";
import { applySchema } from "../../src/pii/profile.js";
import { findClasses } from "../../src/schema/classes.js";
import { planClasses } from "../../src/synthesizer/classes.js";
import { generate } from "../../src/synthesizer/generate.js";
import { PRESETS, type Preset } from "../../src/synthesizer/presets.js";
import type { TableModel } from "../../src/synthesizer/table-model.js";
import { collect } from "../../src/table/stream.js";
import { Table } from "../../src/table/table.js";
import { distanceBetween, expectNear, share, times } from "../statistics.js";
import { fitSmall, numbersOf } from "../tables.js";

const { paper } = PRESETS;

test("the preset has the paper's sizes, schedule and budgets", () => {
  const diffusion = buildDiffusion(paper.architecture, [
    [{ kind: "rank" }],
    [{ kind: "code", counts: [1, 1, 1, 1, 1], nulls: [] }],
  ]);
  const matrices = ({ parameters }: Network): string[] =>
    Object.values(parameters).flatMap(({ shape }) => (shape.length === 2 ? [shape.join("×")] : []));
  const embeddings = ["4×128", "128×128", "128×128"];
  expect(matrices(diffusion.denoiser)).toEqual([
    ...embeddings,
    "128×512",
    "512×1024",
    "1024×1024",
    "1024×512",
    "512×4",
  ]);
  const controller = diffusion.encoder("class", { widths: paper.classController.widths, outputs: 2 });
  expect(matrices(controller)).toEqual([...embeddings, "128×512", "512×512", "512×2"]);
  expect([diffusion.layout.bit(0, 0), diffusion.layout.bit(1, 0)]).toEqual([0, 1]);

  expect(diffusion.schedule).toHaveLength(1000);
  // Halfway through the cosine schedule, ᾱ = cos²(0.508/1.008 · π/2) / cos²(0.008/1.008 · π/2).
  expectNear(1 / (1 + diffusion.schedule[500].sigma ** 2), 0.49384, 1e-5);
  expect(paper.training).toMatchObject({ rate: 0.0018, batchSize: 4096, hold: 0, warmupSteps: 0 });
  expect(paper.classController).toMatchObject({ training: { rate: 0.001, batchSize: 512 }, climbs: "probability" });
  expect([paper.steps(100), paper.controllerSteps(30_000), paper.classGuidance]).toEqual([30_000, 10_000, 8]);
  expect(paper.matchController).toMatchObject({ widths: [128, 128], training: { rate: 0.0015, batchSize: 4096 } });
  expect(paper.matchSteps(30_000)).toBe(2000);
  const decays = [paper, paper.classController, paper.matchController].map(({ training }) => training.weightDecay);
  expect(decays).toEqual([0, 1e-5, 0]);

  // A step's variance, and its shift for a gradient of 1, are β = 1 − ᾱ(t) / ᾱ(t − 1) where the signal has the scale √ᾱ.
  const [now, next] = [900, 901].map((step) => 1 / (1 + diffusion.schedule[step].sigma ** 2));
  const { noise, gain, pull } = diffusion.schedule[900];
  expectNear(noise ** 2 * next, 1 - now / next, 1e-12);
  expectNear(gain * pull * Math.sqrt(now * next), 1 - now / next, 1e-12);
});

describe("scaled down, on a mixture of three clusters", () => {
  const CLUSTERS = [
    { name: "a", x: -4, y: 0, weight: 0.5 },
    { name: "b", x: 0, y: 4, weight: 0.3 },
    { name: "c", x: 4, y: -4, weight: 0.2 },
  ];
  const random = new Random("mixture");
  const real = Table.fromObjects(
    CLUSTERS.flatMap(({ name, x, y, weight }) =>
      times(1000 * weight, () => ({ x: x + 0.5 * random.normal(), y: y + 0.5 * random.normal(), name })),
    ),
  );
  const preset: Preset = {
    ...paper,
    architecture: { kind: "paper", embedding: 32, widths: [64, 64], samplerSteps: 100 },
    training: { ...paper.training, batchSize: 256, rate: 0.01 },
    classController: {
      ...paper.classController,
      widths: [32],
      training: { ...paper.classController.training, batchSize: 128, rate: 0.01 },
    },
  };
  const run = new Run({ threads: 1 });
  const clusterOf = (row: Record<string, unknown>): string | undefined =>
    CLUSTERS.find(({ x, y }) => Math.hypot(Number(row.x) - x, Number(row.y) - y) < 2)?.name;
  let model: TableModel;
  beforeAll(async () => {
    model = await fitSmall(real, 3000, preset);
  });

  test("it recovers the distribution, and draws invalid codes again", async () => {
    const drawn = await collect(generate(model, { count: 1024, key: [1] }, run));
    const rows = drawn.toObjects();
    expect(new Set(rows.map(({ name }) => name))).toEqual(new Set(["a", "b", "c"]));
    for (const { name, weight } of CLUSTERS)
      expectNear(
        share(rows, (row) => clusterOf(row) === name),
        weight,
        0.08,
        name,
      );
    for (const name of ["x", "y"])
      expect(distanceBetween(numbersOf(drawn, name), numbersOf(real, name))).toBeLessThan(0.1);
    // The model gets about 93% right, which is four standard errors above the bound for 1,024 rows.
    expect(share(rows, (row) => clusterOf(row) === row.name)).toBeGreaterThan(0.9);
  });

  test("its guidance picks the requested cluster", async () => {
    const { columns } = applySchema(real);
    const classes = findClasses(columns[2]);
    const order = { columns, label: 2, classes, wanted: [0, 128, 128], preset, budget: { steps: 400 }, key: [1] };
    const { batches } = await planClasses(model, { ...order, guidance: paper.classGuidance }, run);
    const rows = [];
    for await (const batch of batches) rows.push(...batch.rows.toObjects());
    expect(share(rows.slice(0, 128), (row) => clusterOf(row) === "b")).toBeGreaterThan(0.8);
    expect(share(rows.slice(128), (row) => clusterOf(row) === "c")).toBeGreaterThan(0.8);
  });
});
