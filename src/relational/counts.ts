/** Counts of children per parent. A place is room for one child under a parent. */

import { sum } from "../base/arrays.js";
import { invalidData, invalidSchema, type RelddpmError } from "../base/error.js";
import { type Random, WeightedChoice } from "../base/random.js";
import { counted, quote } from "../base/text.js";
import { describeColumns } from "../constraints/keys.js";
import { cellAt, mapCells } from "../table/column.js";
import { quantityReader } from "../table/quantity.js";
import { nullTest } from "../table/spelling.js";
import type { Link } from "./relation.js";

/** More missing rows than this many times the real ones is a mistake, unless they are few anyway. */
const MOST_PER_REAL_ROW = 1000;
const FEW_ROWS = 100_000;
const MOST_ROWS = 20_000_000;

/** Each parent's expected count as the data states it, or NaN where it is null. Refuses one that cannot be right. */
export function statedCounts(link: Link): Float64Array {
  const { parent, child, expected, countColumn } = link;
  const column = countColumn === undefined ? undefined : parent.table.columns[countColumn];
  const schema = column?.schema ?? { type: "integer", nulls: [] };
  const [isNull, read] = [nullTest(schema), quantityReader(schema)];
  const counts = column
    ? mapCells(column, (cell) => (isNull(cell) ? Number.NaN : Number.isNaN(read(cell)) ? -1 : read(cell)))
    : new Float64Array(parent.table.rowCount).fill(expected && "count" in expected ? expected.count : Number.NaN);

  const refuse = (row: number, fault: string): RelddpmError =>
    column
      ? invalidData(
          `in ${describeColumns(parent.name, [column])}, row ${row + 1} expects ${quote(cellAt(column, row))} rows of ` +
            `table ${quote(child.name)}, ${fault}; correct it, or leave it empty to have it estimated`,
        )
      : invalidSchema(
          `${describeColumns(child.name, link.keyColumns)} expects ${counts[row]} rows for each row of table ` +
            `${quote(parent.name)}, ${fault}; correct the expected count`,
        );
  let [total, largest] = [0, 0];
  for (const [row, count] of counts.entries()) {
    if (Number.isNaN(count)) continue;
    if (!Number.isInteger(count) || count < 0) throw refuse(row, "which is not a whole number of 0 or more");
    if (count > 1 && link.isOneToOne) throw refuse(row, "but the primary key allows only one");
    total += count;
    if (!(counts[largest] >= count)) largest = row;
  }
  if (total > Math.min(MOST_ROWS, Math.max(FEW_ROWS, MOST_PER_REAL_ROW * child.real.rowCount))) {
    const fault = `which makes ${counted(total, "row")} in all, far too many beside ${child.real.rowCount} real ones`;
    throw refuse(largest, fault);
  }
  return counts;
}

/** Each parent's number of missing children. A count that is NaN leaves none. */
export function missingChildCounts(link: Link, expected: Float64Array): Uint32Array {
  return link.childCounts().map((found, row) => Math.max(0, expected[row] - found) || 0);
}

/** Each parent's row, repeated as often as it has places. */
export function placesOf(open: Uint32Array): Uint32Array {
  const places = new Uint32Array(sum(open));
  let filled = 0;
  for (const [row, count] of open.entries()) {
    places.fill(row, filled, filled + count);
    filled += count;
  }
  return places;
}

/** Adds children, by weight, to parents that have fewer than `most`. Returns how many found no parent. */
export function addAtRandom(
  counts: Uint32Array,
  wanted: number,
  most: number,
  weigh: (row: number) => number,
  random: Random,
): number {
  let left = wanted;
  while (left > 0) {
    const weights = Float64Array.from(counts, (count, row) => (count < most ? weigh(row) : 0));
    if (sum(weights) === 0) break;
    const weighted = new WeightedChoice(weights);
    for (let draws = left; draws > 0; draws--) {
      const row = weighted.draw(random);
      if (counts[row] >= most) continue;
      counts[row]++;
      left--;
    }
  }
  return left;
}

/** Takes children away at random, among the `spare` ones of each parent. */
export function removeAtRandom(counts: Uint32Array, excess: number, spare: Uint32Array, random: Random): void {
  for (const row of random.shuffle(placesOf(spare)).subarray(0, excess)) counts[row]--;
}
