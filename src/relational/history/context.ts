/** The context of a row of a history: its ancestors, its place, the rows before it, and the calendar. */

import { clamp } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import { historiesByPlace } from "../../constraints/history/order.js";
import { quantitiesOf } from "../../constraints/quantities.js";
import type { Conditions } from "../../diffusion/context.js";
import { DAYS_PER_YEAR, dateOf, weekdayOf } from "../../table/calendar.js";
import { cellAt } from "../../table/column.js";
import { eachStep } from "../../table/histories/rows.js";
import { asConditions, type Piece, through } from "../context.js";
import { Features } from "../features.js";
import type { TableRows, Tables } from "../synthesis/rows.js";
import { type TimeLimits, timeLimits } from "./limits.js";
import { type Entry, Memory, Past } from "./memory.js";
import type { HistorySpec } from "./spec.js";

/** This share of the training rows is not told where its history or the observed period ends, as a forecast is not. */
const OPEN_ENDED_SHARE = 0.15;
/** The contexts of finished rows are held as bytes, in steps of one over this. */
const PRECISION = 24;
/** Bytes reach no further. */
const MOST_SPANS = 5;
const WIDTHS = { place: 5, calendar: 7 + 4 + 4 + 2 + 4, horizon: 8, period: 10 };

/** Parents and grandparents. An entity's number of rows is left out, since an open-ended row must not know it. */
function ancestorsOf(tables: Tables, rows: TableRows): Conditions {
  const pieces = rows.earlyLinks.map((link): Piece => {
    const { parent: index, count } = rows.spec.links[link];
    const parent = tables[index];
    const traits = parent.spec.traits.filter(({ column }) => link > 0 || column !== count);
    const above = parent.earlyLinks.map((key) =>
      through(parent.parents[key], tables[parent.spec.links[key].parent].features.vectors),
    );
    return through(rows.parents[link], new Features(traits, parent.table).vectors, ...above);
  });
  return asConditions(pieces);
}

/** Writes one number after another. */
class Cursor {
  constructor(
    readonly values: Float32Array,
    public offset: number,
  ) {}

  add(...numbers: (number | boolean)[]): void {
    for (const number of numbers) this.values[this.offset++] = Number(number) || 0;
  }

  copy(numbers: ArrayLike<number> | undefined, width: number): void {
    if (numbers) this.values.set(numbers, this.offset);
    this.offset += width;
  }

  /** The sine and cosine of a share of a cycle, and of multiples of that. */
  waves(share: number, ...frequencies: number[]): void {
    for (const frequency of frequencies)
      this.add(Math.sin(2 * Math.PI * frequency * share), Math.cos(2 * Math.PI * frequency * share));
  }
}

/** The layout is `[ancestors | memory | horizon]`. Stored models depend on it. */
export class HistoryContext {
  readonly memory: Memory;
  readonly width: number;
  readonly #ancestors: Conditions;
  /** Where the features begin that an open-ended row lacks. */
  readonly #horizon: number;
  readonly #profile: ReadonlyMap<number, readonly number[]>;
  /** Each row's ceiling is also that of the rows before it. */
  readonly #limits: TimeLimits | undefined;
  readonly #anchors: Float64Array | undefined;

  constructor(
    tables: Tables,
    private readonly rows: TableRows,
  ) {
    const spec = rows.spec.history as HistorySpec;
    const { timing, rates, profile } = spec;
    this.memory = new Memory(spec, rows.spec.columns);
    this.#ancestors = ancestorsOf(tables, rows);
    const { width, kinds } = this.memory;
    this.#profile = new Map(profile.map(([tick, means]) => [tick, means.slice(0, width)]));
    const seasonal = timing?.calendar?.season ? 2 * (width + 2) : 0;
    const timed = (timing ? 2 + 2 * kinds.length : 0) + (timing?.calendar ? WIDTHS.calendar : 0) + seasonal;
    this.#horizon = this.#ancestors.width + WIDTHS.place + (3 + rates.length) * width + timed;
    this.width = this.#horizon + WIDTHS.horizon + (timing ? WIDTHS.period : 0) + (profile.length > 0 ? 1 + width : 0);
    this.#limits = timing && timeLimits(tables, rows.spec, timing, rows.parents.slice(0, rows.earlyLinks.length));
    const ceilings = this.#limits?.ceilings;
    if (ceilings?.some(Number.isFinite)) {
      const steps: [number, number][] = [];
      eachStep(historiesByPlace(rows.parents[0], rows.places), (before, row) => steps.push([before, row]));
      for (const [before, row] of steps.reverse()) ceilings[before] = Math.min(ceilings[before], ceilings[row]);
    }
    this.#anchors = timing?.anchor && quantitiesOf(tables[rows.spec.links[0].parent].columns[timing.anchor.column]);
  }

  /** The earliest and the latest time of a row, in ticks. */
  limitsOf(row: number): [number, number] {
    const [start, end] = this.memory.spec.timing?.period ?? [0, 0];
    return [Math.max(start, this.#limits?.floors[row] ?? start), Math.min(end, this.#limits?.ceilings[row] ?? end)];
  }

  /** An empty history for the entity of a row. */
  pastFor(row: number): Past {
    return new Past(this.memory, this.memory.clock?.tickOf(this.#anchors?.[this.rows.parents[0][row]]));
  }

  /** The context of the row that comes after `past`. `left` is how many follow it, or undefined if that is open. */
  describe(row: number, past: Past, left: number | undefined, into: Float32Array): void {
    this.#ancestors.describe(row, into);
    const { width, clock } = this.memory;
    const { entries, length: place } = past;
    const cursor = new Cursor(into, this.#ancestors.width);
    cursor.add(place === 0, place === 1, place === 2, Math.log1p(place) / 2, place % 2);
    for (const entry of [entries[place - 1], entries[place - 2], past.last && entries[0]])
      cursor.copy(entry?.features, width);
    cursor.copy(past.means, past.means.length);
    // Where most rows take one step, the calendar is that of the time which it leads to.
    const expected = clock?.timing.isExpected ? clock.take(clock.timing.steps[0], past.momentsFor([])) : Number.NaN;
    const now = Number.isNaN(expected) ? (past.last?.tick ?? past.anchor) : expected;
    if (clock) this.#describeTime(cursor, past, now);
    if (left === undefined) return;

    cursor.offset = this.#horizon;
    const length = place + 1 + left;
    cursor.add(1, Math.log(length) / 2, Math.log1p(left) / 2, (place + 0.5) / length);
    cursor.add(left === 0, left === 1, left === 2, left === 3);
    if (!clock) return;
    const [start, end] = clock.timing.period;
    const [floor, ceiling] = this.limitsOf(row);
    // A first row has no time to go by, and zeros must not be taken for the start of the period.
    const share = (now - start) / (end - start) - 0.5;
    cursor.add(share, this.memory.gapScore((ceiling - (Number.isNaN(now) ? (floor + ceiling) / 2 : now)) / (left + 1)));
    cursor.waves(share, 1, 2, 4, 8);
    const means = this.#profile.get(now);
    if (this.#profile.size > 0) cursor.add(means !== undefined, ...(means ?? []));
  }

  #describeTime(cursor: Cursor, past: Past, now: number): void {
    const { memory } = this;
    const { clock, width } = memory;
    const last = past.last?.tick ?? Number.NaN;
    const age = last - past.entries[0]?.tick;
    cursor.add(memory.gapScore(age), Math.min(MOST_SPANS, age / (clock?.timing.span || 1)));
    for (const tick of past.kindTicks) cursor.add(!Number.isNaN(tick), memory.gapScore(last - tick));
    if (!clock?.timing.calendar || Number.isNaN(now)) return;
    const day = clock.dayOf(now);
    cursor.values[cursor.offset + weekdayOf(day)] = 1;
    cursor.offset += 7;
    cursor.waves(day / DAYS_PER_YEAR, 1, 2);
    cursor.waves(clock.hourOf(now) / 24, 1, 2);
    const { date } = dateOf(day);
    cursor.add(date / 10, dateOf(day + 1).date === 1);
    cursor.waves(date / 31, 1, 2);
    if (!clock.timing.calendar.season) return;
    const recurring: [Entry | undefined, number][] = [
      [past.due(1), 1],
      clock.timing.isExpected ? [past.due(2), 2] : [past.due(1, 1), 1],
    ];
    for (const [entry, seasons] of recurring) {
      cursor.add(entry !== undefined, entry ? memory.gapScore(clock.recur(entry.tick, seasons) - last) : 0);
      cursor.copy(entry?.features, width);
    }
  }

  /** Calls `visit` before each of the table's rows joins its history. */
  replay(visit: (row: number, past: Past, left: number) => void): void {
    const { rows: own, memory } = this;
    const { rows, starts } = historiesByPlace(own.parents[0], own.places);
    for (let entity = 0; entity + 1 < starts.length; entity++) {
      const end = starts[entity + 1];
      const past = this.pastFor(rows[starts[entity]]);
      for (let i = starts[entity]; i < end; i++) {
        visit(rows[i], past, end - i - 1);
        past.push(memory.rowOf(own.columns.map((column) => cellAt(column, rows[i]))));
      }
    }
  }

  /** The contexts of the table's own rows, which must be finished when the first is asked for. */
  finished(): Conditions {
    const start = this.#ancestors.width;
    const own = this.width - start;
    let bytes: Int8Array | undefined;
    const compute = (): Int8Array => {
      const [all, vector] = [new Int8Array(this.rows.count * own), new Float32Array(this.width)];
      this.replay((row, past, left) => {
        this.describe(row, past, left, vector.fill(0));
        for (let i = 0; i < own; i++) all[row * own + i] = clamp(Math.round(PRECISION * vector[start + i]), -127, 127);
      });
      return all;
    };
    const describe = (row: number, into: Float32Array, random?: Random): void => {
      bytes ??= compute();
      this.#ancestors.describe(row, into);
      const end = random && random.uniform() < OPEN_ENDED_SHARE ? this.#horizon : this.width;
      const [values, first] = [bytes, row * own - start];
      for (let i = start; i < end; i++) into[i] = values[first + i] / PRECISION;
    };
    return { width: this.width, describe };
  }
}
