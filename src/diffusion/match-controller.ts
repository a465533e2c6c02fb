/** The match controller: encoders of noisy rows and of conditions, trained so that true pairs have a high cosine. */

import { z } from "zod";
import { indices } from "../base/arrays.js";
import { Random } from "../base/random.js";
import type { TrainingContext } from "../ml/learner.js";
import { constant, type Named, type Shape, type Tensor } from "../tensor/graph.js";
import { frozen, shapesOf } from "../tensor/layers.js";
import {
  add,
  crossEntropy,
  div,
  exp,
  matmul,
  mul,
  reduceSum,
  reshape,
  sqrt,
  square,
  sub,
  transpose,
} from "../tensor/ops.js";
import type { Arrays } from "../tensor/program.js";
import { Batcher, readBatch, type TrainingRows } from "./batch.js";
import type { Trained } from "./checkpoint.js";
import { type Conditions, describeRows, fitScaling, SCALING_ROWS } from "./context.js";
import type { Diffusion, NoisyRows } from "./diffusion.js";
import type { GuidanceNetwork } from "./sampler.js";
import { Split } from "./split.js";
import { type Budget, type Objective, type TrainingSettings, train } from "./train.js";

/** A trained controller without its weights, as the model file stores it. */
export const matchShape = z.strictObject({
  /** The hidden layers of both encoders. */
  widths: z.array(z.int().min(1).max(8192)).min(1).max(64),
  embedding: z.int().min(1).max(8192),
  /** Whose gradient guides the sampler. Only with the logit (cosine / temperature) is a weight of 1 Bayes' rule. */
  climbs: z.enum(["logit", "cosine"]),
  conditionWidth: z.int().min(1),
});
type MatchSpec = z.infer<typeof matchShape>;

export interface MatchSettings extends Omit<MatchSpec, "conditionWidth"> {
  /** Rows are contrasted within groups of this many, which share a noise level. It divides the batch size. */
  readonly group: number;
  readonly training: TrainingSettings;
}

const INITIAL_SHARPNESS = 12;
const HELD_SHARE = 0.15;
const MOST_HELD = 2048;
const VALIDATION_BATCHES = 8;
/** Most of the loss is the constant log of the group size, so even a small relative rise matters. */
const VALIDATION_SLACK = 0.002;
/** A controller trained for up to `steps` is underconfident, so its logits are raised by `boost`; later by less. */
const UNDERCONFIDENCE = { steps: 250, boost: 0.25 };

function unit(vectors: Tensor): Tensor {
  return div(vectors, sqrt(add(reduceSum(square(vectors), [1]), 1e-6)));
}

function buildEncoders(diffusion: Diffusion, { widths, embedding, conditionWidth }: MatchSpec) {
  const rowEncoder = diffusion.encoder("row", { widths, outputs: embedding });
  const conditionEncoder = diffusion.perceptron("condition", conditionWidth, { widths, outputs: embedding });
  return {
    parameters: { ...rowEncoder.parameters, ...conditionEncoder.parameters, sharpness: { shape: [], spread: 0 } },
    /** The two unit vectors, and the inverse of the temperature. */
    embed: (weights: Named<Tensor>, { means, scales }: Arrays, rows: NoisyRows, condition: Tensor) => [
      unit(rowEncoder.apply(weights, rows)),
      unit(conditionEncoder.apply(weights, mul(sub(condition, constant(means)), constant(scales)))),
      mul(exp(mul(weights.sharpness, 2)), INITIAL_SHARPNESS),
    ],
  };
}

/** The shapes of a trained controller's weights. */
export function matchShapes(diffusion: Diffusion, spec: MatchSpec): Named<Shape> {
  const scaling = [spec.conditionWidth];
  return { ...shapesOf(buildEncoders(diffusion, spec).parameters), means: scaling, scales: scaling };
}

export function matchController(diffusion: Diffusion, spec: MatchSpec, weights: Arrays): GuidanceNetwork {
  const { parameters, embed } = buildEncoders(diffusion, spec);
  return {
    conditionWidth: spec.conditionWidth,
    score(rows, condition) {
      const [made, wanted, sharpness] = embed(frozen(parameters, weights), weights, rows, condition);
      return mul(made, spec.climbs === "logit" ? mul(wanted, sharpness) : wanted);
    },
  };
}

/** Row `i` of the data and condition `i` are a true pair. */
export async function trainMatchController(
  diffusion: Diffusion,
  { data, conditions }: { data: TrainingRows; conditions: Conditions },
  { widths, embedding, group, training, climbs }: MatchSettings,
  budget: Budget,
  context: TrainingContext,
): Promise<Trained & { spec: MatchSpec }> {
  const random = new Random(...context.key, "validation");
  const order = random.shuffle(indices(data.count));
  const { means, scales } = fitScaling(conditions, order.subarray(0, SCALING_ROWS));
  const scaling = { means: Float32Array.from(means), scales: Float32Array.from(scales) };
  const spec = { widths, embedding, climbs, conditionWidth: conditions.width };
  const { parameters, embed } = buildEncoders(diffusion, spec);

  const { batchSize } = training;
  const batcher = new Batcher(diffusion, data, batchSize, "match");
  const batchOf = (rows: Uint32Array, stream: Random): Arrays => ({
    ...batcher.fill(rows, stream, group),
    condition: describeRows(conditions, rows),
  });
  const held = order.subarray(0, Math.min(MOST_HELD, HELD_SHARE * data.count));
  const split = new Split(data.count, held);
  const batches = split.validation(VALIDATION_BATCHES, batchSize, random, batchOf);
  const identity = new Float32Array(group * group).map((_, i) => Number(i % (group + 1) === 0));
  const objective: Objective = {
    parameters,
    shapes: { ...batcher.shapes, condition: [batchSize, conditions.width] },
    validation: { batches, slack: VALIDATION_SLACK, firstStep: 40 },
    batch: (stream, decaying) => batchOf(split.draw(batchSize, stream, decaying), stream),
    groupSize: group,
    loss(weights, batch) {
      const [size] = batch.condition.shape;
      const [rows, wanted, sharpness] = embed(weights, scaling, readBatch(batch).rows, batch.condition);
      const grouped = [size / group, group, embedding];
      const logits = matmul(reshape(mul(rows, sharpness), grouped), transpose(reshape(wanted, grouped)));
      const pairs = constant(identity, [group, group]);
      // Symmetric InfoNCE: each row picks out its condition, and each condition its row.
      return div(add(crossEntropy(logits, pairs), crossEntropy(transpose(logits), pairs)), 2 * size);
    },
  };
  const trained = await train(objective, training, budget, context);
  const boost = 1 + UNDERCONFIDENCE.boost * Math.min(1, UNDERCONFIDENCE.steps / trained.steps);
  const sharpness = trained.weights.sharpness.map((value) => value + Math.log(boost) / 2);
  const weights = { ...trained.weights, sharpness, ...scaling };
  return { ...trained, weights, spec };
}
