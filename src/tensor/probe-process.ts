/** What the process of a probe runs. Its argument is the question, and its one line of output is the finding. */
import { add } from "./ops.js";
import type { Finding, Question } from "./probe.js";
import { evaluate } from "./program.js";
import { timeTrainingStep } from "./trial.js";

async function answer({ device, timed, threads }: Question): Promise<Finding> {
  try {
    const { y } = await evaluate({ x: [1] }, { x: Float32Array.of(1) }, ({ x }) => ({ y: add(x, x) }), { device });
    if (y[0] !== 2) return { works: false, reason: `it computes 1 + 1 as ${y[0]}` };
    if (!timed) return { works: true };
    return {
      works: true,
      speedup: (await timeTrainingStep("cpu", threads)) / (await timeTrainingStep(device, threads)),
    };
  } catch (error) {
    const cause = error instanceof Error ? (error.cause ?? error) : error;
    // The runtime puts source lines and signatures first, and the cause last.
    return { works: false, reason: String(cause).trim().split(": ").at(-1) };
  }
}

console.log(JSON.stringify(await answer(JSON.parse(process.argv[2]))));
