/**
 * A denoiser's context: a vector that is known about each row beforehand, such as its parents' cells. It is left out of
 * some training rows, so that the same network is also an unconditional model (classifier-free guidance).
 */

import { z } from "zod";
import { clamp } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Named, Tensor } from "../tensor/graph.js";
import type { Parameter } from "../tensor/layers.js";
import { add, matmul, mul, sub } from "../tensor/ops.js";

/** A vector for each row: the features, such as its parent's, that the row is conditioned on. */
export interface Conditions {
  readonly width: number;
  /** Writes a row's vector into an array of zeros. A denoiser's training passes `random`, with which to add noise. */
  describe(row: number, condition: Float32Array, random?: Random): void;
}

/** What standardises each feature of a context. */
export const scalingShape = z
  .strictObject({ means: z.array(z.number()).min(1), scales: z.array(z.number()) })
  .refine(({ means, scales }) => means.length === scales.length, "expected a scale for each mean");
export type Scaling = z.infer<typeof scalingShape>;

/** The rows that a scaling is fitted on. */
export const SCALING_ROWS = 4096;
const DROPPED_SHARE = 0.1;
/** Standardised features are cut off here, since a generated row may lie far outside the real ones. */
const LIMIT = 8;
const WEIGHT = "denoiser.context.weight";

/** The conditions of rows that stand for other rows. */
export function conditionsOf(conditions: Conditions, sourceOf: (row: number) => number): Conditions {
  return { width: conditions.width, describe: (row, into, random) => conditions.describe(sourceOf(row), into, random) };
}

export function describeRows(conditions: Conditions, rows: Uint32Array, random?: Random): Float32Array {
  const { width } = conditions;
  const values = new Float32Array(rows.length * width);
  for (let i = 0; i < rows.length; i++)
    conditions.describe(rows[i], values.subarray(i * width, (i + 1) * width), random);
  return values;
}

/** A floor under the variance keeps nearly constant features from being magnified. `random` adds the training noise. */
export function fitScaling(conditions: Conditions, rows: Uint32Array, random?: Random): Scaling {
  const { width } = conditions;
  const values = describeRows(conditions, rows, random);
  const [means, squares] = [new Float64Array(width), new Float64Array(width)];
  for (let i = 0; i < values.length; i++) {
    means[i % width] += values[i] / rows.length;
    squares[i % width] += values[i] ** 2 / rows.length;
  }
  const scales = Array.from(means, (mean, i) => 1 / Math.sqrt(Math.max(0, squares[i] - mean ** 2) + 0.02));
  return { means: Array.from(means, Math.fround), scales: scales.map(Math.fround) };
}

/** The width of a denoiser's input: the features, and a flag that they are there. */
export function contextWidth({ means }: Scaling): number {
  return means.length + 1;
}

/** Writes the denoiser's input for some rows. With the `random` of a training batch, some get zeros: no context. */
export function fillContext(
  scaling: Scaling,
  conditions: Conditions,
  rows: Uint32Array,
  random?: Random,
  values: Float32Array = new Float32Array(rows.length * contextWidth(scaling)),
): Float32Array {
  const { means, scales } = scaling;
  const { width } = conditions;
  if (width !== means.length) throw new Error(`a context of ${width} features is given for one of ${means.length}`);
  values.fill(0);
  for (let i = 0; i < rows.length; i++) {
    if (random && random.uniform() < DROPPED_SHARE) continue;
    const start = i * (width + 1);
    conditions.describe(rows[i], values.subarray(start, start + width), random);
    for (let j = 0; j < width; j++)
      values[start + j] = clamp((values[start + j] - means[j]) * scales[j], -LIMIT, LIMIT);
    values[start + width] = 1;
  }
  return values;
}

/** The projection of the context onto a denoiser's first hidden layer. It starts at zero, as an unconditional model. */
export function contextParameters(scaling: Scaling | undefined, hiddenWidth: number): Named<Parameter> {
  return scaling ? { [WEIGHT]: { shape: [contextWidth(scaling), hiddenWidth], spread: 0 } } : {};
}

/**
 * A network's output for rows that may have a context. `forward` adds `shift` to its first hidden layer. Guidance
 * scales the difference between the outputs with and without context, before levels are masked or estimates clipped.
 */
export function inContext(
  weights: Named<Tensor>,
  { context, guidance = 1 }: { readonly context?: Tensor; readonly guidance?: number },
  forward: (shift?: Tensor) => Tensor,
): Tensor {
  if (!context) return forward();
  const conditional = forward(matmul(context, weights[WEIGHT]));
  return guidance === 1 ? conditional : add(conditional, mul(sub(conditional, forward()), guidance - 1));
}
