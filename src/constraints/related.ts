/**
 * A table as a rule across tables sees it: widened with columns that are looked up in its ancestors or aggregated over
 * its descendants. On that, the rule is an ordinary expression about one row.
 */

import { countCodes, indices } from "../base/arrays.js";
import { type Heading, positionsIn, type Term } from "../expression/bind.js";
import { evaluateTerms } from "../expression/evaluate.js";
import type { AggregateName } from "../expression/functions.js";
import { buildCells, type Cells } from "../table/column.js";
import { Table } from "../table/table.js";
import type { TypedColumn, TypedTable } from "../table/typed.js";
import { type Block, type RowPairs, tableIn } from "./constraint.js";
import { type AncestorColumn, type ForeignKey, followKeys, joinAncestor } from "./kinds/foreign-key.js";
import { quantitiesOf } from "./quantities.js";

export interface Aggregate {
  readonly name: AggregateName;
  /** The keys from the aggregated table up to the one that is widened. */
  readonly path: readonly ForeignKey[];
  /** The aggregated table, to which `value` and `filter` are bound. A count has no `value`. */
  readonly scope: Scope;
  readonly value?: Term;
  readonly filter?: Term;
}

export type RelatedColumn = AncestorColumn | Aggregate;

export interface Scope {
  readonly table: string;
  /** How many of the `headings` are the table's own. One for each of the `related` columns follows. */
  readonly width: number;
  readonly headings: readonly Heading[];
  readonly related: readonly RelatedColumn[];
}

export const isAggregate = (related: RelatedColumn): related is Aggregate => "scope" in related;

/** The related columns that a term names. */
export function relatedIn(term: Term, { width, related }: Scope): RelatedColumn[] {
  return positionsIn(term).flatMap((position) => (position < width ? [] : related[position - width]));
}

export function rowsAlong(block: Block, path: readonly ForeignKey[]): Int32Array {
  return followKeys(path.map((key) => key.parentsIn(block)));
}

/** A column's cells at some rows, and null at a negative one. */
function cellsAt({ cells, codes }: Cells, rows: Int32Array): Cells {
  return { cells: [...cells, null], codes: Uint32Array.from(rows, (row) => codes[row] ?? cells.length) };
}

/** For each parent, the child with the least or the greatest value, or -1 if none has a value. */
export function extremeRows(name: "min" | "max", values: Float64Array, parentOf: Int32Array, size: number): Int32Array {
  const best = new Int32Array(size).fill(-1);
  const sign = name === "min" ? -1 : 1;
  for (let row = 0; row < parentOf.length; row++) {
    const parent = parentOf[row];
    if (parent < 0 || Number.isNaN(values[row])) continue;
    if (best[parent] < 0 || sign * (values[row] - values[best[parent]]) > 0) best[parent] = row;
  }
  return best;
}

/** A term's numbers, or its dates in milliseconds, with NaN for null. */
export async function quantitiesIn(term: Term, table: TypedTable): Promise<Float64Array> {
  const [values] = await evaluateTerms([term], table);
  return Float64Array.from(values, (value) => (value === null ? Number.NaN : Number(value)));
}

/** The aggregated table, and the row that each of its rows counts towards, which is negative if it counts towards none. */
export async function membersOf(block: Block, aggregate: Aggregate): Promise<[TypedTable, Int32Array]> {
  const { path, scope, filter } = aggregate;
  const [rows, parentOf] = [await widen(block, scope), rowsAlong(block, path)];
  const [passes] = await evaluateTerms(filter ? [filter] : [], rows);
  return [rows, passes ? parentOf.map((parent, row) => (passes[row] === true ? parent : -1)) : parentOf];
}

/** As in SQL, the count of no rows is 0, and any other aggregate of none is null. */
async function aggregateCells(block: Block, aggregate: Aggregate, size: number): Promise<Cells> {
  const { name, value } = aggregate;
  const [rows, parentOf] = await membersOf(block, aggregate);
  if (!value || name === "count") {
    const counts = countCodes(parentOf, size);
    return buildCells(size, (row) => counts[row]);
  }
  if (name !== "sum" && value.kind === "column") {
    const column = rows.columns[value.position];
    return cellsAt(column, extremeRows(name, quantitiesOf(column), parentOf, size));
  }
  const values = await quantitiesIn(value, rows);
  if (name !== "sum") {
    const best = extremeRows(name, values, parentOf, size);
    return buildCells(size, (row) => values[best[row]] ?? null);
  }
  const [sums, sizes] = [new Float64Array(size), new Float64Array(size).fill(-1)];
  for (const [row, parent] of parentOf.entries()) {
    if (parent < 0 || Number.isNaN(values[row])) continue;
    sums[parent] += values[row];
    sizes[parent] = Math.max(sizes[parent], 0) + Math.abs(values[row]);
  }
  // Digits far below the size of the terms are the noise of adding them.
  const decimalsOf = (row: number): number => Math.max(0, 13 - Math.ceil(Math.log10(Math.max(sizes[row], 1e-80))));
  return buildCells(size, (row) => (sizes[row] < 0 ? null : Number(sums[row].toFixed(decimalsOf(row)))));
}

/** `instead` gives the cells of any related column that is not to be read from the block. */
export async function widen(
  block: Block,
  { table, width, headings, related }: Scope,
  instead?: (related: RelatedColumn) => Cells | undefined,
): Promise<TypedTable> {
  const { columns, rowCount, dialect } = tableIn(block, table);
  const all: TypedColumn[] = columns.slice(0, width);
  for (const each of related) {
    let cells = instead?.(each);
    if (!cells && isAggregate(each)) cells = await aggregateCells(block, each, rowCount);
    else if (!cells && !isAggregate(each)) {
      const { column, rowOf } = joinAncestor(block, each);
      cells = cellsAt(column, rowOf);
    }
    all.push({ ...headings[all.length], storage: "value", ...(cells as Cells) });
  }
  return new Table(all, dialect, rowCount) as TypedTable;
}

/** The rows of another table that a related column is read from, paired with the rows that read them. */
export function pairsOf(block: Block, related: RelatedColumn): RowPairs {
  const { path } = related;
  const above = rowsAlong(block, path);
  const below = Int32Array.from(indices(above.length));
  return isAggregate(related)
    ? { table: path[0].table, own: above, theirs: below }
    : { table: path[path.length - 1].parent.table, own: below, theirs: above };
}
