/** Whether boosted trees can tell two sets of rows apart. */
import { rowsWhere } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { boostTrees } from "../ml/boosting.js";
import { addPredictions, type BinnedColumn, type Tree } from "../ml/tree.js";
import type { Detection } from "./evaluation.js";
import { concatFrames, type Frame, type Sides, takeFrame } from "./frame.js";
import { binnerFor } from "./learners/binning.js";
import { areaUnderCurve, drawSample } from "./statistics.js";

/** Rows of each side. With fewer than the least, trees have nothing to learn from. */
export const LEAST_DETECTOR_ROWS = 30;
const MOST_ROWS = 10_000;
const FOLDS = 3;
const BOOSTING = { rounds: 50, rate: 0.2, leaves: 31, leafWeight: 4 };
/** Telltales are sought above this AUC, among the few columns that the trees use most. */
const TELLING_AUC = 0.55;
const SUSPECTS = 8;
const LEAST_DROP = 0.005;

/** Trees, and rows that they have not seen. */
interface Fold {
  readonly trees: readonly Tree[];
  readonly unseen: readonly BinnedColumn[];
  readonly classes: Uint8Array;
}

function scoresOf({ trees, unseen, classes }: Fold): Float64Array {
  const scores = new Float64Array(classes.length);
  for (const tree of trees) addPredictions(tree, unseen, 1, scores);
  return scores;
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
    for (const [place, score] of scoresOf(folds[i]).entries()) scores[unseen[place]] = score;
  }
  return { auc: areaUnderCurve(scores, (row) => row >= rows), rows, folds };
}

async function findTelltales(fold: Fold, { fields }: Frame, random: Random, run: Run): Promise<Detection["telltales"]> {
  const gains = new Float64Array(fields.length);
  const addGains = ({ branch }: Tree): void => {
    if (!branch) return;
    gains[branch.column] += branch.gain;
    [branch.left, branch.right].forEach(addGains);
  };
  fold.trees.forEach(addGains);
  const aucOf = (unseen: Fold["unseen"]): number =>
    areaUnderCurve(scoresOf({ ...fold, unseen }), (row) => fold.classes[row] === 1);
  const whole = aucOf(fold.unseen);
  const telltales: Detection["telltales"] = [];
  for (const suspect of [...gains.keys()].sort((a, b) => gains[b] - gains[a]).slice(0, SUSPECTS)) {
    const column = fold.unseen[suspect];
    const aucDrop = whole - aucOf(fold.unseen.with(suspect, { ...column, bins: random.shuffle(column.bins.slice()) }));
    if (aucDrop >= LEAST_DROP) telltales.push({ column: fields[suspect].name, aucDrop });
    await run.pause();
  }
  return telltales.sort((a, b) => b.aucDrop - a.aucDrop);
}

export async function detect({ real, synthetic, holdout }: Sides<Frame>, key: RandomKey, run: Run): Promise<Detection> {
  const random = new Random(...key);
  const { auc, rows, folds } = await crossValidate(
    [holdout ?? real, synthetic],
    random,
    "detecting synthetic rows",
    run,
  );
  const telltales = auc > TELLING_AUC ? await findTelltales(folds[0], real, random, run) : [];
  const floor = holdout && (await crossValidate([holdout, real], random, "detecting holdout rows", run));
  return { auc: { synthetic: auc, holdout: floor?.auc }, against: holdout ? "holdout" : "real", rows, telltales };
}
