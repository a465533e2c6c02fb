/**
 * Decision thresholds for oversampling. A classifier that is trained on the output predicts a rare class wherever its
 * new rows are plentiful. So new rows should fill the region in which that prediction raises F1, and no other.
 */
import { indices, rowsWhere, sum } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Encoded } from "../codec/codec.js";
import type { ClassTask } from "../diffusion/class-controller.js";
import { boostTrees } from "../ml/boosting.js";
import { addPredictions, type BinnedColumn } from "../ml/tree.js";
import type { SamplingPlan } from "./block.js";
import { binParts } from "./discriminator.js";
import type { TableModel } from "./table-model.js";

const PHASE = "finding the decision thresholds";
const BOOSTING = { rounds: 60, rate: 0.1, leaves: 12, leafWeight: 2 };
/** With fewer rows outside a class, or inside one that is not treated as small, it gets no threshold. */
const FEWEST_ROWS = 20;
/** The most rows on each side of a class's trees: an equal share of `all`, and at least `least`. */
const ROWS = { all: 40_000, least: 500 };
/** Classifiers blur the region of the new rows outwards, so the threshold is this many times the optimal one. */
const MARGIN = 1.1;
/** Weaker guidance leaves rows more varied, so the weakest is chosen under which this share passes. */
const PASSING_SHARE = 0.55;
const GUIDANCES = [1, 1.25, 1.5, 1.75, 2];

/** The F1-optimal threshold on the probability of a class: half of the highest expected F1 (Lipton et al., 2014). */
function bestThreshold(chances: Float64Array, weights: Float64Array): number {
  const members = sum(weights.map((weight, row) => weight * chances[row]));
  let threshold = 0;
  for (let round = 0; round < 20; round++) {
    const predicted = weights.map((weight, row) => (chances[row] > threshold ? weight : 0));
    threshold = sum(predicted.map((weight, row) => weight * chances[row])) / (members + sum(predicted));
  }
  return threshold;
}

interface DecisionThreshold {
  /** 1 for each row that reaches the threshold. `candidates` are the rows that were drawn for the class. */
  holds(columns: readonly BinnedColumn[], candidates: Uint32Array): Uint8Array;
  /** The expected share of rows that do so, when sampled with some guidance. */
  passing(guidance: number): number;
}

type Binner = (parts: readonly Encoded[], rows: Uint32Array) => BinnedColumn[];

async function findThreshold(
  { data, classes }: ClassTask,
  { which, most, bin, isSmall }: { which: number; most: number; bin: Binner; isSmall: boolean },
  random: Random,
  run: Run,
): Promise<DecisionThreshold | undefined> {
  const sides = [false, true].map((isMember) => {
    const all = rowsWhere(classes.length, (row) => classes[row] >= 0 && (classes[row] === which) === isMember);
    const rows = random.shuffle(all).subarray(0, most);
    return { rows, total: data.weights ? sum(Float64Array.from(all, (row) => data.weights?.[row] ?? 1)) : all.length };
  });
  const [others, members] = sides;
  if (others.rows.length < FEWEST_ROWS || (members.rows.length < FEWEST_ROWS && !isSmall)) return undefined;
  const columns = bin(data.parts, Uint32Array.from([...others.rows, ...members.rows]));
  const isMember = new Uint8Array(others.rows.length + members.rows.length).fill(1, others.rows.length);
  const trees = await boostTrees(columns, isMember, BOOSTING, run);
  const chancesOf = (own: readonly BinnedColumn[]): Float64Array => {
    const logOdds = new Float64Array(own[0].bins.length).fill(Math.log(members.total / others.total));
    for (const tree of trees) addPredictions(tree, own, BOOSTING.rate, logOdds);
    return logOdds.map((value) => 1 / (1 + Math.exp(-value)));
  };
  if (isSmall) {
    // Trees overrate the few rows that they have seen. They still rank candidates well, so the likelier ones pass.
    const holds: DecisionThreshold["holds"] = (own, candidates) => {
      const chances = chancesOf(own);
      const ascending = Float64Array.from(candidates, (row) => chances[row]).sort();
      const least = ascending[Math.floor((1 - PASSING_SHARE) * ascending.length)];
      return Uint8Array.from(chances, (chance) => Number(chance >= least));
    };
    return { holds, passing: () => PASSING_SHARE };
  }
  const chances = chancesOf(columns);
  const weights = Float64Array.from(isMember, (side) => sides[side].total / sides[side].rows.length);
  const least = MARGIN * bestThreshold(chances, weights);
  return {
    holds: (own) => Uint8Array.from(chancesOf(own), (chance) => Number(chance >= least)),
    passing(guidance) {
      // The density of guided rows is about that of real rows, times their class probability to the guidance.
      const density = weights.map((weight, row) => weight * chances[row] ** guidance);
      return sum(density.filter((_, row) => chances[row] >= least)) / sum(density);
    },
  };
}

/** The guidance, and the test of candidates, for `wanted` new rows per class. Undefined if no class has a threshold. */
export async function chooseThresholds(
  model: TableModel,
  task: ClassTask,
  { wanted, small }: { wanted: readonly number[]; small: readonly boolean[] },
  { key, run }: { key: RandomKey; run: Run },
): Promise<{ guidance: number; prefer: SamplingPlan["prefer"] } | undefined> {
  const bin: Binner = (parts, rows) =>
    binParts(model.diffusion.layout, parts, rows).filter((_, part) => !task.hidden.includes(part));
  const most = Math.max(ROWS.least, Math.floor(ROWS.all / wanted.filter((count) => count > 0).length));
  const thresholds: (DecisionThreshold | undefined)[] = [];
  for (const [which, count] of wanted.entries()) {
    run.report(PHASE, which, wanted.length);
    const own = { which, most, bin, isSmall: small[which] };
    if (count > 0) thresholds[which] = await findThreshold(task, own, new Random(...key, which), run);
  }
  run.report(PHASE, wanted.length, wanted.length);
  if (!thresholds.some(Boolean)) return undefined;
  const surplus = (guidance: number): number =>
    sum(wanted.map((count, which) => count * ((thresholds[which]?.passing(guidance) ?? 1) - PASSING_SHARE)));
  return {
    guidance: GUIDANCES.find((each) => surplus(each) >= 0) ?? Math.max(...GUIDANCES),
    prefer({ rows, cases }) {
      const columns = bin(model.encode(rows.columns), indices(rows.rowCount));
      const candidatesOf = (which: number): Uint32Array => rowsWhere(cases.length, (row) => cases[row] === which);
      const verdicts = new Map(
        [...new Set(cases)].map((which) => [which, thresholds[which]?.holds(columns, candidatesOf(which))]),
      );
      return Uint8Array.from(cases, (which, row) => verdicts.get(which)?.[row] ?? 1);
    },
  };
}
