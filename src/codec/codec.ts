/** A codec turns cells into "parts", the continuous and categorical variables of the diffusion model, and back. */
import { z } from "zod";
import type { Random } from "../base/random.js";
import { countShape } from "../base/validate.js";
import type { Cell, Cells } from "../table/column.js";
import { cellShape } from "../table/column-schema.js";
import type { TypedColumn } from "../table/typed.js";

/** A category with more levels than this is split into two parts. */
export const MOST_LEVELS = 256;

/** One variable of the model: a rank (a quantile, uniform on [0, 1]), or a code for one of a few levels. */
export type Part =
  | { readonly kind: "rank" }
  | {
      readonly kind: "code";
      /** Training rows at each level. */
      readonly counts: readonly number[];
      /** The levels that stand for a missing value. */
      readonly nulls: readonly number[];
    };

/** A part's value in each row. Tied values share a wide rank interval, and a code of -1 fits no level. */
export type Encoded =
  | { readonly kind: "rank"; readonly low: Float32Array; readonly high: Float32Array }
  | { readonly kind: "code"; readonly codes: Int32Array };

/** The joint distribution of a codec's columns: rows of values, each with its probability. */
export interface Values {
  readonly columns: readonly Cells[];
  readonly weights: Float64Array;
}

/** Converts between cells and numbers, with dates and times in milliseconds. A timestamp takes the zone of `like`. */
export interface Scale {
  /** The least and the greatest ordinary value, if there is any. */
  readonly range: readonly [number, number] | undefined;
  /** A cell as a number. NaN for a special value: a null, a word, a sentinel or a point mass. */
  ordinary(cell: Cell): number;
  /** Writes any number in the column's format. */
  spell(quantity: number, like?: Cell): Cell;
  /** Rounds a number to the column's grid and writes it. Undefined if the column could not generate that value. */
  settle(quantity: number, like?: Cell): Cell | undefined;
  /** For a number that is no closed set of values: the interval of ranks that a value stands for, and the value at a rank. */
  readonly ranks?: { of(value: number): readonly [number, number]; valueAt(rank: number): number };
}

/** Maps some columns to parts and back. It is built from a spec, which is plain data and goes into model files. */
export interface Codec {
  /** Positions in the table. */
  readonly columns: readonly number[];
  /** None, if the columns are constant. */
  readonly parts: readonly Part[];
  /**
   * The positions of the columns that the parts are relative to, as a latitude's rank is to its town. Their codecs come
   * earlier, and `encode` and `decode` take their cells.
   */
  readonly conditions?: readonly number[];
  /**
   * Draws conditions that go with a cell and with those that are `known`, and that `allows` accepts at their index if
   * it can. Undefined if the cell says nothing of them.
   */
  drawConditions?(
    cell: Cell,
    known: readonly (Cell | undefined)[],
    allows: (index: number, condition: Cell) => boolean,
    random: Random,
  ): Cell[] | undefined;
  /** Takes one entry per column, and gives one per part. */
  encode(columns: readonly Cells[], conditions?: readonly Cells[]): Encoded[];
  /** Takes each part's rank or level in each row, and gives one entry per column. Every draw decodes to valid cells. */
  decode(draws: readonly Float32Array[], rowCount: number, conditions?: readonly Cells[]): Cells[];
  /** Every category, or a fine grid of numbers or dates that has equally many points between any two `cuts`. */
  values(cuts: readonly number[]): Values;
  readonly scale?: Scale;
}

/** A cell that is kept as it is, with its number of training rows. */
export const levelShape = z.strictObject({ cell: cellShape, count: countShape, null: z.literal(true).optional() });
export type Level = z.infer<typeof levelShape>;

/** The categorical part for some levels, or none if there is only one. */
export function choiceOf(levels: readonly Pick<Level, "count" | "null">[]): Part[] {
  if (levels.length < 2) return [];
  const nulls = levels.flatMap((level, code) => (level.null ? [code] : []));
  return [{ kind: "code", counts: levels.map(({ count }) => count), nulls }];
}

/** Finds a cell's level. Text matches a value that is spelt the same, so that a model serves files and objects alike. */
export function levelFinder(levels: readonly Level[]): (cell: Cell) => number {
  const codes = new Map<Cell, number>();
  for (const [code, { cell }] of levels.entries()) if (cell !== null) codes.set(String(cell), code);
  for (const [code, { cell }] of levels.entries()) codes.set(cell, code);
  const anyNull = levels.findIndex((level) => level.null);
  return (cell) => codes.get(cell) ?? (cell === null ? anyNull : (codes.get(String(cell)) ?? -1));
}

export function levelOf(cell: Cell, count: number, isNull: (cell: Cell) => boolean): Level {
  return isNull(cell) ? { cell, count, null: true } : { cell, count };
}

/** What a codec is fitted on. */
export interface FitInput {
  readonly columns: readonly TypedColumn[];
  readonly position: number;
  /** The positions of the columns that this one determines. Only a category has any. */
  readonly dependents: readonly number[];
  /** In a training sample, how many rows of the whole table each row stands for. */
  readonly weights?: ArrayLike<number>;
  /** For a number: whether values that are far commoner than their neighbours are point masses. */
  readonly keepsSpikes?: boolean;
  /** Encodes the columns whose codecs were fitted before this one. */
  others(): readonly Encoded[];
}
