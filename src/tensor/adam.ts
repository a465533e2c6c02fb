import { gradients } from "./gradient.js";
import { mapNamed, type Named, prefixed, type Shape, type Tensor, under } from "./graph.js";
import { compileLoop } from "./loop.js";
import { add, div, mul, sqrt, square, sub } from "./ops.js";
import { type Arrays, zeros } from "./program.js";
import type { EngineOptions } from "./session.js";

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
  /** One step on a batch. Returns the loss of the weights before the step. */
  step(batch: Arrays, rate: number): Promise<number>;
  read(): Promise<AdamState>;
  release(): Promise<void>;
}

const EPSILON = 1e-8;

/** Compiles a loss, its gradients and the update of Adam (Kingma and Ba, 2015) into one graph. */
export async function compileAdam(
  shapes: { weights: Named<Shape>; batch: Named<Shape> },
  lossOf: (weights: Named<Tensor>, batch: Named<Tensor>) => Tensor,
  { beta1, beta2, weightDecay }: AdamSettings,
  options?: EngineOptions,
): Promise<Optimiser> {
  const pack = <T>(parts: Record<"weights" | "first" | "second", Named<T>>): Record<string, T> => ({
    ...prefixed("weights", parts.weights),
    ...prefixed("first", parts.first),
    ...prefixed("second", parts.second),
  });
  const loopShapes = {
    state: pack({ weights: shapes.weights, first: shapes.weights, second: shapes.weights }),
    inputs: { ...prefixed("batch", shapes.batch), stride: [], shrink: [] },
  };
  const trace = (inputs: Named<Tensor>): Named<Tensor> => {
    const before = under("weights", inputs);
    const loss = lossOf(before, under("batch", inputs));
    const slopes = gradients(loss, before);
    const first = mapNamed(slopes, (slope, name) => add(mul(inputs[`first/${name}`], beta1), slope));
    const second = mapNamed(slopes, (slope, name) => add(mul(inputs[`second/${name}`], beta2), square(slope)));
    const weights = mapNamed(before, (weight, name) => {
      const move = mul(div(first[name], add(sqrt(second[name]), EPSILON)), inputs.stride);
      return sub(weightDecay > 0 ? mul(weight, inputs.shrink) : weight, move);
    });
    return { loss, ...pack({ weights, first, second }) };
  };
  const loop = await compileLoop(loopShapes, trace, options);
  let steps = 0;
  return {
    get steps() {
      return steps;
    },
    isOnDevice: loop.isOnDevice,
    load(state) {
      steps = state.step;
      loop.load(pack(state));
    },
    async step(batch, rate) {
      const step = steps + 1;
      const correction = (1 - beta1) / (1 - beta1 ** step) / Math.sqrt((1 - beta2) / (1 - beta2 ** step));
      const { loss } = await loop.step({
        ...prefixed("batch", batch),
        stride: Float32Array.of(rate * correction),
        shrink: Float32Array.of(1 - rate * weightDecay),
      });
      steps = step;
      return loss[0];
    },
    async read() {
      const all = await loop.read();
      return { step: steps, weights: under("weights", all), first: under("first", all), second: under("second", all) };
    },
    release: loop.release,
  };
}
