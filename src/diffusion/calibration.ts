/**
 * A sampler of few steps draws some levels too often and some ranks too seldom. Calibration measures that once, on the
 * model's own rows, and is then part of the model: an offset to each level's logit, and a map for each rank.
 */
import { z } from "zod";
import { clamp, countCodes, firstAbove } from "../base/arrays.js";
import { normalRank } from "../base/normal.js";
import { overlapped } from "../base/overlap.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { frozen } from "../tensor/layers.js";
import type { Arrays } from "../tensor/program.js";
import type { Diffusion } from "./diffusion.js";
import { KnownCells } from "./known.js";
import type { Layout } from "./layout.js";
import { type Sampled, Sampler } from "./sampler.js";

/** The true ranks at which drawn ones are measured. */
const KNOTS = [-2.6, -2, -1.5, -1.1, -0.7, -0.35, 0, 0.35, 0.7, 1.1, 1.5, 2, 2.6].map(normalRank);

/** For each score, the drawn rank that stands for each of the knots, or none if too few rows told. */
export const rankMapsShape = z.array(
  z
    .array(z.number().min(0).max(1))
    .refine(
      (map) =>
        (map.length === 0 || map.length === KNOTS.length) && map.every((rank, i) => i === 0 || rank >= map[i - 1]),
      "expected ascending ranks",
    ),
);
export type RankMaps = z.infer<typeof rankMapsShape>;

/** Gives the true rank for a drawn one. */
export function rankCorrector(map: readonly number[] | undefined): (rank: number) => number {
  if (!map?.length) return (rank) => rank;
  const [from, to] = [map, KNOTS].map((inner) => [0, ...inner, 1]);
  return (rank) => {
    const i = Math.max(1, firstAbove(from, rank));
    return to[i - 1] + ((to[i] - to[i - 1]) * (rank - from[i - 1])) / (from[i] - from[i - 1] || 1);
  };
}

/** Each round's share of the rows. The first ones do most of the moving, and the later ones settle it. */
const ROUNDS = [0.06, 0.08, 0.12, 0.2, 0.27, 0.27];
/** Columns that go together pull each other along, so a round moves a logit by half of what it lacks. */
const RATE = 0.5;
const FEWEST_RANKS = 2000;

/** The ranks of a part that mean something: those of the rows whose state is the last, ordinary one. */
function ordinaryRanks({ slots, units }: Layout, draws: readonly Float32Array[], part: number): Float32Array {
  const [first] = units.find((parts) => parts.includes(part)) ?? [];
  const state = slots[first];
  return draws[part].filter(
    (rank, row) => !Number.isNaN(rank) && (state.kind === "rank" || draws[first][row] === state.prior.length - 1),
  );
}

/** Draws about `rowCount` rows, and gives the weights with their offsets. */
export async function calibrate(
  diffusion: Diffusion,
  trained: Arrays,
  rowCount: number,
  { key, run }: { key: RandomKey; run: Run },
): Promise<{ weights: Arrays; rankMaps?: RankMaps }> {
  const { layout, schedule, denoiser, blockSize } = diffusion;
  const { logitBias } = denoiser;
  if (!logitBias || rowCount < blockSize * ROUNDS.length) return { weights: trained };
  const bias = trained[logitBias.name].slice();
  const weights = { ...trained, [logitBias.name]: bias };
  const ranks = layout.slots.map((): Float32Array[] => []);
  const given = { known: new KnownCells(layout, blockSize).arrays, conditions: [] };
  const blocks = ROUNDS.map((share) => Math.max(1, Math.round((share * rowCount) / blockSize)));
  const total = blocks.reduce((a, b) => a + b);
  let done = 0;
  for (const [round, size] of blocks.entries()) {
    const sampler = new Sampler(
      { layout, schedule, guides: [], denoise: (rows) => denoiser.apply(frozen(denoiser.parameters, weights), rows) },
      run,
      total,
    );
    const counts = new Float64Array(layout.levels);
    try {
      const first = done;
      const draw = (block: number): Promise<Sampled> =>
        sampler.draw(blockSize, given, new Random(...key, first + block), { isMirrored: true });
      for await (const { rows } of overlapped(size, sampler.breadth, draw)) {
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
    // From the third round on, each counts by its share of the rows since then, as in a running mean.
    const trust = round < 2 ? 1 : size / blocks.slice(1, round + 1).reduce((a, b) => a + b);
    for (const slot of layout.slots) {
      if (slot.kind === "rank") continue;
      for (const [code, prior] of slot.prior.entries()) {
        const ratio = (prior * size * blockSize + 5) / (counts[slot.firstLevel + code] + 5);
        bias[logitBias.start + slot.firstLevel + code] += RATE * trust * clamp(Math.log(ratio), -1, 1);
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
