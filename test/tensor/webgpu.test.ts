/** WebGPU against the CPU. `.ci/run` provides lavapipe for it, a Vulkan driver that needs no GPU. */

import { join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import type { Device } from "../../src/base/device.js";
import { RelddpmError } from "../../src/base/error.js";
import { Random } from "../../src/base/random.js";
import { type Checkpoint, Run, type Snapshot } from "../../src/base/run.js";
import { buildDiffusion } from "../../src/diffusion/architectures.js";
import type { Trained } from "../../src/diffusion/checkpoint.js";
import { KnownCells } from "../../src/diffusion/known.js";
import { type Guide, Sampler } from "../../src/diffusion/sampler.js";
import { type Objective, train } from "../../src/diffusion/train.js";
import { compileAdam, initialState } from "../../src/tensor/adam.js";
import { gradients } from "../../src/tensor/gradient.js";
import { constant, mapNamed, type Named, prefixed, sizeOf, type Tensor } from "../../src/tensor/graph.js";
import { frozen, initialWeights, linear, linearParameters } from "../../src/tensor/layers.js";
import { logSoftmax, mul, silu, square, sub, total } from "../../src/tensor/ops.js";
import { countOpenBuffers, countOpenPrograms } from "../../src/tensor/program.js";
import { MAIN } from "../cli/support.js";
import { expectAllNear, times } from "../statistics.js";
import { failure } from "../support.js";
import { smallPreset } from "../tables.js";
import { CASES, flat, shapeOf } from "./cases.js";
import { runOnce } from "./support.js";

const isExpected = process.env.CI === "true" && process.platform === "linux" && process.arch === "x64";
const skipped = !process.env.VK_ICD_FILENAMES && !isExpected;

const on = (device: Device): Run => new Run({ device, threads: 1 });

async function onBoth<Result>(work: (run: Run) => Promise<Result>): Promise<[gpu: Result, cpu: Result]> {
  return [await work(on("webgpu")), await work(on("cpu"))];
}

describe.skipIf(skipped)("WebGPU, with the Vulkan driver that VK_ICD_FILENAMES names", () => {
  afterEach(() => expect([countOpenPrograms(), countOpenBuffers()]).toEqual([0, 0]));

  test("gives the values and gradients of every operator", async () => {
    const cases = Object.entries(CASES).flatMap(([operator, own]) =>
      own.map(([name, apply, inputs]) => ({ name: `${operator} ${name}`, apply, inputs })),
    );
    const given = Object.fromEntries(
      cases.flatMap(({ name, inputs }) => inputs.map((values, i) => [`${name}/${i}`, values])),
    );
    const trace = (tensors: Named<Tensor>): Named<Tensor> => {
      const outputs = cases.map(({ name, apply, inputs }) => {
        const own = inputs.map((_, i) => tensors[`${name}/${i}`]);
        const y = apply(...own);
        const weights = times(sizeOf(y.shape), (i) => 0.5 + i / 8);
        const derivatives = gradients(total(mul(y, constant(weights, y.shape))), Object.fromEntries(own.entries()));
        return prefixed(name, { y, ...derivatives });
      });
      return Object.assign({}, ...outputs);
    };
    const arrays = mapNamed(given, (values) => Float32Array.from(flat(values)));
    const [gpu, cpu] = await onBoth((run) => runOnce(mapNamed(given, shapeOf), arrays, trace, run));
    for (const name of Object.keys(cpu)) expectAllNear(gpu[name], cpu[name], 1e-4, name);
  });

  test("keeps one state on the device, which can be read and replaced", async () => {
    const optimiser = await compileAdam(
      { weights: { w: [2] }, batch: { x: [2] } },
      ({ w }, { x }) => total(mul(w, x)),
      { beta1: 0.5, beta2: 0.5, weightDecay: 0 },
      on("webgpu"),
    );
    const [batch, start] = [{ x: Float32Array.of(1, 2) }, initialState({ w: Float32Array.of(0, 1) })];
    optimiser.load(start);
    // The gradient is constant, so each step lowers both weights by the rate.
    for (let step = 0; step < 3; step++) {
      expect(await optimiser.step(batch, 1)).toBeCloseTo(2 - 3 * step, 4);
      expect(countOpenBuffers()).toBe(3);
    }
    const { weights, first, second } = await optimiser.read();
    expectAllNear([...weights.w, ...first.w, ...second.w], [-3, -2, 1.75, 3.5, 1.75, 7], 1e-4);
    optimiser.load(start);
    expect(countOpenBuffers()).toBe(0);
    expect(await optimiser.read()).toEqual(start);
    await optimiser.step(batch, 1);
    await optimiser.release();
  });

  describe("training", () => {
    const settings = { batchSize: 4, rate: 0.05, warmupSteps: 2, hold: 0.5, beta1: 0.9, beta2: 0.99, weightDecay: 0.1 };
    const x = new Random("x").fillNormal(new Float32Array(16));
    // The held-out targets lie the other way, so validation only gets worse.
    const objective: Objective = {
      parameters: linearParameters("only", 4, 4),
      shapes: { x: [4, 4], y: [4, 4] },
      loss: (weights, { x, y }) => total(square(sub(silu(linear(weights, "only", x)), y))),
      batch: (random) => ({ x, y: random.fillNormal(new Float32Array(16), 0.1).map((noise) => noise + 3) }),
      validation: { batches: [{ x, y: new Float32Array(16).fill(-3) }], slack: 0, firstStep: 6 },
    };
    const fit = (run: Run, stopEarly = false): Promise<Trained> =>
      train(objective, settings, { steps: 30, stopEarly, seconds: 1e6 }, { key: [1], phase: "training", run });

    test.each([
      ["steps", false],
      ["validation", true],
    ])("that is stopped by %s ends where the CPU's does", async (stoppedBy, stopEarly) => {
      const [gpu, cpu] = await onBoth((run) => fit(run, stopEarly));
      expect(gpu).toMatchObject({ steps: cpu.steps, stoppedBy });
      for (const name of Object.keys(cpu.weights)) expectAllNear(gpu.weights[name], cpu.weights[name], 1e-4, name);
    });

    test("goes on from a checkpoint, its own or the CPU's, after an abort that frees its buffers", async () => {
      const keep = (run: Run, kept: { snapshot?: () => Snapshot }): Run => {
        const checkpoint: Checkpoint = {
          recall: () => kept.snapshot?.(),
          note: async (_, snapshot) => void Object.assign(kept, { snapshot }),
          refuse: (cause) => new RelddpmError("invalid_checkpoint", cause),
        };
        return Object.assign(run, { checkpoint });
      };
      const whole = await fit(on("webgpu"));
      for (const device of ["webgpu", "cpu"] as const) {
        const [kept, stop] = [{}, new AbortController()];
        const run = new Run({ device, signal: stop.signal, onProgress: ({ done }) => done === 10 && stop.abort() });
        await expect(fit(keep(run, kept))).rejects.toMatchObject(failure("aborted", /aborted/));
        const { weights } = await fit(keep(on("webgpu"), kept));
        const tolerance = device === "cpu" ? 1e-4 : 0;
        for (const name of Object.keys(weights)) expectAllNear(weights[name], whole.weights[name], tolerance, name);
      }
    });
  });

  test("draws the CPU's rows from the default denoiser, with known cells and a guide", async () => {
    const diffusion = buildDiffusion({ ...smallPreset(8).architecture, samplerSteps: 5 }, [
      [{ kind: "rank" }],
      [{ kind: "code", counts: [50, 30, 20], nulls: [] }],
    ]);
    const { layout, schedule, denoiser } = diffusion;
    const encoder = diffusion.encoder("class", { widths: [8], outputs: 2 }, []);
    const [own, steering] = [denoiser, encoder].map(({ parameters }) => {
      const stirred = mapNamed(parameters, ({ shape }) => ({ shape, spread: 0.3 }));
      return frozen(parameters, initialWeights(stirred, new Random("weights")));
    });
    const guide: Guide = {
      weight: 2,
      controller: {
        conditionWidth: 2,
        score: (rows, wanted) => mul(logSoftmax(encoder.apply(steering, rows)), wanted),
      },
    };
    const known = new KnownCells(layout, 8);
    known.fix(0, 0, 1.25);
    known.fix(1, 1, 2);
    const buffers = new Set<number>();
    /** The rows and log weights of a block for each of `wanted`, from a sampler that expects so many `draws`. */
    const draw = async (run: Run, wanted: number[][], draws = 1): Promise<number[]> => {
      const guides = [{ ...guide, isProposal: true }];
      const sampler = new Sampler(
        { layout, schedule, denoise: (rows) => denoiser.apply(own, rows), guides },
        run,
        draws,
      );
      const onStep = (): void => void (run.device === "webgpu" && buffers.add(countOpenBuffers()));
      const blocks = wanted.map((each, i) => {
        const conditions = [Float32Array.from(times(8, () => each).flat())];
        return sampler.draw(8, { known: known.arrays, conditions }, new Random("draw", i), { onStep });
      });
      const results = await Promise.all(blocks).finally(() => sampler.release());
      return results.flatMap(({ rows, logWeights }) => [...rows, ...logWeights]);
    };
    const wanted = times(3, (i) => [i % 2, 1 - (i % 2)]);
    const [gpu, cpu] = await onBoth((run) => draw(run, wanted, 2));
    expectAllNear(gpu, cpu, 1e-3);
    // Three parts of the state and four given inputs stay on the device, and stacking blocks changes no bit.
    expect([...buffers]).toEqual([7]);
    expect(await draw(on("webgpu"), wanted.slice(0, 1))).toEqual(gpu.slice(0, gpu.length / 3));
    const otherwise = await draw(on("cpu"), [[1, 0]]);
    expect(Math.max(...otherwise.slice(0, 24).map((value, i) => Math.abs(value - cpu[i])))).toBeGreaterThan(0.01);
  });

  test("is found by a probe, which passes over lavapipe when it wants hardware", async () => {
    const { probe }: typeof import("../../src/tensor/probe.js") = await import(join(MAIN, "../../tensor/probe.js"));
    expect(await probe({ device: "webgpu" })).toEqual({ works: true });
    const isSoftware = /lvp_icd/.test(process.env.VK_ICD_FILENAMES ?? "");
    expect(await probe({ device: "webgpu", hardwareOnly: true })).toMatchObject({ works: !isSoftware });
  });
});
