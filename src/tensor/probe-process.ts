/** The child process of `probe`. It takes a `ProbeRequest` as its argument, and prints a `ProbeResult` as JSON. */
import type { Named, Tensor } from "./graph.js";
import { add } from "./ops.js";
import type { ProbeRequest, ProbeResult } from "./probe.js";
import { withProgram } from "./program.js";
import { timeTrainingStep } from "./trial.js";

async function answer({ device, timed, threads }: ProbeRequest): Promise<ProbeResult> {
  try {
    const double = ({ x }: Named<Tensor>): Named<Tensor> => ({ y: add(x, x) });
    const { y } = await withProgram({ x: [1] }, double, { device }, ({ run }) => run({ x: Float32Array.of(1) }));
    if (y[0] !== 2) return { works: false, reason: `it computes 1 + 1 as ${y[0]}` };
    if (!timed) return { works: true };
    const onCpu = await timeTrainingStep("cpu", threads);
    return { works: true, speedup: onCpu / (await timeTrainingStep(device, threads)) };
  } catch (error) {
    const cause = error instanceof Error ? (error.cause ?? error) : error;
    // The runtime puts source lines and signatures first, and the cause last.
    return { works: false, reason: String(cause).trim().split(": ").at(-1) };
  }
}

console.log(JSON.stringify(await answer(JSON.parse(process.argv[2]))));
