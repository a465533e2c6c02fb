/** Turns a drawn row into a history's next row: its time from its step, and cells from changes, repeats and facts. */

import { clamp } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import { calendarLookup, numberIn } from "../../constraints/history/facts.js";
import { dateWriter, numberWriter } from "../../constraints/quantities.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import { weekdayOf } from "../../table/calendar.js";
import type { Cell } from "../../table/column.js";
import type { Clock, Moments } from "./clock.js";
import { type HistoryRow, LABELS, type Memory, type Past, stepLabel } from "./memory.js";
import type { ChangeSpec, RepeatSource } from "./spec.js";

/** A row while it is made. */
export interface NextRow extends HistoryRow {
  readonly past: Past;
  /** How many rows follow it, or undefined if the history is carried on past the real ones, with no end. */
  readonly left: number | undefined;
  /** Its earliest and latest time, in ticks. A row with no end in view may be later. */
  readonly limits: readonly [number, number];
  /** 1 for each cell that must stay as it is: a given one, or one that follows from the rows before. */
  readonly isSet: Uint8Array;
  /** Whether what was drawn had to be bent to fit the history, so that another draw would be better. */
  isBent: boolean;
}

/** After a gap of so many hours, a time of day is a matter of habit and no longer of the gap. */
const HABITUAL_HOURS = 8;
const MOST_SHIFTS = 30;
const PACED_AFTER = 1000;

export class Resolver {
  readonly #writers = new Map<number, (value: number, like: Cell) => Cell>();
  readonly #lookUps: ((row: NextRow) => void)[] = [];
  /** The quantities that are computed from earlier ones. Those that are facts have no `change`. */
  readonly #sums: (Omit<ChangeSpec, "change"> & { change?: number; offset: number })[];

  constructor(
    private readonly memory: Memory,
    private readonly model: TableModel,
    /** Whether a rule of the row computes a column, which then needs no change or repeat. */
    private readonly isComputed: (position: number) => boolean,
  ) {
    const { spec, columns } = memory;
    for (const [position, { schema }] of columns.entries()) {
      const spelling = spec.spellings.find(([column]) => column === position)?.[1];
      this.#writers.set(position, spelling ? numberWriter(schema, spelling) : dateWriter(schema));
    }
    for (const fact of spec.facts.filter(({ column }) => column !== spec.order)) {
      const lookUp = fact.kind === "calendar" && calendarLookup(fact);
      if (lookUp) this.#lookUps.push((row) => this.#set(row, fact.column, lookUp(row.meanings[fact.base])));
      if (fact.kind === "same")
        this.#lookUps.push((row) => this.#set(row, fact.column, row.past.last?.cells[fact.base]));
    }
    this.#sums = [
      ...spec.changes.map((change) => ({ ...change, offset: 0 })),
      ...spec.facts.flatMap((fact) => (fact.kind === "sum" && fact.column !== spec.order ? [fact] : [])),
    ];
  }

  #set(row: NextRow, position: number, cell: Cell | undefined): void {
    if (cell === undefined || row.isSet[position]) return;
    this.memory.set(row, position, cell);
    row.isSet[position] = 1;
  }

  #write(row: NextRow, position: number, value: number): Cell {
    const like = [row, row.past.last].find((each) => typeof each?.meanings[position] === "number")?.cells[position];
    const scale = this.model.codecOf(position)?.scale;
    const isDate = !this.memory.spec.spellings.some(([column]) => column === position);
    return isDate && like === undefined && scale
      ? scale.spell(value)
      : (this.#writers.get(position)?.(value, like ?? null) ?? null);
  }

  /** The latest time from which the rows that are left still fit into their limits. */
  #latest(clock: Clock, { left, limits: [, end] }: NextRow, tick: number): number {
    if (left === undefined) return Number.POSITIVE_INFINITY;
    return clock.timing.isRegular ? tick + end - clock.earliestEnd(tick, left) : end - left * clock.timing.gaps[0];
  }

  /** Gives a rough time the drawn time of day, if the gap is long, and moves it to a likely day. */
  #settle(clock: Clock, row: NextRow, rough: number, gap: number, limits: [number, number], random: Random): number {
    const { calendar } = clock.timing;
    if (!calendar) return rough;
    const drawn = this.memory.tickOf(row);
    let tick = rough;
    if (calendar.hasHours && !(24 * gap < HABITUAL_HOURS * clock.perDay) && !Number.isNaN(drawn)) {
      const sameHour = drawn + clock.perDay * Math.round((rough - drawn) / clock.perDay);
      tick = sameHour < limits[0] ? sameHour + clock.perDay : sameHour;
    }
    const level = row.meanings[this.memory.spec.kind ?? -1];
    const days = calendar.days.find((each) => (row.past.last ? !each.first && each.level === level : each.first));
    const weekday = calendar.hasWeekdays && !Number.isNaN(drawn) ? weekdayOf(clock.dayOf(drawn)) : undefined;
    return clock.settle(tick, { gap, limits, days, weekday }, random);
  }

  #firstTime(clock: Clock, row: NextRow, random: Random): number {
    const { hidden, anchor, isRegular } = clock.timing;
    const start = row.past.origin + numberIn(row.meanings[hidden.start]);
    const earliest = Math.max(row.limits[0], row.past.anchor || Number.NEGATIVE_INFINITY);
    let tick = Number.isNaN(start) ? this.memory.tickOf(row) : start;
    row.isBent ||= Number.isNaN(start) && !Number.isNaN(row.past.origin);
    if (Number.isNaN(tick)) tick = earliest;
    const sinceOrigin = anchor?.isOrigin ? tick - row.past.origin : Number.POSITIVE_INFINITY;
    if (!isRegular) tick = this.#settle(clock, row, tick, sinceOrigin, [earliest, row.limits[1]], random);
    // A regular history moves by whole gaps, and so keeps its phase.
    const stride = isRegular ? Math.max(1, clock.timing.gaps[0]) : 1;
    const after = clock.opening(tick, 1);
    tick = after - tick < tick - clock.opening(tick, -1) ? after : clock.opening(tick, -1);
    for (let shifts = 0; shifts < MOST_SHIFTS; shifts++) {
      const excess = tick - this.#latest(clock, row, tick);
      if (excess <= 0) break;
      row.isBent = true;
      tick = clock.opening(tick - (clock.isOpen(tick - stride) ? stride * Math.ceil(excess / stride) : excess), -1);
    }
    row.isBent ||= tick < earliest;
    return tick < earliest ? clock.opening(earliest, 1) : tick;
  }

  /** A small bias in the gaps of a long history would use its period up early, so they shrink to keep pace. */
  #paced(clock: Clock, { past, left, limits }: NextRow, { first, last }: Moments, gap: number): number {
    if (!left || past.length < PACED_AFTER) return gap;
    const ratio = (limits[1] - last) / (left + 1) / ((last - first) / past.length);
    return ratio < 1 ? Math.max(clock.timing.gaps[0], Math.round(gap * ratio)) : gap;
  }

  #laterTime(clock: Clock, row: NextRow, random: Random): number {
    const { hidden, steps, gaps, isRegular } = clock.timing;
    const moments = row.past.momentsFor(row.meanings);
    if (isRegular) return clock.take(steps[0], moments);
    const step = steps.find((_, i) => stepLabel(i) === row.cells[hidden.step]);
    const { facts, order } = this.memory.spec;
    const pause = Number(facts.some((fact) => fact.column === order && fact.kind === "order" && fact.is === ">"));
    const earliest = Math.max(row.limits[0], moments.last + pause, (row.past.last?.tick ?? 0) + gaps[0]);
    const latest = this.#latest(clock, row, 0);
    const gap = this.#paced(clock, row, moments, numberIn(row.meanings[hidden.gap]));
    let tick = step ? clock.take(step, moments) : moments.last + gap;
    if (!step && gap > 0 && tick <= latest)
      tick = this.#settle(clock, row, tick, gap, [Math.max(earliest, moments.last + 1), latest], random);
    if (tick >= earliest && tick <= latest && clock.isOpen(tick)) return tick;

    row.isBent = true;
    // The rows that are left share the time that is left.
    const share = (random.uniform() * (latest - earliest)) / (1 + (row.left ?? 0));
    const stride = Math.max(1, gaps[0]);
    tick =
      tick >= earliest && tick <= latest ? tick : earliest + stride * Math.floor(clamp(share, 0, gaps[1]) / stride);
    const opening = clock.opening(tick, 1);
    return opening <= latest ? opening : tick;
  }

  /** Rows without a time come last in a history, so one is followed by no row with a time. */
  time(row: NextRow, random: Random): void {
    const { clock } = this.memory;
    if (!clock || row.isSet[clock.timing.column]) return;
    const { column, hidden, unit } = clock.timing;
    const { last } = row.past;
    const isNull = (each: HistoryRow): boolean => typeof each.meanings[column] !== "number";
    if (last && isNull(last) && row.left !== undefined) this.#set(row, column, last.cells[column]);
    else if (row.cells[hidden.step] === LABELS.none && isNull(row) && row.left !== undefined) row.isSet[column] = 1;
    else {
      row.isBent ||= row.cells[hidden.step] === LABELS.none;
      const tick = last && !isNull(last) ? this.#laterTime(clock, row, random) : this.#firstTime(clock, row, random);
      if (Number.isFinite(tick)) this.#set(row, column, this.#write(row, column, tick * unit));
    }
  }

  /** The cells that the time or an earlier row gives. */
  copies(row: NextRow): void {
    for (const lookUp of this.#lookUps) lookUp(row);
    for (const { column, source } of this.memory.spec.repeats) {
      if (row.cells[source] === LABELS.drawn || this.isComputed(column)) continue;
      const entry = row.past.sourceOf(row.cells[source] as RepeatSource, column, row.meanings);
      row.isBent ||= !entry;
      if (!entry || row.meanings[column] === null || row.isSet[column]) continue;
      // The columns that it determines repeat with it.
      const { columns = [] } = this.model.codecOf(column) ?? {};
      for (const position of columns[0] === column ? columns : [column]) {
        if (row.isSet[position]) continue;
        [row.cells[position], row.meanings[position]] = [entry.cells[position], entry.meanings[position]];
        row.isSet[position] = 1;
      }
    }
  }

  /**
   * Sets the quantities that follow from earlier ones, but for `given` ones. Returns whether any cell changed. A column
   * that a rule computes takes its change only if it is the `unsolved` one, as the end of a late period may be.
   */
  sums(row: NextRow, isGiven: (position: number) => boolean, unsolved = -1): boolean {
    let hasChanged = false;
    for (const sum of this.#sums) {
      const { column, change, offset, addends } = sum;
      if (change !== undefined && column !== unsolved && this.isComputed(column)) continue;
      const drawn = row.cells[column];
      const scale = this.model.codecOf(column)?.scale;
      const base = row.past.baseOf(sum, row.meanings);
      const isExact = change === undefined;
      // A special value, such as the zero of a reset, is no change from anything.
      const isSpecial = !isExact && addends.length === 0 && !row.isSet[column] && Number.isNaN(scale?.ordinary(drawn));
      if (isGiven(column) || typeof row.meanings[column] !== "number" || Number.isNaN(base) || isSpecial) continue;
      const value = base + (isExact ? offset : numberIn(row.meanings[change]));
      const [low, high] = scale?.range ?? [];
      const isOutside =
        row.left === undefined ? value < 0 && Number(low) >= 0 : scale?.settle(value, drawn) === undefined;
      row.isBent ||= Number.isNaN(value) || (isOutside && scale !== undefined && (!isExact || addends.length > 0));
      if (Number.isNaN(value)) continue;
      const isFree = !isExact && addends.length === 0 && low !== undefined && high !== undefined;
      const bounded = isFree && isOutside ? clamp(value, Math.min(low, base), Math.max(high, base)) : value;
      this.memory.set(row, column, this.#write(row, column, bounded));
      row.isSet[column] = 1;
      hasChanged ||= row.cells[column] !== drawn;
    }
    return hasChanged;
  }
}
