/**
 * Chooses which tables of a large database are sampled. A root table's rows are chosen by a hash of their key, and each
 * other sampled table has the children of the rows that are chosen in one of its parents. The rest are read whole.
 */
import { sum } from "../../../base/arrays.js";
import type { SqlTable } from "../catalogue.js";
import type { SqlReference } from "./queries.js";

/** A root with the descendants that are sampled along with it. */
export interface Family {
  readonly root: SqlTable;
  /** The share of the root's rows that is chosen. */
  share: number;
  /** The hashes of further rows of the root. */
  readonly extra: number[];
}

export interface SampledTable {
  readonly family: Family;
  /** The key that its rows follow, or the alternatives of a polymorphic one. Empty for a root. */
  readonly owners: readonly SqlReference[];
}

export interface Census {
  readonly rows: ReadonlyMap<SqlTable, number>;
  /** How many rows have a parent by each key. */
  readonly children: ReadonlyMap<SqlReference, number>;
  /** The tables that must be read whole. */
  readonly kept: ReadonlySet<SqlTable>;
}

/** A sample of a table is too small below this share of all rows that are read, unless it has `ENOUGH_ROWS`. */
const LEAST_SHARE = 0.002;
const ENOUGH_ROWS = 200;

/** The most rows of one table, if all together are to have `budget`. */
function capOf(sizes: readonly number[], budget: number): number {
  const ascending = sizes.toSorted((a, b) => a - b);
  let left = budget;
  for (const [i, size] of ascending.entries()) {
    const even = left / (ascending.length - i);
    if (size > even) return even;
    left -= size;
  }
  return Number.POSITIVE_INFINITY;
}

/** Tables come after those that they follow. */
export function chooseFamilies({ rows, children, kept }: Census, budget: number): Map<SqlTable, SampledTable> {
  const sizeOf = (table: SqlTable): number => rows.get(table) as number;
  const keys = [...children.keys()];
  const cap = capOf([...rows.values()], budget);
  const fewest = Math.min(ENOUGH_ROWS, Math.max(20, LEAST_SHARE * budget));
  const sampled = new Map<SqlTable, SampledTable>();
  const alternativesOf = (key: SqlReference): SqlReference[] =>
    keys.filter(
      (other) => other === key || (other.child === key.child && key.type && other.type?.column === key.type.column),
    );

  /** Of the keys that most rows have, the one to the largest table: its rows are the likeliest to imply other parents. */
  const ownerAmong = (table: SqlTable, accepts: (parent: SqlTable) => boolean): SqlReference | undefined => {
    const coverage = (key: SqlReference): number =>
      sum(alternativesOf(key).map((each) => children.get(each) as number)) / sizeOf(table);
    const rank = (key: SqlReference): number => sizeOf(key.parent) * (coverage(key) > 0.9 ? 1 : 1e-9);
    const open = keys.filter((key) => key.child === table && key.parent !== table && accepts(key.parent));
    return open.filter((key) => coverage(key) >= 0.5).sort((a, b) => rank(b) - rank(a))[0];
  };
  /** Whether rows that are sampled without regard to a table refer to it. */
  const isNeeded = (table: SqlTable): boolean =>
    keys.some(({ child, parent }) => parent === table && sampled.has(child));
  const follow = (table: SqlTable, owner: SqlReference): void => {
    const owners = [...new Set([owner, ...alternativesOf(owner)])].filter(({ parent }) => sampled.has(parent));
    sampled.set(table, { family: (sampled.get(owner.parent) as SampledTable).family, owners });
  };
  /** Climbs as far as the parents' samples stay large enough, so that as many rows as can be keep all their children. */
  const add = (table: SqlTable, share: number, below: readonly SqlTable[]): void => {
    if (sampled.has(table)) return;
    const canJoin = (parent: SqlTable): boolean =>
      !kept.has(parent) &&
      !below.includes(parent) &&
      share * sizeOf(parent) >= fewest &&
      (sizeOf(parent) > cap || !isNeeded(parent));
    const owner = ownerAmong(table, (parent) => sampled.has(parent) || canJoin(parent));
    if (owner) add(owner.parent, share, [...below, table]);
    if (owner) follow(table, owner);
    else sampled.set(table, { family: { root: table, share, extra: [] }, owners: [] });
  };
  const bySize = [...rows.keys()].filter((table) => !kept.has(table)).sort((a, b) => sizeOf(b) - sizeOf(a));
  for (const table of bySize) if (sizeOf(table) > cap) add(table, cap / sizeOf(table), []);

  // A smaller descendant goes along, unless that leaves too little of it, or other sampled rows without their parents.
  for (let size = 0; size < sampled.size; ) {
    size = sampled.size;
    for (const table of bySize.filter((each) => !sampled.has(each))) {
      const owner = ownerAmong(table, (parent) => sampled.has(parent));
      const share = (owner && sampled.get(owner.parent)?.family.share) ?? 0;
      if (owner && !isNeeded(table) && share * sizeOf(table) >= fewest) follow(table, owner);
    }
  }

  const unsampled = sum([...rows].map(([table, size]) => (sampled.has(table) ? 0 : size)));
  const expected = sum([...sampled].map(([table, { family }]) => family.share * sizeOf(table)));
  const growth = Math.max(1, (budget - unsampled) / expected);
  for (const { family, owners } of sampled.values())
    if (owners.length === 0) family.share = Math.min(1, family.share * growth);
  return sampled;
}
