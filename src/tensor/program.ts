/** The only file that knows ONNX Runtime. */
import { availableParallelism } from "node:os";
import { input, mapNamed, type Named, type Shape, sizeOf, type Tensor } from "./graph.js";
import { encodeOnnx, inputName, outputName } from "./onnx.js";

/** The numbers of named tensors, in row-major order. */
export type Arrays = Named<Float32Array>;

/** A compiled graph. It holds native memory and threads until its owner calls `release`. */
export interface Program {
  /** Returns new arrays, which belong to the caller. */
  run(inputs: Arrays): Promise<Arrays>;
  release(): Promise<void>;
}

export interface EngineOptions {
  /** Default: all cores. */
  readonly threads?: number;
}

let openPrograms = 0;

/** How many programs have not been released. */
export function countOpenPrograms(): number {
  return openPrograms;
}

export function zeros(shapes: Named<Shape>): Record<string, Float32Array> {
  return mapNamed(shapes, (shape) => new Float32Array(sizeOf(shape)));
}

/** Traces a function of inputs with the given shapes, and compiles its graph. */
export async function compile(
  shapes: Named<Shape>,
  trace: (inputs: Named<Tensor>) => Named<Tensor>,
  options: EngineOptions = {},
): Promise<Program> {
  // The runtime reads this as it loads. Without it, it sends telemetry and stores a device id.
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const runtime = await import("onnxruntime-node");

  const inputs = mapNamed(shapes, input);
  const outputs = trace(inputs);
  const { bytes, used } = encodeOnnx(inputs, outputs);
  const session = await runtime.InferenceSession.create(bytes, {
    executionProviders: ["cpu"],
    intraOpNumThreads: options.threads ?? availableParallelism(),
    logSeverityLevel: 4,
    // Threads that spin while they wait gain nothing on an idle machine, and take twice as long on a busy one.
    extra: { session: { intra_op: { allow_spinning: "0" } } },
  });
  openPrograms++;
  return {
    async run(arrays) {
      const feeds = used.map((name) => [inputName(name), new runtime.Tensor("float32", arrays[name], shapes[name])]);
      const results = await session.run(Object.fromEntries(feeds));
      return mapNamed(outputs, (_, name) => results[outputName(name)].data as Float32Array);
    },
    async release() {
      openPrograms--;
      await session.release();
    },
  };
}

/** Compiles, runs once and releases. */
export async function evaluate(
  shapes: Named<Shape>,
  arrays: Arrays,
  trace: (inputs: Named<Tensor>) => Named<Tensor>,
  options?: EngineOptions,
): Promise<Arrays> {
  const program = await compile(shapes, trace, options);
  try {
    return await program.run(arrays);
  } finally {
    await program.release();
  }
}
