/**
 * What a history's earlier rows say about its next one. Real and generated rows pass through the same arithmetic, so the
 * denoiser is trained on independent rows, and the cost is linear in a history's length.
 */

import { clamp, sum } from "../../base/arrays.js";
import {
  type Earlier,
  type Meaning,
  type Meanings,
  meaningReader,
  numberIn,
  sumOfAddends,
} from "../../constraints/history/facts.js";
import type { Heading } from "../../expression/bind.js";
import type { Cell } from "../../table/column.js";
import { isPlaceholder, PLACEHOLDER } from "../../table/spelling.js";
import { Clock, type Moments } from "./clock.js";
import { type ChangeSpec, type FeatureSpec, type HistorySpec, type RepeatSource, SOURCES } from "./spec.js";

/** A row's cells, and what they mean. */
export interface HistoryRow {
  readonly cells: Cell[];
  readonly meanings: Meaning[];
}

/** A finished row of a history. Its time is NaN if it has none. */
export interface Entry extends HistoryRow {
  readonly tick: number;
  readonly features: Float32Array;
}

/** The levels of the hidden columns that do not name a step or a source. */
export const LABELS = { drawn: "drawn", none: "none" } as const;
export const stepLabel = (step: number): string => `step ${step + 1}`;

/** All placeholders of fake values look alike, so each means the number of the row that it was drawn for. */
export const placeholderIn = (row: number): Meaning => `${PLACEHOLDER}${row}`;

export function originOf(meaning: Meaning): number | undefined {
  return isPlaceholder(meaning) ? Number(meaning.slice(PLACEHOLDER.length)) : undefined;
}

const MOST_SCORE = 4;
const DISTINCT = SOURCES.length - 1;

const widthOf = ({ levels, knots }: FeatureSpec): number => levels.length + Math.sign(knots.length);

/** Interpolates between knots, and carries the outer slopes on. */
function scoreOf(knots: FeatureSpec["knots"], value: number): number {
  if (knots.length === 1) return Math.sign(value - knots[0][0]);
  let i = 1;
  while (i + 1 < knots.length && knots[i][0] < value) i++;
  const [[low, lowScore], [high, highScore]] = [knots[i - 1], knots[i]];
  return clamp(lowScore + ((highScore - lowScore) * (value - low)) / (high - low), -MOST_SCORE, MOST_SCORE) || 0;
}

/** What all histories of a table share. */
export class Memory {
  readonly clock: Clock | undefined;
  /** The features of a row: those of its columns, and for a time its gap and whether that is zero. */
  readonly width: number;
  /** The levels of the `kind` column that have a flag. */
  readonly kinds: readonly Meaning[];
  readonly readers: readonly ((cell: Cell) => Meaning)[];
  readonly #decimals: ReadonlyMap<number, number>;

  constructor(
    readonly spec: HistorySpec,
    readonly columns: readonly Heading[],
  ) {
    this.clock = spec.timing && new Clock(spec.timing);
    this.width = sum(spec.features.map(widthOf)) + (spec.timing ? 2 : 0);
    this.kinds = spec.features.find(({ column }) => column === spec.kind)?.levels ?? [];
    this.readers = columns.map(meaningReader);
    this.#decimals = new Map(spec.spellings.map(([column, { decimals }]) => [column, decimals]));
  }

  rowOf(cells: Cell[]): HistoryRow {
    return { cells, meanings: cells.map((cell, position) => this.readers[position](cell)) };
  }

  set(row: HistoryRow, position: number, cell: Cell): void {
    row.cells[position] = cell;
    row.meanings[position] = this.readers[position](cell);
  }

  tickOf({ meanings }: HistoryRow): number {
    return this.clock ? this.clock.tickOf(meanings[this.clock.timing.column]) : Number.NaN;
  }

  /** A gap on a scale at which the median one is 0.5. */
  gapScore(ticks: number): number {
    return Math.log2(1 + Math.max(0, ticks) / (this.spec.timing?.gaps[1] || 1)) / 2 || 0;
  }

  /** A quantity that is null or has a flag keeps the score that it had `before`. */
  featuresOf(row: HistoryRow, before: Entry | undefined): Float32Array {
    const features = new Float32Array(this.width);
    const time = numberIn(row.meanings[this.spec.timing?.column ?? -1]);
    let offset = 0;
    for (const { column, levels, knots, isRelative } of this.spec.features) {
      const level = levels.indexOf(row.meanings[column]);
      if (level >= 0) features[offset + level] = 1;
      offset += levels.length;
      if (knots.length === 0) continue;
      const value = numberIn(row.meanings[column]) - (isRelative ? time : 0);
      features[offset] = level >= 0 || Number.isNaN(value) ? (before?.features[offset] ?? 0) : scoreOf(knots, value);
      offset++;
    }
    if (this.clock && before) {
      const gap = this.tickOf(row) - before.tick;
      features[offset] = this.gapScore(gap);
      features[offset + 1] = Number(gap === 0);
    }
    return features;
  }

  /** The greatest difference between two rows in the score of a number that is drawn as its change. */
  driftOf(a: Entry | undefined, b: Entry | undefined): number {
    let [offset, drift] = [0, 0];
    for (const feature of this.spec.features) {
      offset += widthOf(feature);
      if (a && b && feature.knots.length > 0 && this.spec.changes.some(({ column }) => column === feature.column))
        drift = Math.max(drift, Math.abs(a.features[offset - 1] - b.features[offset - 1]));
    }
    return drift;
  }

  /** Fills in the hidden columns of a row, which say how its shown cells follow from the rows before. */
  annotate(past: Past, row: HistoryRow): void {
    const { timing, changes, repeats } = this.spec;
    const { meanings } = row;
    const orNull = (value: number): Cell => (Number.isNaN(value) ? null : value);
    if (timing && this.clock) {
      const [clock, tick, moments] = [this.clock, this.tickOf(row), past.momentsFor(meanings)];
      const step = timing.steps.findIndex((each) => clock.take(each, moments) === tick);
      const label = Number.isNaN(tick) ? LABELS.none : step >= 0 ? stepLabel(step) : LABELS.drawn;
      this.set(row, timing.hidden.step, label);
      this.set(row, timing.hidden.gap, step >= 0 ? null : orNull(tick - moments.last));
      this.set(row, timing.hidden.start, past.last ? null : orNull(tick - past.origin));
    }
    for (const spec of changes) {
      const change = numberIn(meanings[spec.column]) - past.baseOf(spec, meanings);
      this.set(row, spec.change, orNull(Number(change.toFixed(this.#decimals.get(spec.column) ?? 0)) + 0));
    }
    for (const { column, sources, source } of repeats) {
      const found = sources.find(
        (each) => past.sourceOf(each, column, meanings)?.meanings[column] === meanings[column],
      );
      this.set(row, source, found ?? LABELS.drawn);
    }
  }
}

/** The rows of one history so far. */
export class Past implements Earlier {
  /** Only the first `length` count: a fork writes its rows into the same list. */
  readonly entries: Entry[];
  length = 0;
  /** For each rate, the fading means of the rows' features. */
  readonly means: Float32Array;
  /** The time of the last row of each kind, or NaN. */
  readonly kindTicks: Float64Array;
  /** For each column, its last number. */
  readonly numbers: Float64Array;
  readonly #alike = new Map<string, Entry>();
  /** For each column that repeats, the rows with its last distinct values, the latest first. */
  readonly #distinct = new Map<number, Entry[]>();
  /** The first rows that are less than one season old, and less than two. */
  readonly #due = [0, 0];

  /** `anchor` is the parent's date that the history does not start before, in ticks, or NaN. */
  constructor(
    private readonly memory: Memory,
    readonly anchor = Number.NaN,
    entries: Entry[] = [],
  ) {
    this.entries = entries;
    this.means = new Float32Array(memory.spec.rates.length * memory.width);
    this.kindTicks = new Float64Array(memory.kinds.length).fill(Number.NaN);
    this.numbers = new Float64Array(memory.columns.length).fill(Number.NaN);
  }

  /** A copy to try rows on. It is good until this history or an earlier copy gets another row. */
  fork(): Past {
    const fork = new Past(this.memory, this.anchor, this.entries);
    fork.length = this.length;
    fork.means.set(this.means);
    fork.kindTicks.set(this.kindTicks);
    fork.numbers.set(this.numbers);
    for (const [key, entry] of this.#alike) fork.#alike.set(key, entry);
    for (const [column, entries] of this.#distinct) fork.#distinct.set(column, entries);
    fork.#due.splice(0, 2, ...this.#due);
    return fork;
  }

  get last(): Entry | undefined {
    return this.entries[this.length - 1];
  }

  get before(): Meanings | undefined {
    return this.last?.meanings;
  }

  /** The time from which a first row's is counted. */
  get origin(): number {
    return this.memory.spec.timing?.anchor?.isOrigin ? this.anchor : 0;
  }

  /** The row that is next due to recur after so many seasons, or a later one. */
  due(seasons: number, later = 0): Entry | undefined {
    const place = this.#due[seasons - 1] + later;
    return this.memory.spec.timing?.calendar?.season && place < this.length ? this.entries[place] : undefined;
  }

  #keyOf(meanings: Meanings): string {
    return this.memory.spec.alike.map((column) => meanings[column]).join("\0");
  }

  momentsFor(meanings: Meanings): Moments {
    const { clock, spec } = this.memory;
    const tickOf = (entry?: Entry): number => entry?.tick ?? Number.NaN;
    const end = clock?.tickOf(this.last?.meanings[spec.timing?.after ?? -1]) ?? Number.NaN;
    return {
      first: tickOf(this.entries[0]),
      last: Number.isNaN(end) ? tickOf(this.last) : end,
      alike: tickOf(this.#alike.get(this.#keyOf(meanings))),
      due: tickOf(this.due(1)),
    };
  }

  /** A quantity before its change is added, or NaN if it has nothing to start from. */
  baseOf({ base, addends, fromZero }: Omit<ChangeSpec, "column" | "change">, meanings: Meanings): number {
    const start = base === undefined || (fromZero && !this.last) ? 0 : this.numbers[base];
    return start + sumOfAddends(addends, meanings, this.last?.meanings);
  }

  sourceOf(source: RepeatSource, column: number, meanings: Meanings): Entry | undefined {
    const entry =
      source === "alike"
        ? this.#alike.get(this.#keyOf(meanings))
        : this.#distinct.get(column)?.[SOURCES.indexOf(source) - 1];
    return entry?.meanings[column] === null ? undefined : entry;
  }

  /** Adds a row, whose hidden columns are set to what its shown ones imply. */
  push(row: HistoryRow): Entry {
    const { memory, entries, means } = this;
    const { spec, clock, width } = memory;
    memory.annotate(this, row);
    const { meanings } = row;
    const entry = { ...row, tick: memory.tickOf(row), features: memory.featuresOf(row, this.last) };
    entries[this.length++] = entry;
    for (let i = 0; i < spec.rates.length; i++) {
      const rate = Math.max(spec.rates[i], 1 / this.length);
      for (let j = 0; j < width; j++) means[i * width + j] += rate * (entry.features[j] - means[i * width + j]);
    }
    for (let column = 0; column < meanings.length; column++)
      if (typeof meanings[column] === "number") this.numbers[column] = meanings[column] as number;
    this.#alike.set(this.#keyOf(meanings), entry);
    for (const { column } of spec.repeats.filter(({ column }) => meanings[column] !== null)) {
      const others = (this.#distinct.get(column) ?? []).filter((other) => other.meanings[column] !== meanings[column]);
      this.#distinct.set(column, [entry, ...others.slice(0, DISTINCT - 1)]);
    }
    const kind = memory.kinds.indexOf(meanings[spec.kind ?? -1]);
    if (kind >= 0) this.kindTicks[kind] = entry.tick;
    for (let i = 0; clock && i < this.#due.length; i++)
      while (clock.recur(entries[this.#due[i]].tick, i + 1) <= entry.tick) this.#due[i]++;
    return entry;
  }
}
