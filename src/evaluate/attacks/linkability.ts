/**
 * Linkability. The attacker has two lists of the same people, each with half the columns. The halves of a record are
 * linked if one synthetic record is among the nearest to both.
 */

import { indices } from "../../base/arrays.js";
import type { Run } from "../../base/run.js";
import { distanceBetween, KdTree, type Points } from "../../ml/kd-tree.js";
import type { Successes } from "./risk.js";
import { type Sample, successesOf, type Target } from "./target.js";

const NEIGHBOURS = 2;
const ROWS_COUNTED = 1000;

function project({ coordinates, width }: Points, columns: Uint32Array): Points {
  const projected = new Int32Array((coordinates.length / width) * columns.length);
  for (let from = 0, to = 0; from < coordinates.length; from += width)
    for (let i = 0; i < columns.length; i++) projected[to++] = coordinates[from + columns[i]];
  return { coordinates: projected, width: columns.length };
}

/** Deals out the columns in the order of their numbers of values, so that both halves tell people apart. */
function halve({ points, syntheticRows }: Target): Points[] {
  const { coordinates, width } = points;
  const some = syntheticRows.subarray(0, ROWS_COUNTED);
  const variety = indices(width).map((i) => new Set(Array.from(some, (row) => coordinates[row * width + i])).size);
  const ranked = indices(width).sort((a, b) => variety[b] - variety[a] || a - b);
  return [true, false].map((isFirst) =>
    project(
      points,
      ranked.filter((_, place) => (place % 4 === 0 || place % 4 === 3) === isFirst),
    ),
  );
}

/** Prepares the attack. With a single column there is nothing to link, and it never succeeds. */
export function linker(target: Target, run: Run): (sample: Sample) => Promise<Successes> {
  if (target.points.width < 2) return async ({ ends }) => ({ rate: 0, people: ends.length });
  const halves = halve(target);
  const trees = halves.map((half) => new KdTree(half, target.syntheticRows, target.random));
  return async (sample) => {
    const { rows } = sample;
    const nearest = [await trees[0].search(rows, NEIGHBOURS, run), await trees[1].search(rows, NEIGHBOURS, run)];
    // Many records may tie as the nearest to a half. If one of them is near the other half too, it is near the whole.
    const whole = await target.synthetic.search(rows, 1, run);
    const successes = Float64Array.from(rows, (row, i) => {
      const links = (other: number): boolean =>
        halves.every((half, h) => distanceBetween(half, row, other) <= nearest[h].distances[(i + 1) * NEIGHBOURS - 1]);
      return Number(links(whole.found[i]) || nearest[0].of(i).some(links));
    });
    return successesOf(sample, successes);
  };
}
