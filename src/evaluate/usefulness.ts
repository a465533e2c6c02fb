/** Train on synthetic, test on real: scores the RelDDPM paper's learners on the holdout. */

import { clamp, rowsWhere } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { binnerFor } from "../ml/binning.js";
import { adaBoost, decisionTree, randomForest } from "../ml/ensembles.js";
import { countLevels, type Field, type Frame, takeFrame } from "../ml/frame.js";
import type { Learner, TrainingContext } from "../ml/learner.js";
import { linearModel, perceptron } from "../ml/networks.js";
import { type ClassScores, classScores, meanScores, regressionScores } from "../ml/scores.js";
import { momentsOf, standardScores } from "../ml/statistics.js";
import { findClasses } from "../schema/classes.js";
import { isQuantity } from "../table/quantity.js";
import { presentCells, type TypedColumn } from "../table/typed.js";
import { LEARNER_NAMES, type LearnerName, type Scoreboard, type Usefulness } from "./evaluation.js";
import { mapSides, normaliserFor, readFields, type Sides } from "./sides.js";

const LEARNERS: Readonly<Record<LearnerName, Learner>> = {
  DT10: decisionTree(10),
  DT30: decisionTree(30),
  RF10: randomForest(10, 10),
  RF20: randomForest(10, 20),
  AdaBoost: adaBoost(50),
  LR: linearModel,
  MLP: perceptron,
};

/** Rows whose first field is the label, which is never null. */
export type Examples = Frame;

/** An integer label with up to this many distinct values is treated as classes. */
const MOST_NUMBERED_CLASSES = 10;

/** Whether a label is a number to predict or a class. Refuses a column that is neither. */
export function labelKind(column: TypedColumn): Field["kind"] {
  const values = new Set(presentCells(column).map(normaliserFor(column))).size;
  if (isQuantity(column.schema.type) && values > (column.schema.type === "integer" ? MOST_NUMBERED_CLASSES : 2))
    return "number";
  findClasses(column);
  return "category";
}

/** Puts a label before the fields of each side. Rows without a label, or of a class that no real row has, are dropped. */
export function toExamples(inputs: Sides<Frame>, label: Sides<TypedColumn>, kind: Field["kind"]): Sides<Examples> {
  const labels = readFields(label, kind);
  const levels = kind === "number" ? 0 : countLevels(labels.real).subarray(0, -1).filter(Boolean).length;
  return mapSides(inputs, ({ fields, rows }, side) => {
    const own = { ...(labels[side] as Field), levels };
    const isKnown = (row: number): boolean => own.values[row] < (kind === "number" ? Number.POSITIVE_INFINITY : levels);
    return takeFrame({ fields: [own, ...fields], rows }, rowsWhere(rows, isKnown));
  });
}

export interface Scored<Scores> {
  name: LearnerName;
  scores: Scores;
}

/** A forest of ten trees on few rows varies much from seed to seed, so several are scored and averaged. */
function attemptsOf(name: LearnerName, rows: number): number {
  return name.startsWith("RF") ? clamp(Math.floor(50_000 / rows), 1, 5) : 1;
}

async function scoreLearners<Scores extends object>(
  examples: Examples,
  unseen: Examples,
  score: (outputs: Float64Array) => Scores,
  { key, run, phase }: TrainingContext,
): Promise<Scored<Scores>[]> {
  const [label] = examples.fields;
  const frames = [examples, unseen].map(({ fields, rows }) => ({ fields: fields.slice(1), rows }));
  const bin = binnerFor(frames[0]);
  const [training, test] = frames.map((frame) => ({ ...frame, binned: bin(frame) }));
  const names = LEARNER_NAMES.filter((name) => label.kind === "category" || name !== "AdaBoost");
  const scored: Scored<Scores>[] = [];
  for (const name of names) {
    run.report(phase, scored.length, names.length);
    const random = new Random(...key, name);
    const attempts: Scores[] = [];
    while (attempts.length < attemptsOf(name, training.rows)) {
      attempts.push(score(await LEARNERS[name]({ training, label, test }, random, run)));
    }
    scored.push({ name, scores: meanScores(attempts) });
  }
  return scored;
}

export function scoreClassifiers(
  examples: Examples,
  unseen: Examples,
  context: TrainingContext,
): Promise<Scored<ClassScores>[]> {
  return scoreLearners(examples, unseen, (outputs) => classScores(unseen.fields[0], outputs), context);
}

export async function measureUsefulness(
  sides: Required<Sides<Examples>>,
  key: RandomKey,
  run: Run,
): Promise<Usefulness> {
  const [label] = sides.real.fields;
  async function scoreboard<Scores extends object>(
    score: (examples: Examples, context: TrainingContext) => Promise<Scored<Scores>[]>,
  ): Promise<Scoreboard<Scores>> {
    const synthetic = await score(sides.synthetic, { key, run, phase: "learning from synthetic rows" });
    const real = await score(sides.real, { key, run, phase: "learning from real rows" });
    const learners = real.map(({ name, scores }, i) => ({ name, synthetic: synthetic[i].scores, real: scores }));
    const meanOf = (side: "synthetic" | "real"): Scores => meanScores(learners.map((learner) => learner[side]));
    return { label: label.name, learners, mean: { synthetic: meanOf("synthetic"), real: meanOf("real") } };
  }
  if (label.kind === "category") {
    const board = await scoreboard((examples, context) => scoreClassifiers(examples, sides.holdout, context));
    return { task: "classification", ...board };
  }

  const moments = momentsOf(label.values);
  const scaled = ({ fields: [own, ...inputs], rows }: Examples): Examples => ({
    fields: [{ ...own, values: standardScores(own.values, moments) }, ...inputs],
    rows,
  });
  const unseen = scaled(sides.holdout);
  const board = await scoreboard((examples, context) =>
    scoreLearners(scaled(examples), unseen, (got) => regressionScores(unseen.fields[0], got, moments.spread), context),
  );
  return { task: "regression", ...board };
}
