/** The search for the nearest value of a column that a group of rows has not taken yet. */

import type { Random } from "../base/random.js";
import { LAST_INSTANT } from "../table/calendar.js";
import type { Cell } from "../table/column.js";
import { cellAt, tally } from "../table/column.js";
import { isQuantity, isTemporal, quantityReader } from "../table/quantity.js";
import { nullTest } from "../table/spelling.js";
import type { TypedColumn } from "../table/typed.js";
import { presentCells } from "../table/typed.js";
import { DAY, gridOf, quantitiesOf } from "./quantities.js";

/** The values to search, in a line. */
interface ValueList {
  readonly length: number;
  /** Those from this index on are only taken when all others are. */
  readonly preferred: number;
  startOf(row: number): number;
  at(index: number, row: number): Cell;
}

interface Groups {
  /** Rows with the same text compete for the same values. */
  groupOf(row: number): string;
  isTaken(row: number, cell: Cell): boolean;
}

/** The values that a column has already: quantities in order, and categories by frequency from a random row's on. */
function presentValues(column: TypedColumn, random: Random): ValueList {
  const [counts, read] = [tally(column), quantityReader(column.schema)];
  const isOrdered = isQuantity(column.schema.type);
  const cells = presentCells(column)
    .map((cell) => ({ cell, rank: isOrdered ? read(cell) : (counts.get(cell) as number) }))
    .filter(({ rank }) => !Number.isNaN(rank))
    .sort((a, b) => a.rank - b.rank)
    .map(({ cell }) => cell);
  const places = new Map(cells.map((cell, place) => [cell, place]));
  return {
    length: cells.length,
    preferred: cells.length,
    startOf: (row) => places.get(cellAt(column, isOrdered ? row : random.below(column.codes.length))) ?? 0,
    at: (index) => cells[index],
  };
}

/** Any of some cells, from a random one on. */
function listedValues(cells: readonly Cell[], random: Random): ValueList {
  return {
    length: cells.length,
    preferred: cells.length,
    startOf: () => random.below(cells.length),
    at: (index) => cells[index],
  };
}

/** Every number or date from a column's least on. Those within its range are preferred. */
function gridValues(column: TypedColumn): ValueList {
  const values = quantitiesOf(column);
  const finite = values.filter(Number.isFinite);
  const [low, high] = [Math.min, Math.max].map((pick) => finite.reduce((a, b) => pick(a, b), finite[0]));
  const { step, write } = gridOf(column);
  const { type } = column.schema;
  const last = type === "time" ? DAY - 1 : isTemporal(type) ? LAST_INSTANT : (step * Number.MAX_SAFE_INTEGER) / 4;
  return {
    length: low >= -last ? Math.floor((last - low) / step) + 1 : 0,
    preferred: Math.round((high - low) / step) + 1,
    startOf: (row) => Math.round((values[row] - low) / step),
    at: (index, row) => write(low + index * step, cellAt(column, row)),
  };
}

/** Runs of taken values are skipped once they are known, so that n searches take about n steps. */
function nearestFree(values: ValueList, { groupOf, isTaken }: Groups): (row: number) => Cell | undefined {
  const skips = new Map<string, Map<number, number>>();
  const search = (row: number, start: number, direction: number): number => {
    const name = `${direction} ${groupOf(row)}`;
    const known = skips.get(name) ?? new Map<number, number>();
    skips.set(name, known);
    const passed: number[] = [];
    let index = start;
    while (index >= 0 && index < values.length && (known.has(index) || isTaken(row, values.at(index, row)))) {
      passed.push(index);
      index = known.get(index) ?? index + direction;
    }
    for (const each of passed) known.set(each, index);
    return index;
  };
  return (row) => {
    const start = values.startOf(row);
    if (!(start < values.length)) return undefined;
    const [up, down] = [search(row, start, 1), search(row, start, -1)];
    const index = down >= 0 && (up >= values.preferred || start - down < up - start) ? down : up;
    return index < values.length ? values.at(index, row) : undefined;
  };
}

/**
 * Values that other rows have come first, since they keep a pattern such as weekdays or the first of a month.
 * `categories` are all that the column may take, of which a few rows have only some.
 */
export function searchFreeValues(
  column: TypedColumn,
  groups: Groups,
  random: Random,
  categories: () => readonly Cell[] = () => [],
): (row: number) => Cell | undefined {
  const present = nearestFree(presentValues(column, random), groups);
  const isNull = nullTest(column.schema);
  const others = isQuantity(column.schema.type)
    ? gridValues(column)
    : listedValues(
        categories().filter((cell) => !isNull(cell)),
        random,
      );
  const any = others.length > 0 ? nearestFree(others, groups) : undefined;
  return (row) => present(row) ?? any?.(row);
}
