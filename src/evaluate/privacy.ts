/** Checks for real rows among the synthetic ones. */
import { clamp, firstAbove, indices } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Privacy } from "./evaluation.js";
import { concatFrames, type Frame, listSides, type Sides } from "./frame.js";
import { findNearest, type Nearest, rankSpace } from "./neighbours.js";
import { drawSample, percent, rowsWhere } from "./statistics.js";

/** A near copy is this many times nearer to one real row than to the next nearest. */
const NEARER = 3;
/** Every real row is a candidate, so the rows whose neighbours are sought are limited, by a budget of products. */
const SEARCH = { products: 5e10, leastRows: 2000, mostRows: 20_000 };

function stir(hash: number, word: number, factor: number): number {
  const mixed = Math.imul(hash ^ word, factor);
  return mixed ^ (mixed >>> 15);
}

/** 52 bits for each row, which equal rows share. */
function fingerprints({ fields, rows }: Frame): Float64Array {
  const [high, low] = [new Int32Array(rows), new Int32Array(rows)];
  for (const { values } of fields) {
    // Adding 0 turns −0 into 0, and null gets one pattern of bits.
    const words = new Int32Array(
      values.map((value) => (Number.isNaN(value) ? Number.POSITIVE_INFINITY : value + 0)).buffer,
    );
    for (let row = 0; row < rows; row++) {
      high[row] = stir(stir(high[row], words[2 * row], 0x9e3779b1), words[2 * row + 1], 0x85ebca6b);
      low[row] = stir(stir(low[row], words[2 * row + 1], 0xc2b2ae35), words[2 * row], 0x27d4eb2f);
    }
  }
  return Float64Array.from(high, (bits, row) => (bits >>> 12) * 2 ** 32 + (low[row] >>> 0));
}

function countCopies({ real, synthetic, holdout }: Sides<Frame>): Pick<Privacy, "exactCopies" | "realDuplicates"> {
  const known = fingerprints(real).sort();
  const copiesIn = (frame: Frame): number =>
    percent(fingerprints(frame).filter((print) => known[firstAbove(known, print - 1)] === print).length, frame.rows);
  const repeated = known.filter((print, i) => print === known[i - 1] || print === known[i + 1]);
  return {
    exactCopies: { synthetic: copiesIn(synthetic), holdout: holdout && copiesIn(holdout) },
    realDuplicates: percent(repeated.length, real.rows),
  };
}

function nearCopyShare({ distances }: Nearest): number {
  const rows = distances.length / 2;
  return percent(rowsWhere(rows, (row) => NEARER * distances[2 * row] < distances[2 * row + 1]).length, rows);
}

/** Ties count for neither side, and each side's wins are divided by its number of rows. */
function closerShare(toReal: Nearest, toHoldout: Nearest, realRows: number, holdoutRows: number): number {
  let [real, holdout] = [0, 0];
  toHoldout.distances.forEach((distance, row) => {
    const lead = distance - toReal.distances[row * toReal.count];
    if (lead > 1e-9) real += 1 / realRows;
    if (lead < -1e-9) holdout += 1 / holdoutRows;
  });
  return real + holdout === 0 ? 50 : percent(real, real + holdout);
}

export async function checkPrivacy(frames: Sides<Frame>, key: RandomKey, run: Run): Promise<Privacy> {
  const { real, synthetic, holdout } = frames;
  const random = new Random(...key);
  const space = rankSpace(concatFrames(listSides(frames)), Math.SQRT2);
  const affordable = SEARCH.products / space.width / (real.rows + (holdout?.rows ?? 0));
  const most = clamp(Math.floor(affordable), SEARCH.leastRows, SEARCH.mostRows);
  let searches = 0;
  const search = (queries: Uint32Array, candidates: Uint32Array, count: number): Promise<Nearest> => {
    run.report("looking for copies", searches++, holdout ? 3 : 1);
    return findNearest(space, queries, candidates, count, run);
  };

  const made = drawSample(synthetic.rows, most, random).map((row) => real.rows + row);
  const toReal = await search(made, indices(real.rows), 2);
  const found = { ...countCopies(frames), nearCopies: { synthetic: nearCopyShare(toReal) }, rowsSearched: made.length };
  if (!holdout) return found;

  const unseen = drawSample(holdout.rows, holdout.rows, random).map((row) => real.rows + synthetic.rows + row);
  const toHoldout = await search(made, unseen, 1);
  const usual = await search(unseen.subarray(0, most), indices(real.rows), 2);
  return {
    ...found,
    nearCopies: { ...found.nearCopies, holdout: nearCopyShare(usual) },
    dcrShare: { synthetic: closerShare(toReal, toHoldout, real.rows, holdout.rows), holdout: 50 },
  };
}
