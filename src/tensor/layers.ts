import type { Random } from "../base/random.js";
import { constant, mapNamed, type Named, type Shape, sizeOf, type Tensor } from "./graph.js";
import { add, concat, matmul, reshape, sliceColumns } from "./ops.js";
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

/** Packs named tensors into one flat row vector, and unpacks them again. */
export class Flattening {
  readonly shape: Shape;
  readonly #places: Named<{ shape: Shape; start: number; size: number }>;

  constructor(shapes: Named<Shape>) {
    let end = 0;
    this.#places = mapNamed(shapes, (shape) => {
      end += sizeOf(shape);
      return { shape, start: end - sizeOf(shape), size: sizeOf(shape) };
    });
    this.shape = [1, end];
  }

  join(arrays: Arrays): Float32Array {
    const values = new Float32Array(sizeOf(this.shape));
    for (const [name, { start }] of Object.entries(this.#places)) values.set(arrays[name], start);
    return values;
  }

  /** Gives views, not copies. */
  split(values: Float32Array): Arrays {
    return mapNamed(this.#places, ({ start, size }) => values.subarray(start, start + size));
  }

  joinTensors(tensors: Named<Tensor>): Tensor {
    return concat(Object.entries(this.#places).map(([name, { size }]) => reshape(tensors[name], [1, size])));
  }

  splitTensor(row: Tensor): Named<Tensor> {
    return mapNamed(this.#places, ({ shape, start, size }) => reshape(sliceColumns(row, start, size), shape));
  }
}
