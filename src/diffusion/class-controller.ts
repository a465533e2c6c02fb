/** The class controller: a classifier of noisy rows, for classifier guidance. */

import { weighCodes } from "../base/arrays.js";
import { WeightedChoice } from "../base/random.js";
import type { TrainingContext } from "../ml/learner.js";
import { constant } from "../tensor/graph.js";
import { frozen } from "../tensor/layers.js";
import { add, crossEntropy, div, exp, logSoftmax, mul } from "../tensor/ops.js";
import type { Arrays } from "../tensor/program.js";
import { Batcher, readBatch, type TrainingRows } from "./batch.js";
import type { Trained } from "./checkpoint.js";
import type { Diffusion } from "./diffusion.js";
import { type Classifier, estimateClassifier } from "./estimate-classifier.js";
import type { GuidanceNetwork } from "./sampler.js";
import { sampleIndices } from "./split.js";
import { type Budget, type Objective, type TrainingSettings, train } from "./train.js";

export interface ClassSettings {
  readonly widths: readonly number[];
  readonly training: TrainingSettings;
  /** Whose gradient guides the sampler. Only with the log-probability does a weight of 1 follow Bayes' rule. */
  readonly climbs: "log-probability" | "probability";
}

export interface ClassTask {
  readonly data: TrainingRows;
  /** Each row's class, or -1 if it has none. Every class has a row. */
  readonly classes: Int32Array;
  readonly classCount: number;
  /** The parts that the classifier must not see, since they hold the class. */
  readonly hidden: readonly number[];
  /** Set if the class follows from some parts. The classifier then reads only the estimate of those by this denoiser. */
  readonly reads?: { readonly parts: readonly number[]; readonly denoiser: Arrays };
}

/** The controller's condition is the wanted class, one-hot. */
export async function trainClassController(
  diffusion: Diffusion,
  { data, classes, classCount, hidden, reads }: ClassTask,
  { widths, training, climbs }: ClassSettings,
  budget: Budget,
  context: Omit<TrainingContext, "phase">,
): Promise<Trained & { controller: GuidanceNetwork }> {
  const size = { widths, outputs: classCount };
  const network: Classifier = reads
    ? estimateClassifier(diffusion, reads.denoiser, reads.parts, size)
    : diffusion.encoder("class", size, hidden);
  // Rare classes are oversampled in training, and the logits are corrected for that afterwards.
  const rowWeights = data.weights ?? new Float32Array(classes.length).fill(1);
  const boosts = Float32Array.from(weighCodes(classes, classCount, rowWeights), (count) => count ** -0.5);
  const choice = new WeightedChoice(Float32Array.from(classes, (label, row) => rowWeights[row] * (boosts[label] ?? 0)));
  const { batchSize } = training;
  const batcher = new Batcher(diffusion, data, batchSize, "class");
  const label = new Float32Array(batchSize * classCount);
  const objective: Objective = {
    parameters: network.parameters,
    shapes: { ...batcher.shapes, label: [batchSize, classCount] },
    batch(random) {
      const rows = sampleIndices(choice, batchSize, random);
      label.fill(0);
      for (let i = 0; i < batchSize; i++) label[i * classCount + classes[rows[i]]] = 1;
      return { ...batcher.fill(rows, random), label };
    },
    groupSize: 1,
    loss: (weights, batch) =>
      div(crossEntropy(network.apply(weights, readBatch(batch).rows), batch.label), batch.label.shape[0]),
  };
  const trained = await train(objective, training, budget, { ...context, phase: "training the controller" });

  const controller: GuidanceNetwork = {
    conditionWidth: classCount,
    score(rows, wanted, estimate) {
      const logits = network.apply(frozen(network.parameters, trained.weights), rows, reads && estimate);
      const logProbabilities = logSoftmax(add(logits, constant(boosts.map((boost) => -Math.log(boost)))));
      return mul(climbs === "probability" ? exp(logProbabilities) : logProbabilities, wanted);
    },
  };
  return { ...trained, controller };
}
