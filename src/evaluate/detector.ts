/** A classifier two-sample test: whether boosted trees can tell two sets of rows apart. */

import { rowsWhere } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { binnerFor } from "../ml/binning.js";
import { boostTrees } from "../ml/boosting.js";
import { concatFrames, type Frame, takeFrame } from "../ml/frame.js";
import { areaUnderCurve, drawSample } from "../ml/statistics.js";
import { type BinnedColumn, predictTrees, type Tree } from "../ml/tree.js";
import type { Detection } from "./evaluation.js";
import type { Sides } from "./sides.js";

/** The fewest rows on each side that trees can learn from, and the most that are used. */
export const LEAST_DETECTOR_ROWS = 30;
const MOST_ROWS = 10_000;
const FOLDS = 3;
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

async function crossValidate(
  sides: readonly [Frame, Frame],
  random: Random,
  phase: string,
  run: Run,
): Promise<{ auc: number; rows: number; folds: Fold[] }> {
  const rows = Math.min(MOST_ROWS, ...sides.map((side) => side.rows));
  const both = concatFrames(sides.map((side) => takeFrame(side, drawSample(side.rows, rows, random))));
  const bin = binnerFor(both);
  const classesOf = (chosen: Uint32Array): Uint8Array => Uint8Array.from(chosen, (row) => Number(row >= rows));
  const scores = new Float64Array(both.rows);
  const folds: Fold[] = [];
  for (let i = 0; i < FOLDS; i++) {
    run.report(phase, i, FOLDS);
    const [seen, unseen] = [false, true].map((held) =>
      rowsWhere(both.rows, (row) => ((row % rows) % FOLDS === i) === held),
    );
    const trees = await boostTrees(bin(takeFrame(both, seen)), classesOf(seen), BOOSTING, run);
    folds.push({ trees, unseen: bin(takeFrame(both, unseen)), classes: classesOf(unseen) });
    for (const [place, score] of predictTrees(trees, folds[i].unseen).entries()) scores[unseen[place]] = score;
  }
  return { auc: areaUnderCurve(scores, (row) => row >= rows), rows, folds };
}

/** The columns that the trees rely on: how much AUC is lost when each is shuffled. */
async function permutationImportance(
  fold: Fold,
  { fields }: Frame,
  random: Random,
  run: Run,
): Promise<Detection["telltales"]> {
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

export async function detect({ real, synthetic, holdout }: Sides<Frame>, key: RandomKey, run: Run): Promise<Detection> {
  const random = new Random(...key);
  const { auc, rows, folds } = await crossValidate(
    [holdout ?? real, synthetic],
    random,
    "detecting synthetic rows",
    run,
  );
  const telltales = auc > IMPORTANCE_ABOVE_AUC ? await permutationImportance(folds[0], real, random, run) : [];
  const floor = holdout && (await crossValidate([holdout, real], random, "detecting holdout rows", run));
  return { auc: { synthetic: auc, holdout: floor?.auc }, against: holdout ? "holdout" : "real", rows, telltales };
}
