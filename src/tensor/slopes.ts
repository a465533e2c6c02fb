/** The gradient of a loss at all weights as one vector, from the halves of a batch side by side where that is possible. */
import { gradients } from "./gradient.js";
import { mapNamed, type Named, prefixed, type Shape, sizeOf, type Tensor, under } from "./graph.js";
import { columns, concat, mul, reshape } from "./ops.js";
import type { Arrays } from "./program.js";
import { countLanes, countThreads, type EngineOptions, openSession, type Session, type Value } from "./session.js";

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
    /** Whether every array of a batch has the same even number of rows, and its loss is the mean of its halves'. */
    readonly isDivisible?: boolean;
  };
  lossOf(weights: Named<Tensor>, batch: Named<Tensor>): Tensor;
}

export interface Slopes {
  /** Those of the parts whose sum is the gradient. */
  readonly names: readonly string[];
  /** Takes flattened weights, and calls `meanwhile` once it has read the batch. The caller hands the parts to `free`. */
  at(weights: Value, batch: Arrays, meanwhile?: () => void): Promise<{ loss: number; parts: Named<Value> }>;
  release(): Promise<void>;
}

/** The CPU halves a batch even on one thread, so that no result depends on the threads. `lanes: 0` starts none. */
export async function compileSlopes({ shapes, lossOf }: Problem, options: EngineOptions): Promise<Slopes> {
  const { device = "cpu" } = options;
  const count = shapes.isDivisible && device === "cpu" ? 2 : 1;
  const flat = new Flattening(shapes.weights);
  const part = count === 1 ? shapes.batch : mapNamed(shapes.batch, ([rows, ...rest]) => [rows / count, ...rest]);
  const trace = (inputs: Named<Tensor>): Named<Tensor> => {
    const weights = flat.splitTensor(inputs.weights);
    const loss = mul(lossOf(weights, under("batch", inputs)), 1 / count);
    return { loss, slope: flat.joinTensors(gradients(loss, weights)) };
  };
  const isShared = options.lanes !== 0 && countLanes(options, count) > 0;
  const threads = Math.floor(countThreads(options) / (isShared ? count : 1));
  const openings = await Promise.allSettled(
    (isShared ? [1, 0] : [0]).map((lanes) =>
      openSession({ weights: flat.shape, ...prefixed("batch", part) }, trace, { device, threads, lanes }, ["slope"]),
    ),
  );
  const sessions = openings.flatMap((opening): Session[] => (opening.status === "fulfilled" ? [opening.value] : []));
  const release = async (): Promise<void> => {
    for (const session of sessions) await session.release();
  };
  const failure = openings.find((opening) => opening.status === "rejected");
  if (failure) {
    await release();
    throw failure.reason;
  }
  const names = Array.from({ length: count }, (_, i) => `slope${i}`);
  return {
    names,
    async at(weights, batch, meanwhile) {
      const runs = names.map((_, i) => {
        const own = mapNamed(batch, (all) => all.subarray((i * all.length) / count, ((i + 1) * all.length) / count));
        return sessions[i % sessions.length].run({ weights, ...prefixed("batch", own) });
      });
      // A lane has a copy of its half, so only the runs on this thread are waited for.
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
