/**
 * Chooses an excerpt in one pass. Each row draws a lot from its number alone, and stays if that is below its chance:
 * the same for all rows, but higher for one with a rare level, and 1 for an extreme. Its weight is the inverse of that
 * chance (Horvitz and Thompson, 1952). Chances only fall as more rows pass, so what is let go is never missed.
 */
import { indices } from "../../base/arrays.js";
import { Random } from "../../base/random.js";
import { DEFAULT_MIN_COUNT } from "../../pii/sensitive.js";
import type { CodedBatch } from "../../table/coded-batch.js";
import { buildCells, type Cell } from "../../table/column.js";
import { Table } from "../../table/table.js";
import type { LoadedRows, TrainingSampleOptions } from "../../table/training-sample.js";
import { Census } from "./census.js";

interface Candidate {
  readonly number: number;
  readonly lot: number;
  readonly cells: readonly Cell[];
  chance: number;
}

/** The rows that the levels of a column share, as a part of those that chance chooses. */
const SPARE_SHARE = 1 / 20;
/** Beyond this many cells for rare levels, the column with the most levels loses them. */
const MOST_SPARE_CELLS = 8_000_000;
/** Candidates are thinned whenever they have grown by this factor. */
const GROWTH = 1.6;

export class WeightedSampler {
  seen = 0;
  #candidates: Candidate[] = [];
  #thinAt: number;
  readonly #censuses: Census[];
  readonly #random = new Random("excerpt");
  readonly #rows: number;

  /** `like` has the table's columns. The table should have `leastRows`, or the excerpt will be smaller than asked. */
  constructor(
    private readonly like: Table,
    { rows, label, minCount = DEFAULT_MIN_COUNT, columns }: TrainingSampleOptions & { rows: number },
    private readonly leastRows: number,
  ) {
    this.#rows = rows;
    this.#thinAt = 2 * rows;
    this.#censuses = like.columns.map(({ name, storage, origin }, position) => {
      const [declared, isLabel] = [columns?.get(name), name === label];
      // So many rows show in the excerpt whether a value is frequent enough to be kept.
      const pins = Math.max(DEFAULT_MIN_COUNT, declared?.minCount ?? minCount);
      const spare = isLabel ? rows : SPARE_SHARE * rows;
      return new Census({ name, storage, origin }, position, { pins, spare, isLabel, declared });
    });
  }

  /** The chance that every row has. */
  get #evenChance(): number {
    return Math.min(1, this.#rows / Math.max(this.seen, this.leastRows));
  }

  add(stretch: CodedBatch): void {
    const { rowCount } = stretch;
    const [first, lots, kept] = [this.seen, new Float64Array(rowCount), new Uint8Array(rowCount)];
    this.seen += rowCount;
    const even = this.#evenChance;
    for (let row = 0; row < rowCount; row++) lots[row] = this.#random.seek(first + row).uniform();
    for (const census of this.#censuses) census.add(stretch, { first, lots, kept });
    for (let row = 0; row < rowCount; row++) {
      if (kept[row] === 0 && lots[row] >= even) continue;
      const cells = this.#censuses.map((_, position) => stretch.cell(position, row));
      this.#candidates.push({ number: first + row, lot: lots[row], cells, chance: 1 });
    }
    if (this.#candidates.length >= this.#thinAt) this.#thin();
  }

  #thin(): void {
    const censuses = this.#censuses;
    const [even, extremes] = [this.#evenChance, new Set(censuses.flatMap((census) => census.extremes))];
    this.#candidates = this.#candidates.filter((candidate) => {
      const { number, cells, lot } = candidate;
      let chance = extremes.has(number) ? 1 : even;
      for (let i = 0; i < cells.length && chance < 1; i++)
        chance = Math.max(chance, censuses[i].chanceOf(cells[i], number));
      candidate.chance = chance;
      return lot < chance;
    });
    const { length } = this.#candidates;
    this.#thinAt = Math.max(2 * this.#rows, GROWTH * length);
    const widest = censuses.reduce((a, b) => (b.size > a.size ? b : a));
    if ((length - 2 * this.#rows) * censuses.length <= MOST_SPARE_CELLS || widest.size === 0) return;
    widest.open();
    this.#thin();
  }

  finish(): LoadedRows {
    for (const census of this.#censuses) census.settle(this.seen);
    this.#thin();
    const [chosen, rowCount, even] = [this.#candidates, this.seen, this.#evenChance];
    const columns = this.like.columns.map((column, position) => ({
      ...column,
      ...buildCells(chosen.length, (row) => chosen[row].cells[position]),
    }));
    const weights = Float32Array.from(chosen, ({ chance }) => 1 / chance);
    return {
      table: new Table(columns, this.like.dialect),
      excerpt: {
        rowCount,
        rowNumbers: Float64Array.from(chosen, ({ number }) => number),
        weights,
        counts: columns.map((column, position) => this.#censuses[position].countsOf(column, weights, rowCount)),
        evenRows: indices(chosen.length).filter((row) => chosen[row].lot < even),
      },
    };
  }
}
