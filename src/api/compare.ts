/** Whether oversampling helps: classifiers are trained with each method, and scored on real rows held out before. */

import { mean, rowsWhere } from "../base/arrays.js";
import { invalidData } from "../base/error.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import { byIdentity } from "../constraints/grouping.js";
import type { LearnerName } from "../evaluate/evaluation.js";
import { asPlainJson } from "../evaluate/run.js";
import { toSubject } from "../evaluate/subject.js";
import { examplesOf, type Scored, scoreLearners } from "../evaluate/usefulness.js";
import { duplicateRows, smoteRows } from "../ml/resampling.js";
import { type ClassScores, classScores, meanScores } from "../ml/scores.js";
import { drawSample, momentsOf } from "../ml/statistics.js";
import { Relation } from "../relational/relation.js";
import { findClasses } from "../schema/classes.js";
import { historyOf } from "../schema/history.js";
import { gatherRows, groupByEntity, type Sequences } from "../table/histories/rows.js";
import { type Table, takeRows } from "../table/table.js";
import { type TypedTable, withSchemas } from "../table/typed.js";

const METHODS = {
  none: "no oversampling",
  duplication: "random duplication",
  smote: "SMOTE-NC",
  relddpm: "relddpm",
} as const;

export type Method = keyof typeof METHODS;

export interface MethodScores extends ClassScores {
  method: Method;
  /** The method in words for people. */
  title: string;
  /** The standard deviation of `f1` over the repeats. */
  spread: number;
  /** Each classifier's F1. */
  learners: Record<LearnerName, number>;
}

export interface Comparison {
  trainingRows: number;
  heldOutRows: number;
  repeats: number;
  /** Scores on the held-out rows, as means over the classifiers and the repeats. */
  methods: MethodScores[];
  /** The method with the highest F1. */
  best: Method;
  /** The answer in plain words. */
  summary: string;
}

interface ComparisonPlan {
  readonly training: TypedTable;
  /** In the same columns and types. */
  readonly heldOut: TypedTable;
  /** The position of the column that holds the class. */
  readonly label: number;
  readonly repeats: number;
  /** The training rows, oversampled by relddpm afresh for each repeat. */
  oversampled(repeat: number): Promise<Table>;
  readonly key: RandomKey;
}

const HELD_OUT_SHARE = 0.25;

/** With fewer entities than this, rows are held out one by one. */
const FEWEST_ENTITIES = 20;

/** The rows that are held out together: those of an entity, which would otherwise give each other's class away. */
function unitsOf(table: TypedTable, label: number): Sequences {
  const entity = historyOf(table)?.entity;
  const entities = entity && !entity.includes(label) ? groupByEntity(table, entity) : undefined;
  return gatherRows(entities && entities.size >= FEWEST_ENTITIES ? entities : byIdentity(table.rowCount));
}

/** Sets aside a quarter of each class, or as near to that as whole entities come. */
export function holdOut(table: TypedTable, label: number, key: RandomKey): Record<"training" | "heldOut", TypedTable> {
  const { counts, ofRow } = findClasses(table.columns[label]);
  const quotas = counts.map((count) => count * HELD_OUT_SHARE);
  if (quotas.filter(Boolean).length < 2) {
    throw invalidData(
      `--compare holds out a quarter of each class, so two classes of ${quote(table.columns[label].name)} need ` +
        "4 rows or more; add rows, or leave out --compare",
    );
  }
  const held = new Uint8Array(table.rowCount);
  const { rows, starts } = unitsOf(table, label);
  for (const unit of drawSample(starts.length - 1, table.rowCount, new Random(...key))) {
    const own = rows.subarray(starts[unit], starts[unit + 1]);
    // Each row counts by its share of its class, so that a rare class gets its quarter too.
    const need = own.reduce((total, row) => total + ((quotas[ofRow[row]] > 0 ? 1 : -1) / counts[ofRow[row]] || 0), 0);
    if (need <= 0) continue;
    for (const row of own) {
      if (ofRow[row] >= 0) quotas[ofRow[row]]--;
      held[row] = 1;
    }
  }
  const [kept, heldOut] = [0, 1].map((side) => rowsWhere(held.length, (row) => held[row] === side));
  return { training: takeRows(table, kept) as TypedTable, heldOut: takeRows(table, heldOut) as TypedTable };
}

function summarise(method: Method, repeats: readonly Scored<ClassScores>[][]): MethodScores {
  const means = repeats.map((learners) => meanScores(learners.map(({ scores }) => scores)));
  const learners = repeats[0].map(({ name }, i) => [name, mean(repeats.map((each) => each[i].scores.f1))]);
  const { spread } = momentsOf(Float64Array.from(means, ({ f1 }) => f1));
  return {
    method,
    title: METHODS[method],
    ...meanScores(means),
    spread: spread * Math.sqrt(repeats.length / Math.max(1, repeats.length - 1)),
    learners: Object.fromEntries(learners),
  };
}

/** Says how relddpm stands against the best of the others. */
export function describeOutcome(methods: readonly Pick<MethodScores, "method" | "f1" | "spread">[]): string {
  const ranked = methods.toSorted((a, b) => b.f1 - a.f1);
  const [ours, rival] = [true, false].map((own) => ranked.filter(({ method }) => (method === "relddpm") === own)[0]);
  const [lead, name] = [ours.f1 - rival.f1, METHODS[rival.method]];
  const doubt = Math.abs(lead) <= 2 * Math.hypot(ours.spread, rival.spread) ? ", which is within the spread" : "";
  if (lead === 0) return `relddpm is no better than ${name} here: both score an F1 of ${ours.f1.toFixed(3)}.`;
  return lead > 0
    ? `relddpm is the best here: its F1 is ${lead.toFixed(3)} above that of ${name}${doubt}.`
    : `relddpm is not the best here: its F1 is ${(-lead).toFixed(3)} below that of ${name}${doubt}.`;
}

export async function compareMethods(plan: ComparisonPlan, run: Run): Promise<Comparison> {
  const { training, heldOut, label, repeats } = plan;
  const relation = new Relation("training", training, []);
  const schemas = training.columns.map(({ schema }) => schema);
  const results: Record<Method, Scored<ClassScores>[][]> = { none: [], duplication: [], smote: [], relddpm: [] };
  const names = Object.keys(METHODS) as Method[];
  for (let repeat = 0; repeat < repeats; repeat++) {
    const key = [...plan.key, repeat];
    const oversampled = withSchemas(await plan.oversampled(repeat), schemas);
    const subject = toSubject(relation, { real: training, synthetic: oversampled, holdout: heldOut });
    const { real, synthetic, holdout = real } = examplesOf(subject, label, "category");
    const examples = {
      none: real,
      duplication: await duplicateRows(real, new Random(...key, "duplication")),
      smote: await smoteRows(real, new Random(...key, "smote"), run),
      relddpm: synthetic,
    };
    for (const method of names) {
      const phase = `scoring ${METHODS[method]}, ${repeat + 1} of ${repeats}`;
      results[method].push(await scoreLearners(examples[method], holdout, classScores, { key, run, phase }));
    }
  }
  const methods = names.map((method) => summarise(method, results[method]));
  const best = methods.reduce((a, b) => (b.f1 > a.f1 ? b : a)).method;
  const sizes = { trainingRows: training.rowCount, heldOutRows: heldOut.rowCount, repeats };
  return asPlainJson({ ...sizes, methods, best, summary: describeOutcome(methods) });
}
