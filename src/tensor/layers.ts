import type { Random } from "../base/random.js";
import { constant, mapNamed, type Named, type Shape, sizeOf, type Tensor } from "./graph.js";
import { add, matmul } from "./ops.js";
import type { Arrays } from "./program.js";

/** A trainable tensor, initialised uniformly between `centre - spread` and `centre + spread`. */
export interface Parameter {
  readonly shape: Shape;
  readonly spread: number;
  /** Default: 0. */
  readonly centre?: number;
}

export function shapesOf(parameters: Named<Parameter>): Named<Shape> {
  return mapNamed(parameters, ({ shape }) => shape);
}

export function initialWeights(parameters: Named<Parameter>, random: Random): Arrays {
  return mapNamed(parameters, ({ shape, spread, centre = 0 }) =>
    new Float32Array(sizeOf(shape)).map(() => centre + spread * (2 * random.uniform() - 1)),
  );
}

/** Trained weights as constants of a graph, which lets the runtime pack them once. */
export function frozen(parameters: Named<Parameter>, weights: Arrays): Named<Tensor> {
  return mapNamed(parameters, ({ shape }, name) => constant(weights[name], shape));
}

/** The parameters of the layer that `linear` applies. With `gain` 0 its output starts at zero. */
export function linearParameters(name: string, inputs: number, outputs: number, gain = 1): Named<Parameter> {
  const spread = gain / Math.sqrt(inputs);
  return {
    [`${name}.weight`]: { shape: [inputs, outputs], spread },
    [`${name}.bias`]: { shape: [outputs], spread },
  };
}

export function linear(weights: Named<Tensor>, name: string, x: Tensor): Tensor {
  return add(matmul(x, weights[`${name}.weight`]), weights[`${name}.bias`]);
}
