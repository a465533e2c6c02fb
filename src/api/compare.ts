/** Whether oversampling helps, by cross-validation: in each fold, real rows that no method has seen tune and score it. */

import { mean, rowsWhere } from "../base/arrays.js";
import { invalidData } from "../base/error.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import { mapOnWorkers } from "../base/workers.js";
import { byIdentity } from "../constraints/grouping.js";
import { type Scored, scoreLearners } from "../evaluate/learners.js";
import { asPlainJson } from "../evaluate/run.js";
import { toSubject } from "../evaluate/subject.js";
import { examplesOf } from "../evaluate/usefulness.js";
import { countLevels, type Frame, takeFrame } from "../ml/frame.js";
import { argmax, workersToLearn } from "../ml/learner.js";
import { duplicateRows, smoteRows } from "../ml/resampling.js";
import { type ClassScores, classScores, meanScores } from "../ml/scores.js";
import { drawSample, sampleDeviation } from "../ml/statistics.js";
import { TUNED_CLASSIFIERS, TUNER, type TunedScores } from "../ml/tuning.js";
import { Relation } from "../relational/relation.js";
import { findClasses } from "../schema/classes.js";
import { historyOf } from "../schema/history.js";
import { gatherRows, groupByEntity, type Sequences } from "../table/histories/rows.js";
import { concatTables, type Table, takeRows } from "../table/table.js";
import { type TypedTable, withSchemas } from "../table/typed.js";
import { type Comparison, judgeContenders, METHOD_TITLES, type Method, type MethodScores } from "./comparison.js";

/** Two parts train, one tunes and one is held out. */
const FEWEST_FOLDS = 4;

/** With fewer entities than this, rows are held out one by one. */
const FEWEST_ENTITIES = 20;

/** The rows that are held out together: those of an entity, which would otherwise give each other's class away. */
function unitsOf(table: TypedTable, label: number): Sequences {
  const entity = historyOf(table)?.entity;
  const entities = entity && !entity.includes(label) ? groupByEntity(table, entity) : undefined;
  return gatherRows(entities && entities.size >= FEWEST_ENTITIES ? entities : byIdentity(table.rowCount));
}

/** Each row's part. A part has an equal share of each class, or as near to that as whole entities come. */
function stratify(table: TypedTable, label: number, parts: number, random: Random): Uint8Array | undefined {
  const { counts, ofRow } = findClasses(table.columns[label]);
  const held = Array.from({ length: parts }, () => new Uint32Array(counts.length));
  const partOf = new Uint8Array(table.rowCount);
  const { rows, starts } = unitsOf(table, label);
  for (const unit of drawSample(starts.length - 1, table.rowCount, random)) {
    const own = rows.subarray(starts[unit], starts[unit + 1]);
    const labelled = own.filter((row) => ofRow[row] >= 0);
    // Each row counts by its share of its class, so that a rare class is spread evenly too.
    const needs = held.map((has) =>
      labelled.reduce((total, row) => total - has[ofRow[row]] / counts[ofRow[row]] ** 2, 0),
    );
    const part = labelled.length > 0 ? argmax(needs, 0, parts) : unit % parts;
    for (const row of own) partOf[row] = part;
    for (const row of labelled) held[part][ofRow[row]]++;
  }
  return held.every((has) => has[0] > 0 && has[1] > 0) ? partOf : undefined;
}

/** Tables of the same columns and types, with no row in common. */
export type Fold = Readonly<Record<"training" | "tuning" | "heldOut", TypedTable>>;

/** Up to `most` folds. Every row is held out in one of them, tunes in another, and trains in the rest. */
export function foldsOf(table: TypedTable, label: number, most: number, key: RandomKey): Fold[] {
  for (let parts = most; parts >= FEWEST_FOLDS; parts--) {
    const partOf = stratify(table, label, parts, new Random(...key));
    if (!partOf) continue;
    return Array.from({ length: parts }, (_, fold) => {
      const roleOf = (row: number): number => Math.min(2, (partOf[row] - fold + parts) % parts);
      const [heldOut, tuning, training] = [0, 1, 2].map((role) => {
        const rows = rowsWhere(table.rowCount, (row) => roleOf(row) === role);
        return takeRows(table, rows) as TypedTable;
      });
      return { training, tuning, heldOut };
    });
  }
  throw invalidData(
    `--compare divides the rows into ${FEWEST_FOLDS} parts or more, so two classes of ${quote(table.columns[label].name)} ` +
      `need ${FEWEST_FOLDS} rows or more, of different entities; add rows, or leave out --compare`,
  );
}

/** The rows of each method, and the unseen ones, as numbers on one scale with the class first. */
export async function examplesByMethod(
  { training, oversampled, unseen }: { training: TypedTable; oversampled: Table; unseen: Table },
  label: number,
  key: RandomKey,
  run: Run,
): Promise<Record<Method | "unseen", Frame>> {
  const schemas = training.columns.map(({ schema }) => schema);
  const sides = { real: training, synthetic: withSchemas(oversampled, schemas), holdout: withSchemas(unseen, schemas) };
  const subject = toSubject(new Relation("training", training, []), sides);
  const { real, synthetic, holdout = real } = examplesOf(subject, label, "category");
  return {
    none: real,
    duplication: await duplicateRows(real, new Random(...key, "duplication")),
    smote: await smoteRows(real, new Random(...key, "smote"), run),
    relddpm: synthetic,
    unseen: holdout,
  };
}

function summarise(method: Method, folds: readonly Scored<ClassScores>[][]): MethodScores {
  const means = folds.map((learners) => meanScores(learners.map(({ scores }) => scores)));
  const learners = folds[0].map(({ name }, i) => [name, mean(folds.map((each) => each[i].scores.f1))]);
  return {
    method,
    title: METHOD_TITLES[method],
    ...meanScores(means),
    spread: sampleDeviation(means.map(({ f1 }) => f1)),
    learners: Object.fromEntries(learners),
  };
}

/** The rows of `other` whose class occurs in `training`, as no classifier can predict another. */
function countKnown(training: TypedTable, other: TypedTable, label: number): number {
  const subject = toSubject(new Relation("training", training, []), { real: training, synthetic: other });
  return examplesOf(subject, label, "category").synthetic.rows;
}

interface ComparisonPlan {
  readonly folds: readonly Fold[];
  /** The position of the column that holds the class. */
  readonly label: number;
  /** A fold's training rows, oversampled by a model that has seen no others. */
  oversample(training: TypedTable, key: RandomKey): Promise<Table>;
  readonly key: RandomKey;
}

export async function compareMethods({ folds, label, ...plan }: ComparisonPlan, run: Run): Promise<Comparison> {
  const untuned: Record<Method, Scored<ClassScores>[][]> = { none: [], duplication: [], smote: [], relddpm: [] };
  const names = Object.keys(untuned) as Method[];
  const contenders = TUNED_CLASSIFIERS.flatMap((classifier) =>
    (["none", "weights", "smote", "relddpm"] as const).map((method) => ({
      classifier,
      method,
      folds: [] as TunedScores[],
    })),
  );
  const rareShares: number[] = [];
  for (const [fold, { training, ...apart }] of folds.entries()) {
    const key = [...plan.key, fold];
    const oversampled = await plan.oversample(training, key);
    const tables = { training, oversampled, unseen: concatTables([apart.tuning, apart.heldOut]) };
    const { unseen, ...examples } = await examplesByMethod(tables, label, key, run);
    const border = countKnown(training, apart.tuning, label);
    const [tuning, heldOut] = [true, false].map((tunes) => {
      const rows = rowsWhere(unseen.rows, (row) => row < border === tunes);
      return takeFrame(unseen, rows);
    });
    rareShares.push(countLevels(heldOut.fields[0])[heldOut.fields[0].levels - 1] / heldOut.rows);

    const ofFolds = `fold ${fold + 1} of ${folds.length}`;
    const at = (i: number) => {
      const { classifier, method } = contenders[i];
      const own = { training: examples[method === "weights" ? "none" : method], isBalanced: method === "weights" };
      return { classifier, real: examples.none, ...own, tuning, heldOut };
    };
    const workers = workersToLearn(examples.relddpm, contenders.length, run);
    let done = 0;
    run.report(`tuning classifiers, ${ofFolds}`, done, contenders.length);
    for await (const scores of mapOnWorkers(TUNER, key, { count: contenders.length, at }, workers, run)) {
      contenders[done++].folds.push(scores);
      run.report(`tuning classifiers, ${ofFolds}`, done, contenders.length);
    }
    const sets = names.map((method) => examples[method]);
    const scored = await scoreLearners(sets, heldOut, classScores, {
      key,
      run,
      phase: `scoring the methods, ${ofFolds}`,
    });
    for (const [i, method] of names.entries()) untuned[method].push(scored[i]);
  }
  const [trainingRows, tuningRows, heldOutRows] = (["training", "tuning", "heldOut"] as const).map((role) =>
    Math.round(mean(folds.map((fold) => fold[role].rowCount))),
  );
  const methods = names.map((method) => summarise(method, untuned[method]));
  return asPlainJson({
    ...{ trainingRows, tuningRows, heldOutRows, repeats: folds.length, rareShare: mean(rareShares) },
    ...judgeContenders(contenders, heldOutRows / trainingRows),
    methods,
    best: methods.reduce((a, b) => (b.f1 > a.f1 ? b : a)).method,
  });
}
