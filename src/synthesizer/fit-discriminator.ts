/** Fits a model's discriminator, which tells real rows from the model's own. */

import { clamp, indices, weighCodes } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Encoded } from "../codec/codec.js";
import type { Conditions } from "../diffusion/context.js";
import { boostTrees } from "../ml/boosting.js";
import type { BinnedColumn } from "../ml/tree.js";
import { fillBlocks, type SamplingPlan } from "./block.js";
import {
  bandOf,
  binParts,
  countBands,
  type Discriminator,
  type DiscriminatorSettings,
  listNodes,
  logChances,
} from "./discriminator.js";
import type { TableModel } from "./table-model.js";

type Columns = readonly BinnedColumn[];

/** With fewer rows, rejection would add more noise to the marginals than it removes. */
const FEWEST_REAL = 2000;
const FEWEST_DRAWN = 10_000;
const MOST_REAL = 100_000;
const TREE = { leaves: 31, leafWeight: 8 };
/** One row in so many is held out, and boosting stops when their loss has not fallen for so many rounds. */
const HELD_EVERY = 10;
const PATIENCE = 40;
/** No leaf moves the log of a chance by more than this. */
const LARGEST_LEAF = 1;
const RAKING_ROUNDS = 8;

const rounded = (value: number): number => Number(value.toFixed(4));

function joinRows(pieces: readonly Columns[]): Columns {
  return pieces[0].map((column, part) => ({ ...column, bins: Buffer.concat(pieces.map((piece) => piece[part].bins)) }));
}

/** Whole blocks of the model's rows, binned. Undefined if it cannot meet its rules. */
async function sampleBins(model: TableModel, wanted: SamplingPlan, run: Run): Promise<Columns | undefined> {
  const { blockSize, layout } = model.diffusion;
  const plan = { ...wanted, count: Math.ceil(wanted.count / blockSize) * blockSize };
  const pieces: Columns[] = [];
  try {
    for await (const { columns } of fillBlocks(model, plan, run)) {
      pieces.push(binParts(layout, model.encode(columns), indices(blockSize)));
      run.report("sampling rows for the discriminator", pieces.length * blockSize, plan.count);
    }
  } catch (error) {
    // The trained model is worth keeping, and sampling will say what is wrong.
    if (error instanceof RelddpmError && error.code === "unsatisfiable") return undefined;
    throw error;
  }
  return joinRows(pieces);
}

/** Boosted trees whose sum is the log density ratio of real to sampled rows, and their gain. Undefined if that is too small. */
async function growTrees(
  real: Columns,
  drawn: Columns,
  { rounds, rate, leastGain }: DiscriminatorSettings,
  random: Random,
  run: Run,
): Promise<{ trees: Discriminator["trees"]; gain: number } | undefined> {
  const columns = joinRows([real, drawn]);
  const classes = new Uint8Array(columns[0].bins.length).fill(1, 0, real[0].bins.length);
  const lossOf = (logOdds: Float64Array): number => {
    let loss = 0;
    for (let row = 0; row < classes.length; row += HELD_EVERY)
      loss += Math.log1p(Math.exp(classes[row] ? -logOdds[row] : logOdds[row]));
    return loss;
  };
  const baseline = lossOf(new Float64Array(classes.length).fill(Math.log(real[0].bins.length / drawn[0].bins.length)));
  let [round, best] = [0, { round: 0, gain: 0 }];
  const isDone = (logOdds: Float64Array): boolean => {
    const gain = 1 - lossOf(logOdds) / baseline;
    run.report("training the discriminator", ++round, rounds);
    if (gain > best.gain) best = { round, gain };
    return round >= best.round + PATIENCE || (round >= PATIENCE && best.gain < leastGain);
  };
  const takesPart = (row: number): boolean => row % HELD_EVERY > 0 && random.uniform() < 0.5;
  const trees = await boostTrees(columns, classes, { ...TREE, rounds, rate, takesPart, isDone }, run);
  run.report("training the discriminator", round, round);
  const valueAt = (mean: number): number => rounded(clamp(rate * mean, -LARGEST_LEAF, LARGEST_LEAF));
  if (best.gain <= leastGain) return undefined;
  return { trees: trees.slice(0, best.round).map((tree) => listNodes(tree, valueAt)), gain: best.gain };
}

/**
 * Probabilities are capped at 1, so the trees alone would skew the marginals. Iterative proportional fitting finds
 * offsets that restore each part's marginal and keep `share` of the rows. The trees must not have seen `drawn`.
 */
async function rake(
  trees: Discriminator["trees"],
  real: Columns,
  drawn: Columns,
  share: number,
  run: Run,
): Promise<Discriminator> {
  const base = rounded(Math.log(share));
  const odds = logChances({ base, trees, offsets: [] }, drawn).map(Math.exp);
  const bandsOf = (column: BinnedColumn): Uint8Array => column.bins.map((bin) => bandOf(column, bin));
  const bands = drawn.map(bandsOf);
  const offsets = drawn.map((column) => new Float64Array(countBands(column)));
  const each = new Float64Array(real[0].bins.length).fill((share * odds.length) / real[0].bins.length);
  const wanted = real.map((column) => weighCodes(bandsOf(column), countBands(column), each));
  for (let round = 0; round < RAKING_ROUNDS; round++) {
    for (const [part, own] of offsets.entries()) {
      const kept = new Float64Array(own.length);
      for (let row = 0; row < odds.length; row++) kept[bands[part][row]] += Math.min(1, odds[row]);
      // Smoothing keeps a rare level from being moved by chance.
      const factors = kept.map((count, band) => clamp((wanted[part][band] + 5) / (count + 5), 0.5, 2));
      for (let band = 0; band < own.length; band++) own[band] += Math.log(factors[band]);
      for (let row = 0; row < odds.length; row++) odds[row] *= factors[bands[part][row]];
      await run.pause();
    }
  }
  return { base, trees, offsets: offsets.map((own) => Array.from(own, rounded)) };
}

export function mayReject({ rows }: DiscriminatorSettings, steps: number, realRows: number): boolean {
  return realRows >= FEWEST_REAL && rows(steps) >= FEWEST_DRAWN;
}

/** Undefined if there are too few rows, or the trees gain too little. */
export async function fitDiscriminator(
  model: TableModel,
  { parts, rows, context }: { parts: readonly Encoded[]; rows: Uint32Array; context?: Conditions },
  settings: DiscriminatorSettings,
  { key, run }: { key: RandomKey; run: Run },
): Promise<Discriminator | undefined> {
  const count = settings.rows(model.spec.steps);
  if (!mayReject(settings, model.spec.steps, rows.length)) return undefined;
  const random = new Random(...key);
  const shuffled = random.shuffle(rows.slice());
  const real = binParts(model.diffusion.layout, parts, shuffled.subarray(0, MOST_REAL));
  const plan = { count, ...(context && { context, caseOf: (row: number) => shuffled[row % shuffled.length] }) };
  const seen = await sampleBins(model, { ...plan, key: [...key, "trees"] }, run);
  const grown = seen && (await growTrees(real, seen, settings, random, run));
  if (!grown) return undefined;
  const fresh = await sampleBins(model, { ...plan, key: [...key, "offsets"] }, run);
  return fresh && rake(grown.trees, real, fresh, settings.kept(grown.gain), run);
}
