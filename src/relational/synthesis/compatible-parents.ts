/** The bounds that ancestors set, as they bear on the choice of parents and on what may still change in those. */

import { byIdentity } from "../../constraints/grouping.js";
import { followKeys, type Joined } from "../../constraints/kinds/foreign-key.js";
import { DAY } from "../../constraints/quantities.js";
import { type BoundSide, boundBy, Rooms } from "../../constraints/window.js";
import type { TableRows, Tables } from "./rows.js";
import type { RelationSpec, SourceSpec } from "./spec.js";

/** The columns of a table that bound a column of some descendant. */
export function boundingColumns(tables: Tables, index: number): number[] {
  return tables.flatMap((rows) =>
    rows.spec.gaps
      .flatMap(({ sources, uppers = [] }) => [...sources, ...uppers])
      .filter(({ path }) => path.reduce((at, link) => tables[at].spec.links[link].parent, rows.index) === index)
      .map(({ column }) => column),
  );
}

/** `first` stands for the first key of the source's path. */
export function joinSource(
  tables: Tables,
  spec: RelationSpec,
  { path, column }: SourceSpec,
  first: Int32Array,
): Joined {
  let table = tables[spec.links[path[0]].parent];
  const steps = path.slice(1).map((link) => {
    const parentOf = table.parents[link];
    table = tables[table.spec.links[link].parent];
    return parentOf;
  });
  return { column: table.columns[column], rowOf: followKeys([first, ...steps]) };
}

/**
 * Whether a candidate for the key `link` has a bound that clashes with one of a row's earlier parents, as a product
 * that is newer than the order. A copy bounds its column on both sides. Undefined if no two parents can clash.
 */
export function clashesOf(
  tables: Tables,
  rows: TableRows,
  link: number,
): ((row: number, candidate: number) => boolean) | undefined {
  const { gaps, copies, links, columns } = rows.spec;
  const { count } = tables[links[link].parent];
  const pairs = gaps.flatMap(({ column, sources, uppers = [], unit }) => {
    const copied = copies.filter((copy) => copy.column === column).map(({ source }) => source);
    const sided = (side: BoundSide, all: readonly SourceSpec[]) =>
      [...all, ...copied].map((source) => ({ side, source }));
    const bounds = [...sided("lower", sources), ...sided("upper", uppers)];
    const [earlier, own] = [-1, 0].map((sign) =>
      bounds.filter(({ source }) => Math.sign(source.path[0] - link) === sign),
    );
    if (!earlier.some(({ side }) => own.some((other) => other.side !== side))) return [];
    const isDay = columns[column].schema.type === "date";
    const roomsOf = (some: typeof bounds, size: number, firstOf: (source: SourceSpec) => Int32Array): Rooms => {
      const read = some.map(({ side, source }) =>
        boundBy(joinSource(tables, rows.spec, source, firstOf(source)), side, isDay),
      );
      return new Rooms(read, size, [0, 0], isDay ? DAY : unit);
    };
    const everyone = byIdentity(count).groupOf;
    return [[roomsOf(earlier, rows.count, ({ path }) => rows.parents[path[0]]), roomsOf(own, count, () => everyone)]];
  });
  if (pairs.length === 0) return undefined;
  return (row, candidate) =>
    pairs.some(([own, theirs]) => theirs.lower[candidate] > own.upper[row] || theirs.upper[candidate] < own.lower[row]);
}
