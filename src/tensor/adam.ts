import { compileGradients, Flattening, type LossGraph } from "./batch-gradients.js";
import { mapNamed, type Named, type Tensor } from "./graph.js";
import { add, div, mul, sqrt, square, sub } from "./ops.js";
import {
  type Arrays,
  compile,
  type EngineOptions,
  free,
  hasBuffers,
  type Program,
  type TensorData,
  zeros,
} from "./program.js";

export interface AdamSettings {
  readonly beta1: number;
  readonly beta2: number;
  /** Decoupled from the gradient, as in AdamW. */
  readonly weightDecay: number;
}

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

/** Keeps an `AdamState` on the device between steps. Its owner calls `release`. */
export interface Optimiser {
  /** The number of steps taken, those of the loaded state included. */
  readonly steps: number;
  /** Whether `read` copies from a GPU. If not, it costs nothing. */
  readonly isOnDevice: boolean;
  /** Replaces the state. It must be called before the first step. */
  load(state: AdamState): void;
  /**
   * Takes one step on a batch, and returns the loss before the step. `whileWaiting` is called once the batch has been
   * read, so that the next one can be written into the same arrays while a worker thread computes.
   */
  step(batch: Arrays, rate: number, whileWaiting?: () => void): Promise<number>;
  read(): Promise<AdamState>;
  release(): Promise<void>;
}

const EPSILON = 1e-8;

/** Compiles the gradients of a loss, and Adam's update (Kingma and Ba, 2015) of all weights as one flat vector. */
export async function compileAdam(
  shapes: LossGraph["shapes"],
  lossOf: LossGraph["lossOf"],
  { beta1, beta2, weightDecay }: AdamSettings,
  options: EngineOptions = {},
): Promise<Optimiser> {
  const flat = new Flattening(shapes.weights);
  const stateShapes = { weights: flat.shape, first: flat.shape, second: flat.shape };
  const backward = await compileGradients({ shapes, lossOf }, options);
  const partShapes = Object.fromEntries(backward.names.map((name) => [name, flat.shape]));
  const trace = (inputs: Named<Tensor>): Named<Tensor> => {
    const gradient = backward.names.map((name) => inputs[name]).reduce((a, b) => add(a, b));
    const first = add(mul(inputs.first, beta1), gradient);
    const second = add(mul(inputs.second, beta2), square(gradient));
    const move = mul(div(first, add(sqrt(second), EPSILON)), inputs.stepSize);
    return { first, second, weights: sub(weightDecay > 0 ? mul(inputs.weights, inputs.decay) : inputs.weights, move) };
  };
  const engine = { device: options.device, threads: 1 };
  const inputShapes = { ...stateShapes, ...partShapes, stepSize: [], decay: [] };
  const update = await compile<TensorData>(inputShapes, trace, engine, Object.keys(stateShapes)).catch(
    async (error) => {
      await backward.release();
      throw error;
    },
  );
  const isOnDevice = hasBuffers(engine);
  /** An identity graph, which is the only way to copy GPU buffers back. */
  let reader: Program<TensorData> | undefined;
  let state: Named<TensorData> = {};
  const replace = (next: Named<TensorData>): void => {
    free(state);
    state = next;
  };
  let steps = 0;
  return {
    get steps() {
      return steps;
    },
    isOnDevice,
    load({ step, weights, first, second }) {
      steps = step;
      replace(mapNamed({ weights, first, second }, (arrays) => flat.join(arrays)));
    },
    async step(batch, rate, whileWaiting) {
      const step = steps + 1;
      const correction = (1 - beta1) / (1 - beta1 ** step) / Math.sqrt((1 - beta2) / (1 - beta2 ** step));
      const { loss, parts } = await backward.run(state.weights, batch, whileWaiting);
      try {
        const [stepSize, decay] = [Float32Array.of(rate * correction), Float32Array.of(1 - rate * weightDecay)];
        replace(await update.run({ ...state, ...parts, stepSize, decay }));
      } finally {
        free(parts);
      }
      steps = step;
      return loss;
    },
    async read() {
      if (isOnDevice) reader ??= await compile<TensorData>(stateShapes, (tensors) => tensors, engine);
      const arrays = (reader ? await reader.run(state) : state) as Arrays;
      const { weights, first, second } = mapNamed(arrays, (values) => flat.split(values));
      return { step: steps, weights, first, second };
    },
    async release() {
      replace({});
      for (const program of [reader, update, backward]) await program?.release();
    },
  };
}
