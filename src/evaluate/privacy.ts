/** Measures memorisation: exact copies, near copies and distance to the closest record. */
import { clamp, indices, rowsWhere } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { concatFrames, type Frame } from "../ml/frame.js";
import { findNearest, type Nearest, rankSpace } from "../ml/neighbours.js";
import { drawSample, percentage } from "../ml/statistics.js";
import { countCopies } from "./copies.js";
import type { Privacy } from "./evaluation.js";
import { listSides, type Sides } from "./sides.js";

/** A near copy is this many times nearer to one real row than to the next nearest. */
const NEARER = 3;
/** Every real row is a candidate, so the number of query rows is limited by a budget of multiplications. */
const SEARCH = { products: 5e10, leastRows: 2000, mostRows: 20_000 };

/** Compares each row's last two distances. Without a second neighbour, no row is a near copy. */
function nearCopyShare({ distances, count }: Nearest): number {
  const rows = distances.length / count;
  const isNearCopy = (row: number): boolean => {
    const [nearest, next] = distances.subarray((row + 1) * count - 2, (row + 1) * count);
    return Number.isFinite(next) && NEARER * nearest < next;
  };
  return percentage(rowsWhere(rows, isNearCopy).length, rows);
}

/** Ties count for neither side, and each side's wins are divided by its number of rows. */
function closerShare(toReal: Nearest, toHoldout: Nearest, realRows: number, holdoutRows: number): Privacy["dcrShare"] {
  let [real, holdout, rowsUntied] = [0, 0, 0];
  toHoldout.distances.forEach((distance, row) => {
    const lead = distance - toReal.distances[row * toReal.count];
    if (lead > 1e-9) real += 1 / realRows;
    if (lead < -1e-9) holdout += 1 / holdoutRows;
    if (Math.abs(lead) > 1e-9) rowsUntied++;
  });
  return { synthetic: rowsUntied === 0 ? 50 : percentage(real, real + holdout), rowsUntied };
}

export async function checkPrivacy(frames: Sides<Frame>, key: RandomKey, run: Run): Promise<Privacy> {
  const { real, synthetic, holdout } = frames;
  const random = new Random(...key);
  const space = rankSpace(concatFrames(listSides(frames)), Math.SQRT2);
  const affordable = SEARCH.products / space.width / (real.rows + (holdout?.rows ?? 0));
  const most = clamp(Math.floor(affordable), SEARCH.leastRows, SEARCH.mostRows);
  let searches = 0;
  const search = (queries: Uint32Array, candidates: Uint32Array, count: number): Promise<Nearest> => {
    run.report("looking for copies", searches++, holdout ? 3 : 2);
    return findNearest(space, queries, candidates, count, run);
  };

  const made = drawSample(synthetic.rows, most, random).map((row) => real.rows + row);
  const toReal = await search(made, indices(real.rows), 2);
  const found = {
    exactCopies: countCopies(frames),
    nearCopies: { synthetic: nearCopyShare(toReal) },
    rowsSearched: made.length,
  };
  if (!holdout) {
    // The first of a real row's three nearest is itself.
    const own = await search(drawSample(real.rows, most, random), indices(real.rows), 3);
    return { ...found, nearCopies: { ...found.nearCopies, real: nearCopyShare(own) } };
  }

  const unseen = drawSample(holdout.rows, holdout.rows, random).map((row) => real.rows + synthetic.rows + row);
  const toHoldout = await search(made, unseen, 1);
  const usual = await search(unseen.subarray(0, most), indices(real.rows), 2);
  return {
    ...found,
    nearCopies: { ...found.nearCopies, holdout: nearCopyShare(usual) },
    dcrShare: closerShare(toReal, toHoldout, real.rows, holdout.rows),
  };
}
