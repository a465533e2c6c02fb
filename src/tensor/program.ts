import { mapNamed, type Named, type Shape, sizeOf } from "./graph.js";
import { countOpen, type EngineOptions, openSession, type Trace } from "./session.js";

/** The numbers of named tensors, in row-major order. */
export type Arrays = Named<Float32Array>;

/** A compiled graph. It holds native memory and threads until its owner calls `release`. */
export interface Program {
  /** Returns new arrays, which belong to the caller. */
  run(inputs: Arrays): Promise<Arrays>;
  release(): Promise<void>;
}

/** How many programs have not been released. */
export function countOpenPrograms(): number {
  return countOpen().sessions;
}

export function zeros(shapes: Named<Shape>): Record<string, Float32Array> {
  return mapNamed(shapes, (shape) => new Float32Array(sizeOf(shape)));
}

/** Traces a function of inputs with the given shapes, and compiles its graph. Its constants stay on the device. */
export async function compile(shapes: Named<Shape>, trace: Trace, options: EngineOptions = {}): Promise<Program> {
  // A session that keeps no output returns arrays only.
  return (await openSession(shapes, trace, options)) as Program;
}

/** Compiles, runs once and releases. */
export async function evaluate(
  shapes: Named<Shape>,
  arrays: Arrays,
  trace: Trace,
  options?: EngineOptions,
): Promise<Arrays> {
  const program = await compile(shapes, trace, options);
  try {
    return await program.run(arrays);
  } finally {
    await program.release();
  }
}
