import { afterEach, expect, test } from "vitest";
import type { RandomKey } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import type { Trained } from "../../src/diffusion/checkpoint.js";
import { type Budget, type Objective, type TrainingSettings, train } from "../../src/diffusion/train.js";
import { square, sub, total } from "../../src/tensor/ops.js";
import { countOpenPrograms } from "../../src/tensor/program.js";
import { expectAllNear } from "../statistics.js";
import { failure } from "../support.js";

const SETTINGS: TrainingSettings = {
  batchSize: 1,
  rate: 0.05,
  warmupSteps: 10,
  hold: 0.5,
  beta1: 0.9,
  beta2: 0.99,
  weightDecay: 0,
};

/** Moves two weights from 0 to noisy targets around 5. Once the rate decays they lie around 6, so that shows too. */
const APPROACH: Objective = {
  parameters: { w: { shape: [2], spread: 0.01 } },
  shapes: { target: [2] },
  loss: ({ w }, { target }) => total(square(sub(w, target))),
  batch: (random, decaying) => ({
    target: random.fillNormal(new Float32Array(2), 0.3).map((noise) => noise + (decaying ? 6 : 5)),
  }),
};
const validatedAt = (value: number): Objective => ({
  ...APPROACH,
  validation: { batches: [{ target: Float32Array.of(value, value) }], slack: 0.01, firstStep: 20 },
});

function run(
  objective: Objective,
  budget: Budget,
  changes: Partial<TrainingSettings> = {},
  key: RandomKey = [1],
): Promise<Trained> {
  return train(objective, { ...SETTINGS, ...changes }, budget, {
    key,
    phase: "training",
    run: new Run({ threads: 1 }),
  });
}

afterEach(() => expect(countOpenPrograms()).toBe(0));

test("training finds the minimum, by a path that depends on the key alone", async () => {
  const trained = await run(APPROACH, { steps: 600 });
  expect(trained).toMatchObject({ steps: 600, stoppedBy: "steps" });
  expectAllNear(trained.weights.w, [6, 6], 0.03);
  expect(await run(APPROACH, { steps: 600 })).toEqual(trained);
  expect((await run(APPROACH, { steps: 600 }, {}, [2])).weights).not.toEqual(trained.weights);
});

test.each([
  ["a loss that overflows", 50, 1e30],
  ["weights that overflow in the last step", 1, 1e40],
])("%s is the error diverged", async (_, steps, rate) => {
  await expect(run(APPROACH, { steps }, { rate, warmupSteps: 0 })).rejects.toMatchObject(
    failure("diverged", /diverged at step \d/),
  );
});

test.each([0.5, 0.7, 0.3])(
  "stopping early gives the weights of a plain run of the reported steps, with hold %f",
  async (hold) => {
    const stopped = await run(validatedAt(2), { steps: 5000, stopEarly: true }, { hold });
    expect(stopped.stoppedBy).toBe("validation");
    expect(stopped.steps).toBeLessThan(500);
    expect((await run(APPROACH, { steps: stopped.steps }, { hold })).weights).toEqual(stopped.weights);
  },
);

test("a run keeps its length while validation improves, or if it is not to stop early", async () => {
  const whole = { steps: 200, stoppedBy: "steps" };
  expect(await run(validatedAt(20), { steps: 200, stopEarly: true })).toMatchObject(whole);
  expect(await run(validatedAt(0), { steps: 200 })).toMatchObject(whole);
});

test.each([0.5, 0])(
  "a cap on time gives the weights of a plain run of the reported steps, with hold %f",
  async (hold) => {
    const capped = await run(APPROACH, { steps: 1e9, seconds: 0.15 }, { hold });
    expect(capped.stoppedBy).toBe("time");
    expect((await run(APPROACH, { steps: capped.steps }, { hold })).weights).toEqual(capped.weights);
  },
);

test("a share of the cap is left only if the run is long enough for what follows", async () => {
  const from = (least) => run(APPROACH, { steps: 50, seconds: 1e6, shareLeft: (steps) => Number(steps >= least) });
  expect([(await from(50)).stoppedBy, (await from(51)).stoppedBy]).toEqual(["time", "steps"]);
});

test("a cap that is not reached changes nothing, and one that is past at once still allows a step", async () => {
  expect(await run(APPROACH, { steps: 50, seconds: 1e6 })).toEqual(await run(APPROACH, { steps: 50 }));
  const hurried = await run(APPROACH, { steps: 50, seconds: 1e-9 });
  expect(hurried.stoppedBy).toBe("time");
  expect(hurried.steps).toBeGreaterThan(0);
});
