/**
 * The values that a row's bounds leave to one of its numbers or dates. A cell that has to move takes a place in that
 * window like the places of other rows, so that values do not pile on a bound.
 */

import { z } from "zod";
import { getOrInsert, rowsWhere } from "../base/arrays.js";
import { type Cell, cellAt } from "../table/column.js";
import { isTemporal, quantityReader } from "../table/quantity.js";
import { type Block, type Constraint, type Draft, tableIn, transformOnly } from "./constraint.js";
import { type AncestorColumn, followKeys, type Joined } from "./kinds/foreign-key.js";
import { borrowGap, DAY, gridOf, quantitiesOf } from "./quantities.js";
import { extremeRows, rowsAlong } from "./related.js";

export type BoundSide = "lower" | "upper";

/** One bound's value in each row, or NaN where there is none. */
export interface Bound {
  readonly side: BoundSide;
  readonly values: Float64Array;
  readonly isStrict?: boolean;
}

/** Reads a bound from a block. Undefined if the table that it comes from is not generated yet. */
export type BoundReader = (block: Block) => Promise<Bound | undefined>;

/** How a place in a window is measured: as the gap from its lower end, as that from its upper end, or as a share. */
export const measureShape = z.enum(["lower", "upper", "share"]);
export type PlaceMeasure = z.infer<typeof measureShape>;

/** A hidden column in which a model has learned each row's place. */
export interface LearnedPlace {
  /** The hidden column's position. */
  readonly gap: number;
  /** The step of the bounded column, in which gaps are counted. For a date, in milliseconds. */
  readonly unit: number;
  /** Default: `lower`. */
  readonly measure?: PlaceMeasure;
  /** Whether the place always sets the cell. Otherwise it only replaces one that is sampled out of bounds. */
  readonly tight: boolean;
}

/** What a model can generate in a column. */
export interface Support {
  readonly range: readonly [number, number];
  /** The cell for a value, rounded to one that the column could hold. Undefined if none is near. */
  settle(value: number, like: Cell): Cell | undefined;
}

/** A date after this stands for "never", and lies at no distance from another. */
export const FAR_FUTURE = Date.UTC(2200, 0);
/** Where a bound lies beyond all that a column holds, the window is this share of the column's range. */
const SLACK = 0.02;
const FEWEST_DONORS = 20;
const SETTLING_TRIES = 8;

/** A joined column as a bound. Between a date and a timestamp, the date stands for its whole day. */
export function boundBy({ column, rowOf }: Joined, side: BoundSide, isOwnDay: boolean): Bound {
  const theirs = quantitiesOf(column);
  const isDay = column.schema.type === "date";
  const values = Float64Array.from(rowOf, (row) => {
    const value = theirs[row] ?? Number.NaN;
    return isOwnDay ? Math.floor(value / DAY) * DAY : isDay && side === "upper" ? value + DAY - 1e-3 : value;
  });
  return { side, values };
}

export function breaks({ side, values, isStrict }: Bound, own: Float64Array, row: number): boolean {
  return (
    (side === "lower" ? own[row] < values[row] : own[row] > values[row]) || (!!isStrict && own[row] === values[row])
  );
}

/** The least and the greatest of some values, but for those that stand for "never". */
export function rangeOf(values: Float64Array, isDate: boolean): [number, number] {
  const range: [number, number] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const value of values) {
    if (isDate && value >= FAR_FUTURE) continue;
    if (value < range[0]) range[0] = value;
    if (value > range[1]) range[1] = value;
  }
  return range;
}

/** Each row's window, in steps of a column's unit. */
export class Rooms {
  /** The tightest bounds, which are infinite where a row has none. */
  readonly lower: Float64Array;
  readonly upper: Float64Array;
  readonly #range: readonly [number, number];

  constructor(bounds: readonly Bound[], rowCount: number, range: readonly [number, number], unit: number) {
    this.lower = new Float64Array(rowCount).fill(Number.NEGATIVE_INFINITY);
    this.upper = new Float64Array(rowCount).fill(Number.POSITIVE_INFINITY);
    this.#range = [Math.round(range[0] / unit), Math.round(range[1] / unit)];
    for (const { side, values, isStrict } of bounds) {
      // Dividing by a decimal fraction is not exact.
      const nudge = isStrict ? 1e-3 : unit < 1 ? -1e-6 : 0;
      for (let row = 0; row < rowCount; row++) {
        const steps = values[row] / unit;
        if (Number.isNaN(steps)) continue;
        if (side === "lower") this.lower[row] = Math.max(this.lower[row], Math.ceil(steps + nudge));
        else this.upper[row] = Math.min(this.upper[row], Math.floor(steps - nudge));
      }
    }
  }

  isBounded(row: number, measure: PlaceMeasure): boolean {
    if (measure !== "share") return Number.isFinite(this[measure][row]);
    return Number.isFinite(this.lower[row]) || Number.isFinite(this.upper[row]);
  }

  /** The first and the last step. The column's range narrows the window, except on the side that a gap starts from. */
  ends(row: number, measure: PlaceMeasure): [number, number] {
    const [[least, most], lower, upper] = [this.#range, this.lower[row], this.upper[row]];
    const slack = Math.ceil(SLACK * (most - least));
    let first = measure === "lower" && Number.isFinite(lower) ? lower : Math.max(lower, least);
    let last = measure === "upper" && Number.isFinite(upper) ? upper : Math.min(upper, most);
    if (lower > most) last = Math.min(upper, lower + slack);
    if (upper < least) first = Math.max(lower, upper - slack, upper >= 0 ? 0 : Number.NEGATIVE_INFINITY);
    return [first, last];
  }

  /** A share is that of the middle of a step, so that evenly spread values stay so in a window of any width. */
  placeOf(row: number, steps: number, measure: PlaceMeasure): number {
    const [first, last] = this.ends(row, measure);
    if (!this.isBounded(row, measure) || !(steps >= first && steps <= last)) return Number.NaN;
    return measure === "share"
      ? (steps - first + 0.5) / (last - first + 1)
      : measure === "lower"
        ? steps - first
        : last - steps;
  }

  /** A gap that would pass the other end wraps around. NaN if the window is empty. */
  stepsAt(row: number, place: number, measure: PlaceMeasure): number {
    const [first, last] = this.ends(row, measure);
    if (last < first) return Number.NaN;
    const size = last - first + 1;
    if (measure === "share") return Math.min(last, first + Math.floor(place * size));
    const gap = Math.round(Math.max(0, place)) % size;
    return measure === "lower" ? first + gap : last - gap;
  }
}

/** All the bounds on one column, found or declared, so that a cell which moves for one meets the others too. */
export class Window {
  readonly readers: BoundReader[] = [];
  learned: LearnedPlace | undefined;

  constructor(
    readonly table: string,
    readonly target: number,
    readonly support?: Support,
  ) {}

  async roomsIn(block: Block, unit: number): Promise<{ bounds: Bound[]; rooms: Rooms }> {
    const { columns, rowCount } = tableIn(block, this.table);
    const column = columns[this.target];
    const bounds: Bound[] = [];
    for (const read of this.readers) {
      const bound = await read(block);
      if (bound) bounds.push(bound);
    }
    const range = this.support?.range ?? rangeOf(quantitiesOf(column), isTemporal(column.schema.type));
    return { bounds, rooms: new Rooms(bounds, rowCount, range, unit) };
  }

  /** Moves the cells that break a bound into their windows. With `setsAll`, a tight learned place sets the others too. */
  async move(draft: Draft, bound: Bound, setsAll = false): Promise<void> {
    const { block, random } = draft;
    const { learned, support, target } = this;
    const { columns, rowCount } = tableIn(block, this.table);
    const [column, own] = [columns[target], quantitiesOf(columns[target])];
    const isOut = (row: number): boolean => breaks(bound, own, row);
    const isSetting = setsAll && draft.isFirstRound && learned?.tight === true;
    if (!isSetting && !own.some((_, row) => isOut(row))) return;

    const isDate = isTemporal(column.schema.type);
    const { step, write } = gridOf(column);
    const [unit, measure] = learned ? [learned.unit, learned.measure ?? "lower"] : [step, "share" as const];
    const { rooms } = await this.roomsIn(block, unit);
    const places = learned
      ? quantitiesOf(columns[learned.gap])
      : own.map((value, row) => rooms.placeOf(row, Math.round(value / unit), measure));
    const donors = places.filter((place) => place >= 0);
    const isNever = (value: number): boolean => isDate && value >= FAR_FUTURE;
    const isSet = (row: number): boolean =>
      isSetting &&
      places[row] >= 0 &&
      rooms.isBounded(row, measure) &&
      !(Number.isNaN(own[row]) || isNever(own[row]) || isNever(rooms.lower[row] * unit));

    const stepsFor = (row: number, attempt: number): number => {
      if (attempt === 0 && learned && places[row] >= 0) return rooms.stepsAt(row, places[row], measure);
      if (attempt % 4 === 3 || (measure === "share" && donors.length < FEWEST_DONORS))
        return rooms.stepsAt(row, random.uniform(), "share");
      const place = borrowGap(donors, measure === "share" ? 0 : Math.max(0, attempt - 1), random);
      return rooms.stepsAt(row, place ?? Number.NaN, measure);
    };
    const read = quantityReader(column.schema);
    const cellFor = (row: number, attempt: number): Cell | undefined => {
      const [like, steps] = [cellAt(column, row), stepsFor(row, attempt)];
      if (!Number.isFinite(steps)) return undefined;
      // A date's gap, and a value on its bound, stay exact.
      const isExact = (isDate && measure !== "share") || steps === rooms.lower[row] || steps === rooms.upper[row];
      for (let tries = 0; support && !(isExact && attempt === 0) && tries < SETTLING_TRIES; tries++) {
        const cell = support.settle(unit * (tries === 0 ? steps : stepsFor(row, tries)), like);
        const settled = cell === undefined ? Number.NaN : Math.round(read(cell) / unit);
        if (settled >= rooms.lower[row] && settled <= rooms.upper[row]) return cell;
      }
      return write(unit * steps, like);
    };
    const rows = rowsWhere(rowCount, (row) => isOut(row) || isSet(row));
    // If another constraint refuses a row's own place, a sampled value that is within bounds stays.
    await draft.move(target, [...rows], (row, attempt) =>
      attempt > 0 && !isOut(row) ? undefined : cellFor(row, attempt),
    );
  }
}

/** A constraint that bounds its `target`. */
export type Bounding = Constraint & { readonly window: Window };

/** The window that some constraints set on a column, if any does. */
export function windowOf(constraints: readonly Constraint[], position: number): Window | undefined {
  return constraints.find((each): each is Bounding => "window" in each && each.target === position)?.window;
}

/** The windows of a database's columns. */
export class Windows {
  readonly #windows = new Map<string, Window>();

  constructor(private readonly supportOf?: (table: string, position: number) => Support | undefined) {}

  of(table: string, position: number): Window {
    const make = (): Window => new Window(table, position, this.supportOf?.(table, position));
    return getOrInsert(this.#windows, `${position} ${table}`, make);
  }
}

/**
 * A bound as an ancestor sees it, for descendants whose own cell cannot move: a copy, or a given or real one. The
 * ancestor's column `moved` then stays on the `side` of all that `read` gives for its descendants.
 */
export function boundFromBelow(
  windows: Windows,
  { text, found }: Pick<Constraint, "text" | "found">,
  moved: AncestorColumn,
  { side, isStrict, read }: Omit<Bound, "values"> & { read(block: Block): Joined },
): Bounding {
  const window = windows.of(moved.path[moved.path.length - 1].parent.table, moved.column);
  const readBound = async (block: Block): Promise<Bound | undefined> => {
    if (moved.path.some((key) => !block.tables.has(key.table))) return undefined;
    const [{ column, rowOf }, { columns, rowCount }] = [read(block), tableIn(block, window.table)];
    const theirs = quantitiesOf(column);
    const values = Float64Array.from(rowOf, (row) => theirs[row] ?? Number.NaN);
    const tightest = extremeRows(side === "lower" ? "max" : "min", values, rowsAlong(block, moved.path), rowCount);
    const joined = { column, rowOf: followKeys([tightest, rowOf]) };
    return { ...boundBy(joined, side, columns[moved.column].schema.type === "date"), isStrict };
  };
  window.readers.push(readBound);
  const subject = { table: window.table, text, found, target: moved.column, isLate: true };
  const transform = async (draft: Draft): Promise<void> => window.move(draft, (await readBound(draft.block)) as Bound);
  return { ...transformOnly(subject, transform), window };
}
