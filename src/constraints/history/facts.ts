/** Facts from row to row: what each kind says about a row of a history and the row before it. */

import { z } from "zod";
import { getOrInsert } from "../../base/arrays.js";
import { positionShape } from "../../base/validate.js";
import type { Heading } from "../../expression/bind.js";
import { weekdayOf } from "../../table/calendar.js";
import { type Cell, cellAt } from "../../table/column.js";
import { cellShape } from "../../table/column-schema.js";
import type { Sequences } from "../../table/histories/rows.js";
import { isQuantity, quantityReader } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";
import type { TypedTable } from "../../table/typed.js";
import { clockIn, dateIn, dayIn } from "../quantities.js";

/** What a cell means, whatever its spelling: a quantity's number, else its text, or null. */
export type Meaning = string | number | null;
export const meaningShape = z.union([z.string(), z.number(), z.null()]);

/** A row as the meanings of its cells. */
export type Meanings = readonly Meaning[];

const MOST_CACHED = 100_000;

export function meaningReader({ schema }: Heading): (cell: Cell) => Meaning {
  const isNull = nullTest(schema);
  const read = isQuantity(schema.type) ? quantityReader(schema) : () => Number.NaN;
  const cache = new Map<Cell, Meaning>();
  return (cell) => {
    if (isNull(cell)) return null;
    if (cache.size > MOST_CACHED) cache.clear();
    return getOrInsert(cache, cell, () => {
      const value = read(cell);
      return Number.isNaN(value) ? String(cell) : value;
    });
  };
}

export const numberIn = (meaning: Meaning | undefined): number => (typeof meaning === "number" ? meaning : Number.NaN);

/** A multiple of a cell of the row, or of the row before. With `by`, the factor depends on that column's level. */
export const addendShape = z.strictObject({
  column: positionShape,
  previous: z.literal(true).optional(),
  factor: z.number(),
  by: z.strictObject({ column: positionShape, factors: z.array(z.tuple([meaningShape, z.number()])) }).optional(),
});
export type Addend = z.infer<typeof addendShape>;

/** A null counts as zero. */
export function sumOfAddends(addends: readonly Addend[], row: Meanings, before: Meanings | undefined): number {
  let total = 0;
  for (const { column, previous, factor, by } of addends) {
    const own = by?.factors.find(([level]) => level === row[by.column])?.[1] ?? factor;
    total += own * (numberIn((previous ? before : row)?.[column]) || 0);
  }
  return total;
}

/** The parts of a time that may decide a cell, from the coarsest to the finest. */
export const TIME_PARTS = {
  weekday: (time: number) => weekdayOf(dayIn(time)),
  month: (time: number) => dateIn(time).month,
  "day of the month": (time: number) => dateIn(time).date,
  year: (time: number) => dateIn(time).year,
  hour: (time: number) => Math.floor(clockIn(time) / 3_600_000),
  day: dayIn,
  value: (time: number) => time,
};
export type TimePart = keyof typeof TIME_PARTS;

const subject = { column: positionShape, text: z.string(), rows: z.number(), byChance: z.number() };
/** One flag for each level. */
const flagsShape = z.string().regex(/^[01]+$/);

export const historyFactShape = z.discriminatedUnion("kind", [
  /** `column = previous(base)`, for any type. */
  z.strictObject({ kind: z.literal("same"), ...subject, base: positionShape }),
  /** `column = previous(base) + addends + offset`. With `fromZero` it holds in a first row too, with 0 before it. */
  z.strictObject({
    kind: z.literal("sum"),
    ...subject,
    base: positionShape,
    addends: z.array(addendShape).max(2),
    offset: z.number(),
    fromZero: z.boolean(),
  }),
  z.strictObject({ kind: z.literal("order"), ...subject, base: positionShape, is: z.enum([">", ">=", "<", "<="]) }),
  /** The levels with which a history may start and end, and for each level those that may follow it. */
  z
    .strictObject({
      kind: z.literal("steps"),
      ...subject,
      levels: z.array(meaningShape).max(256),
      first: flagsShape,
      next: z.array(flagsShape),
      last: flagsShape,
    })
    .refine(
      ({ levels, first, next, last }) => [first, last, next, ...next].every(({ length }) => length === levels.length),
      "expected a flag for each level",
    ),
  /** The cell at each value of a part of the time in column `base`. At any other value it is free. */
  z.strictObject({
    kind: z.literal("calendar"),
    ...subject,
    base: positionShape,
    part: z.enum(Object.keys(TIME_PARTS) as [TimePart, ...TimePart[]]),
    cells: z.array(z.tuple([z.number(), cellShape])),
  }),
]);
export type HistoryFact = z.infer<typeof historyFactShape>;
export type FactOf<Kind> = Extract<HistoryFact, { kind: Kind }>;

export function columnsOfAddends(addends: readonly Addend[]): number[] {
  return addends.flatMap(({ column, by }) => (by ? [column, by.column] : column));
}

export function columnsOfFact(fact: HistoryFact): number[] {
  if (fact.kind === "steps") return [fact.column];
  return [...new Set([fact.column, fact.base, ...(fact.kind === "sum" ? columnsOfAddends(fact.addends) : [])])];
}

/** Whether two numbers differ by no more than floating point explains, in a sum whose terms are of some size. */
export function isClose(a: number, b: number, size = 0): boolean {
  return Math.abs(a - b) <= 1e-13 * Math.max(Math.abs(a), Math.abs(b), Math.abs(size));
}

/** The cell that a time decides, or undefined if no real row had such a time. */
export function calendarLookup({ part, cells }: FactOf<"calendar">): (time: Meaning) => Cell | undefined {
  const byKey = new Map(cells);
  return (time) => (typeof time === "number" ? byKey.get(TIME_PARTS[part](time)) : undefined);
}

export const ORDER_TESTS = {
  ">": (a: number, b: number) => !(a <= b),
  ">=": (a: number, b: number) => !(a < b),
  "<": (a: number, b: number) => !(a >= b),
  "<=": (a: number, b: number) => !(a > b),
};

/** What comes before a row: the row before it, unless it is the first, and each column's last number, or NaN. */
export interface Earlier {
  readonly before: Meanings | undefined;
  readonly numbers: ArrayLike<number>;
}

/** Whether a row meets a fact. As in SQL, a null passes a comparison. */
export type FactTest = (row: Meanings, earlier: Earlier, isLast: boolean) => boolean;

export function factTest(fact: HistoryFact, columns: readonly Heading[]): FactTest {
  const { column } = fact;
  switch (fact.kind) {
    case "same":
      return (row, { before }) => !before || row[column] === before[fact.base];
    case "order":
      return (row, { numbers }) => ORDER_TESTS[fact.is](numberIn(row[column]), numbers[fact.base]);
    case "sum":
      return (row, { before, numbers }) => {
        const [value, base] = [numberIn(row[column]), !before && fact.fromZero ? 0 : numbers[fact.base]];
        const wanted = base + sumOfAddends(fact.addends, row, before) + fact.offset;
        return Number.isNaN(value + wanted) || isClose(value, wanted, base);
      };
    case "calendar": {
      const [lookUp, read] = [calendarLookup(fact), meaningReader(columns[column])];
      return (row) => {
        const cell = lookUp(row[fact.base]);
        return cell === undefined || read(cell) === row[column];
      };
    }
    case "steps": {
      // A level that no real row has is not this fact's concern.
      const codes = new Map(fact.levels.map((level, code) => [level, code]));
      return (row, { before }, isLast) => {
        const code = codes.get(row[column]) ?? -1;
        const allowed = before ? fact.next[codes.get(before[column]) ?? -1] : fact.first;
        return allowed?.[code] !== "0" && !(isLast && fact.last[code] === "0");
      };
    }
  }
}

/** Reads whole rows of a table, or only some of their cells. */
export function rowReader({ columns }: TypedTable, positions = [...columns.keys()]): (row: number) => Meaning[] {
  const readers = positions.map((position) => meaningReader(columns[position]));
  return (row) => {
    const meanings = new Array<Meaning>(columns.length).fill(null);
    for (let i = 0; i < positions.length; i++) meanings[positions[i]] = readers[i](cellAt(columns[positions[i]], row));
    return meanings;
  };
}

/** The rows that break a fact, in ascending order, in any table with the columns of the one that it was found in. */
export function rowsBreaking(fact: HistoryFact, table: TypedTable, { rows, starts }: Sequences): number[] {
  const [holds, read] = [factTest(fact, table.columns), rowReader(table, columnsOfFact(fact))];
  const broken: number[] = [];
  const numbers = new Float64Array(table.columns.length);
  for (let entity = 0; entity + 1 < starts.length; entity++) {
    let before: Meanings | undefined;
    numbers.fill(Number.NaN);
    for (let i = starts[entity]; i < starts[entity + 1]; i++) {
      const row = read(rows[i]);
      if (!holds(row, { before, numbers }, i + 1 === starts[entity + 1])) broken.push(rows[i]);
      before = row;
      if ("base" in fact && typeof row[fact.base] === "number") numbers[fact.base] = numberIn(row[fact.base]);
    }
  }
  return broken.sort((a, b) => a - b);
}
