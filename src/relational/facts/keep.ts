/** Makes the facts across tables hold in generated rows. */
import { countCodes } from "../../base/arrays.js";
import { type Cell, cellAt } from "../../table/column.js";
import { quantityReader } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";
import type { TypedColumn } from "../../table/typed.js";
import { dateWriter, numberWriter, quantitiesOf } from "../quantities.js";
import type { TableRows, Tables } from "../synthesis/rows.js";
import type { RelationSpec, SourceSpec } from "../synthesis/spec.js";
import { sumByParent, walk } from "./find.js";

/** A date after this stands for "never", and lies at no distance from another. */
export const FAR_FUTURE = Date.UTC(2200, 0);
/** The latest of so many drawn dates is about the latest real one. */
const ENOUGH_DATES = 100;

/** A column of another table, and each row's row in it. */
interface Reached {
  readonly rowOf: Int32Array;
  readonly column: TypedColumn;
}

function reach(tables: Tables, rows: TableRows, { path, column }: SourceSpec): Reached {
  let at = rows;
  const steps = path.map((link) => {
    const parentOf = at.parents[link];
    at = tables[at.spec.links[link].parent];
    return parentOf;
  });
  return { rowOf: walk(steps), column: at.columns[column] };
}

/** Each row's latest date among some columns, rounded down to a unit, or NaN if it has none. */
export function latestOf(sources: readonly Reached[], unit: number): Float64Array {
  const latest = new Float64Array(sources[0].rowOf.length).fill(Number.NaN);
  for (const { rowOf, column } of sources) {
    const dates = quantitiesOf(column);
    for (let row = 0; row < latest.length; row++) {
      const date = Math.floor(dates[rowOf[row]] / unit) * unit;
      if (date > latest[row] || Number.isNaN(latest[row])) latest[row] = date;
    }
  }
  return latest;
}

/** Each row's copy, or undefined where it has no parent to take it from. */
export function copier(
  tables: Tables,
  rows: TableRows,
  { column: position, source, spelling }: RelationSpec["copies"][number],
): (row: number) => Cell | undefined {
  const { rowOf, column } = reach(tables, rows, source);
  const { schema } = rows.columns[position];
  const [isTheirNull, isNull, read] = [nullTest(column.schema), nullTest(schema), quantityReader(column.schema)];
  const write = spelling && numberWriter(schema, spelling);
  const cells = column.cells.map((cell) => {
    if (isTheirNull(cell)) return isNull(cell) ? cell : (schema.nulls[0] ?? null);
    return write && !Number.isNaN(read(cell)) ? write(read(cell)) : cell;
  });
  return (row) => (rowOf[row] < 0 ? undefined : cells[column.codes[rowOf[row]]]);
}

/** Sets a column where `cellOf` gives a cell, and says whether that changed any. */
function overwrite(rows: TableRows, position: number, cellOf: (row: number) => Cell | undefined): boolean {
  if (rows.given.has(position)) return false;
  const column = rows.columns[position];
  let isChanged = false;
  rows.fill(position, (row) => {
    const [before, after] = [cellAt(column, row), cellOf(row)];
    isChanged ||= after !== undefined && after !== before;
    return after === undefined ? before : after;
  });
  return isChanged;
}

/** Like the two below, it returns the columns that it changed. */
export function keepCopies(tables: Tables, rows: TableRows): number[] {
  return rows.spec.copies
    .filter((copy) => overwrite(rows, copy.column, copier(tables, rows, copy)))
    .map(({ column }) => column);
}

/** `which` says whether the dates are set that their gaps always set, or those mended that came too early. */
export function keepGaps(tables: Tables, rows: TableRows, which: "tight" | "early"): number[] {
  const changed = rows.spec.gaps.filter(({ column: position, sources, gap, unit, tight }) => {
    if (which === "tight" && !tight) return false;
    const column = rows.columns[position];
    const [dates, gaps] = [quantitiesOf(column), quantitiesOf(rows.columns[gap])];
    const starts = latestOf(
      sources.map((source) => reach(tables, rows, source)),
      unit,
    );
    const known = dates.filter((date) => date < FAR_FUTURE);
    const end = known.length < ENOUGH_DATES ? FAR_FUTURE : known.reduce((a, b) => Math.max(a, b));
    const write = dateWriter(column.schema);
    return overwrite(rows, position, (row) => {
      const [date, start] = [dates[row], starts[row]];
      const isSet = which === "tight" && date < FAR_FUTURE && start < FAR_FUTURE && gaps[row] >= 0;
      if (!isSet && !(date < start)) return undefined;
      // A gap that would pass the last date starts over.
      const room = Math.max(0, Math.floor((end - start) / unit)) + 1;
      return write(start + unit * (Math.round(Math.max(0, gaps[row]) || 0) % room), cellAt(column, row));
    });
  });
  return changed.map(({ column }) => column);
}

export function keepTotals(tables: Tables, rows: TableRows): number[] {
  const changed = rows.spec.totals.filter(({ column, child, link, factors, spelling, none }) => {
    const parentOf = tables[child].parents[link];
    const sums = sumByParent(
      parentOf,
      rows.count,
      factors.map((factor) => quantitiesOf(tables[child].columns[factor])),
    );
    const counts = countCodes(parentOf, rows.count);
    const write = numberWriter(rows.columns[column].schema, spelling);
    return overwrite(rows, column, (row) => (counts[row] === 0 && none !== undefined ? none : write(sums[row])));
  });
  return changed.map(({ column }) => column);
}
