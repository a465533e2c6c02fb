/** Sets some people of a database aside, with all their rows. */

import { clamp, countCodes, cumulativeSums, indices, rowsWhere } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Grouping } from "../constraints/grouping.js";
import { NO_KEY } from "../constraints/keys.js";
import { generationOrder, isLate } from "./order.js";
import { FEWEST_PEOPLE, type PersonTable, pathsTo } from "./people.js";
import type { Link, Relation } from "./relation.js";

const HELD = { share: 0.2, mostShare: 1 / 3, least: 1.2 * FEWEST_PEOPLE, most: 5000 };
/** Rows that refer to each other are set aside together, unless such a group has more than this share of the people. */
const LARGEST_GROUP = 0.02;

/** A fifth of the people; more if they are few, so that the attacks can tell, and fewer if they are many. */
export function heldShare(people: number): number {
  return Math.min(HELD.mostShare, clamp(HELD.share * people, HELD.least, HELD.most) / people);
}

/** Marks the rows of a random `share` of the groups. That of the row `pinned` is not among them. */
export function holdGroups({ groupOf, size }: Grouping, share: number, random: Random, pinned = -1): Uint8Array {
  const isHeld = new Uint8Array(size);
  const open = indices(size).filter((group) => group !== groupOf[pinned]);
  for (const group of random.shuffle(open).subarray(0, Math.round(share * size))) isHeld[group] = 1;
  return Uint8Array.from(groupOf, (group) => isHeld[group]);
}

/** The rows of one table on either side. A table that is not split has all its rows on both. */
export interface RowSplit {
  readonly training: Uint32Array;
  readonly holdout: Uint32Array;
}

/** Disjoint sets (union-find) of the rows of all tables. */
class RowSets {
  constructor(
    private readonly starts: ReadonlyMap<Relation, number>,
    private readonly above: Uint32Array,
  ) {}

  static of(relations: readonly Relation[]): RowSets {
    const starts = [0, ...cumulativeSums(relations.map(({ real }) => real.rowCount))];
    return new RowSets(
      new Map(relations.map((relation, i) => [relation, starts[i]])),
      indices(starts[relations.length]),
    );
  }

  setOf(relation: Relation, row: number): number {
    const { above } = this;
    let at = (this.starts.get(relation) as number) + row;
    while (above[at] !== at) at = above[at] = above[above[at]];
    return at;
  }

  /** A copy in which rows are united with their parents by some keys. */
  joined(links: readonly Link[]): RowSets {
    const sets = new RowSets(this.starts, this.above.slice());
    for (const { child, parent, parentOf } of links)
      for (const [row, other] of parentOf.entries())
        if (other >= 0) sets.above[sets.setOf(child, row)] = sets.setOf(parent, other);
    return sets;
  }

  /** The most rows of a table that are in one set. */
  largest(relation: Relation): number {
    const sets = indices(relation.real.rowCount).map((row) => this.setOf(relation, row));
    return countCodes(sets, this.above.length).reduce((a, b) => Math.max(a, b), 0);
  }
}

interface Groups {
  /** The tables that are split. The others are whole on both sides. */
  readonly split: ReadonlySet<Relation>;
  /** The rows that stay together. */
  readonly sets: RowSets;
}

function groupRows(order: readonly Relation[], copied: readonly Relation[], { table, paths }: PersonTable): Groups {
  const split = new Set(paths.keys());
  let sets = RowSets.of(order).joined([...paths.values()].flatMap(([link]) => link ?? []));
  const tryJoining = (links: readonly Link[], tables: readonly Relation[]): boolean => {
    const joined = sets.joined(links);
    const isSmall = (each: Relation): boolean =>
      joined.largest(each) <= Math.max(2, LARGEST_GROUP * each.real.rowCount);
    if (tables.every(isSmall)) sets = joined;
    return sets === joined;
  };
  const linksWithin = (tables: ReadonlySet<Relation>): Link[] =>
    [...tables].flatMap(({ toParents }) => toParents.filter(({ parent }) => tables.has(parent)));
  // Keys that tie too many people together, as between friends, are cut instead.
  const loose = linksWithin(split).filter((link) => !tryJoining([link], [table]));
  // An account that two clients share is set aside with them. A product that many buy is on both sides.
  for (const other of order) {
    const below = new Set(pathsTo(other, order).keys());
    if (split.has(other) || below.has(table) || other.real.rowCount < FEWEST_PEOPLE) continue;
    const links = linksWithin(new Set([...split, ...below])).filter((link) => !loose.includes(link));
    if (!copied.some((each) => below.has(each)) && tryJoining(links, [table, other]))
      for (const each of below) split.add(each);
  }
  return { split, sets };
}

/** The sets that must stay: a row on both sides refers to them, or a key that can be neither dropped nor emptied. */
function pinnedSets(order: readonly Relation[], { split, sets }: Groups): Set<number> {
  const pinned = new Set<number>();
  for (const link of order.flatMap(({ toParents }) => toParents).filter(({ parent }) => split.has(parent))) {
    const { child, parent, parentOf } = link;
    const isPinning = !split.has(child) || (isLate(link, order) && !link.isOptional);
    for (const [row, other] of parentOf.entries())
      if (isPinning && other >= 0 && sets.setOf(parent, other) !== sets.setOf(child, row))
        pinned.add(sets.setOf(parent, other));
    // A tree keeps its only root.
    const root = parentOf.indexOf(NO_KEY);
    if (child === parent && root >= 0 && root === parentOf.lastIndexOf(NO_KEY)) pinned.add(sets.setOf(child, root));
  }
  return pinned;
}

/** Sets aside the same share of the sets that start in each table. */
function chooseSets(order: readonly Relation[], people: PersonTable, groups: Groups, random: Random): Set<number> {
  const { split, sets } = groups;
  const decided = pinnedSets(order, groups);
  const [share, held] = [heldShare(people.table.real.rowCount), new Set<number>()];
  for (const relation of split) {
    const own = new Set(indices(relation.real.rowCount).map((row) => sets.setOf(relation, row)));
    const open = random.shuffle([...own].filter((set) => !decided.has(set)));
    for (const set of open.slice(0, Math.round(share * open.length))) held.add(set);
    for (const set of open) decided.add(set);
  }
  return held;
}

export interface DatabaseSplit {
  readonly rows: ReadonlyMap<Relation, RowSplit>;
  /** For keys of a table to itself, as to a manager: the row that each row is to refer to instead, or −1 for none. */
  readonly redirected: ReadonlyMap<Link, Int32Array>;
}

/**
 * A row that refers to another person's held-out row, such as a message to them, is on neither side. So the training
 * rows have no orphans, and the people of both sides lose rows alike.
 */
export function splitPeople(
  relations: readonly Relation[],
  copied: readonly Relation[],
  people: PersonTable,
  random: Random,
): DatabaseSplit {
  const order = generationOrder(relations);
  const groups = groupRows(order, copied, people);
  const { split, sets } = groups;
  const held = chooseSets(order, people, groups, random);
  const isHeld = (relation: Relation, row: number): boolean => held.has(sets.setOf(relation, row));
  const lost = new Map(order.map((relation) => [relation, new Uint8Array(relation.real.rowCount)]));
  const isLost = (relation: Relation, row: number): boolean => lost.get(relation)?.[row] === 1;
  const isCut = ({ child, parent }: Link, row: number, other: number): boolean =>
    other >= 0 &&
    (isLost(parent, other) || (isHeld(parent, other) && sets.setOf(parent, other) !== sets.setOf(child, row)));
  const links = [...split].flatMap(({ toParents }) => toParents).filter(({ parent }) => split.has(parent));
  for (const relation of order)
    for (const link of links.filter((each) => each.child === relation && !isLate(each, order)))
      for (const [row, other] of link.parentOf.entries())
        if (isCut(link, row, other)) (lost.get(relation) as Uint8Array)[row] = 1;

  const redirected = new Map<Link, Int32Array>();
  for (const link of links.filter((each) => isLate(each, order))) {
    const { parentOf, child, parent } = link;
    const targets = parentOf.map((first, row) => {
      let other = first;
      // In a tree the row moves up to its nearest ancestor that stays. The count of steps ends a loop.
      for (let steps = 0; isCut(link, row, other); steps++)
        other = child === parent && steps < 100 ? parentOf[other] : -1;
      return other;
    });
    if (targets.some((other, row) => other !== parentOf[row])) redirected.set(link, targets);
  }
  const rows = order.map((relation): [Relation, RowSplit] => {
    const [training, holdout] = [false, true].map((side) =>
      rowsWhere(
        relation.real.rowCount,
        (row) => !split.has(relation) || (!isLost(relation, row) && isHeld(relation, row) === side),
      ),
    );
    return [relation, { training, holdout }];
  });
  return { rows: new Map(rows), redirected };
}
