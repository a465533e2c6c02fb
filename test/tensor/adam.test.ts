import { expect, onTestFinished, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { compileAdam, initialState } from "../../src/tensor/adam.js";
import { add, div, matmul, mul, square, sub, total } from "../../src/tensor/ops.js";
import { expectAllNear } from "../statistics.js";

test.each([
  { beta1: 0.9, beta2: 0.999, weightDecay: 0 },
  { beta1: 0.7, beta2: 0.95, weightDecay: 0.2 },
])("Adam takes the textbook's steps with %o", async (settings) => {
  const { beta1, beta2, weightDecay } = settings;
  const optimiser = await compileAdam(
    { weights: { w: [3] }, batch: { x: [3], y: [3] } },
    ({ w }, { x, y }) => total(square(sub(mul(w, x), y))),
    settings,
  );
  onTestFinished(optimiser.release);
  const random = new Random("adam");
  const [w, m, v] = [
    [1, -2, 0.5],
    [0, 0, 0],
    [0, 0, 0],
  ];
  optimiser.load(initialState({ w: Float32Array.from(w) }));
  for (let t = 1; t <= 30; t++) {
    const [x, y] = [random.fillNormal(new Float32Array(3)), random.fillNormal(new Float32Array(3))];
    const rate = 0.2 / Math.sqrt(t);
    let loss = 0;
    for (const i of w.keys()) {
      const error = w[i] * x[i] - y[i];
      const gradient = 2 * error * x[i];
      loss += error ** 2;
      m[i] = beta1 * m[i] + (1 - beta1) * gradient;
      v[i] = beta2 * v[i] + (1 - beta2) * gradient ** 2;
      w[i] -= rate * (weightDecay * w[i] + m[i] / (1 - beta1 ** t) / (Math.sqrt(v[i] / (1 - beta2 ** t)) + 1e-8));
    }
    const before = await optimiser.read();
    const copy = structuredClone(before);
    const found = await optimiser.step({ x, y }, rate);
    expect(before).toEqual(copy);
    const state = await optimiser.read();
    expect(state.step).toBe(t);
    expectAllNear([found, ...state.weights.w], [loss, ...w], 1e-4, `step ${t}`);
  }
});

test("unequal parts of a batch give the whole batch's steps, and the same bits on one thread as on two", async () => {
  const batch = { x: Float32Array.of(1, 2, -3, 4, 0.5, 6, 7, -8, 2, 1), y: Float32Array.of(1, 0, -2, 5, 0) };
  const loss = ({ w, b }, { x, y }) => div(total(square(sub(add(matmul(x, w), b), y))), x.shape[0]);
  const trained = async (groupSize, threads) => {
    const shapes = { weights: { w: [2, 1], b: [] }, batch: { x: [5, 2], y: [5, 1] }, groupSize };
    const optimiser = await compileAdam(shapes, loss, { beta1: 0.9, beta2: 0.99, weightDecay: 0 }, { threads });
    optimiser.load(initialState({ w: Float32Array.of(0, 0), b: Float32Array.of(0) }));
    const own = { x: batch.x.slice(), y: batch.y };
    const losses = [];
    for (let step = 0; step < 5; step++) {
      own.x.set(batch.x);
      losses.push(await optimiser.step(own, 0.1, () => own.x.fill(Number.NaN)));
    }
    const { weights, first } = await optimiser.read();
    await optimiser.release();
    return [...losses, ...weights.w, ...weights.b, ...first.w];
  };
  const [whole, alone, shared] = [await trained(undefined, 1), await trained(1, 1), await trained(1, 2)];
  expect(whole[0]).toBeCloseTo(30 / 5, 5);
  expect(shared).toEqual(alone);
  for (const [i, value] of whole.entries()) expect(alone[i]).toBeCloseTo(value, 3);
});
