/**
 * Hubs: the few parents that have nearly all children of a key, as some airports have all flights. A parent's model sees
 * too few of them to learn what they are like, and yet every join is made of their cells. So generated hubs are chosen
 * to give the children the kinds of parent that real children have.
 */

import { countCodes, indices, rowsWhere, sum } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import { follow } from "../../constraints/grouping.js";
import type { TableRows } from "./rows.js";
import type { LinkSpec } from "./spec.js";

/** Parents are hubs if, in effect, fewer than so many get the children, and less than this share have several. */
const MOST_HUBS = 200;
const HUB_SHARE = 0.1;
/** With fewer hubs in effect, or fewer in a group, a share of the children would describe a single real parent. */
const FEWEST_HUBS = 10;
const FEWEST_IN_GROUP = 3;
/** Finer bands would pin each generated hub to a real one. */
const MOST_BANDS = 6;
/** Added to a group's share before its squared error is divided by it. */
const SLACK = 0.02;
const TRIES_PER_HUB = 400;
const MOST_TRIES = 200_000;

/** Kish's effective sample size: the number of equal families that vary as much as those of these sizes. */
export function effectiveCount(counts: Uint32Array): number {
  return sum(counts) ** 2 / counts.reduce((total, count) => total + count * count, 0);
}

/** Whether a few of the parents have nearly all children. Their hidden columns then only tell the real ones apart. */
export function hasHubs(counts: Uint32Array): boolean {
  const families = counts.filter((count) => count > 1).length;
  return effectiveCount(counts) < MOST_HUBS && families < HUB_SHARE * counts.length;
}

/** For real hubs: the share of the children under each group of parents, by each visible column. */
export function findHubShares(parents: TableRows, parentOf: Int32Array): LinkSpec["hubShares"] {
  const counts = countCodes(parentOf, parents.count);
  if (parents.spec.kept || !hasHubs(counts) || effectiveCount(counts) < FEWEST_HUBS) return undefined;
  const total = sum(counts);
  const hubs = Int32Array.from(rowsWhere(parents.count, (row) => counts[row] > 0));
  return parents.features.groupings.flatMap((by, grouping) => {
    if (by.column >= parents.spec.shown || (by.isBand && by.size > MOST_BANDS)) return [];
    const [children, members] = [parentOf, hubs].map((rows) => countCodes(follow(by, rows).groupOf, by.size));
    const pooled = sum(members.filter((count) => count < FEWEST_IN_GROUP));
    // Where too few hubs are left over, the groups without any hide them.
    const listsEmpty = pooled === 0 || pooled >= FEWEST_IN_GROUP;
    const isListed = (group: number): boolean =>
      members[group] >= FEWEST_IN_GROUP || (listsEmpty && members[group] === 0);
    const groups = [...indices(by.size)].filter(isListed);
    return [{ grouping, shares: groups.map((group): [number, number] => [group, children[group] / total]) }];
  });
}

/**
 * Exchanges counts between parents of equal `kinds` wherever that brings the children's shares closer to the real ones,
 * in chi-squared distance. The groups without a share of their own count as one.
 */
export function chooseHubs(
  parents: TableRows,
  { hubShares = [] }: LinkSpec,
  counts: Uint32Array,
  kinds: Int8Array,
  random: Random,
): void {
  if (hubShares.length === 0) return;
  const total = sum(counts);
  const margins = hubShares.map(({ grouping, shares }) => {
    const places = new Map(shares.map(([group], place) => [group, place]));
    const placeOf = parents.features.groupings[grouping].groupOf.map((group) => places.get(group) ?? shares.length);
    const listed = shares.map(([, share]) => share);
    const targets = Float64Array.from([...listed, Math.max(0, 1 - sum(listed))]);
    const excess = targets.map((share) => -share);
    for (const [row, count] of counts.entries()) excess[placeOf[row]] += count / total;
    return { placeOf, excess, weights: targets.map((share) => 1 / (share + SLACK)) };
  });
  const hubs = rowsWhere(counts.length, (row) => counts[row] > 0);
  for (let tried = 0; tried < Math.min(MOST_TRIES, TRIES_PER_HUB * hubs.length); tried++) {
    const [a, b] = [hubs[tried % hubs.length], random.below(counts.length)];
    const moved = (counts[a] - counts[b]) / total;
    let change = 0;
    for (const { placeOf, excess, weights } of margins) {
      const [from, to] = [placeOf[a], placeOf[b]];
      if (from !== to)
        change += moved * (weights[from] * (moved - 2 * excess[from]) + weights[to] * (moved + 2 * excess[to]));
    }
    if (change >= 0 || kinds[a] !== kinds[b]) continue;
    for (const { placeOf, excess } of margins) {
      excess[placeOf[a]] -= moved;
      excess[placeOf[b]] += moved;
    }
    if (counts[b] === 0) hubs[tried % hubs.length] = b;
    [counts[a], counts[b]] = [counts[b], counts[a]];
  }
}
