/**
 * A sampler with few steps has slightly biased marginals. Calibration measures the bias once, on the model's own
 * samples, and stores its correction in the model: an offset to each level's logit, and a quantile map for each rank.
 */

import { z } from "zod";
import { clamp, countCodes, firstAbove, sum } from "../base/arrays.js";
import { normalRank } from "../base/normal.js";
import { overlapped } from "../base/overlap.js";
import { Random, type RandomKey, WeightedChoice } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Tensor } from "../tensor/graph.js";
import { frozen } from "../tensor/layers.js";
import type { Arrays } from "../tensor/program.js";
import type { TrainingRows } from "./batch.js";
import { contextWidth, fillContext } from "./context.js";
import type { Diffusion, NoisyRows } from "./diffusion.js";
import { KnownCells } from "./known.js";
import type { Layout } from "./layout.js";
import { type SampledBlock, Sampler, type SamplerSetup } from "./sampler.js";
import { sampleIndices } from "./split.js";

/** The quantiles at which the sampled ranks are measured. */
const KNOTS = [-2.6, -2, -1.5, -1.1, -0.7, -0.35, 0, 0.35, 0.7, 1.1, 1.5, 2, 2.6].map(normalRank);

const isRankMap = (map: readonly number[]): boolean =>
  (map.length === 0 || map.length === KNOTS.length) && map.every((rank, i) => i === 0 || rank >= map[i - 1]);

/** For each numeric part, the sampled rank at each knot. Empty if there were too few samples to tell. */
export const rankMapsShape = z.array(z.array(z.number().min(0).max(1)).refine(isRankMap, "expected ascending ranks"));
export type RankMaps = z.infer<typeof rankMapsShape>;

/** Returns a function that maps a sampled rank to its calibrated one, by linear interpolation between the knots. */
export function rankCorrector(map: readonly number[] | undefined): (rank: number) => number {
  if (!map?.length) return (rank) => rank;
  const [from, to] = [map, KNOTS].map((inner) => [0, ...inner, 1]);
  return (rank) => {
    const i = Math.max(1, firstAbove(from, rank));
    return to[i - 1] + ((to[i] - to[i - 1]) * (rank - from[i - 1])) / (from[i] - from[i - 1] || 1);
  };
}

/** Each round's share of the rows. Small early rounds make most of the correction, and larger ones refine it. */
const ROUNDS = [0.06, 0.08, 0.12, 0.2, 0.27, 0.27];
/** Correlated columns shift each other, so a round corrects only this share of a logit's error. */
const RATE = 0.5;
const FEWEST_RANKS = 2000;

/** The sampled ranks of a part, without the rows whose column is null or a special value (any state but the last). */
function ordinaryRanks({ slots, units }: Layout, draws: readonly Float32Array[], part: number): Float32Array {
  const [first] = units.find((parts) => parts.includes(part)) ?? [];
  const state = slots[first];
  return draws[part].filter(
    (rank, row) => !Number.isNaN(rank) && (state.kind === "rank" || draws[first][row] === state.prior.length - 1),
  );
}

/** Returns a function that draws the contexts of a block from those of real rows. Its two halves have the same ones. */
function realContexts({ context: scaling, blockSize }: Diffusion, data?: TrainingRows) {
  if (!scaling || !data?.context) return undefined;
  const { context, weights, count } = data;
  const choice = new WeightedChoice(weights ?? new Float32Array(count).fill(1));
  return (random: Random): Float32Array =>
    fillContext(scaling, context, sampleIndices(choice, blockSize, random).copyWithin(blockSize / 2, 0));
}

/** A sampler with weights of its own, and the names that a parameter of the denoiser has among them. */
interface ShortSampler {
  trace(weights: Arrays): SamplerSetup["student"];
  namesOf(parameter: string): string[];
}

/** Samples about `rowCount` rows, and returns the weights with the logit offsets added, and the rank maps. */
export async function calibrate(
  diffusion: Diffusion,
  trained: Arrays,
  rowCount: number,
  { key, run, data, short }: { key: RandomKey; run: Run; data?: TrainingRows; short?: ShortSampler },
): Promise<{ weights: Arrays; rankMaps?: RankMaps }> {
  const { layout, schedule, denoiser, blockSize } = diffusion;
  const { logitBias } = denoiser;
  if (!logitBias || rowCount < blockSize * ROUNDS.length) return { weights: trained };
  const names = short?.namesOf(logitBias.name) ?? [logitBias.name];
  const weights = { ...trained, ...Object.fromEntries(names.map((name) => [name, trained[name].slice()])) };
  const ranks = layout.slots.map((): Float32Array[] => []);
  const given = { known: new KnownCells(layout, blockSize).arrays, conditions: [] };
  const drawContexts = realContexts(diffusion, data);
  const context = drawContexts && diffusion.context && { width: contextWidth(diffusion.context) };
  const blocks = ROUNDS.map((share) => Math.max(1, Math.round((share * rowCount) / blockSize)));
  const total = sum(blocks);
  let done = 0;
  for (const [round, size] of blocks.entries()) {
    const denoise = (rows: NoisyRows): Tensor => denoiser.apply(frozen(denoiser.parameters, weights), rows);
    const sampler = new Sampler(
      { layout, schedule, guides: [], denoise, context, student: short?.trace(weights) },
      run,
      total,
    );
    const counts = new Float64Array(layout.levels);
    try {
      const first = done;
      const draw = (block: number): Promise<SampledBlock> => {
        const random = new Random(...key, first + block);
        return sampler.draw(blockSize, { ...given, context: drawContexts?.(random) }, random, { isAntithetic: true });
      };
      for await (const { rows } of overlapped(size, sampler.concurrency, draw)) {
        run.report("calibrating", done++ * blockSize, total * blockSize);
        const draws = layout.read(rows, blockSize);
        for (const [part, slot] of layout.slots.entries()) {
          if (slot.kind === "rank") ranks[part].push(ordinaryRanks(layout, draws, part));
          else
            for (const [code, count] of countCodes(draws[part], slot.prior.length).entries())
              counts[slot.firstLevel + code] += count;
        }
      }
    } finally {
      await sampler.release();
    }
    // From the third round on, the correction is weighted by the round's share of the rows, as in a running mean.
    const weight = round < 2 ? 1 : size / sum(blocks.slice(1, round + 1));
    for (const slot of layout.slots) {
      if (slot.kind === "rank") continue;
      for (const [code, prior] of slot.prior.entries()) {
        const ratio = (prior * size * blockSize + 5) / (counts[slot.firstLevel + code] + 5);
        for (const name of names)
          weights[name][logitBias.start + slot.firstLevel + code] += RATE * weight * clamp(Math.log(ratio), -1, 1);
      }
    }
  }
  run.report("calibrating", total * blockSize, total * blockSize);
  const rankMaps = layout.slots.flatMap((slot, part) => {
    if (slot.kind === "code") return [];
    const later = ranks[part].slice(blocks[0]);
    const ascending = Float32Array.from(later.flatMap((own) => [...own])).sort();
    const at = (knot: number): number => Number(ascending[Math.floor(knot * ascending.length)].toFixed(5));
    return [ascending.length < FEWEST_RANKS ? [] : KNOTS.map(at)];
  });
  return { weights, rankMaps };
}
