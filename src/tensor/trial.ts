import type { Device } from "../base/device.js";
import { Random } from "../base/random.js";
import { compileAdam, initialState, PLAIN_ADAM } from "./adam.js";
import type { Named, Tensor } from "./graph.js";
import { initialWeights, linear, linearParameters, shapesOf } from "./layers.js";
import { add, silu, square, total } from "./ops.js";

/** About the size of the default denoiser. */
const [ROWS, WIDTH, LAYERS] = [512, 256, ["first", "second", "third"]];
const MOST_STEPS = 20;
const LONGEST_MS = 1000;

/** Times a training step, in milliseconds. Takes the minimum, since warm-up and other processes slow some steps. */
export async function timeTrainingStep(device: Device, threads: number | undefined): Promise<number> {
  const parameters = Object.assign({}, ...LAYERS.map((name) => linearParameters(name, WIDTH, WIDTH)));
  const lossOf = (weights: Named<Tensor>, { x }: Named<Tensor>): Tensor =>
    total(square(LAYERS.reduce((hidden, name) => add(hidden, silu(linear(weights, name, hidden))), x)));
  const shapes = { weights: shapesOf(parameters), batch: { x: [ROWS, WIDTH] }, groupSize: 1 };
  const optimiser = await compileAdam(shapes, lossOf, PLAIN_ADAM, { device, threads });
  try {
    const random = new Random("trial");
    const batch = { x: random.fillNormal(new Float32Array(ROWS * WIDTH)) };
    optimiser.load(initialState(initialWeights(parameters, random)));
    await optimiser.step(batch, 0.001);
    const deadline = performance.now() + LONGEST_MS;
    let quickest = Number.POSITIVE_INFINITY;
    do {
      const started = performance.now();
      await optimiser.step(batch, 0.001);
      quickest = Math.min(quickest, performance.now() - started);
    } while (optimiser.steps < MOST_STEPS && performance.now() < deadline);
    return quickest;
  } finally {
    await optimiser.release();
  }
}
