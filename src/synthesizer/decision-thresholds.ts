/**
 * What oversampling chooses from the real rows. A classifier of its output calls a row rare wherever new rows are
 * plentiful. So they should fill the region in which that call raises F1, and stay out of the rest.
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

const BOOSTING = { rounds: 60, rate: 0.1, leaves: 12, leafWeight: 2 };
/** Trees would only learn a smaller class by heart, so it has no border. */
const FEWEST_MEMBERS = 20;
/** The rows of a class, and of the others, that its trees see: a share of a budget for all classes. */
const ROWS = { all: 40_000, least: 500 };
/** Classifiers blur the edge of the new rows outwards, so it lies a little inside the best border. */
const MARGIN = 1.1;
/** Weaker guidance leaves rows more varied, so it is the weakest under which this share lies within the borders. */
const PASSING_SHARE = 0.55;
const GUIDANCES = [1, 1.25, 1.5, 1.75, 2];

/** The chance above which to call a row a member: half of the highest expected F1 (Lipton et al., 2014). */
function bestThreshold(chances: Float64Array, weights: Float64Array): number {
  const members = sum(weights.map((weight, row) => weight * chances[row]));
  let threshold = 0;
  for (let round = 0; round < 20; round++) {
    const called = weights.map((weight, row) => (chances[row] > threshold ? weight : 0));
    threshold = sum(called.map((weight, row) => weight * chances[row])) / (members + sum(called));
  }
  return threshold;
}

interface DecisionThreshold {
  /** 1 for each row that lies within. */
  holds(columns: readonly BinnedColumn[]): Uint8Array;
  /** The share of rows drawn with some guidance that will. */
  passing(guidance: number): number;
}

type Binner = (parts: readonly Encoded[], rows: Uint32Array) => BinnedColumn[];

async function findThreshold(
  { data, classes }: ClassTask,
  { which, most, bin }: { which: number; most: number; bin: Binner },
  random: Random,
  run: Run,
): Promise<DecisionThreshold | undefined> {
  const sides = [false, true].map((isMember) => {
    const all = rowsWhere(classes.length, (row) => classes[row] >= 0 && (classes[row] === which) === isMember);
    const rows = random.shuffle(all).subarray(0, most);
    return { rows, total: data.weights ? sum(Float64Array.from(all, (row) => data.weights?.[row] ?? 1)) : all.length };
  });
  if (sides.some(({ rows }) => rows.length < FEWEST_MEMBERS)) return undefined;
  const [others, members] = sides;
  const columns = bin(data.parts, Uint32Array.from([...others.rows, ...members.rows]));
  const isMember = new Uint8Array(others.rows.length + members.rows.length).fill(1, others.rows.length);
  const trees = await boostTrees(columns, isMember, BOOSTING, run);
  const chancesOf = (own: readonly BinnedColumn[]): Float64Array => {
    const logOdds = new Float64Array(own[0].bins.length).fill(Math.log(members.total / others.total));
    for (const tree of trees) addPredictions(tree, own, BOOSTING.rate, logOdds);
    return logOdds.map((value) => 1 / (1 + Math.exp(-value)));
  };
  const chances = chancesOf(columns);
  const weights = Float64Array.from(isMember, (side) => sides[side].total / sides[side].rows.length);
  const least = MARGIN * bestThreshold(chances, weights);
  return {
    holds: (own) => Uint8Array.from(chancesOf(own), (chance) => Number(chance >= least)),
    passing(guidance) {
      // Guided rows are about as dense as all real ones, times this power of their chance.
      const density = weights.map((weight, row) => weight * chances[row] ** guidance);
      return sum(density.filter((_, row) => chances[row] >= least)) / sum(density);
    },
  };
}

/** The guidance, and the test of candidates, for `wanted` new rows of each class. Undefined if no class has a border. */
export async function chooseThresholds(
  model: TableModel,
  task: ClassTask,
  wanted: readonly number[],
  { key, run }: { key: RandomKey; run: Run },
): Promise<{ guidance: number; prefer: SamplingPlan["prefer"] } | undefined> {
  const bin: Binner = (parts, rows) =>
    binParts(model.diffusion.layout, parts, rows).filter((_, part) => !task.hidden.includes(part));
  const most = Math.max(ROWS.least, Math.floor(ROWS.all / wanted.filter((count) => count > 0).length));
  const borders: (DecisionThreshold | undefined)[] = [];
  for (const [which, count] of wanted.entries()) {
    run.report("finding the borders of the classes", which, wanted.length);
    borders.push(
      count > 0 ? await findThreshold(task, { which, most, bin }, new Random(...key, which), run) : undefined,
    );
  }
  run.report("finding the borders of the classes", wanted.length, wanted.length);
  if (!borders.some(Boolean)) return undefined;
  const passing = (guidance: number): number =>
    sum(wanted.map((count, which) => count * (borders[which]?.passing(guidance) ?? 1))) / sum(wanted);
  return {
    guidance: GUIDANCES.find((each) => passing(each) >= PASSING_SHARE) ?? Math.max(...GUIDANCES),
    prefer({ rows, cases }) {
      const columns = bin(model.encode(rows.columns), indices(rows.rowCount));
      const verdicts = new Map([...new Set(cases)].map((which) => [which, borders[which]?.holds(columns)]));
      return Uint8Array.from(cases, (which, row) => verdicts.get(which)?.[row] ?? 1);
    },
  };
}
