/** The class controller: a classifier of noisy rows. */
import { weighCodes } from "../base/arrays.js";
import { Lottery, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { constant } from "../tensor/graph.js";
import { frozen } from "../tensor/layers.js";
import { add, crossEntropy, div, exp, logSoftmax, mul } from "../tensor/ops.js";
import { Batcher, drawRows, readBatch, type TrainingRows } from "./batch.js";
import type { Diffusion } from "./diffusion.js";
import type { Controller } from "./sampler.js";
import { type Budget, type Objective, type Trained, type TrainingSettings, train } from "./train.js";

export interface ClassSettings {
  readonly widths: readonly number[];
  readonly training: TrainingSettings;
  /** What guidance climbs. Only the log-probability makes a weight of 1 the Bayes rule. */
  readonly climbs: "log-probability" | "probability";
}

export interface ClassTask {
  readonly data: TrainingRows;
  /** Each row's class, or -1 if it has none. Every class has a row. */
  readonly classes: Int32Array;
  readonly classCount: number;
  /** The parts that would give the class away. */
  readonly hidden: readonly number[];
}

/** The controller's condition is the wanted class, one-hot. */
export async function trainClassController(
  diffusion: Diffusion,
  { data, classes, classCount, hidden }: ClassTask,
  { widths, training, climbs }: ClassSettings,
  budget: Budget,
  { key, run }: { key: RandomKey; run: Run },
): Promise<Trained & { controller: Controller }> {
  const network = diffusion.encoder("class", { widths, outputs: classCount }, hidden);
  // Rare classes are drawn more often than they occur, and the logits are moved back afterwards.
  const standsFor = data.weights ?? new Float32Array(classes.length).fill(1);
  const boosts = Float32Array.from(weighCodes(classes, classCount, standsFor), (count) => count ** -0.5);
  const lottery = new Lottery(Float32Array.from(classes, (label, row) => standsFor[row] * (boosts[label] ?? 0)));
  const { batchSize } = training;
  const batcher = new Batcher(diffusion, data, batchSize, "class");
  const label = new Float32Array(batchSize * classCount);
  const objective: Objective = {
    parameters: network.parameters,
    shapes: { ...batcher.shapes, label: [batchSize, classCount] },
    batch(random) {
      const rows = drawRows(lottery, batchSize, random);
      label.fill(0);
      for (let i = 0; i < batchSize; i++) label[i * classCount + classes[rows[i]]] = 1;
      return { ...batcher.fill(rows, random), label };
    },
    grain: 1,
    loss: (weights, batch) =>
      div(crossEntropy(network.apply(weights, readBatch(batch).rows), batch.label), batch.label.shape[0]),
  };
  const trained = await train(objective, training, budget, { key, phase: "training the controller", run });

  const controller: Controller = {
    conditionWidth: classCount,
    score(rows, wanted) {
      const logits = network.apply(frozen(network.parameters, trained.weights), rows);
      const logProbabilities = logSoftmax(add(logits, constant(boosts.map((boost) => -Math.log(boost)))));
      return mul(climbs === "probability" ? exp(logProbabilities) : logProbabilities, wanted);
    },
  };
  return { ...trained, controller };
}
