/**
 * The default architecture. Scores are denoised with the preconditioning of Karras et al. (2022); each code has a
 * softmax head that corrects the exact posterior of its bits. An untrained network so gives every marginal.
 */
import { z } from "zod";
import { clamp } from "../base/arrays.js";
import { normalScore } from "../base/normal.js";
import type { Part } from "../codec/codec.js";
import { constant, type Tensor } from "../tensor/graph.js";
import { add, columns, concat, cos, div, exp, log, mul, sin, sqrt, square, sub, total } from "../tensor/ops.js";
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
export type PosteriorSpec = z.infer<typeof posteriorShape>;

/** What the two kinds differ in. Presets train "gated"; "posterior" is there for the model files that have it. */
const KINDS = {
  gated: {
    mlp: gatedMlp,
    scoreWaves: [2, 5],
    schedule: (steps: number) => multistepSchedule(logisticLevels(steps, -0.55, 0.85)),
  },
  posterior: {
    mlp: residualMlp,
    scoreWaves: [],
    schedule: (steps: number) => multistepSchedule(karrasLevels(steps, 30, 0.004), 1.1),
  },
};
/** Training noise is log-normal. A controller has nothing to add at low noise, so it trains higher up. */
const LOG_NOISE = {
  denoiser: { mean: -0.9, deviation: 1.4 },
  class: { mean: 0, deviation: 1.3 },
  match: { mean: 0.3, deviation: 1.3 },
};
/** With more scores than this, their waves would take most of a step's time. Model files depend on it. */
const MOST_WAVED = 64;
const FREQUENCIES = [1, 2, 4, 8];

/** Turns noisy rows into a network's input: `[scaled scores | mask | centred beliefs | noise level | waves of the scores]`. */
class Features {
  readonly width: number;
  readonly levels: Levels | undefined;
  readonly #layout: Layout;
  readonly #scoreWaves: readonly number[];
  /** The denoiser and the controllers of one graph share this work. */
  readonly #traced = new WeakMap<NoisyRows, { input: Tensor; belief: Tensor }>();

  constructor(layout: Layout, scoreWaves: readonly number[]) {
    this.#scoreWaves = layout.scores > 0 && layout.scores <= MOST_WAVED ? scoreWaves : [];
    this.#layout = layout;
    this.levels = layout.levels > 0 ? new Levels(layout) : undefined;
    this.width =
      2 * layout.scores + layout.levels + 1 + 2 * FREQUENCIES.length + 2 * this.#scoreWaves.length * layout.scores;
  }

  of(rows: NoisyRows): { input: Tensor; belief: Tensor } {
    const traced = this.#traced.get(rows) ?? this.#trace(rows);
    this.#traced.set(rows, traced);
    return traced;
  }

  #trace({ x, sigma, known, mask, allowed }: NoisyRows): { input: Tensor; belief: Tensor } {
    const { scores, width } = this.#layout;
    const scaled = div(columns(x, 0, scores), sqrt(add(square(sigma), 1)));
    const pieces = [add(mul(scaled, sub(1, mask)), known), mask];
    // A belief says all that is known of a code, so codes need no mask.
    const belief = this.levels?.belief(columns(x, scores, width - scores), sigma, allowed) ?? allowed;
    if (this.levels) {
      const { prior } = this.levels;
      pieces.push(mul(sub(belief, constant(prior)), constant(prior.map((share) => 1 / Math.sqrt(share + 0.02)))));
    }
    const time = mul(log(sigma), 0.25);
    const waves = mul(time, constant(FREQUENCIES));
    // The expected sine and cosine of each clean score, given its noisy value alone. They fade where it tells too little.
    const doubt = mul(div(square(sigma), add(square(sigma), 1)), sub(1, mask));
    const mean = add(mul(div(columns(x, 0, scores), add(square(sigma), 1)), sub(1, mask)), known);
    const ripples = this.#scoreWaves.flatMap((frequency) => {
      const [angle, fading] = [mul(mean, frequency), exp(mul(doubt, -0.5 * frequency ** 2))];
      return [mul(sin(angle), fading), mul(cos(angle), fading)];
    });
    return { input: concat([...pieces, time, sin(waves), cos(waves), ...ripples]), belief };
  }

  /** 0 at the features of some parts, and 1 elsewhere. */
  blinds(parts: readonly number[]): Tensor {
    const { scores, slots } = this.#layout;
    const blinds = new Float32Array(this.width).fill(1);
    for (const slot of parts.map((part) => slots[part])) {
      if (slot.kind === "code") {
        blinds.fill(0, 2 * scores + slot.firstLevel, 2 * scores + slot.firstLevel + slot.prior.length);
        continue;
      }
      blinds[slot.start] = blinds[scores + slot.start] = 0;
      for (let wave = 1; wave <= 2 * this.#scoreWaves.length; wave++)
        blinds[this.width - wave * scores + slot.start] = 0;
    }
    return constant(blinds);
  }
}

function posteriorDenoiser(spec: PosteriorSpec, layout: Layout, features: Features): Denoiser {
  const { scores } = layout;
  const { levels } = features;
  const size = { widths: new Array<number>(spec.depth + 1).fill(spec.width), outputs: scores + layout.levels };
  const network = KINDS[spec.kind].mlp("denoiser", features.width, size, 0);
  /** The mean and deviation of a standard normal score given its own noisy value alone. */
  const alone = ({ x, sigma }: NoisyRows): [Tensor, Tensor] => {
    const variance = add(square(sigma), 1);
    return [div(columns(x, 0, scores), variance), div(sigma, sqrt(variance))];
  };
  return {
    parameters: network.parameters,
    logitBias: { name: "denoiser.out.bias", start: scores },
    apply(weights, rows) {
      const { input, belief } = features.of(rows);
      const output = network.apply(weights, input);
      const [mean, deviation] = alone(rows);
      const estimate = add(mean, mul(columns(output, 0, scores), deviation));
      const bits = levels
        ? [levels.expectedBits(levels.posterior(belief, columns(output, scores, layout.levels)))]
        : [];
      return concat([add(mul(estimate, sub(1, rows.mask)), rows.known), ...bits]);
    },
    loss(weights, rows, { clean, target }) {
      const { input, belief } = features.of(rows);
      const output = network.apply(weights, input);
      const [mean, deviation] = alone(rows);
      const error = sub(columns(output, 0, scores), div(sub(columns(clean, 0, scores), mean), deviation));
      const terms = scores > 0 ? [mul(total(square(mul(error, sub(1, rows.mask)))), 0.5)] : [];
      if (levels) terms.push(levels.loss(belief, columns(output, scores, layout.levels), target));
      return div(
        terms.reduce((a, b) => add(a, b)),
        rows.x.shape[0],
      );
    },
  };
}

export function posteriorDiffusion(spec: PosteriorSpec, parts: readonly (readonly Part[])[]): Diffusion {
  const layout = new Layout(parts, -1);
  const features = new Features(layout, KINDS[spec.kind].scoreWaves);
  return {
    layout,
    denoiser: posteriorDenoiser(spec, layout, features),
    schedule: KINDS[spec.kind].schedule(spec.samplerSteps),
    takesKnownCells: true,
    mirroredShare: 0.25,
    blockSize: clamp(2 ** Math.floor(Math.log2(2 ** 18 / Math.max(spec.width, features.width))), 64, 1024),
    noiseLevel: (quantile, trainee) =>
      Math.exp(LOG_NOISE[trainee].mean + LOG_NOISE[trainee].deviation * normalScore(quantile)),
    perceptron: (name, inputs, size) => residualMlp(name, inputs, size, 1),
    encoder(name, size, hidden = []) {
      const network = residualMlp(name, features.width, size, 1);
      return {
        parameters: network.parameters,
        apply(weights, rows) {
          const { input } = features.of(rows);
          return network.apply(weights, hidden.length > 0 ? mul(input, features.blinds(hidden)) : input);
        },
      };
    },
  };
}
