/**
 * Poisson sampling of a table in one pass. Each row gets a uniform random number from its index, and is kept if that is
 * below its inclusion probability: a base rate, which is higher for a row with a rare category, and 1 for an extreme.
 * Its weight is the inverse of that probability (Horvitz and Thompson, 1952). Probabilities only fall as more rows
 * pass, so a row that was dropped is never needed again.
 */
import { indices } from "../../base/arrays.js";
import { Random } from "../../base/random.js";
import { DEFAULT_MIN_COUNT } from "../../pii/sensitive.js";
import type { CodedBatch } from "../../table/coded-batch.js";
import { buildCells, type Cell } from "../../table/column.js";
import { Table } from "../../table/table.js";
import type { LoadedRows, TrainingSampleOptions } from "../../table/training-sample.js";
import { ColumnCounter } from "./column-counter.js";

interface Candidate {
  readonly number: number;
  readonly uniform: number;
  readonly cells: readonly Cell[];
  probability: number;
}

/** Each column's budget of extra rows for rare categories, as a share of the sample's size. */
const RARE_SHARE = 1 / 20;
/** Once the extra rows have this many cells, the column with the most categories loses its budget. */
const MOST_RARE_CELLS = 8_000_000;
/** Candidates are thinned whenever they have grown by this factor. */
const GROWTH = 1.6;

export class WeightedSampler {
  seen = 0;
  #candidates: Candidate[] = [];
  #thinAt: number;
  readonly #counters: ColumnCounter[];
  readonly #random = new Random("excerpt");
  readonly #rows: number;

  /** `like` has the table's columns. With fewer than `leastRows` in the table, the sample is smaller than asked. */
  constructor(
    private readonly like: Table,
    { rows, label, minCount = DEFAULT_MIN_COUNT, hideRare = 0, columns }: TrainingSampleOptions & { rows: number },
    private readonly leastRows: number,
  ) {
    this.#rows = rows;
    this.#thinAt = 2 * rows;
    this.#counters = like.columns.map(({ name, storage, origin }, position) => {
      const [declared, isLabel] = [columns?.get(name), name === label];
      // With this many rows of each value, the sample shows exactly which values reach `minCount`.
      const firstRows = Math.max(DEFAULT_MIN_COUNT, hideRare, declared?.minCount ?? minCount);
      const rareRows = isLabel ? rows : RARE_SHARE * rows;
      return new ColumnCounter({ name, storage, origin }, position, { firstRows, rareRows, isLabel, declared });
    });
  }

  /** The inclusion probability of a row that no column selects. */
  get #baseProbability(): number {
    return Math.min(1, this.#rows / Math.max(this.seen, this.leastRows));
  }

  add(batch: CodedBatch): void {
    const { rowCount } = batch;
    const [first, uniforms, kept] = [this.seen, new Float64Array(rowCount), new Uint8Array(rowCount)];
    this.seen += rowCount;
    const base = this.#baseProbability;
    for (let row = 0; row < rowCount; row++) uniforms[row] = this.#random.seek(first + row).uniform();
    for (const counter of this.#counters) counter.add(batch, { first, uniforms, kept });
    for (let row = 0; row < rowCount; row++) {
      if (kept[row] === 0 && uniforms[row] >= base) continue;
      const cells = this.#counters.map((_, position) => batch.cell(position, row));
      this.#candidates.push({ number: first + row, uniform: uniforms[row], cells, probability: 1 });
    }
    if (this.#candidates.length >= this.#thinAt) this.#thin();
  }

  #thin(): void {
    const counters = this.#counters;
    const [base, extremes] = [this.#baseProbability, new Set(counters.flatMap((counter) => counter.extremes))];
    this.#candidates = this.#candidates.filter((candidate) => {
      const { number, cells, uniform } = candidate;
      let probability = extremes.has(number) ? 1 : base;
      for (let i = 0; i < cells.length && probability < 1; i++)
        probability = Math.max(probability, counters[i].probabilityOf(cells[i], number));
      candidate.probability = probability;
      return uniform < probability;
    });
    const { length } = this.#candidates;
    this.#thinAt = Math.max(2 * this.#rows, GROWTH * length);
    const widest = counters.reduce((a, b) => (b.size > a.size ? b : a));
    if ((length - 2 * this.#rows) * counters.length <= MOST_RARE_CELLS || widest.size === 0) return;
    widest.dropLevels();
    this.#thin();
  }

  finish(): LoadedRows {
    for (const counter of this.#counters) counter.finish(this.seen);
    this.#thin();
    const [chosen, rowCount, base] = [this.#candidates, this.seen, this.#baseProbability];
    const columns = this.like.columns.map((column, position) => ({
      ...column,
      ...buildCells(chosen.length, (row) => chosen[row].cells[position]),
    }));
    const weights = Float32Array.from(chosen, ({ probability }) => 1 / probability);
    return {
      table: new Table(columns, this.like.dialect),
      trainingSample: {
        rowCount,
        rowNumbers: Float64Array.from(chosen, ({ number }) => number),
        weights,
        counts: columns.map((column, position) => this.#counters[position].countsOf(column, weights, rowCount)),
        evenRows: indices(chosen.length).filter((row) => chosen[row].uniform < base),
      },
    };
  }
}
