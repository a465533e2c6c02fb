import { gradients } from "./gradient.js";
import { mapNamed, type Named, prefixed, type Shape, type Tensor, under } from "./graph.js";
import { add, div, mul, sqrt, square, sub } from "./ops.js";
import { type Arrays, compile, type EngineOptions, zeros } from "./program.js";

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

export interface Optimiser {
  /** One step on a batch. The loss is that of the weights before the step. */
  step(state: AdamState, batch: Arrays, rate: number): Promise<{ state: AdamState; loss: number }>;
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
  const inputShapes = {
    ...pack({ weights: shapes.weights, first: shapes.weights, second: shapes.weights }),
    ...prefixed("batch", shapes.batch),
    stride: [],
    shrink: [],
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
  const program = await compile(inputShapes, trace, options);
  return {
    async step(state, batch, rate) {
      const step = state.step + 1;
      const correction = (1 - beta1) / (1 - beta1 ** step) / Math.sqrt((1 - beta2) / (1 - beta2 ** step));
      const out = await program.run({
        ...pack(state),
        ...prefixed("batch", batch),
        stride: Float32Array.of(rate * correction),
        shrink: Float32Array.of(1 - rate * weightDecay),
      });
      return {
        state: { step, weights: under("weights", out), first: under("first", out), second: under("second", out) },
        loss: out.loss[0],
      };
    },
    release: program.release,
  };
}
