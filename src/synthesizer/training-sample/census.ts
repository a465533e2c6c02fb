/** Counts one column of a table that passes by, and says which rows it needs in the excerpt. */

import type { CodedBatch, Measure } from "../../table/coded-batch.js";
import type { Cell, Column } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { inferNulls } from "../../table/inference/infer.js";
import { KeyTable } from "./key-table.js";
import { measureOf } from "./measure.js";

/** More different numbers or dates than this are no set of codes, and more of anything else are no category. */
export const MOST_QUANTITIES = 1024;
const MOST_LEVELS = 61_000;

interface Level {
  readonly cell: Cell;
  readonly key: Int32Array;
  count: number;
  /** The last of its first few rows, which are all kept. */
  lastPinned: number;
}

/** The two lowest values, and a row of each. The lowest may turn out to be a code for "unknown". */
class Lowest {
  first = Infinity;
  second = Infinity;
  firstRow = -1;
  secondRow = -1;

  offer(value: number, row: number): void {
    if (value >= this.second || value === this.first) return;
    if (value < this.first) {
      this.second = this.first;
      this.secondRow = this.firstRow;
      this.first = value;
      this.firstRow = row;
    } else {
      this.second = value;
      this.secondRow = row;
    }
  }
}

export interface CensusSettings {
  /** So many first rows of each level are kept. */
  readonly pins: number;
  /** The rows that its levels share among them, so that a rare one has more than chance would give it. */
  readonly spare: number;
  readonly isLabel: boolean;
  readonly declared: Partial<ColumnSchema> | undefined;
}

/** The rows of a stretch: where they start in the table, each one's lot from 0 to 1, and a 1 for those to keep. */
export interface Draw {
  readonly first: number;
  readonly lots: Float64Array;
  readonly kept: Uint8Array;
}

/**
 * At first every cell is a level. A column with too many becomes open: from then on its levels are its nulls and the
 * words among its numbers, and of its other cells only the extremes are noted.
 */
export class Census {
  #levels: Level[] = [];
  #byKey = new KeyTable();
  #byCell = new Map<Cell, number>();
  #isOpen = false;
  #measure: Measure | undefined;
  /** How many rows each level is to have. It only falls, so that no row that was let go is wanted later. */
  #quota = Infinity;
  readonly #low = new Lowest();
  readonly #high = new Lowest();

  constructor(
    private readonly heading: Omit<Column, "cells" | "codes">,
    private readonly position: number,
    private readonly settings: CensusSettings,
  ) {
    this.#addLevel(null, new Int32Array(2), 0);
  }

  /** How many levels could be given up to save memory. */
  get size(): number {
    return this.#isOpen ? 0 : this.#levels.length;
  }

  add(stretch: CodedBatch, draw: Draw): void {
    const from = this.#isOpen ? 0 : this.#addLevels(stretch, draw);
    if (this.#measure) this.#addMeasured(stretch, from, draw, this.#measure);
    else if (this.#isOpen) {
      const keys = stretch.keys(this.position);
      for (let row = from; row < stretch.rowCount; row++) {
        const level = this.#byKey.get(keys, 2 * row);
        if (level >= 0) this.#count(level, row, draw);
      }
    }
  }

  /** Returns the row at which the column became open, if it did. */
  #addLevels(stretch: CodedBatch, draw: Draw): number {
    const { rowCount } = stretch;
    const keys = stretch.keys(this.position);
    for (let row = 0; row < rowCount; row++) {
      let level = this.#byKey.get(keys, 2 * row);
      if (level < 0) {
        this.#considerOpening();
        if (this.#isOpen) return row;
        level = this.#addLevel(stretch.cell(this.position, row), keys, 2 * row);
      }
      this.#count(level, row, draw);
    }
    return rowCount;
  }

  #addMeasured(stretch: CodedBatch, from: number, draw: Draw, measure: Measure): void {
    const numbers = stretch.numbers(this.position, measure);
    let keys: Int32Array | undefined;
    for (let row = from; row < stretch.rowCount; row++) {
      let value = numbers[row];
      if (!Number.isFinite(value)) {
        keys ??= stretch.keys(this.position, numbers);
        let level = this.#byKey.get(keys, 2 * row);
        if (level < 0) {
          const cell = stretch.cell(this.position, row);
          value = measure.read(cell);
          if (Number.isNaN(value) && this.#levels.length < MOST_QUANTITIES) level = this.#addLevel(cell, keys, 2 * row);
        }
        if (level >= 0) this.#count(level, row, draw);
        if (!Number.isFinite(value)) continue;
      }
      this.#low.offer(value, draw.first + row);
      this.#high.offer(-value, draw.first + row);
    }
    for (const row of this.extremes) if (row >= draw.first) draw.kept[row - draw.first] = 1;
  }

  #count(index: number, row: number, { first, lots, kept }: Draw): void {
    const level = this.#levels[index];
    if (++level.count <= this.settings.pins) {
      level.lastPinned = first + row;
      kept[row] = 1;
    } else if (lots[row] * level.count < this.#quota) kept[row] = 1;
  }

  #addLevel(cell: Cell, keys: Int32Array, at: number): number {
    const index =
      this.#byCell.get(cell) ?? this.#levels.push({ cell, key: keys.slice(at, at + 2), count: 0, lastPinned: -1 }) - 1;
    this.#byCell.set(cell, index);
    this.#byKey.add(keys, at, index);
    this.#quota = Math.min(this.#quota, this.settings.spare / this.#levels.length);
    return index;
  }

  #findMeasure(): Measure | undefined {
    return measureOf({ ...this.heading, cells: [...this.#byCell.keys()] }, this.settings.declared);
  }

  #considerOpening(): void {
    const { length } = this.#levels;
    if (length === MOST_QUANTITIES && !this.settings.isLabel && this.#findMeasure()?.isQuantity) this.open();
    if (length === MOST_LEVELS) this.open();
  }

  /** At the end of a table: values that hardly repeat are no levels either, however short it was. */
  settle(rowCount: number): void {
    const isCategory = this.settings.isLabel || this.settings.declared?.type === "category";
    if (!isCategory && this.size > Math.max(MOST_QUANTITIES, rowCount / 2)) this.open();
  }

  open(): void {
    const [levels, measure] = [this.#levels, this.#findMeasure()];
    const nulls = new Set<Cell>([
      null,
      ...(this.settings.declared?.nulls ?? inferNulls([...this.#byCell.keys()], "text")),
    ]);
    [this.#levels, this.#byKey, this.#byCell] = [[], new KeyTable(), new Map()];
    [this.#isOpen, this.#measure] = [true, measure];
    for (const level of levels) {
      const value = measure?.read(level.cell) ?? Number.NaN;
      if (!Number.isNaN(value)) {
        this.#low.offer(value, level.lastPinned);
        this.#high.offer(-value, level.lastPinned);
      } else if (nulls.has(level.cell) || (measure && this.#levels.length < MOST_QUANTITIES)) {
        this.#levels[this.#addLevel(level.cell, level.key, 0)] = level;
      }
    }
  }

  /** The rows that hold the lowest and the highest values. */
  get extremes(): number[] {
    return [this.#low, this.#high].flatMap(({ firstRow, secondRow }) => [firstRow, secondRow]);
  }

  /** How likely this column's levels were to keep a row with this cell. */
  chanceOf(cell: Cell, row: number): number {
    const index = this.#byCell.get(cell);
    if (index === undefined) return 0;
    const { lastPinned, count } = this.#levels[index];
    return row <= lastPinned ? 1 : Math.min(1, this.#quota / count);
  }

  /**
   * The rows that each cell of the excerpt's column stands for: exactly for a level, and for the other cells by their
   * `weights`, in whole numbers that make up the rest of the table.
   */
  countsOf({ cells, codes }: Pick<Column, "cells" | "codes">, weights: Float32Array, rowCount: number): Float64Array {
    const others = this.#levels.length;
    const groupOf = cells.map((cell) => this.#byCell.get(cell) ?? others);
    // A stray cell that counted for many rows would pass for a word of the column's own, and reach the model.
    const isStray = cells.map((cell, code) => groupOf[code] === others && Number.isNaN(this.#measure?.read(cell)));
    const shares = Float64Array.from(codes, (code, row) => (isStray[code] ? 0 : weights[row] - 1) + 1e-6);
    const left = Float64Array.from([...this.#levels.map(({ count }) => count), 0]);
    left[others] = left.reduce((rest, count) => rest - count, rowCount);
    const sharesLeft = new Float64Array(left.length);
    for (let row = 0; row < codes.length; row++) {
      left[groupOf[codes[row]]]--;
      sharesLeft[groupOf[codes[row]]] += shares[row];
    }
    const [owed, dealt] = [new Float64Array(left.length), new Float64Array(left.length)];
    return shares.map((share, row) => {
      const group = groupOf[codes[row]];
      owed[group] += share;
      const extra = Math.round((owed[group] / sharesLeft[group]) * left[group]) - dealt[group];
      dealt[group] += extra;
      return 1 + extra;
    });
  }
}
