/** Adam (Kingma and Ba, 2015) on all weights as one flat vector. On the CPU, two threads share each batch. */

import { sum } from "../base/arrays.js";
import { countThreads } from "../base/workers.js";
import { gradients } from "./gradient.js";
import { mapNamed, type Named, prefixed, type Shape, type Tensor, under } from "./graph.js";
import { Flattening } from "./layers.js";
import { add, div, mul, sqrt, square, sub } from "./ops.js";
import type { Arrays, EngineOptions, Program, TensorData } from "./program.js";
import { compile, compiledAll, countWorkers, free, hasBuffers, releaseAll, zeros } from "./program.js";

export interface AdamSettings {
  readonly beta1: number;
  readonly beta2: number;
  /** Decoupled from the gradient, as in AdamW. */
  readonly weightDecay: number;
}

export const PLAIN_ADAM: AdamSettings = { beta1: 0.9, beta2: 0.99, weightDecay: 0 };

/** The weights and Adam's moments after `step` steps. It is plain data, and is never changed in place. */
export interface AdamState {
  readonly step: number;
  readonly weights: Arrays;
  /** Decayed sums of the gradients and of their squares. The usual factors `1 − β` are folded into the step size. */
  readonly first: Arrays;
  readonly second: Arrays;
}

export function initialState(weights: Arrays): AdamState {
  const shapes = mapNamed(weights, (values) => [values.length]);
  return { step: 0, weights, first: zeros(shapes), second: zeros(shapes) };
}

interface LossShapes {
  readonly weights: Named<Shape>;
  readonly batch: Named<Shape>;
  /** Set if the loss is a mean over independent groups of this many rows, between which a batch may be split. */
  readonly groupSize?: number;
}

const EPSILON = 1e-8;
/** The worker thread's share of a batch. It is over half, since the main thread also prepares the next batch. */
const WORKER_SHARE = 9 / 16;

/**
 * The bounds of the parts of a batch, as shares of its rows (the first axis of its arrays). On the CPU it is split even
 * on one thread, so that results do not depend on the number of threads.
 */
function boundsOf({ batch, groupSize }: LossShapes, { device = "cpu" }: EngineOptions): number[] {
  const groups = groupSize && device === "cpu" ? Object.values(batch)[0][0] / groupSize : 1;
  return groups < 2 ? [0, 1] : [0, Math.round(WORKER_SHARE * groups) / groups, 1];
}

/** Updates the weights and moments by the sum of the `parts` of a gradient. */
function traceUpdate(inputs: Named<Tensor>, parts: readonly string[], settings: AdamSettings): Named<Tensor> {
  const gradient = parts.map((name) => inputs[name]).reduce(add);
  const first = add(mul(inputs.first, settings.beta1), gradient);
  const second = add(mul(inputs.second, settings.beta2), square(gradient));
  const move = mul(div(first, add(sqrt(second), EPSILON)), inputs.stepSize);
  const decayed = settings.weightDecay > 0 ? mul(inputs.weights, inputs.decay) : inputs.weights;
  return { first, second, weights: sub(decayed, move) };
}

/**
 * Returns an optimiser, which keeps an `AdamState` on the device between steps until its owner calls `release`. With
 * `workers: 0`, all parts of a batch run on the calling thread.
 */
export async function compileAdam(
  shapes: LossShapes,
  lossOf: (weights: Named<Tensor>, batch: Named<Tensor>) => Tensor,
  settings: AdamSettings,
  options: EngineOptions = {},
) {
  const flat = new Flattening(shapes.weights);
  const bounds = boundsOf(shapes, options);
  const names = bounds.slice(1).map((_, i) => `gradient${i}`);
  const isShared = options.workers !== 0 && countWorkers(options, names.length) > 0;
  // The first parts run on workers: all of them, if that leaves a thread for this one.
  const remote = isShared ? Math.min(names.length, countThreads(options) - 1) : 0;
  const threads = Math.floor(countThreads(options) / (isShared ? names.length : 1));
  const compilePart = (i: number): Promise<Program<TensorData>> => {
    const share = bounds[i + 1] - bounds[i];
    const part = mapNamed(shapes.batch, (shape) => shape.map((size, axis) => (axis ? size : Math.round(share * size))));
    const trace = (inputs: Named<Tensor>): Named<Tensor> => {
      const weights = flat.splitTensor(inputs.weights);
      const loss = mul(lossOf(weights, under("batch", inputs)), share);
      return { loss, gradient: flat.joinTensors(gradients(loss, weights)) };
    };
    const own = { device: options.device, threads, workers: Number(i < remote) };
    return compile({ weights: flat.shape, ...prefixed("batch", part) }, trace, own, ["gradient"]);
  };
  const engine = { device: options.device, threads: 1 };
  const stateShapes = { weights: flat.shape, first: flat.shape, second: flat.shape };
  const partShapes = Object.fromEntries(names.map((name) => [name, flat.shape]));
  const updateShapes = { ...stateShapes, ...partShapes, stepSize: [], decay: [] };
  const compiling = [
    compile<TensorData>(
      updateShapes,
      (inputs) => traceUpdate(inputs, names, settings),
      engine,
      Object.keys(stateShapes),
    ),
    ...names.map((_, i) => compilePart(i)),
  ];
  const [update, ...backward] = await compiledAll(compiling);
  /** An identity graph, which is the only way to copy GPU buffers back. */
  let reader: Program<TensorData> | undefined;
  let state: Named<TensorData> = {};
  const replace = (next: Named<TensorData>): void => {
    free(state);
    state = next;
  };
  const optimiser = {
    /** The number of steps taken, those of the loaded state included. */
    steps: 0,
    /** Replaces the state. It must be called before the first step. */
    load({ step, weights, first, second }: AdamState): void {
      optimiser.steps = step;
      replace(mapNamed({ weights, first, second }, (arrays) => flat.join(arrays)));
    },
    /**
     * Takes one step on a batch, and returns the loss before the step. `whileWaiting` is called once the batch has been
     * read, so that the next one can be written into the same arrays while a worker thread computes.
     */
    async step(batch: Arrays, rate: number, whileWaiting?: () => void): Promise<number> {
      const runs = backward.map((program, i) => {
        const own = mapNamed(batch, (all) =>
          all.subarray(Math.round(bounds[i] * all.length), Math.round(bounds[i + 1] * all.length)),
        );
        return program.run({ weights: state.weights, ...prefixed("batch", own) });
      });
      // A worker has a copy of its part, so the batch is free as soon as this thread's runs are done.
      const spare = Promise.all(runs.slice(remote)).then(whileWaiting);
      const [results] = await Promise.all([Promise.all(runs), spare]);
      const parts = Object.fromEntries(names.map((name, i) => [name, results[i].gradient]));
      const { beta1, beta2, weightDecay } = settings;
      const step = optimiser.steps + 1;
      const correction = (1 - beta1) / (1 - beta1 ** step) / Math.sqrt((1 - beta2) / (1 - beta2 ** step));
      const [stepSize, decay] = [Float32Array.of(rate * correction), Float32Array.of(1 - rate * weightDecay)];
      replace(await update.run({ ...state, ...parts, stepSize, decay }).finally(() => free(parts)));
      optimiser.steps = step;
      return sum(results.map(({ loss }) => (loss as Float32Array)[0]));
    },
    /** Copies the state from a device that `hasBuffers`, and costs nothing on others. */
    async read(): Promise<AdamState> {
      if (hasBuffers(engine)) reader ??= await compile<TensorData>(stateShapes, (tensors) => tensors, engine);
      const arrays = (reader ? await reader.run(state) : state) as Arrays;
      const { weights, first, second } = mapNamed(arrays, (values) => flat.split(values));
      return { step: optimiser.steps, weights, first, second };
    },
    async release(): Promise<void> {
      replace({});
      await reader?.release();
      await releaseAll(compiling);
    },
  };
  return optimiser;
}
