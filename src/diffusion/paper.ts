/** The architecture of the RelDDPM paper (SIGMOD 2024): a ReLU MLP that predicts the noise, on bits of 0 and 1. */
import { z } from "zod";
import type { Part } from "../codec/codec.js";
import { constant, type Named, type Tensor } from "../tensor/graph.js";
import { linear, linearParameters } from "../tensor/layers.js";
import {
  add,
  atan,
  clip,
  concat,
  cos,
  div,
  mul,
  silu,
  sin,
  sliceColumns,
  sqrt,
  square,
  sub,
  total,
} from "../tensor/ops.js";
import { contextParameters, inContext, type Scaling } from "./context.js";
import type { Diffusion, NetworkSize, NoisyRows } from "./diffusion.js";
import { Layout } from "./layout.js";
import { reluMlp } from "./networks.js";
import { ancestralSchedule, COSINE_OFFSET, cosineLevels } from "./schedule.js";

export const paperShape = z.strictObject({
  kind: z.literal("paper"),
  /** The width of the input projection and of the time embedding. */
  embedding: z.int().min(2).max(8192).multipleOf(2),
  widths: z.array(z.int().min(1).max(8192)).min(1).max(64),
  samplerSteps: z.int().min(2).max(10_000),
});
type PaperSpec = z.infer<typeof paperShape>;

/** The largest absolute normal score that an encoded rank can have. */
const SCORE_LIMIT = 4.3;

/** Inverts the cosine schedule: the step, from 1 to `steps`, at which the noise level is `sigma`. */
function timeOf(sigma: Tensor, steps: number): Tensor {
  const start = ((COSINE_OFFSET / (1 + COSINE_OFFSET)) * Math.PI) / 2;
  const angle = atan(sqrt(add(div(square(sigma), Math.cos(start) ** 2), Math.tan(start) ** 2)));
  return mul(sub(angle, start), (steps * (1 + COSINE_OFFSET) * 2) / Math.PI);
}

export function paperDiffusion(spec: PaperSpec, parts: readonly (readonly Part[])[], context?: Scaling): Diffusion {
  const { embedding } = spec;
  const layout = new Layout(parts, 0);
  const { scores, width } = layout;
  const frequencies = Array.from({ length: embedding / 2 }, (_, i) => 10_000 ** (-i / (embedding / 2)));

  function encoder(name: string, size: NetworkSize, hidden: readonly number[] = []) {
    const visibility = new Float32Array(layout.width).fill(1);
    for (const slot of hidden.map((part) => layout.slots[part])) {
      visibility.fill(0, slot.start, slot.start + (slot.kind === "code" ? slot.bits : 1));
    }
    const mlp = reluMlp(name, embedding, size);
    return {
      parameters: {
        ...linearParameters(`${name}.project`, layout.width, embedding),
        ...linearParameters(`${name}.time.0`, embedding, embedding),
        ...linearParameters(`${name}.time.1`, embedding, embedding),
        ...mlp.parameters,
      },
      apply(weights: Named<Tensor>, { x, sigma }: NoisyRows, shift?: Tensor): Tensor {
        const angles = mul(timeOf(sigma, spec.samplerSteps), constant(frequencies));
        const time = silu(linear(weights, `${name}.time.0`, concat([cos(angles), sin(angles)])));
        const visible = mul(div(x, sqrt(add(square(sigma), 1))), constant(visibility));
        const projected = linear(weights, `${name}.project`, visible);
        return mlp.apply(weights, add(projected, linear(weights, `${name}.time.1`, time)), shift);
      },
    };
  }

  const levels = cosineLevels(spec.samplerSteps);
  const network = encoder("denoiser", { widths: spec.widths, outputs: width });
  const noiseOf = (weights: Named<Tensor>, rows: NoisyRows): Tensor =>
    inContext(weights, rows, (shift) => network.apply(weights, rows, shift));
  return {
    layout,
    context,
    denoiser: {
      parameters: { ...network.parameters, ...contextParameters(context, spec.widths[0]) },
      apply(weights, rows) {
        const estimate = sub(rows.x, mul(rows.sigma, noiseOf(weights, rows)));
        // At high noise, a small error in the predicted noise is a huge one in the row, so it is clipped as in DDPM.
        const bits = sliceColumns(estimate, scores, width - scores);
        return concat([clip(sliceColumns(estimate, 0, scores), -SCORE_LIMIT, SCORE_LIMIT), clip(bits, 0, 1)]);
      },
      loss: (weights, rows, { noise }) =>
        div(total(square(sub(noiseOf(weights, rows), noise))), rows.x.shape[0] * width),
    },
    schedule: ancestralSchedule(levels),
    takesKnownCells: false,
    antitheticShare: 0,
    blockSize: 256,
    noiseLevel: (quantile) => levels[Math.floor((1 - quantile) * levels.length)],
    encoder,
    perceptron: reluMlp,
  };
}
