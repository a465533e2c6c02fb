/** The learners of the RelDDPM paper, trained side by side. */

import { clamp } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { mapOnWorkers, type Service } from "../base/workers.js";
import { adaBoost, decisionTree, randomForest } from "../ml/ensembles.js";
import type { Field, Frame } from "../ml/frame.js";
import { type Learner, type LearningTask, learningTask, type TrainingContext, workersToLearn } from "../ml/learner.js";
import { linearModel, perceptron } from "../ml/networks.js";
import { meanScores } from "../ml/scores.js";
import { LEARNER_NAMES, type LearnerName } from "./evaluation.js";

const LEARNERS: Readonly<Record<LearnerName, Learner>> = {
  DT10: decisionTree(10),
  DT30: decisionTree(30),
  RF10: randomForest(10, 10),
  RF20: randomForest(10, 20),
  AdaBoost: adaBoost(50),
  LR: linearModel(),
  MLP: perceptron,
};

export interface Scored<Scores> {
  name: LearnerName;
  scores: Scores;
}

/** A forest of ten trees on few rows varies much from seed to seed, so several are scored and averaged. */
function attemptsOf(name: LearnerName, rows: number): number {
  return name.startsWith("RF") ? clamp(Math.floor(50_000 / rows), 1, 5) : 1;
}

/** Runs here or on a worker, and gives the outputs of each attempt. */
export function serveLearners(
  key: RandomKey,
  run: Run,
): Service<{ task: LearningTask; name: LearnerName }, Float64Array[]> {
  return {
    async call({ task, name }) {
      const random = new Random(...key, name);
      const attempts: Float64Array[] = [];
      while (attempts.length < attemptsOf(name, task.training.rows))
        attempts.push(await LEARNERS[name](task, random, run));
      return attempts;
    },
  };
}

/** Trains every learner on each set of examples, and scores it on the unseen rows. The first field of a frame is the label. */
export async function scoreLearners<Scores extends object>(
  sets: readonly Frame[],
  unseen: Frame,
  score: (truth: Field, outputs: Float64Array) => Scores,
  { key, run, phase }: TrainingContext,
): Promise<Scored<Scores>[][]> {
  const [truth] = unseen.fields;
  const names = LEARNER_NAMES.filter((name) => truth.kind === "category" || name !== "AdaBoost");
  const tasks = sets.map((examples) => learningTask(examples, unseen));
  // The slowest learners come last in the list, and are started first.
  const all = names.toReversed().flatMap((name) => tasks.map((task) => ({ task, name })));
  const scored = sets.map((): Scored<Scores>[] => []);
  const source = { module: import.meta.url, open: serveLearners };
  const workers = workersToLearn(sets[0], all.length, run);
  let done = 0;
  run.report(phase, done, all.length);
  for await (const attempts of mapOnWorkers(source, key, { count: all.length, at: (i) => all[i] }, workers, run)) {
    const scores = meanScores(attempts.map((outputs) => score(truth, outputs)));
    scored[done % sets.length].unshift({ name: all[done].name, scores });
    run.report(phase, ++done, all.length);
  }
  return scored;
}
