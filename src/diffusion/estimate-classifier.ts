/**
 * A classifier of noisy rows that reads only the denoiser's estimate of a few parts. Its gradient passes through the
 * denoiser, which knows how the other parts go with those. So it has little to learn, and adds little noise of its own.
 */

import type { Named, Tensor } from "../tensor/graph.js";
import { frozen } from "../tensor/layers.js";
import { add, concat, div, log, mul, sliceColumns, sqrt, square } from "../tensor/ops.js";
import type { Arrays } from "../tensor/program.js";
import type { Diffusion, Network, NetworkSize, NoisyRows } from "./diffusion.js";

export interface Classifier extends Network {
  /** `estimate` is the denoiser's output for the rows, if the caller has computed that. */
  apply(weights: Named<Tensor>, rows: NoisyRows, estimate?: Tensor): Tensor;
}

/** Logits grow as the noise falls, since classes then have sharp edges. This keeps them finite. */
const LEAST_DEVIATION = 0.1;

export function estimateClassifier(
  { layout, denoiser, perceptron }: Diffusion,
  denoiserWeights: Arrays,
  parts: readonly number[],
  size: NetworkSize,
): Classifier {
  const spans = parts.map((part) => {
    const slot = layout.slots[part];
    return { start: slot.start, length: slot.kind === "code" ? slot.bits : 1 };
  });
  const width = spans.reduce((total, { length }) => total + length, 0);
  const network = perceptron("class", 2 * width + 3, size);
  return {
    parameters: network.parameters,
    apply(weights, rows, estimate = denoiser.apply(frozen(denoiser.parameters, denoiserWeights), rows)) {
      const own = concat(spans.map(({ start, length }) => sliceColumns(estimate, start, length)));
      // The standard deviation of a clean score, given its noisy value alone.
      const deviation = div(rows.sigma, sqrt(add(square(rows.sigma), 1)));
      const unit = add(deviation, LEAST_DEVIATION);
      const noise = [mul(log(rows.sigma), 0.5), deviation, square(deviation)];
      return div(network.apply(weights, concat([own, div(mul(own, 0.3), unit), ...noise])), unit);
    },
  };
}
