/** Allocates children to generated parents. The model ranks the parents, which get the real counts by rank. */

import { clamp, cumulativeSums, indices, sum } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import { quantitiesOf } from "../../constraints/quantities.js";
import { cellAt } from "../../table/column.js";
import { addAtRandom, removeAtRandom } from "../counts.js";
import { chooseHubs } from "./hubs.js";
import type { TableRows } from "./rows.js";
import type { LinkSpec } from "./spec.js";

/** Keeps rounding errors from tipping a count that lies on a half. */
const NUDGE = 1e-6;
/** The share of ranks by which counts may shift to take in the rows of real orphans. */
const MOST_SHIFT = 0.045;
const MOST_ASKED = 100_000;

/**
 * Quantile matching: each row, in ascending order, gets the mean count of its slice of the real parents. With as many
 * rows as real parents those are the real counts, and with fewer the last row still gets a rare hub's children.
 */
function allocateByRank(histogram: LinkSpec["histogram"], ascending: Uint32Array): Uint32Array {
  const counts = new Uint32Array(ascending.length);
  const share = sum(histogram.map(([, parents]) => parents)) / ascending.length;
  let [entry, passed, children, allocated] = [0, 0, 0, 0];
  for (let rank = 0; rank < ascending.length && histogram.length > 0; rank++) {
    const end = (rank + 1) * share;
    for (; entry + 1 < histogram.length && passed + histogram[entry][1] <= end; entry++) {
      passed += histogram[entry][1];
      children += histogram[entry][0] * histogram[entry][1];
    }
    const upTo = Math.round((children + histogram[entry][0] * (end - passed)) / share + NUDGE);
    counts[ascending[rank]] = upTo - allocated;
    allocated = upTo;
  }
  return counts;
}

/** -1 for a parent of a kind that never has children, 1 for one of a kind that always has, and else 0. */
function participationOf(parents: TableRows, { fertility }: LinkSpec): Int8Array {
  const signs = new Int8Array(parents.count);
  for (const [grouping, group, hasChildren] of fertility) {
    const { groupOf } = parents.features.groupings[grouping];
    for (let row = 0; row < signs.length; row++)
      if (groupOf[row] === group && signs[row] >= 0) signs[row] = hasChildren ? 1 : -1;
  }
  return signs;
}

/** The counts in the parents' hidden column. Only given parents may ask for more children than a real one has. */
export function countsOf(parents: TableRows, link: LinkSpec): Uint32Array {
  const most = link.single ? 1 : Math.max(link.histogram.at(-1)?.[0] ?? 0, parents.given.size > 0 ? MOST_ASKED : 0);
  return Uint32Array.from(quantitiesOf(parents.columns[link.count]), (count) => clamp(count, 0, most) || 0);
}

/**
 * Sets the final counts of new parents for the keys that refer to them, and makes their summaries null just where they
 * have no children. Parents that were asked for are no sample of the real ones, and keep the counts `asDrawn`.
 */
export function allocateCounts(parents: TableRows, links: readonly LinkSpec[], asDrawn: boolean, random: Random): void {
  const allocations = links.map((link) => {
    const signs = participationOf(parents, link);
    const drawn = countsOf(parents, link).map((count, row) => (signs[row] < 0 ? 0 : Math.max(count, signs[row])));
    if (asDrawn) return drawn;
    const scores = Float64Array.from(drawn, (count, row) => count + 0.3 * (signs[row] + random.uniform()));
    const ascending = indices(parents.count).sort((a, b) => scores[a] - scores[b]);
    const counts = allocateByRank(link.histogram, ascending);
    chooseHubs(parents, link, counts, signs, random);
    return counts;
  });
  for (const [i, { count, summaries }] of links.entries()) {
    const counts = allocations[i];
    const columns = summaries.map((position) => parents.columns[position]);
    const isWhole = (row: number): boolean => columns.every((column) => cellAt(column, row) !== null);
    const donors = indices(parents.count).filter(isWhole);
    const donorFor = (row: number): number => (isWhole(row) ? row : (donors[random.below(donors.length)] ?? row));
    const sources = indices(parents.count).map(donorFor);
    parents.fill(count, (row) => counts[row]);
    for (const [j, position] of summaries.entries()) {
      const summaryOf = (row: number) => cellAt(columns[j], row) ?? cellAt(columns[j], sources[row]);
      parents.fill(position, (row) => (counts[row] === 0 ? null : summaryOf(row)));
    }
  }
}

/** Scales counts to a total. Rounding is random (systematic sampling), so that over many chunks it is unbiased. */
function scaleCounts(weights: Uint32Array, total: number, random: Random): Uint32Array {
  const factor = total / sum(weights);
  const offset = random.uniform();
  const ends = cumulativeSums(weights).map((passed) => Math.min(total, Math.floor(passed * factor + offset)));
  return Uint32Array.from(ends, (end, row) => end - (ends[row - 1] ?? 0));
}

/**
 * Gives each parent with children the count of one a few ranks higher, and returns what is left of `wanted`. Of all ways
 * to add so many, this moves the distribution's quantiles by the fewest ranks.
 */
function shiftUp(counts: Uint32Array, wanted: number): number {
  const order = indices(counts.length)
    .filter((row) => counts[row] > 0)
    .sort((a, b) => counts[a] - counts[b]);
  const ascending = order.map((row) => counts[row]);
  const top = ascending[ascending.length - 1];
  let [ranks, left] = [0, wanted];
  while (ranks < MOST_SHIFT * order.length && top - ascending[ranks] <= left) left -= top - ascending[ranks++];
  for (const [rank, row] of order.entries()) counts[row] = ascending[rank + ranks] ?? top;
  return left;
}

/**
 * Each parent's children, so that they add up to `total` unless the key allows no such number. The counts are scaled
 * if the children `outgrow` their parents.
 */
export function countsFor(
  parents: TableRows,
  link: LinkSpec,
  total: number,
  outgrow: boolean,
  random: Random,
): Uint32Array {
  let counts = countsOf(parents, link);
  if (outgrow && !link.single && sum(counts) > 0) counts = scaleCounts(counts, total, random);
  const [least, most] = [link.histogram[0]?.[0] ?? 0, link.single ? 1 : (link.histogram.at(-1)?.[0] ?? 0)];
  for (const floor of [least, 0]) {
    const excess = sum(counts) - total;
    if (excess <= 0) break;
    const spare = counts.map((count) => Math.max(0, count - floor));
    removeAtRandom(counts, excess, spare, random);
  }
  let left = total - sum(counts);
  if (left === 0) return counts;
  const signs = participationOf(parents, link);
  left = addAtRandom(counts, shiftUp(counts, left), most, (row) => counts[row], random);
  left = addAtRandom(counts, left, most, (row) => Number(signs[row] >= 0), random);
  addAtRandom(counts, left, link.single ? 1 : Number.POSITIVE_INFINITY, (row) => counts[row] + 0.01, random);
  return counts;
}

/** How many children each parent is to get, how many rows are to get no parent, and which parents may have any. */
export interface ChildCounts {
  readonly counts: Uint32Array;
  readonly nulls: number;
  readonly eligible?: Uint8Array;
}

/** Gives the children of parents that are not eligible to the others, as far as the key allows. */
export function reassign(counts: Uint32Array, eligible: Uint8Array, { single }: LinkSpec, random: Random): Uint32Array {
  const kept = counts.map((count, row) => count * eligible[row]);
  const weigh = (row: number): number => eligible[row] * (counts[row] + 0.01);
  addAtRandom(kept, sum(counts) - sum(kept), single ? 1 : Number.POSITIVE_INFINITY, weigh, random);
  return kept;
}
