/**
 * Makes fake ids repeat as the real ones do. Rows are divided at random into groups of the real sizes, and a group
 * gets one fake value. A column that an id determines, such as a second id or a name, groups that id's groups.
 */

import { z } from "zod";
import { countBy, countCodes, cumulativeSums, firstAbove, sum } from "../base/arrays.js";
import { permutation } from "../base/permutation.js";
import type { RandomKey } from "../base/random.js";
import { positionShape } from "../base/validate.js";
import type { Column } from "../table/column.js";
import { nullTest } from "../table/spelling.js";
import { mayRepeat, presentCounts, type TypedColumn } from "../table/typed.js";

const amountShape = z
  .int()
  .min(1)
  .max(2 ** 40);

export const repeatsShape = z
  .strictObject({
    /** The id column whose values are grouped. Without it, rows are. */
    of: positionShape.optional(),
    /** Each size of a group, with the number of groups that have it. */
    sizes: z.array(z.tuple([amountShape, amountShape])).min(1),
    /** After so many rows or ids, new groups begin. */
    period: amountShape,
  })
  .refine(({ sizes }) => sum(sizes.map(([size, groups]) => size * groups)) <= 2 ** 40, "expected smaller groups");
export type Repeats = z.infer<typeof repeatsShape>;

/** A dependency counts only if chance would have broken it this often. */
const LEAST_EXPECTED = 10;

const nullsIn = ({ cells, schema }: Column): boolean[] => cells.map(nullTest(schema ?? { nulls: [] }));

/** The code of `other` for each code of `column`, or -1. Undefined if a value has two, or chance explains that none has. */
function dependency(column: Column, other: Column): Int32Array | undefined {
  const [isNull, isOtherNull] = [column, other].map(nullsIn);
  const found = new Int32Array(column.cells.length).fill(-1);
  const counts = new Float64Array(other.cells.length);
  let repeats = 0;
  for (let row = 0; row < column.codes.length; row++) {
    const [code, otherCode] = [column.codes[row], other.codes[row]];
    if (isNull[code] || isOtherNull[otherCode]) continue;
    if (found[code] >= 0 && found[code] !== otherCode) return undefined;
    repeats += Number(found[code] >= 0);
    found[code] = otherCode;
    counts[otherCode]++;
  }
  const agreeing = sum(counts.map((count) => count * count)) / sum(counts) ** 2;
  return repeats * (1 - agreeing) >= LEAST_EXPECTED ? found : undefined;
}

/** Whether rows that agree in `column` agree in `other` too, nulls aside, though by chance they would not. */
export function determines(column: Column, other: Column): boolean {
  return dependency(column, other) !== undefined;
}

function histogramOf(sizes: Iterable<number>): Repeats["sizes"] {
  return [...countBy(sizes, (size) => [size, 1])].filter(([size]) => size > 0).sort((a, b) => a[0] - b[0]);
}

/** Groups of rows. In a sample of `rowCount` rows, the ids that it missed are estimated as Chao (1984) does. */
function rowRepeats(column: TypedColumn, rowCount = column.codes.length): Repeats | undefined {
  const sizes = histogramOf(presentCounts(column).map(([, count]) => count));
  if (sizes.every(([size]) => size === 1)) return undefined;
  const [seen, groupsOf] = [sum(sizes.map(([, groups]) => groups)), new Map(sizes)];
  const [once, twice] = [groupsOf.get(1) ?? 0, groupsOf.get(2) ?? 0];
  const missed = (once * (once - 1)) / (2 * (twice + 1));
  return { sizes, period: Math.max(column.codes.length, Math.round((rowCount * seen) / (seen + missed))) };
}

/** How the fake values of each column repeat, by position. `rowCount` is that of the whole table, if this is a sample. */
export function fitRepeats(columns: readonly TypedColumn[], rowCount?: number): Map<number, Repeats> {
  const isId = (position: number): boolean => columns[position].schema.type === "id";
  const ranked = [...columns.keys()]
    .filter((position) => mayRepeat(columns[position].schema))
    .map((position) => ({ position, distinct: presentCounts(columns[position]).length }))
    .sort((a, b) => Number(isId(b.position)) - Number(isId(a.position)) || b.distinct - a.distinct);
  const found = new Map<number, Repeats>();
  const repeatsOf = (column: TypedColumn): Repeats | undefined => {
    // The id with the fewest values comes first, so that an order's country follows its customer.
    for (const of of [...found.keys()].filter(isId).reverse()) {
      const codes = dependency(columns[of], column);
      const sizes = codes ? histogramOf(countCodes(codes, column.cells.length)) : [];
      if (sizes.length > 0) return { of, sizes, period: sum(sizes.map(([size, groups]) => size * groups)) };
    }
    return column.schema.type === "id" ? rowRepeats(column, rowCount) : undefined;
  };
  for (const { position } of ranked) {
    const repeats = repeatsOf(columns[position]);
    if (repeats) found.set(position, repeats);
  }
  return found;
}

/** The number of the group that a row or id is in. It depends on the key and that row's or id's number alone. */
export function groupsByNumber({ sizes, period }: Repeats, key: RandomKey): (number: number) => number {
  const ends = cumulativeSums(sizes.map(([size, groups]) => size * groups));
  const groupEnds = cumulativeSums(sizes.map(([, groups]) => groups));
  const [members, groups] = [ends[sizes.length - 1], groupEnds[sizes.length - 1]];
  const [shuffle, relabel] = [permutation(period, [...key, "members"]), permutation(groups, [...key, "groups"])];
  return (number) => {
    // The period also has the rows in which the column is null, so places are scaled.
    const place = Math.floor((shuffle(number % period) * members) / period);
    const i = firstAbove(ends, place);
    const group = (groupEnds[i - 1] ?? 0) + Math.floor((place - (ends[i - 1] ?? 0)) / sizes[i][0]);
    return Math.floor(number / period) * groups + relabel(group);
  };
}

/** The number of a row's fake value in a column, which rows share where the real values repeat. */
export function numberingOf(
  fakes: readonly { column: number; repeats?: Repeats }[],
  position: number | undefined,
  key: RandomKey,
): (row: number) => number {
  const repeats = fakes.find(({ column }) => column === position)?.repeats;
  if (!repeats) return (row) => row;
  const [inner, groupOf] = [
    numberingOf(fakes, repeats.of, key),
    groupsByNumber(repeats, [...key, "repeats", position as number]),
  ];
  return (row) => groupOf(inner(row));
}
