/** Counts one column of a streamed table, and selects the rows that the training sample needs for it. */

import type { CodedBatch, Ordering } from "../../table/coded-batch.js";
import type { Cell, Column } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { inferNulls } from "../../table/inference/infer.js";
import { KeyTable } from "./key-table.js";
import { orderingOf } from "./ordering.js";

/** Levels (distinct cells) are counted up to this many numbers or dates, and up to `MOST_LEVELS` of anything else. */
export const MOST_QUANTITIES = 1024;
const MOST_LEVELS = 61_000;

interface Level {
  readonly cell: Cell;
  readonly key: Int32Array;
  count: number;
  /** The index of the last of the level's first rows, which are all selected. */
  lastForced: number;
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

interface CounterSettings {
  /** The first rows of each level, up to this many, are always selected. */
  readonly firstRows: number;
  /** A budget of rows that is split equally among the levels, so that rare ones are oversampled. */
  readonly rareRows: number;
  readonly isLabel: boolean;
  readonly declared: Partial<ColumnSchema> | undefined;
}

/** For a batch: the index of its first row, each row's uniform random number, and a 1 for each selected row. */
interface Selection {
  readonly first: number;
  readonly uniforms: Float64Array;
  readonly kept: Uint8Array;
}

/**
 * At first every distinct cell is counted as a level. Once a column has too many, only its nulls and the words among
 * its numbers stay levels, and of its other cells only the extremes are tracked.
 */
export class ColumnCounter {
  #levels: Level[] = [];
  #byKey = new KeyTable();
  #byCell = new Map<Cell, number>();
  #isHighCardinality = false;
  #ordering: Ordering | undefined;
  /** The expected rows to select of each level. It only falls, so no row that was dropped is needed later. */
  #quota = Infinity;
  readonly #low = new Lowest();
  readonly #high = new Lowest();

  constructor(
    private readonly heading: Omit<Column, "cells" | "codes">,
    private readonly position: number,
    private readonly settings: CounterSettings,
  ) {
    this.#addLevel(null, new Int32Array(2), 0);
  }

  /** How many levels could be given up to save memory. */
  get size(): number {
    return this.#isHighCardinality ? 0 : this.#levels.length;
  }

  add(batch: CodedBatch, selection: Selection): void {
    const from = this.#isHighCardinality ? 0 : this.#addLevels(batch, selection);
    if (this.#ordering) this.#addOrdered(batch, from, selection, this.#ordering);
    else if (this.#isHighCardinality) {
      const keys = batch.keys(this.position);
      for (let row = from; row < batch.rowCount; row++) {
        const level = this.#byKey.get(keys, 2 * row);
        if (level >= 0) this.#count(level, row, selection);
      }
    }
  }

  /** Returns the first row that is not counted yet, which is the end unless the column reached too many levels. */
  #addLevels(batch: CodedBatch, selection: Selection): number {
    const { rowCount } = batch;
    const keys = batch.keys(this.position);
    for (let row = 0; row < rowCount; row++) {
      let level = this.#byKey.get(keys, 2 * row);
      if (level < 0) {
        this.#checkCardinality();
        if (this.#isHighCardinality) return row;
        level = this.#addLevel(batch.cell(this.position, row), keys, 2 * row);
      }
      this.#count(level, row, selection);
    }
    return rowCount;
  }

  #addOrdered(batch: CodedBatch, from: number, selection: Selection, ordering: Ordering): void {
    const numbers = batch.numbers(this.position, ordering);
    let keys: Int32Array | undefined;
    for (let row = from; row < batch.rowCount; row++) {
      let value = numbers[row];
      if (!Number.isFinite(value)) {
        keys ??= batch.keys(this.position, numbers);
        let level = this.#byKey.get(keys, 2 * row);
        if (level < 0) {
          const cell = batch.cell(this.position, row);
          value = ordering.read(cell);
          if (Number.isNaN(value) && this.#levels.length < MOST_QUANTITIES) level = this.#addLevel(cell, keys, 2 * row);
        }
        if (level >= 0) this.#count(level, row, selection);
        if (!Number.isFinite(value)) continue;
      }
      this.#low.offer(value, selection.first + row);
      this.#high.offer(-value, selection.first + row);
    }
    for (const row of this.extremes) if (row >= selection.first) selection.kept[row - selection.first] = 1;
  }

  #count(index: number, row: number, { first, uniforms, kept }: Selection): void {
    const level = this.#levels[index];
    if (++level.count <= this.settings.firstRows) {
      level.lastForced = first + row;
      kept[row] = 1;
    } else if (uniforms[row] * level.count < this.#quota) kept[row] = 1;
  }

  #addLevel(cell: Cell, keys: Int32Array, at: number): number {
    const index =
      this.#byCell.get(cell) ?? this.#levels.push({ cell, key: keys.slice(at, at + 2), count: 0, lastForced: -1 }) - 1;
    this.#byCell.set(cell, index);
    this.#byKey.add(keys, at, index);
    this.#quota = Math.min(this.#quota, this.settings.rareRows / this.#levels.length);
    return index;
  }

  #findOrdering(): Ordering | undefined {
    return orderingOf({ ...this.heading, cells: [...this.#byCell.keys()] }, this.settings.declared);
  }

  #checkCardinality(): void {
    const { length } = this.#levels;
    if (length === MOST_QUANTITIES && !this.settings.isLabel && this.#findOrdering()?.isQuantity) this.dropLevels();
    if (length === MOST_LEVELS) this.dropLevels();
  }

  /** At the end of the table, drops the levels of a column whose values hardly repeat, however short it was. */
  finish(rowCount: number): void {
    const isCategory = this.settings.isLabel || this.settings.declared?.type === "category";
    if (!isCategory && this.size > Math.max(MOST_QUANTITIES, rowCount / 2)) this.dropLevels();
  }

  /** Stops counting distinct cells, except for nulls and for words among numbers. */
  dropLevels(): void {
    const [levels, ordering] = [this.#levels, this.#findOrdering()];
    const spellings = this.settings.declared?.nulls ?? inferNulls([...this.#byCell.keys()], "text");
    const nulls = new Set<Cell>([null, ...spellings]);
    [this.#levels, this.#byKey, this.#byCell] = [[], new KeyTable(), new Map()];
    [this.#isHighCardinality, this.#ordering] = [true, ordering];
    for (const level of levels) {
      const value = ordering?.read(level.cell) ?? Number.NaN;
      if (!Number.isNaN(value)) {
        this.#low.offer(value, level.lastForced);
        this.#high.offer(-value, level.lastForced);
      } else if (nulls.has(level.cell) || (ordering && this.#levels.length < MOST_QUANTITIES)) {
        this.#levels[this.#addLevel(level.cell, level.key, 0)] = level;
      }
    }
  }

  /** The rows that hold the lowest and the highest values. */
  get extremes(): number[] {
    return [this.#low, this.#high].flatMap(({ firstRow, secondRow }) => [firstRow, secondRow]);
  }

  /** The probability that this column selected a row with this cell. */
  probabilityOf(cell: Cell, row: number): number {
    const index = this.#byCell.get(cell);
    if (index === undefined) return 0;
    const { lastForced, count } = this.#levels[index];
    return row <= lastForced ? 1 : Math.min(1, this.#quota / count);
  }

  /**
   * Integer weights for the sampled rows of this column. Those of a level add up to its exact count, and the other rows
   * share the rest of the table in proportion to their `weights`.
   */
  countsOf({ cells, codes }: Pick<Column, "cells" | "codes">, weights: Float32Array, rowCount: number): Float64Array {
    const others = this.#levels.length;
    const groupOf = cells.map((cell) => this.#byCell.get(cell) ?? others);
    // A rare invalid cell keeps the weight 1. With more it would pass for a frequent one, and be stored in the model.
    const isInvalid = cells.map((cell, code) => groupOf[code] === others && Number.isNaN(this.#ordering?.read(cell)));
    const shares = Float64Array.from(codes, (code, row) => (isInvalid[code] ? 0 : weights[row] - 1) + 1e-6);
    const left = Float64Array.from([...this.#levels.map(({ count }) => count), 0]);
    left[others] = left.reduce((rest, count) => rest - count, rowCount);
    const sharesLeft = new Float64Array(left.length);
    for (let row = 0; row < codes.length; row++) {
      left[groupOf[codes[row]]]--;
      sharesLeft[groupOf[codes[row]]] += shares[row];
    }
    const [owed, allocated] = [new Float64Array(left.length), new Float64Array(left.length)];
    return shares.map((share, row) => {
      const group = groupOf[codes[row]];
      owed[group] += share;
      const extra = Math.round((owed[group] / sharesLeft[group]) * left[group]) - allocated[group];
      allocated[group] += extra;
      return 1 + extra;
    });
  }
}
