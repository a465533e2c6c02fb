/** What the finders of facts within a row share: the columns, the budget, and the permutation test. */

import { clamp, countBy, indices, pushTo } from "../../../base/arrays.js";
import { Random } from "../../../base/random.js";
import { decimalsOf } from "../../../codec/precision.js";
import { momentsOf } from "../../../ml/statistics.js";
import { mapCells } from "../../../table/column.js";
import { isQuantity, isTemporal, quantityReader } from "../../../table/quantity.js";
import { nullTest, parseBoolean, withoutFloatError } from "../../../table/spelling.js";
import { plainName } from "../../../table/sql-quoting.js";
import type { TypedColumn } from "../../../table/typed.js";
import { type Evidence, isSignificant, NEAR_SHARE } from "../../evidence.js";

/** A column that facts may name. `name` is as SQL spells it. */
export interface NamedColumn {
  readonly position: number;
  readonly name: string;
  readonly column: TypedColumn;
}

/** A column of numbers, dates, times or truth values that is not constant. */
export interface Measure extends NamedColumn {
  readonly kind: "number" | "date" | "datetime" | "time" | "boolean";
  /** Dates and times in milliseconds, truth values as 0 and 1, and NaN where there is none. */
  readonly values: Float64Array;
  readonly low: number;
  readonly high: number;
  /** The standard deviation. */
  readonly spread: number;
  readonly missing: number;
  /** The most decimals that a value has, and at least 0. */
  readonly decimals: number;
}

export interface Candidate extends Evidence {
  /** Ways to write it, the best first. The first that holds as SQL reads it is taken. */
  readonly spellings: readonly string[];
  /** Whether it may be an accident, such as of the columns' units, and is therefore only suggested. */
  readonly isDoubtful?: boolean;
}

/** A fact that gives one column from others. */
export interface Derivation<Column extends NamedColumn = Measure> {
  readonly candidate: Candidate;
  readonly target: Column;
  readonly sources: readonly Column[];
}

/** A finder yields undefined between its candidates, at which the search may pause. */
export type Finder = Generator<Candidate | undefined>;

const EXAMINED_CELLS = 2000;

export function asMeasure(subject: NamedColumn): Measure | undefined {
  const { column } = subject;
  const { type } = column.schema;
  if (!isQuantity(type) && type !== "boolean") return undefined;
  const isNull = nullTest(column.schema);
  const values = mapCells(
    column,
    type === "boolean"
      ? (cell) => Number(isNull(cell) ? undefined : parseBoolean(cell))
      : quantityReader(column.schema),
  );
  let [low, high, missing, decimals] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, 0, 0];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
    if (Number.isNaN(value)) missing++;
  }
  if (!(low < high)) return undefined;
  const stride = Math.ceil(values.length / EXAMINED_CELLS);
  for (let row = 0; row < values.length && type === "number"; row += stride) {
    const value = values[row];
    if (Math.abs(Math.round(value * 10 ** decimals) / 10 ** decimals - value) > 0)
      decimals = Math.max(decimals, decimalsOf(withoutFloatError(value) ?? value));
  }
  const kind = isTemporal(type) || type === "boolean" ? type : "number";
  return { ...subject, kind, values, low, high, spread: momentsOf(values).spread, missing, decimals };
}

export function namedColumns(columns: readonly TypedColumn[], hidden: readonly number[]): NamedColumn[] {
  const skipped = new Set(hidden);
  const uses = countBy(columns, ({ name }) => [name, 1]);
  return columns.flatMap((column, position) => {
    const { name, schema } = column;
    const isNameable = name !== "" && !name.includes("\0") && uses.get(name) === 1;
    return isNameable && schema.type !== "ignore" && !skipped.has(position)
      ? { position, name: plainName(name), column }
      : [];
  });
}

/** The budget of one finder: the pairs of columns that it compares, and the cells that it visits for those. */
const MOST_PAIRS = 40_000;
const MOST_VISITS = 2e8;
const LEAST_REACH = 8;
const SHUFFLED_ROWS = 20_000;

export class Search {
  /** All rows, in a fixed random order, so that a false candidate fails early even in a sorted table. */
  readonly rows: Uint32Array;
  /** The most rows that may break a near fact. */
  readonly mostBroken: number;
  /** For each column that a formula computes, the positions of the formula's other columns. */
  readonly #sources = new Map<number, readonly number[]>();
  /** For each column, the positions of the columns of each formula that has it. */
  readonly #formulas = new Map<number, number[][]>();

  constructor(rowCount: number) {
    this.rows = new Random("rules").shuffle(indices(rowCount));
    this.mostBroken = Math.floor(NEAR_SHARE * rowCount);
  }

  /**
   * How many of its next neighbours each of `count` columns is compared with. That is all, unless there are many.
   * A comparison visits so many rows, and takes `cost` times the work of a plain one beside that.
   */
  reach(count: number, cost = 1, rows = this.rows.length): number {
    return clamp(Math.floor(Math.min(MOST_PAIRS / cost, MOST_VISITS / rows) / count), LEAST_REACH, MOST_PAIRS);
  }

  /** The pairs of items that are within reach of each other, the earlier first. */
  *pairs<T>(items: readonly T[], cost = 1): Generator<[T, T]> {
    const reach = this.reach(items.length, cost);
    for (let i = 0; i < items.length; i++)
      for (let j = i + 1; j < items.length && j <= i + reach; j++) yield [items[i], items[j]];
  }

  /** The `most` items that stand nearest to a column, without that. Takes them in the table's order. */
  around<T extends NamedColumn>(items: readonly T[], { position }: NamedColumn, most: number): T[] {
    let [after, end] = [0, items.length];
    while (after < end) {
      const middle = (after + end) >> 1;
      [after, end] = items[middle].position > position ? [after, middle] : [middle + 1, end];
    }
    const first = clamp(after - (most >> 1), 0, Math.max(0, items.length - most));
    return items.slice(first, first + most).filter((item) => item.position !== position);
  }

  isDefined({ position }: NamedColumn): boolean {
    return this.#sources.has(position);
  }

  /** Whether one formula has both columns. */
  areLinked(a: NamedColumn, b: NamedColumn): boolean {
    return this.#formulas.get(a.position)?.some((positions) => positions.includes(b.position)) ?? false;
  }

  /** A column is computed by at most one formula, and never from itself. */
  canDefine(target: NamedColumn, sources: readonly NamedColumn[]): boolean {
    const reached = new Set(sources.map(({ position }) => position));
    for (const position of reached) for (const inner of this.#sources.get(position) ?? []) reached.add(inner);
    return !this.isDefined(target) && !reached.has(target.position);
  }

  /** Takes note that a fact computes its target, unless it is only a near fact. */
  define({ candidate, target, sources }: Derivation<NamedColumn>): Candidate {
    const positions = sources.map(({ position }) => position);
    if (candidate.brokenBy) return candidate;
    this.#sources.set(target.position, positions);
    const all = [target.position, ...positions];
    for (const position of all) pushTo(this.#formulas, position, all);
    return candidate;
  }

  /** Whether so many exceptions among the first rows rule out a fact, near or exact. */
  isHopeless(broken: number, rows: number): boolean {
    return broken > this.mostBroken || broken > 3 + 3 * NEAR_SHARE * rows;
  }

  /**
   * A permutation test of one of some `candidates`. `holds` gets a value of each column, and rows that lack one do not
   * count. The result is undefined unless it holds in (nearly) all rows, and would not once the columns are shuffled.
   */
  weigh(
    columns: readonly Float64Array[],
    holds: (values: Float64Array) => boolean,
    candidates: number,
  ): Evidence | undefined {
    const values = new Float64Array(columns.length);
    const complete: number[] = [];
    let brokenBy = 0;
    for (const row of this.rows) {
      let total = 0;
      for (let i = 0; i < columns.length; i++) total += values[i] = columns[i][row];
      if (Number.isNaN(total)) continue;
      complete.push(row);
      if (!holds(values) && this.isHopeless(++brokenBy, complete.length)) return undefined;
    }
    const rows = complete.length;
    if (brokenBy > NEAR_SHARE * rows) return undefined;
    const trials = Math.min(SHUFFLED_ROWS, 4 * rows);
    let failures = 0;
    for (let trial = 0; trial < trials; trial++) {
      const step = 1 + Math.floor(trial / rows);
      for (let i = 0; i < columns.length; i++) values[i] = columns[i][complete[(trial + i * step) % rows]];
      if (!holds(values)) failures++;
    }
    const evidence = { rows, byChance: (rows * failures) / trials, ...(brokenBy > 0 && { brokenBy }) };
    return isSignificant(evidence, candidates) ? evidence : undefined;
  }
}
