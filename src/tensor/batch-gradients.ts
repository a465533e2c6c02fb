/** The gradient of a loss at all weights as one vector, from two parts of a batch side by side where that is possible. */
import { gradients } from "./gradient.js";
import { mapNamed, type Named, prefixed, type Shape, sizeOf, type Tensor, under } from "./graph.js";
import { columns, concat, mul, reshape } from "./ops.js";
import type { Arrays } from "./program.js";
import { countThreads, countWorkers, type EngineOptions, openSession, type Session, type Value } from "./session.js";

/** Lays named tensors end to end, in one row. */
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
    return mapNamed(this.#places, ({ shape, start, size }) => reshape(columns(row, start, size), shape));
  }
}

export interface Problem {
  readonly shapes: {
    readonly weights: Named<Shape>;
    readonly batch: Named<Shape>;
    /** Present if the loss is a mean over groups of this many rows, which every array of a batch has as its first axis. */
    readonly grain?: number;
  };
  lossOf(weights: Named<Tensor>, batch: Named<Tensor>): Tensor;
}

export interface Gradients {
  /** Those of the parts whose sum is the gradient. */
  readonly names: readonly string[];
  /** Takes flattened weights, and calls `meanwhile` once it has read the batch. The caller hands the parts to `free`. */
  at(weights: Value, batch: Arrays, meanwhile?: () => void): Promise<{ loss: number; parts: Named<Value> }>;
  release(): Promise<void>;
}

/** The lane's share of a batch. It is the larger one, since the caller's thread also makes the next batch. */
const LANE_SHARE = 9 / 16;

/** The bounds of the parts of a batch, as shares of its rows. */
function boundsOf({ batch, grain }: Problem["shapes"], { device = "cpu" }: EngineOptions): number[] {
  const groups = grain && device === "cpu" ? Object.values(batch)[0][0] / grain : 1;
  return groups < 2 ? [0, 1] : [0, Math.round(LANE_SHARE * groups) / groups, 1];
}

/** The CPU divides a batch even on one thread, so that no result depends on the threads. `lanes: 0` starts none. */
export async function compileGradients({ shapes, lossOf }: Problem, options: EngineOptions): Promise<Gradients> {
  const bounds = boundsOf(shapes, options);
  const shares = bounds.slice(1).map((end, i) => end - bounds[i]);
  const flat = new Flattening(shapes.weights);
  const isShared = options.lanes !== 0 && countWorkers(options, shares.length) > 0;
  const threads = Math.floor(countThreads(options) / (isShared ? shares.length : 1));
  const open = (share: number, i: number): Promise<Session> => {
    const part = mapNamed(shapes.batch, (shape) => shape.map((size, axis) => (axis ? size : Math.round(share * size))));
    const trace = (inputs: Named<Tensor>): Named<Tensor> => {
      const weights = flat.splitTensor(inputs.weights);
      const loss = mul(lossOf(weights, under("batch", inputs)), share);
      return { loss, slope: flat.joinTensors(gradients(loss, weights)) };
    };
    const own = { device: options.device, threads, lanes: Number(isShared && i === 0) };
    return openSession({ weights: flat.shape, ...prefixed("batch", part) }, trace, own, ["slope"]);
  };
  const openings = await Promise.allSettled(shares.map(open));
  const sessions = openings.flatMap((opening): Session[] => (opening.status === "fulfilled" ? [opening.value] : []));
  const release = async (): Promise<void> => {
    for (const session of sessions) await session.release();
  };
  const failure = openings.find((opening) => opening.status === "rejected");
  if (failure) {
    await release();
    throw failure.reason;
  }
  const names = shares.map((_, i) => `slope${i}`);
  return {
    names,
    async at(weights, batch, meanwhile) {
      const runs = names.map((_, i) => {
        const own = mapNamed(batch, (all) =>
          all.subarray(Math.round(bounds[i] * all.length), Math.round(bounds[i + 1] * all.length)),
        );
        return sessions[i].run({ weights, ...prefixed("batch", own) });
      });
      // A lane has a copy of its part, so only the runs on this thread are waited for.
      const spare = Promise.all(isShared ? runs.slice(1) : runs).then(meanwhile);
      const [results] = await Promise.all([Promise.all(runs), spare]);
      return {
        loss: results.reduce((total, { loss }) => total + (loss as Float32Array)[0], 0),
        parts: Object.fromEntries(names.map((name, i) => [name, results[i].slope])),
      };
    },
    release,
  };
}
