/** Studies a real table's histories, and decides how each cell is drawn: as it is, as a change, or as a repeat. */

import { countBy, indices, mean, pushTo, subsample, sum } from "../../base/arrays.js";
import { normalScore } from "../../base/normal.js";
import type { Run } from "../../base/run.js";
import { type HistoryFact, type Meaning, numberIn, sumOfAddends } from "../../constraints/history/facts.js";
import { RealHistories, searchHistoryFacts } from "../../constraints/history/find.js";
import { fitNumberSpelling, quantitiesOf } from "../../constraints/quantities.js";
import type { Heading } from "../../expression/bind.js";
import { keptCells } from "../../pii/kept.js";
import { type Cell, cellAt } from "../../table/column.js";
import type { ColumnType } from "../../table/column-schema.js";
import { holdsDates } from "../../table/histories/order.js";
import type { Sequences } from "../../table/histories/rows.js";
import { isNumeric, isQuantity } from "../../table/quantity.js";
import type { TypedTable } from "../../table/typed.js";
import { findEras } from "./eras.js";
import { type Entry, type HistoryRow, Memory, Past } from "./memory.js";
import {
  type ChangeSpec,
  type FeatureSpec,
  type HistorySpec,
  type RepeatSource,
  SOURCES,
  type Timing,
} from "./spec.js";
import { type Arrival, findKind, refineTiming, roughTiming, spreadOf } from "./study-time.js";

export interface HistoryStudy {
  /** The table's columns so far. Those that the study adds come after them. */
  readonly table: TypedTable;
  readonly parent: TypedTable;
  readonly parentOf: Int32Array;
  readonly sequences: Sequences;
  readonly order?: number;
  /** A column that numbers each entity's rows. */
  readonly counter?: number;
  /** The columns that are set in another way: keys, copies, totals and hidden ones. */
  readonly skipped: readonly number[];
  /** The declared rules that call `previous`, and the columns that those compute. */
  readonly rules: readonly string[];
  readonly computed: readonly number[];
  readonly ignoreFacts?: readonly string[];
}

export interface StudiedHistory {
  readonly spec: HistorySpec;
  readonly hidden: readonly { readonly type: ColumnType; readonly cells: readonly Cell[] }[];
  /** The facts that a schema switches off. */
  readonly ignored: readonly HistoryFact[];
}

/** A number is drawn as its change if that is at most this share of the distance between two random values. */
const PERSISTENT = 0.35;
/** A value with this share of the rows is drawn exactly anyway, and has a flag in the context. */
const FREQUENT = 0.1;
/** A source of repeats must explain this share of the rows, and so many times what chance would. */
const LEAST_REPEATS = { share: 0.03, lift: 3 };
const MOST_FLAGS = 16;
/** A category gets a flag, and a time a mean, only if it has so many rows. */
const FEWEST_ROWS = 10;
const KNOTS = 24;
const MOST_PROFILE_NUMBERS = 300_000;
/** Histories this long, as seen by a typical row, also get a mean that fades slowly. */
const LONG = 60;

class Student {
  readonly spec: HistorySpec;
  readonly columns: Heading[];
  readonly real: RealHistories;

  constructor(private readonly study: HistoryStudy) {
    const { table, sequences, order, skipped, rules } = study;
    this.columns = [...table.columns];
    this.real = new RealHistories(
      table,
      sequences,
      skipped.filter((position) => position !== order),
    );
    const empty = {
      facts: [],
      changes: [],
      repeats: [],
      eras: [],
      spellings: [],
      alike: [],
      features: [],
      rates: [],
      profile: [],
    };
    this.spec = { order, rules: [...rules], ...empty };
  }

  #hide(type: ColumnType): number {
    return this.columns.push({ name: "", schema: { type, nulls: [] } }) - 1;
  }

  /** Passes every history through the spec as it stands. `visit` sees each row before it joins its history. */
  replay(visit?: (row: HistoryRow, past: Past) => void, keep?: (entry: Entry, row: number) => void): void {
    const { table, parent, parentOf } = this.study;
    const { rows, starts } = this.study.sequences;
    const memory = new Memory(this.spec, this.columns);
    const anchor = this.spec.timing?.anchor;
    const anchors = anchor && quantitiesOf(parent.columns[anchor.column]);
    for (let entity = 0; entity + 1 < starts.length; entity++) {
      const past = new Past(memory, memory.clock?.tickOf(anchors?.[parentOf[rows[starts[entity]]]]));
      for (const at of rows.subarray(starts[entity], starts[entity + 1])) {
        const row = memory.rowOf(this.columns.map((_, i) => (table.columns[i] ? cellAt(table.columns[i], at) : null)));
        visit?.(row, past);
        const entry = past.push(row);
        keep?.(entry, at);
      }
    }
  }

  /** The parent's date that the starts of histories lie closest after. */
  #findAnchor({ column, unit }: Timing): Timing["anchor"] {
    const { table, parent, parentOf } = this.study;
    const { rows, starts } = this.study.sequences;
    if (!holdsDates(table.columns[column])) return undefined;
    const firsts = [...starts.filter((start, entity) => start < starts[entity + 1])].map((start) => rows[start]);
    const times = firsts.map((row) => quantitiesOf(table.columns[column])[row]);
    const spreads = parent.columns.map((own) => {
      if (!holdsDates(own)) return Number.POSITIVE_INFINITY;
      const gaps = firsts.map((row, i) => times[i] - Math.floor(quantitiesOf(own)[parentOf[row]] / unit) * unit);
      const isBound = gaps.every((gap) => !(gap < 0)) && 2 * gaps.filter((gap) => gap >= 0).length > gaps.length;
      return isBound ? spreadOf(gaps) : Number.POSITIVE_INFINITY;
    });
    const least = Math.min(...spreads);
    return Number.isFinite(least) ? { column: spreads.indexOf(least), isOrigin: least < spreadOf(times) } : undefined;
  }

  studyTime(column: number, drawn: readonly number[]): void {
    const { spec } = this;
    const next = this.columns.length;
    const rough = roughTiming(this.real, column, { step: next, gap: next + 1, start: next + 2 });
    if (!rough) return;
    for (const type of ["category", "integer", "integer"] as const) this.#hide(type);
    const follows = spec.facts.find((fact) => fact.column === column && "base" in fact && fact.base !== column);
    const after = follows && "base" in follows ? follows.base : undefined;
    spec.timing = { ...rough, after, anchor: this.#findAnchor(rough) };
    const arrivals: Arrival[] = [];
    this.replay(({ meanings }, past) => {
      const tick = Math.round(numberIn(meanings[column]) / rough.unit);
      if (!Number.isNaN(tick)) arrivals.push({ tick, meanings, moments: past.momentsFor(meanings) });
    });
    spec.kind = findKind(arrivals, spec.alike);
    spec.timing = refineTiming(spec.timing, arrivals, spec.kind, drawn);
  }

  #valuesOf(column: number): number[] {
    return this.real.histories.flatMap((rows) => rows.map((row) => numberIn(row[column]))).filter(Number.isFinite);
  }

  /** How a quantity is drawn as a change, if that is easier to learn than its value. */
  #findChange(column: number, ignored: readonly HistoryFact[]): Omit<ChangeSpec, "change"> | undefined {
    const { real, spec } = this;
    const plain = { column, base: column, addends: [], fromZero: false };
    const addends = ignored.some((fact) => fact.column === column) ? undefined : real.addendsOf(column);
    if (addends) {
      const firsts = real.histories.flatMap(([row]) => (typeof row?.[column] === "number" ? [row] : []));
      const fromZero = mean(firsts.map((row) => Number(row[column] === sumOfAddends(addends, row, undefined)))) > 0.5;
      return { ...plain, addends, fromZero };
    }
    if (real.hasFewLevels(column)) return undefined;
    const ordering = spec.facts.find((fact) => fact.column === column && fact.kind === "order");
    if (ordering?.kind === "order" && ordering.base !== column) return { ...plain, base: ordering.base };
    const values = this.#valuesOf(column);
    const time = spec.timing?.calendar && holdsDates(real.table.columns[column]) ? spec.timing.column : undefined;
    const changes = [...real.moves(column)].map(({ change }) => change);
    if (time !== undefined) {
      const lags = real.histories.flatMap((rows) => rows.map((row) => numberIn(row[column]) - numberIn(row[time])));
      if (spreadOf(lags) < Math.min(PERSISTENT * spreadOf(values), spreadOf(changes) + 1))
        return { column, addends: [{ column: time, factor: 1 }], fromZero: false };
    }
    if (ordering) return plain;
    // Adding a change would miss the few values of a column such as a tariff.
    const counts = [...countBy(values, (value) => [value, 1]).values()].sort((a, b) => b - a);
    if (sum(counts.slice(0, 5)) > values.length / 2) return undefined;
    const distances = values.map((value, i) => Math.abs(value - values[(i + (values.length >> 1)) % values.length]));
    return changes.length > 0 && mean(changes.map(Math.abs)) < PERSISTENT * mean(distances) ? plain : undefined;
  }

  studyChanges(columns: readonly number[], ignored: readonly HistoryFact[]): void {
    for (const column of columns.filter((at) => isQuantity(this.real.typeOf(at)))) {
      const change = this.#findChange(column, ignored);
      if (change) this.spec.changes.push({ ...change, change: this.#hide("number") });
    }
  }

  /** A source is kept if it often has a row's value, where the sources before it do not, and chance seldom would. */
  studyRepeats(columns: readonly number[]): void {
    const { spec, real } = this;
    if (columns.length === 0) return;
    const rows = real.histories.flat();
    const counts = columns.map((column) => countBy(rows, (row) => [row[column], 1]));
    const tallies = columns.map(() => SOURCES.map(() => ({ hits: 0, byChance: 0 })));
    const scratch = this.#hide("category");
    spec.repeats = columns.map((column) => ({ column, sources: [], source: scratch }));
    let later = 0;
    this.replay(({ meanings }, past) => {
      later += Number(past.last !== undefined);
      for (const [i, column] of columns.entries()) {
        for (const [j, source] of SOURCES.entries()) {
          const value = past.sourceOf(source, column, meanings)?.meanings[column];
          const share = (counts[i].get(value ?? null) ?? 0) / rows.length;
          if (value === undefined || (share >= FREQUENT && isQuantity(real.typeOf(column)))) continue;
          tallies[i][j].byChance += share;
          if (value !== meanings[column]) continue;
          tallies[i][j].hits++;
          break;
        }
      }
    });
    this.columns.pop();
    spec.repeats = columns.flatMap((column, i) => {
      const isUseful = (_: RepeatSource, j: number): boolean => {
        const { hits, byChance } = tallies[i][j];
        return hits >= Math.max(FEWEST_ROWS, LEAST_REPEATS.share * later, LEAST_REPEATS.lift * byChance);
      };
      const sources = SOURCES.filter(isUseful);
      return sources.length > 0 ? { column, sources, source: this.#hide("category") } : [];
    });
  }

  #featureOf(column: number, meanings: readonly Meaning[], times: readonly number[]): FeatureSpec[] {
    const heading = this.columns[column];
    const counts = [...countBy(meanings, (meaning) => [meaning, 1])].sort((a, b) => b[1] - a[1]);
    if (counts.length < 2) return [];
    const isScored = isQuantity(heading.schema.type) && counts.length > 4;
    const isFlagged = ([meaning, count]: [Meaning, number]): boolean =>
      count >= FEWEST_ROWS && (!isScored || meaning === null || count >= FREQUENT * meanings.length);
    const levels = counts
      .filter(isFlagged)
      .map(([meaning]) => meaning)
      .slice(0, counts.length === 2 ? 1 : MOST_FLAGS);
    const isRelative = this.spec.timing?.calendar !== undefined && ["date", "datetime"].includes(heading.schema.type);
    const valueAt = (meaning: Meaning, row: number): number =>
      isScored && !levels.includes(meaning) ? numberIn(meaning) - (isRelative ? times[row] : 0) : Number.NaN;
    const values = Float64Array.from(meanings, valueAt).filter(Number.isFinite).sort();
    const scores = new Map<number, number[]>();
    for (let knot = 0; knot < KNOTS && values.length > 0; knot++)
      pushTo(scores, values[Math.floor(((knot + 0.5) * values.length) / KNOTS)], normalScore((knot + 0.5) / KNOTS));
    const knots = [...scores].map(([value, own]): [number, number] => [value, Number(mean(own).toFixed(3))]);
    return [{ column, levels, knots, isRelative }];
  }

  /** Takes every real row with its hidden columns. */
  studyFeatures(rows: readonly HistoryRow[]): void {
    const { spec, real } = this;
    const some = subsample(rows, 50_000);
    const times = some.map(({ meanings }) => numberIn(meanings[spec.timing?.column ?? -1]));
    const seen = [
      ...real.positions.filter((position) => position !== spec.order),
      ...(spec.timing?.steps.length ? [spec.timing.hidden.step] : []),
      ...spec.changes.map(({ change }) => change),
      ...spec.repeats.map(({ source }) => source),
    ];
    spec.features = seen.flatMap((column) =>
      this.#featureOf(
        column,
        some.map(({ meanings }) => meanings[column]),
        times,
      ),
    );
    const typical = sum(real.histories.map(({ length }) => length ** 2)) / rows.length;
    spec.rates = [0.3, ...(typical > LONG ? [0.05] : []), 0];
  }

  /** What entities have in common at one time, such as a holiday, if most rows share their time with many. */
  studyProfile(): void {
    const { spec } = this;
    if (!spec.timing || this.real.histories.length < FEWEST_ROWS) return;
    // Where the next time is not known, a row sees the mean at the last one, of which its own past must be a small part.
    const fewest = spec.timing.isExpected ? FEWEST_ROWS : 3 * FEWEST_ROWS;
    const byTick = new Map<number, Float32Array[]>();
    this.replay(undefined, ({ tick, features }) => pushTo(byTick, tick, features));
    const shared = [...byTick].filter(([tick, rows]) => rows.length >= fewest && !Number.isNaN(tick));
    const width = shared[0]?.[1][0].length ?? 0;
    const covered = sum(shared.map(([, rows]) => rows.length));
    if (2 * covered < this.study.sequences.rows.length || shared.length * width > MOST_PROFILE_NUMBERS) return;
    const meansOf = (rows: Float32Array[]): number[] =>
      Array.from(indices(width), (i) => Number(mean(rows.map((features) => features[i])).toFixed(2)) + 0);
    spec.profile = shared.sort((a, b) => a[0] - b[0]).map(([tick, rows]) => [tick, meansOf(rows)]);
  }
}

export async function studyHistory(study: HistoryStudy, run: Run): Promise<StudiedHistory> {
  const { table, order, counter, computed, ignoreFacts } = study;
  const student = new Student(study);
  const { spec, real } = student;
  const { kept: facts, ignored } = searchHistoryFacts(real, { order, ignoreFacts });
  spec.facts = facts.filter(({ column }) => !computed.includes(column) && column !== counter);

  await run.pause();
  const isSet = (position: number): boolean =>
    spec.facts.some(({ column, kind }) => column === position && kind !== "order" && kind !== "steps");
  const drawn = real.positions.filter((at) => at !== order && !computed.includes(at) && !isSet(at));
  spec.alike = drawn.filter((position) => !isQuantity(real.typeOf(position)) && real.hasFewLevels(position));
  const numbers = real.positions.filter((position) => isNumeric(real.typeOf(position)));
  spec.spellings = numbers.map((position) => [position, fitNumberSpelling(table.columns[position])]);
  if (order !== undefined && order !== counter) student.studyTime(order, drawn);
  await run.pause();
  student.studyChanges(drawn, ignored);
  const unchanged = drawn.filter((at) => !real.hasFewLevels(at) && !spec.changes.some(({ column }) => column === at));
  student.studyRepeats([...unchanged, ...real.faked]);

  const kept = new Map(real.faked.map((at) => [at, new Set<Meaning>(keptCells(table.columns[at]).map(String))]));
  const isShown = (column: number, value: Meaning): boolean => kept.get(column)?.has(value) ?? true;
  if (spec.timing) spec.eras = findEras(real.histories, spec.timing.column, [...drawn, ...real.faked], isShown);

  await run.pause();
  const rows = new Array<HistoryRow>(table.rowCount);
  student.replay(undefined, (entry, row) => {
    rows[row] = entry;
  });
  student.studyFeatures(rows);
  student.studyProfile();
  const hidden = [...student.columns.entries()]
    .slice(table.columns.length)
    .map(([position, { schema }]) => ({ type: schema.type, cells: rows.map(({ cells }) => cells[position]) }));
  return { spec, hidden, ignored };
}
