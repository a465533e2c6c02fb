import { gradients } from "../../src/tensor/gradient.js";
import { type Named, prefixed, type Shape, type Tensor } from "../../src/tensor/graph.js";
import { type Arrays, compile, type EngineOptions, withProgram } from "../../src/tensor/program.js";
import { expectAllNear } from "../statistics.js";

/** Compiles a graph, runs it once and releases it. */
export function runOnce(
  shapes: Named<Shape>,
  arrays: Arrays,
  trace: (inputs: Named<Tensor>) => Named<Tensor>,
  options: EngineOptions = {},
): Promise<Arrays> {
  return withProgram(shapes, trace, options, (program) => program.run(arrays));
}

/** Wide enough to stand above the rounding of 32-bit floats. */
export const NUDGE = 0.01;

/** Compares the traced gradient of a scalar with central differences, at every number of the inputs in `varied`. */
export async function expectGradients(
  shapes: Named<Shape>,
  arrays: Arrays,
  scalarOf: (inputs: Named<Tensor>) => Tensor,
  { varied = Object.keys(shapes), tolerance = 2e-3 } = {},
): Promise<void> {
  const trace = (inputs: Named<Tensor>): Named<Tensor> => {
    const scalar = scalarOf(inputs);
    const sources = Object.fromEntries(varied.map((name) => [name, inputs[name]]));
    return { scalar, ...prefixed("gradient", gradients(scalar, sources)) };
  };
  const program = await compile(shapes, trace, { threads: 1 });
  try {
    const traced = await program.run(arrays);
    for (const name of varied) {
      const nudged = async (index: number, by: number): Promise<number> =>
        (await program.run({ ...arrays, [name]: arrays[name].with(index, arrays[name][index] + by) })).scalar[0];
      const differences: number[] = [];
      for (const index of arrays[name].keys()) {
        differences.push(((await nudged(index, NUDGE)) - (await nudged(index, -NUDGE))) / (2 * NUDGE));
      }
      expectAllNear(traced[`gradient/${name}`], differences, tolerance, `the gradient at ${name}`);
    }
  } finally {
    await program.release();
  }
}
