/**
 * The probability-flow ODE of a denoiser, by a midpoint rule that takes one pass for each step. Time is the angle
 * `atan(sigma)`, which falls from π/2 to 0. A position is `(x − centre) · cos(angle)`: at the start, standard normal noise.
 */

import { constant, type Named, type Tensor } from "../tensor/graph.js";
import { add, concat, mul, sliceColumns, sub } from "../tensor/ops.js";
import type { Denoiser, NoisyRows } from "./diffusion.js";
import type { Layout } from "./layout.js";

/** What rows are conditioned on. */
export type FlowConditions = Pick<NoisyRows, "known" | "mask" | "allowed" | "context">;

export interface FlowState {
  /** `[B, width]` */
  readonly position: Tensor;
  /** The mean velocity of the step before, which predicts the midpoint of the next. Absent at the start. */
  readonly velocity?: Tensor;
}

/** The angles at which a step starts and ends. */
export type Arc = readonly [from: number, to: number];

/** The steps from pure noise to clean rows, by way of some descending noise levels. */
export function arcsThrough(levels: readonly number[]): Arc[] {
  const angles = [Math.PI / 2, ...levels.map(Math.atan), 0];
  return angles.slice(1).map((to, i) => [angles[i], to]);
}

/** A step is exact for bits whose estimate stays the same: `position ← keep · position + gain · (estimate − centre)`. */
function bitWeights([from, to]: Arc): { keep: number; gain: number } {
  return { keep: Math.sin(to) / Math.sin(from), gain: Math.sin(from - to) / Math.sin(from) };
}

export class Flow {
  readonly #centre: Tensor;

  constructor(
    private readonly layout: Layout,
    private readonly denoiser: Denoiser,
    private readonly conditions: FlowConditions,
  ) {
    this.#centre = constant(layout.centre());
  }

  /** The noisy rows that the denoiser sees in a step. */
  #midpoint({ position, velocity }: FlowState, [from, to]: Arc): NoisyRows {
    const angle = (from + to) / 2;
    const predicted = velocity ? add(position, mul(velocity, from - angle)) : position;
    const x = add(mul(predicted, 1 / Math.cos(angle)), this.#centre);
    return { ...this.conditions, x, sigma: constant([Math.tan(angle)], [1, 1]) };
  }

  /** One pass of the denoiser. `shares` are the probabilities that it gives the levels, if there are any. */
  step(weights: Named<Tensor>, state: FlowState, arc: Arc): Required<FlowState> & { shares?: Tensor } {
    const { scores, width } = this.layout;
    const [length, angle] = [arc[0] - arc[1], (arc[0] + arc[1]) / 2];
    const { keep, gain } = bitWeights(arc);
    const rows = this.#midpoint(state, arc);
    if (!this.denoiser.estimate) throw new Error("this denoiser has no flow");
    const { clean, shares } = this.denoiser.estimate(weights, rows);
    const times = (values: Tensor, ofScores: number, ofBits: number): Tensor =>
      mul(values, constant(new Float32Array(width).fill(ofBits).fill(ofScores, 0, scores)));
    // Scores move by the network's correction, which is exact for normal scores that are independent.
    const velocity = [
      times(sub(clean, this.#centre), 1 / Math.sin(angle), gain / length),
      times(rows.x, -(Math.cos(angle) ** 2) / Math.sin(angle), 0),
      times(state.position, 0, (keep - 1) / length),
    ].reduce(add);
    return { position: add(state.position, mul(velocity, length)), velocity, shares };
  }

  /** Covers an arc in several steps. `shares` are those with which a single step would move the bits as far. */
  steps(weights: Named<Tensor>, start: FlowState, [from, to]: Arc, count: number): ReturnType<Flow["step"]> {
    const arcOf = (i: number): Arc => [from + ((to - from) * i) / count, from + ((to - from) * (i + 1)) / count];
    const whole = bitWeights([from, to]).gain;
    let state = this.step(weights, start, arcOf(0));
    let shares = state.shares && mul(state.shares, bitWeights(arcOf(0)).gain / whole);
    for (let i = 1; i < count; i++) {
      const { keep, gain } = bitWeights(arcOf(i));
      state = this.step(weights, state, arcOf(i));
      shares = shares && state.shares && add(mul(shares, keep), mul(state.shares, gain / whole));
    }
    return { ...state, shares };
  }

  /** The denoiser's loss in a step that should end at the scores of the position `goal`, and give the levels `shares`. */
  loss(weights: Named<Tensor>, state: FlowState, arc: Arc, goal: Tensor, shares: Tensor, scoreWeight: number): Tensor {
    const [length, angle] = [arc[0] - arc[1], (arc[0] + arc[1]) / 2];
    const rows = this.#midpoint(state, arc);
    const clean = add(mul(rows.x, Math.cos(angle) ** 2), mul(sub(goal, state.position), Math.sin(angle) / length));
    return this.denoiser.loss(weights, rows, { clean, noise: sub(rows.x, clean), target: shares }, scoreWeight);
  }

  /** The clean rows at the end of the last step. */
  rows({ position }: FlowState): Tensor {
    const { scores, width } = this.layout;
    const { known, mask } = this.conditions;
    const all = add(position, this.#centre);
    const own = add(mul(sliceColumns(all, 0, scores), sub(1, mask)), known);
    return concat([own, sliceColumns(all, scores, width - scores)]);
  }
}
