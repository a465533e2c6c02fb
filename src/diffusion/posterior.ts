/**
 * The default architecture. Scores are denoised with the preconditioning of Karras et al. (2022). Each code has a
 * softmax head that corrects the exact posterior given its noisy bits. So even an untrained network has the right
 * marginals.
 */

import { z } from "zod";
import { clamp } from "../base/arrays.js";
import { normalScore } from "../base/normal.js";
import type { Part } from "../codec/codec.js";
import { constant, type Named, type Tensor } from "../tensor/graph.js";
import {
  add,
  concat,
  cos,
  div,
  exp,
  expand,
  log,
  mul,
  sin,
  sliceColumns,
  sqrt,
  square,
  sub,
  total,
} from "../tensor/ops.js";
import { contextParameters, inContext, type Scaling } from "./context.js";
import type { Denoiser, Diffusion, NoisyRows } from "./diffusion.js";
import { Layout } from "./layout.js";
import { Levels } from "./levels.js";
import { gatedMlp, residualMlp } from "./networks.js";
import { karrasLevels, logisticLevels, multistepSchedule } from "./schedule.js";

export const posteriorShape = z.strictObject({
  kind: z.enum(["gated", "posterior"]),
  width: z.int().min(1).max(8192),
  /** Residual layers. */
  depth: z.int().min(1).max(64),
  samplerSteps: z.int().min(2).max(1000),
});
/** A denoiser that `onlyImputes` lasts for one job, so no model file has that field. */
export type PosteriorSpec = z.infer<typeof posteriorShape> & { readonly onlyImputes?: true };

/** Presets train the kind "gated". The kind "posterior" remains so that older model files load. */
const KINDS = {
  gated: {
    mlp: gatedMlp,
    scoreFrequencies: [2, 5],
    schedule: (steps: number) => multistepSchedule(logisticLevels(steps, -0.55, 0.85)),
  },
  posterior: {
    mlp: residualMlp,
    scoreFrequencies: [],
    schedule: (steps: number) => multistepSchedule(karrasLevels(steps, 30, 0.004), 1.1),
  },
};
/** Training noise is log-normal. Guidance has little effect at low noise, so controllers train at higher levels. */
const LOG_NOISE = {
  denoiser: { mean: -0.9, deviation: 1.4 },
  class: { mean: 0, deviation: 1.3 },
  match: { mean: 0.3, deviation: 1.3 },
};
/** The mean of a missing cell is decided at high noise. */
const IMPUTING_LOG_NOISE = { mean: 0.3, deviation: 1.2 };
/** With more scores than this, Fourier features would take most of a step's time. Model files depend on the value. */
const MOST_FOURIER_SCORES = 64;
const FREQUENCIES = [1, 2, 4, 8];

/** A network's input: `[scaled scores | mask | centred beliefs | noise embedding | Fourier features of scores]`. */
class Features {
  readonly width: number;
  readonly levels: Levels | undefined;
  readonly #layout: Layout;
  readonly #scoreFrequencies: readonly number[];
  /** A cache, so that the denoiser and the controllers of one graph share their features. */
  readonly #traced = new WeakMap<NoisyRows, { input: Tensor; belief: Tensor }>();

  constructor(layout: Layout, scoreFrequencies: readonly number[]) {
    this.#scoreFrequencies = layout.scores > 0 && layout.scores <= MOST_FOURIER_SCORES ? scoreFrequencies : [];
    this.#layout = layout;
    this.levels = layout.levels > 0 ? new Levels(layout) : undefined;
    const perScore = 2 + 2 * this.#scoreFrequencies.length;
    this.width = perScore * layout.scores + layout.levels + 1 + 2 * FREQUENCIES.length;
  }

  of(rows: NoisyRows): { input: Tensor; belief: Tensor } {
    const cached = this.#traced.get(rows);
    if (cached) return cached;
    const { x, sigma, known, mask, allowed } = rows;
    const { scores, width } = this.#layout;
    const scaled = div(sliceColumns(x, 0, scores), sqrt(add(square(sigma), 1)));
    const pieces = [add(mul(scaled, sub(1, mask)), known), mask];
    // The belief already reflects the allowed levels, so codes need no mask.
    const belief = this.levels?.belief(sliceColumns(x, scores, width - scores), sigma, allowed) ?? allowed;
    if (this.levels) {
      const { prior } = this.levels;
      pieces.push(mul(sub(belief, constant(prior)), constant(prior.map((share) => 1 / Math.sqrt(share + 0.02)))));
    }
    const time = expand(mul(log(sigma), 0.25), [x.shape[0], 1]);
    const angles = mul(time, constant(FREQUENCIES));
    // The expected sine and cosine of each clean score, given its noisy value alone. They shrink to 0 at high noise.
    const variance = mul(div(square(sigma), add(square(sigma), 1)), sub(1, mask));
    const mean = add(mul(div(sliceColumns(x, 0, scores), add(square(sigma), 1)), sub(1, mask)), known);
    const fourier = this.#scoreFrequencies.flatMap((frequency) => {
      const [angle, fading] = [mul(mean, frequency), exp(mul(variance, -0.5 * frequency ** 2))];
      return [mul(sin(angle), fading), mul(cos(angle), fading)];
    });
    const traced = { input: concat([...pieces, time, sin(angles), cos(angles), ...fourier]), belief };
    this.#traced.set(rows, traced);
    return traced;
  }

  /** A mask that hides some parts: 0 at their features, and 1 elsewhere. */
  visibility(parts: readonly number[]): Tensor {
    const { scores, slots } = this.#layout;
    const visibility = new Float32Array(this.width).fill(1);
    for (const slot of parts.map((part) => slots[part])) {
      if (slot.kind === "code") {
        visibility.fill(0, 2 * scores + slot.firstLevel, 2 * scores + slot.firstLevel + slot.prior.length);
        continue;
      }
      visibility[slot.start] = visibility[scores + slot.start] = 0;
      for (let wave = 1; wave <= 2 * this.#scoreFrequencies.length; wave++)
        visibility[this.width - wave * scores + slot.start] = 0;
    }
    return constant(visibility);
  }
}

function posteriorDenoiser(spec: PosteriorSpec, layout: Layout, features: Features, context?: Scaling): Denoiser {
  const { scores } = layout;
  const { levels } = features;
  const size = { widths: new Array<number>(spec.depth + 1).fill(spec.width), outputs: scores + layout.levels };
  const network = KINDS[spec.kind].mlp("denoiser", features.width, size, 0);
  /** The network's output corrects `mean`, each score's posterior mean given its noisy value alone, in `deviation`s. */
  const forward = (weights: Named<Tensor>, rows: NoisyRows) => {
    const { input, belief } = features.of(rows);
    const output = inContext(weights, rows, (shift) => network.apply(weights, input, shift));
    const variance = add(square(rows.sigma), 1);
    const [mean, deviation] = [div(sliceColumns(rows.x, 0, scores), variance), div(rows.sigma, sqrt(variance))];
    const [correction, logits] = [sliceColumns(output, 0, scores), sliceColumns(output, scores, layout.levels)];
    return { mean, deviation, correction, belief, logits };
  };
  const estimate = (weights: Named<Tensor>, rows: NoisyRows) => {
    const { mean, deviation, correction, belief, logits } = forward(weights, rows);
    const own = add(mul(add(mean, mul(correction, deviation)), sub(1, rows.mask)), rows.known);
    const shares = levels?.posterior(belief, logits);
    return { clean: concat(levels && shares ? [own, levels.expectedBits(shares)] : [own]), shares };
  };
  return {
    parameters: { ...network.parameters, ...contextParameters(context, spec.width) },
    logitBias: { name: "denoiser.out.bias", start: scores },
    estimate,
    apply: (weights, rows) => estimate(weights, rows).clean,
    loss(weights, rows, { clean, target }, scoreWeight = 1) {
      const { mean, deviation, correction, belief, logits } = forward(weights, rows);
      const error = sub(correction, div(sub(sliceColumns(clean, 0, scores), mean), deviation));
      const terms = scores > 0 ? [mul(total(square(mul(error, sub(1, rows.mask)))), 0.5 * scoreWeight)] : [];
      if (levels) terms.push(levels.loss(belief, logits, target));
      return div(terms.reduce(add), rows.x.shape[0]);
    },
  };
}

export function posteriorDiffusion(
  spec: PosteriorSpec,
  parts: readonly (readonly Part[])[],
  context?: Scaling,
): Diffusion {
  const { onlyImputes } = spec;
  const layout = new Layout(parts, -1, { centresSpecials: onlyImputes });
  // A mean needs no sharp edges, and Fourier features would overfit it.
  const features = new Features(layout, onlyImputes ? [] : KINDS[spec.kind].scoreFrequencies);
  const logNoise = onlyImputes ? { ...LOG_NOISE, denoiser: IMPUTING_LOG_NOISE } : LOG_NOISE;
  return {
    layout,
    denoiser: posteriorDenoiser(spec, layout, features, context),
    context,
    schedule: KINDS[spec.kind].schedule(spec.samplerSteps),
    takesKnownCells: true,
    onlyImputes,
    antitheticShare: 0.25,
    blockSize: clamp(2 ** Math.floor(Math.log2(2 ** 18 / Math.max(spec.width, features.width))), 64, 1024),
    noiseLevel: (quantile, role) => Math.exp(logNoise[role].mean + logNoise[role].deviation * normalScore(quantile)),
    perceptron: (name, inputs, size) => residualMlp(name, inputs, size, 1),
    encoder(name, size, hidden = []) {
      const network = residualMlp(name, features.width, size, 1);
      return {
        parameters: network.parameters,
        apply(weights, rows) {
          const { input } = features.of(rows);
          return network.apply(weights, hidden.length > 0 ? mul(input, features.visibility(hidden)) : input);
        },
      };
    },
  };
}
