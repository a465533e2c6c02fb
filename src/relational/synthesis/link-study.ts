/** What real rows show about a table's foreign keys: their counts, and what they allow. */
import { countCodes, indices } from "../../base/arrays.js";
import { byIdentity, follow } from "../../constraints/grouping.js";
import { compareKeys, groupTuples, NO_KEY } from "../../constraints/keys.js";
import { cellAt } from "../../table/column.js";
import type { TypedColumn } from "../../table/typed.js";
import { fitKeySpelling } from "../key-spelling.js";
import { isLate } from "../order.js";
import { neverShare } from "../parents.js";
import type { Link, Relation } from "../relation.js";
import type { TableRows } from "./rows.js";
import { findCounter } from "./siblings.js";
import type { LinkSpec } from "./spec.js";

/** So many rows would break a pattern by chance, for it to count. */
const TELLING_ROWS = 8;

/** Each real row's parent. A root that names itself has none, and nor has any row if all keys are orphans. */
export function realParents({ child, parent, parentOf }: Link): Int32Array {
  if (!parentOf.some((row) => row >= 0)) return parentOf.map(() => NO_KEY);
  return child === parent ? parentOf.map((above, row) => (above === row ? NO_KEY : above)) : parentOf;
}

/** Each row's distance from its root. A loop counts as cut. */
export function depthsOf(parentOf: Int32Array): Int32Array {
  const depths = new Int32Array(parentOf.length).fill(-1);
  for (let start = 0; start < parentOf.length; start++) {
    const line: number[] = [];
    let row = start;
    for (; row >= 0 && depths[row] === -1; row = parentOf[row]) depths[line[line.push(row) - 1]] = -2;
    let depth = row < 0 ? -1 : Math.max(-1, depths[row]);
    for (const member of line.reverse()) depths[member] = ++depth;
  }
  return depths;
}

/**
 * The order in which a table's keys are filled in. The first makes the families, so it is one that numbers its rows or
 * else has the most families. A key that another one's parent has too comes after that one.
 */
export function orderLinks(
  relation: Relation,
  order: readonly Relation[],
  isKept: (relation: Relation) => boolean,
): Link[] {
  const { toParents } = relation;
  const isImplied = (link: Link): boolean =>
    toParents.some(
      (other) =>
        other !== link &&
        other.parent.toParents.some(
          (above) =>
            above.parent === link.parent &&
            other.parentOf.every((row, at) => row >= 0 && above.parentOf[row] === link.parentOf[at]),
        ),
    );
  const ranks = new Map(
    toParents.map((link) => {
      const families = link.childCounts().filter((count) => count > 1).length;
      const flaws = [isLate(link, order), !findCounter(link), isImplied(link), isKept(link.parent)];
      return [link, flaws.reduce((rank, flaw) => 2 * rank + Number(flaw), 0) + 1 / (2 + families)];
    }),
  );
  return toParents.toSorted((a, b) => (ranks.get(a) as number) - (ranks.get(b) as number));
}

function findRivals(links: readonly Link[], at: number): LinkSpec["rivals"] {
  const link = links[at];
  const earlier = [...indices(at)];
  for (const set of link.child.uniqueSets) {
    const rest = set.filter((position) => !link.columns.includes(position));
    const others = earlier.filter((other) => links[other].columns.some((position) => rest.includes(position)));
    const isCovered = rest.every((position) => others.some((other) => links[other].columns.includes(position)));
    if (rest.length > 0 && rest.length < set.length && isCovered) return { links: others, strict: true };
  }
  if (at === 0) return undefined;
  const family = follow(byIdentity(links[0].parent.real.rowCount), links[0].parentOf);
  const rows = indices(link.parentOf.length).filter((row) => link.parentOf[row] >= 0 && family.groupOf[row] >= 0);
  const pairs = new Set(Float64Array.from(rows, (row) => link.parentOf[row] * family.size + family.groupOf[row]));
  return pairs.size === rows.length ? { links: [0], strict: neverShare(link, family) } : undefined;
}

/** `mustDiffer` tells whether a rule says that two keys are never equal. */
function findContrasts(
  links: readonly Link[],
  at: number,
  mustDiffer: (a: Link, b: Link) => boolean,
): LinkSpec["contrasts"] {
  const { parent, parentOf } = links[at];
  const keyOf = (row: number) => cellAt(parent.real.columns[parent.primaryKey[0]], row);
  return links.slice(0, at).flatMap((other, link): LinkSpec["contrasts"] => {
    if (other.parent !== parent) return [];
    const rows = indices(parentOf.length).filter((row) => parentOf[row] >= 0 && other.parentOf[row] >= 0);
    if (rows.some((row) => parentOf[row] === other.parentOf[row])) {
      return mustDiffer(links[at], other) ? [{ link, is: "other" }] : [];
    }
    const signs = new Set(Array.from(rows, (row) => compareKeys(keyOf(parentOf[row]), keyOf(other.parentOf[row]))));
    const isOrdered = signs.size === 1 && rows.length >= TELLING_ROWS && parent.primaryKey.length === 1;
    return [{ link, is: isOrdered ? (signs.has(-1) ? "less" : "greater") : "other" }];
  });
}

/** A key column, and all those that it takes its values from. */
function originsOf(relation: Relation, position: number): Set<TypedColumn> {
  const origins = new Map([[relation.real.columns[position], relation]]);
  for (const [column, { toParents, real }] of origins) {
    for (const { columns, parent } of toParents) {
      const place = columns.indexOf(real.columns.indexOf(column));
      if (place >= 0) origins.set(parent.real.columns[parent.primaryKey[place]], parent);
    }
  }
  return new Set(origins.keys());
}

/** Keys of the parent that always equal one that the row has already, as an address and its order have one customer. */
function findAgreements(links: readonly Link[], at: number, order: readonly Relation[]): LinkSpec["agreements"] {
  const { child, parent, parentOf, columns } = links[at];
  const late = isLate(links[at], order);
  /** The key columns that are filled in before this key is. */
  const settled = (relation: Relation): number[] =>
    [...relation.real.columns.keys()].filter(
      (position) =>
        relation.primaryKey.includes(position) ||
        relation.toParents.some((link) => link.columns.includes(position) && !isLate(link, order)),
    );
  const sides = [
    ...(late ? [{ link: undefined, relation: child, rowOf: Int32Array.from(indices(parentOf.length)) }] : []),
    ...links.slice(0, at).map((other, link) => ({ link, relation: other.parent, rowOf: other.parentOf })),
  ];
  return sides.flatMap(({ link, relation, rowOf }) => {
    const rows = indices(parentOf.length).filter((row) => parentOf[row] >= 0 && rowOf[row] >= 0);
    const pairs = settled(relation).flatMap((own) => settled(parent).map((partner) => ({ link, own, partner })));
    return pairs.filter(({ own, partner }) => {
      const column = link === undefined ? own : links[link].columns[relation.primaryKey.indexOf(own)];
      if (column !== undefined && column === columns[parent.primaryKey.indexOf(partner)]) {
        return link === undefined || !late;
      }
      // Ids that were merely counted up in step say nothing about new ones.
      const origins = originsOf(parent, partner);
      if (![...originsOf(relation, own)].some((origin) => origins.has(origin))) return false;
      const { groupOf, size } = groupTuples(
        [[relation.real.columns[own]], [parent.real.columns[partner]]],
        relation.real.rowCount + parent.real.rowCount,
      );
      const theirs = groupOf.subarray(relation.real.rowCount);
      if (rows.some((row) => groupOf[rowOf[row]] !== theirs[parentOf[row]])) return false;
      const counts = countCodes(theirs, size);
      return rows.reduce((total, row) => total + 1 - counts[theirs[parentOf[row]]] / theirs.length, 0) >= TELLING_ROWS;
    });
  });
}

/** All of a key's spec that does not depend on hidden columns. `links` are the table's, in order. */
export function studyLink(
  links: readonly Link[],
  at: number,
  order: readonly Relation[],
  mustDiffer: (a: Link, b: Link) => boolean,
): LinkSpec {
  const link = links[at];
  const { child, parent, columns } = link;
  const parentOf = realParents(link);
  const histogram = new Map<number, number>();
  for (const count of countCodes(parentOf, parent.real.rowCount).sort()) {
    histogram.set(count, (histogram.get(count) ?? 0) + 1);
  }
  return {
    columns: [...columns],
    spellings: link.keyColumns.map((column, i) => fitKeySpelling(column, parent.index.asNumbers[i])),
    parent: order.indexOf(parent),
    count: 0,
    summaries: [],
    histogram: [...histogram],
    nulls: parentOf.filter((row) => row === NO_KEY).length,
    single: link.isOneToOne || neverShare(link, { groupOf: new Int32Array(child.real.rowCount), size: 1 }),
    fertility: [],
    rivals: findRivals(links, at),
    contrasts: findContrasts(links, at, mustDiffer),
    agreements: findAgreements(links, at, order),
    affinities: [],
    counter: isLate(link, order) ? undefined : findCounter(link),
  };
}

/** The kinds of parent that never have children, and those that always do. */
export function findFertility(parent: TableRows, parentOf: Int32Array): LinkSpec["fertility"] {
  const counts = countCodes(parentOf, parent.count);
  const share = counts.filter((count) => count > 0).length / counts.length;
  return parent.groupings.flatMap(({ groupOf, size, column, isBand }, grouping) => {
    if (isBand || column >= parent.spec.shown) return [];
    const fertile = countCodes(
      groupOf.filter((_, row) => counts[row] > 0),
      size,
    );
    return [...countCodes(groupOf, size)].flatMap((members, group): LinkSpec["fertility"] => {
      if (fertile[group] === 0 && members * share >= TELLING_ROWS) return [[grouping, group, false]];
      return fertile[group] === members && members * (1 - share) >= TELLING_ROWS ? [[grouping, group, true]] : [];
    });
  });
}
