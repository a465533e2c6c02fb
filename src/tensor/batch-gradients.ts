/** The gradient of a loss with respect to all weights, as one vector. On the CPU, two threads share each batch. */

import { gradients } from "./gradient.js";
import { mapNamed, type Named, prefixed, type Shape, sizeOf, type Tensor, under } from "./graph.js";
import { concat, mul, reshape, sliceColumns } from "./ops.js";
import {
  type Arrays,
  compile,
  countThreads,
  countWorkers,
  type EngineOptions,
  type Program,
  releaseAll,
  type TensorData,
} from "./program.js";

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

export interface LossGraph {
  readonly shapes: {
    readonly weights: Named<Shape>;
    readonly batch: Named<Shape>;
    /**
     * Set if the loss is a mean over independent groups of this many rows (the first axis of every array in a batch). A
     * batch may then be split between groups.
     */
    readonly groupSize?: number;
  };
  lossOf(weights: Named<Tensor>, batch: Named<Tensor>): Tensor;
}

interface Gradients {
  /** The names of the partial gradients, one for each part of a batch. Their sum is the gradient. */
  readonly names: readonly string[];
  /** Takes flattened weights, and calls `whileWaiting` once it has read the batch. The caller must `free` the parts. */
  run(
    weights: TensorData,
    batch: Arrays,
    whileWaiting?: () => void,
  ): Promise<{ loss: number; parts: Named<TensorData> }>;
  release(): Promise<void>;
}

/** The worker thread's share of a batch. It is over half, since the main thread also prepares the next batch. */
const WORKER_SHARE = 9 / 16;

/** The bounds of the parts of a batch, as shares of its rows. */
function boundsOf({ batch, groupSize }: LossGraph["shapes"], { device = "cpu" }: EngineOptions): number[] {
  const groups = groupSize && device === "cpu" ? Object.values(batch)[0][0] / groupSize : 1;
  return groups < 2 ? [0, 1] : [0, Math.round(WORKER_SHARE * groups) / groups, 1];
}

/**
 * On the CPU a batch is split even on one thread, so that results do not depend on the number of threads. With
 * `workers: 0`, both parts run on the calling thread.
 */
export async function compileGradients({ shapes, lossOf }: LossGraph, options: EngineOptions): Promise<Gradients> {
  const bounds = boundsOf(shapes, options);
  const shares = bounds.slice(1).map((end, i) => end - bounds[i]);
  const flat = new Flattening(shapes.weights);
  const isShared = options.workers !== 0 && countWorkers(options, shares.length) > 0;
  const threads = Math.floor(countThreads(options) / (isShared ? shares.length : 1));
  const open = (share: number, i: number): Promise<Program<TensorData>> => {
    const part = mapNamed(shapes.batch, (shape) => shape.map((size, axis) => (axis ? size : Math.round(share * size))));
    const trace = (inputs: Named<Tensor>): Named<Tensor> => {
      const weights = flat.splitTensor(inputs.weights);
      const loss = mul(lossOf(weights, under("batch", inputs)), share);
      return { loss, gradient: flat.joinTensors(gradients(loss, weights)) };
    };
    const own = { device: options.device, threads, workers: Number(isShared && i === 0) };
    return compile({ weights: flat.shape, ...prefixed("batch", part) }, trace, own, ["gradient"]);
  };
  const compiling = shares.map(open);
  const programs = await Promise.all(compiling).catch(async (error) => {
    await releaseAll(compiling);
    throw error;
  });
  const names = shares.map((_, i) => `gradient${i}`);
  return {
    names,
    async run(weights, batch, whileWaiting) {
      const runs = names.map((_, i) => {
        const own = mapNamed(batch, (all) =>
          all.subarray(Math.round(bounds[i] * all.length), Math.round(bounds[i + 1] * all.length)),
        );
        return programs[i].run({ weights, ...prefixed("batch", own) });
      });
      // The worker has a copy of its part, so the batch is free as soon as this thread's runs are done.
      const spare = Promise.all(isShared ? runs.slice(1) : runs).then(whileWaiting);
      const [results] = await Promise.all([Promise.all(runs), spare]);
      return {
        loss: results.reduce((total, { loss }) => total + (loss as Float32Array)[0], 0),
        parts: Object.fromEntries(names.map((name, i) => [name, results[i].gradient])),
      };
    },
    release: () => releaseAll(compiling),
  };
}
