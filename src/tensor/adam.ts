import { compileGradients, Flattening, type Problem } from "./batch-gradients.js";
import { mapNamed, type Named, type Tensor } from "./graph.js";
import { compileLoop, type Loop } from "./loop.js";
import { add, div, mul, sqrt, square, sub } from "./ops.js";
import { type Arrays, zeros } from "./program.js";
import { type EngineOptions, free } from "./session.js";

export interface AdamSettings {
  readonly beta1: number;
  readonly beta2: number;
  /** Decoupled from the gradient, as in AdamW. */
  readonly weightDecay: number;
}

/** All that a training run has learned after `step` steps. It is plain data, and is never changed in place. */
export interface AdamState {
  readonly step: number;
  readonly weights: Arrays;
  /** Decayed sums of the gradients and of their squares. The usual factors `1 − β` are folded into the rate. */
  readonly first: Arrays;
  readonly second: Arrays;
}

export function initialState(weights: Arrays): AdamState {
  const shapes = mapNamed(weights, (values) => [values.length]);
  return { step: 0, weights, first: zeros(shapes), second: zeros(shapes) };
}

/** Holds a state on the device, and moves it step by step. */
export interface Optimiser {
  /** Those that the state has taken. */
  readonly steps: number;
  /** Whether `read` copies from a GPU. If not, it costs nothing. */
  readonly isOnDevice: boolean;
  /** Replaces the state. It must be called before the first step. */
  load(state: AdamState): void;
  /**
   * One step on a batch. Returns the loss of the weights before the step. `meanwhile` is called when this thread would
   * otherwise wait, and may overwrite the batch.
   */
  step(batch: Arrays, rate: number, meanwhile?: () => void): Promise<number>;
  read(): Promise<AdamState>;
  release(): Promise<void>;
}

const EPSILON = 1e-8;

/** Compiles a loss with its gradients, and the update of Adam (Kingma and Ba, 2015) on all weights as one vector. */
export async function compileAdam(
  shapes: Problem["shapes"],
  lossOf: Problem["lossOf"],
  { beta1, beta2, weightDecay }: AdamSettings,
  options: EngineOptions = {},
): Promise<Optimiser> {
  const flat = new Flattening(shapes.weights);
  const slopes = await compileGradients({ shapes, lossOf }, options);
  const loopShapes = {
    state: { weights: flat.shape, first: flat.shape, second: flat.shape },
    inputs: { ...Object.fromEntries(slopes.names.map((name) => [name, flat.shape])), stride: [], shrink: [] },
  };
  const trace = (inputs: Named<Tensor>): Named<Tensor> => {
    const slope = slopes.names.map((name) => inputs[name]).reduce((a, b) => add(a, b));
    const first = add(mul(inputs.first, beta1), slope);
    const second = add(mul(inputs.second, beta2), square(slope));
    const move = mul(div(first, add(sqrt(second), EPSILON)), inputs.stride);
    return { first, second, weights: sub(weightDecay > 0 ? mul(inputs.weights, inputs.shrink) : inputs.weights, move) };
  };
  let loop: Loop;
  try {
    loop = await compileLoop(loopShapes, trace, { device: options.device, threads: 1 });
  } catch (error) {
    await slopes.release();
    throw error;
  }
  let steps = 0;
  return {
    get steps() {
      return steps;
    },
    isOnDevice: loop.isOnDevice,
    load({ step, weights, first, second }) {
      steps = step;
      loop.load(mapNamed({ weights, first, second }, (arrays) => flat.join(arrays)));
    },
    async step(batch, rate, meanwhile) {
      const step = steps + 1;
      const correction = (1 - beta1) / (1 - beta1 ** step) / Math.sqrt((1 - beta2) / (1 - beta2 ** step));
      const { loss, parts } = await slopes.at(loop.state.weights, batch, meanwhile);
      try {
        const [stride, shrink] = [Float32Array.of(rate * correction), Float32Array.of(1 - rate * weightDecay)];
        await loop.step({ ...parts, stride, shrink });
      } finally {
        free(parts);
      }
      steps = step;
      return loss;
    },
    async read() {
      const { weights, first, second } = mapNamed(await loop.read(), (values) => flat.split(values));
      return { step: steps, weights, first, second };
    },
    async release() {
      await loop.release();
      await slopes.release();
    },
  };
}
