/** A classifier two-sample test: whether boosted trees can tell two sets of rows apart. */

import { indices, mean, rowsWhere } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { quoteAll } from "../base/text.js";
import { mapOnWorkers } from "../base/workers.js";
import { binnerFor } from "../ml/binning.js";
import { BOOSTER } from "../ml/boosting.js";
import { concatFrames, type Frame, takeFrame } from "../ml/frame.js";
import { workersToLearn } from "../ml/learner.js";
import { areaUnderCurve, drawSample } from "../ml/statistics.js";
import { type BinnedColumn, predictTrees, type Tree } from "../ml/tree.js";
import type { Entities } from "../table/histories/rows.js";
import type { Detection } from "./evaluation.js";
import { asScore, beside, type CheckResult, grade, LIMITS } from "./grading.js";
import { listSides, mapSides, type Side, type Sides } from "./sides.js";

/** The fewest rows on each side that trees can learn from, and the most that are used. */
export const LEAST_DETECTOR_ROWS = 30;
const MOST_ROWS = 10_000;
const FOLDS = 3;
/** With fewer entities on a side, folds are split by row. */
const LEAST_GROUPS = 3 * FOLDS;
const BOOSTING = { rounds: 50, rate: 0.2, leaves: 31, leafWeight: 4 };
/** Permutation importance is measured above this AUC, for the few columns whose splits gain most. */
const IMPORTANCE_ABOVE_AUC = 0.55;
const MOST_PERMUTED = 8;
const LEAST_DROP = 0.005;

/** One fold of the cross-validation: the trees, and the rows held out from them. */
interface Fold {
  readonly trees: readonly Tree[];
  readonly unseen: readonly BinnedColumn[];
  readonly classes: Uint8Array;
}

/** One side's rows. Those of one group share a fold, or the trees would know a row's side from its siblings. */
interface Examples {
  readonly frame: Frame;
  readonly groups?: Entities;
}

async function crossValidate(sides: readonly [Examples, Examples], random: Random, suspects: Side, run: Run) {
  const rows = Math.min(MOST_ROWS, ...sides.map(({ frame }) => frame.rows));
  const samples = sides.map(({ frame }) => drawSample(frame.rows, rows, random));
  const both = concatFrames(sides.map(({ frame }, i) => takeFrame(frame, samples[i])));
  const foldOf = sides.flatMap(({ groups }, i) =>
    Array.from(samples[i], (row, at) => (groups?.groupOf[row] ?? at) % FOLDS),
  );
  const bin = binnerFor(both);
  const classesOf = (chosen: Uint32Array): Uint8Array => Uint8Array.from(chosen, (row) => Number(row >= rows));
  const scores = new Float64Array(both.rows);
  const [folds, aucs]: [Fold[], number[]] = [[], []];
  const splits = Array.from(indices(FOLDS), (i) =>
    [false, true].map((held) => rowsWhere(both.rows, (row) => (foldOf[row] === i) === held)),
  ).filter((split) => split.every((chosen) => new Set(classesOf(chosen)).size === 2));
  const at = (i: number) => ({ columns: bin(takeFrame(both, splits[i][0])), classes: classesOf(splits[i][0]) });
  const workers = workersToLearn(both, splits.length, run);
  run.report(`detecting ${suspects} rows`, 0, FOLDS);
  for await (const trees of mapOnWorkers(BOOSTER, BOOSTING, { count: splits.length, at }, workers, run)) {
    const [, unseen] = splits[folds.length];
    run.report(`detecting ${suspects} rows`, folds.length + 1, FOLDS);
    const fold = { trees, unseen: bin(takeFrame(both, unseen)), classes: classesOf(unseen) };
    const own = predictTrees(trees, fold.unseen);
    for (const [place, score] of own.entries()) scores[unseen[place]] = score;
    folds.push(fold);
    aucs.push(areaUnderCurve(own, (row) => fold.classes[row] === 1));
  }
  // Folds of whole groups differ in their shares of the sides, so their scores cannot be pooled.
  const auc = sides[0].groups && aucs.length > 0 ? mean(aucs) : areaUnderCurve(scores, (row) => row >= rows);
  return { auc, rows, folds };
}

/** The columns that the trees rely on: how much AUC is lost when each is shuffled. */
async function permutationImportance(fold: Fold, { fields }: Frame, random: Random, run: Run) {
  const gains = new Float64Array(fields.length);
  const addGains = ({ branch }: Tree): void => {
    if (!branch) return;
    gains[branch.column] += branch.gain;
    [branch.left, branch.right].forEach(addGains);
  };
  fold.trees.forEach(addGains);
  const aucOf = (unseen: Fold["unseen"]): number =>
    areaUnderCurve(predictTrees(fold.trees, unseen), (row) => fold.classes[row] === 1);
  const whole = aucOf(fold.unseen);
  const important: Detection["telltales"] = [];
  for (const position of [...gains.keys()].sort((a, b) => gains[b] - gains[a]).slice(0, MOST_PERMUTED)) {
    const column = fold.unseen[position];
    const aucDrop = whole - aucOf(fold.unseen.with(position, { ...column, bins: random.shuffle(column.bins.slice()) }));
    if (aucDrop >= LEAST_DROP) important.push({ column: fields[position].name, aucDrop });
    await run.pause();
  }
  return important.sort((a, b) => b.aucDrop - a.aucDrop);
}

/** `entities` are each side's groups of rows that belong together. */
export async function detect(
  frames: Sides<Frame>,
  key: RandomKey,
  run: Run,
  entities?: Sides<Entities>,
): Promise<Detection> {
  const random = new Random(...key);
  const fewest = entities ? Math.min(...listSides(entities).map(({ groupOf }) => new Set(groupOf).size)) : 0;
  const grouped = fewest >= LEAST_GROUPS ? entities : undefined;
  const { real, synthetic, holdout } = mapSides(
    frames,
    (frame, side): Examples => ({ frame, groups: grouped?.[side] }),
  );
  const { auc, rows, folds } = await crossValidate([holdout ?? real, synthetic], random, "synthetic", run);
  const telltales = auc > IMPORTANCE_ABOVE_AUC ? await permutationImportance(folds[0], real.frame, random, run) : [];
  const floor = holdout && (await crossValidate([holdout, real], random, "holdout", run));
  const against = holdout ? "holdout" : "real";
  return { auc: { synthetic: auc, holdout: floor?.auc }, against, rows, groups: grouped && fewest, telltales };
}

/** The standard error of the AUC of two samples that do not differ. */
const aucError = ({ rows, groups = rows }: Detection): number => 1 / Math.sqrt(6 * Math.min(rows, groups));

/** An AUC up to `excused` is not this check's concern. */
export function checkDetector(detection: Detection, what = "the rows", excused = 0.5): CheckResult {
  const { auc, telltales } = detection;
  const error = aucError(detection);
  const usual = Math.max(0.5, excused, auc.holdout ?? 0.5);
  // If the holdout can itself be told from the real rows, beyond noise, that raises the baseline.
  const floor = Math.max(0.5, usual - 2 * error);
  const status = auc.synthetic - usual > 3 * error ? grade(auc.synthetic - floor, LIMITS.auc) : "pass";
  const how = { pass: "can hardly", warn: "can often", fail: "can easily" }[status];
  const names = telltales.slice(0, 3).map(({ column }) => column);
  const by = status !== "pass" && names.length > 0 ? `, mostly by ${quoteAll(names)}` : "";
  return {
    status,
    message: `A detector ${how} tell ${what} from real ones${by}: its AUC is ${beside(auc, asScore)}.`,
  };
}

/** An AUC far below 0.5 means near duplicates: in cross-validation, a row gets the label of its copy. */
export function checkNearDuplicates(detection: Detection): CheckResult | undefined {
  const { auc, against } = detection;
  const status = grade(0.5 - auc.synthetic - 2 * aucError(detection), LIMITS.auc);
  const message = `A detector's AUC is ${asScore(auc.synthetic)}, far below 0.5, as it is for close copies of the ${against} rows.`;
  return status === "pass" ? undefined : { status, message };
}
