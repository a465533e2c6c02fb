/** Searches real histories for facts from row to row. */

import { countBy, indices, sum } from "../../base/arrays.js";
import { type Cell, cellAt, tally } from "../../table/column.js";
import { holdsDates } from "../../table/histories/order.js";
import type { Sequences } from "../../table/histories/rows.js";
import { isNumeric, isQuantity, isTemporal } from "../../table/quantity.js";
import { plainName, sqlString } from "../../table/sql-quoting.js";
import { isFaked, type TypedTable } from "../../table/typed.js";
import { isIgnored, isSignificant, leastEvidence } from "../evidence.js";
import { DAY } from "../quantities.js";
import {
  type Addend,
  type FactOf,
  type HistoryFact,
  isClose,
  type Meaning,
  type Meanings,
  numberIn,
  ORDER_TESTS,
  rowReader,
  sumOfAddends,
  TIME_PARTS,
  type TimePart,
} from "./facts.js";
import { findAddends, type Move } from "./sums.js";

export interface HistorySearch {
  /** The column that orders the rows. Rows in no order have no facts. */
  readonly order?: number;
  /** Columns that take no part, such as keys. */
  readonly skipped?: readonly number[];
  readonly ignoreFacts?: readonly string[];
}

/** A column with more levels than this has no allowed steps, and a number has none if it has more than a few values. */
const MOST_STEP_LEVELS = { category: 32, number: 12 };
/** Steps that no real row takes are ruled out only if the steps that occur once, and so the unseen ones, are this rare. */
const MOST_SINGLE_STEPS = 0.01;
/** A time decides a cell only if so many rows share each of its values on average. */
const ROWS_PER_TIME = 3;

const DURATIONS = { DAY, HOUR: 3_600_000, MINUTE: 60_000, SECOND: 1000, MILLISECOND: 1 };

const literalOf = (level: Meaning): string => (typeof level === "string" ? sqlString(level) : String(level ?? "NULL"));

/** Real histories as the meanings of their cells, and the columns that a search may use. */
export class RealHistories {
  readonly histories: readonly (readonly Meanings[])[];
  readonly positions: readonly number[];
  /** The columns with fake values, whose real cells no fact may hold. */
  readonly faked: readonly number[];
  readonly #addends = new Map<number, Addend[] | undefined>();

  constructor(
    readonly table: TypedTable,
    readonly sequences: Sequences,
    skipped: readonly number[] = [],
  ) {
    const { columns } = table;
    const { rows, starts } = sequences;
    const isModelled = (at: number): boolean => !isFaked(columns[at].schema) && columns[at].schema.type !== "ignore";
    this.positions = [...columns.keys()].filter((at) => isModelled(at) && !skipped.includes(at));
    this.faked = [...columns.keys()].filter((at) => isFaked(columns[at].schema) && !skipped.includes(at));
    const read = rowReader(table, [...this.positions, ...this.faked]);
    this.histories = Array.from(indices(starts.length - 1), (entity) =>
      Array.from(rows.subarray(starts[entity], starts[entity + 1]), read),
    );
  }

  typeOf(position: number) {
    return this.table.columns[position].schema.type;
  }

  /** Whether a column has so few values that the model takes them as levels. */
  hasFewLevels(position: number): boolean {
    const most = MOST_STEP_LEVELS[isQuantity(this.typeOf(position)) ? "number" : "category"];
    return !isTemporal(this.typeOf(position)) && tally(this.table.columns[position]).size <= most;
  }

  /** The rows with a value in `column` that come after one with a value in `base`. */
  *moves(column: number, base = column): Generator<Move> {
    for (const history of this.histories) {
      let last = Number.NaN;
      for (let i = 0; i < history.length; i++) {
        const change = numberIn(history[i][column]) - last;
        if (!Number.isNaN(change)) yield { row: history[i], before: history[i - 1], change };
        if (typeof history[i][base] === "number") last = numberIn(history[i][base]);
      }
    }
  }

  /** The cells that explain most of a number's changes, exactly or nearly. */
  addendsOf(column: number): Addend[] | undefined {
    if (!this.#addends.has(column) && isNumeric(this.typeOf(column))) {
      const others = this.positions.filter((at) => at !== column);
      const numbers = others.filter((at) => isNumeric(this.typeOf(at)));
      const categories = others.filter((at) => this.hasFewLevels(at));
      this.#addends.set(column, findAddends([...this.moves(column)], numbers, categories));
    }
    return this.#addends.get(column);
  }
}

class FactSearch {
  readonly #shares = new Map<number, Map<Meaning, number>>();

  constructor(
    private readonly real: RealHistories,
    private readonly order: number,
  ) {}

  #name(position: number, isPrevious?: boolean): string {
    const name = plainName(this.real.table.columns[position].name);
    return isPrevious ? `previous(${name})` : name;
  }

  /** The chance that a random row differs from a value. */
  #differs(column: number, value: Meaning): number {
    const { histories, sequences } = this.real;
    const counts = this.#shares.get(column) ?? countBy(histories.flat(), (row) => [row[column], 1]);
    this.#shares.set(column, counts);
    return 1 - (counts.get(value) ?? 0) / sequences.rows.length;
  }

  calendar(column: number, part: TimePart): HistoryFact | undefined {
    const { real, order } = this;
    const { rows: numbers, starts } = real.sequences;
    const firsts = new Map<number, { meaning: Meaning; cell: Cell; entity: number }>();
    const shared: Meaning[] = [];
    let rows = 0;
    for (const [entity, history] of real.histories.entries()) {
      for (const [place, row] of history.entries()) {
        if (typeof row[order] !== "number") continue;
        const key = TIME_PARTS[part](row[order]);
        const first = firsts.get(key);
        if (first && first.meaning !== row[column]) return undefined;
        const cell = cellAt(real.table.columns[column], numbers[starts[entity] + place]);
        if (!first) firsts.set(key, { meaning: row[column], cell, entity });
        // An entity's rows of one day may agree because they are that entity's.
        else if (first.entity !== entity || !["day", "value"].includes(part)) shared.push(first.meaning);
        rows++;
      }
    }
    if (shared.length < (ROWS_PER_TIME - 1) * firsts.size) return undefined;
    const byChance = sum(shared.map((meaning) => this.#differs(column, meaning)));
    const text = `${this.#name(column)} depends only on ${part === "value" ? "" : `the ${part} of `}${this.#name(order)}`;
    const cells = [...firsts].map(([key, { cell }]): [number, Cell] => [key, cell]).sort((a, b) => a[0] - b[0]);
    return { kind: "calendar", column, base: order, part, cells, text, rows, byChance };
  }

  same(column: number, base: number): HistoryFact | undefined {
    const { histories } = this.real;
    if (histories.some((rows) => rows.some((row, i) => i > 0 && row[column] !== rows[i - 1][base]))) return undefined;
    const chances = histories.flatMap((rows) => rows.slice(1).map((row) => this.#differs(base, row[column])));
    const text = `${this.#name(column)} = ${this.#name(base, true)}`;
    return { kind: "same", column, base, text, rows: chances.length, byChance: sum(chances) };
  }

  /** A number is compared with the last one that is not null, which `previous` alone does not say. */
  #skipping(base: number): string {
    return this.#differs(base, null) < 1 ? ", skipping nulls" : "";
  }

  #addendText({ column, previous, factor, by }: Addend): string {
    const hasNulls = this.#differs(column, null) < 1;
    const name = hasNulls ? `coalesce(${this.#name(column, previous)}, 0)` : this.#name(column, previous);
    if (!by?.factors.length)
      return `${factor < 0 ? "-" : "+"} ${Math.abs(factor) === 1 ? "" : `${Math.abs(factor)} * `}${name}`;
    const test = (level: Meaning): string =>
      `${this.#name(by.column)} ${level === null ? "IS" : "="} ${literalOf(level)}`;
    const cases = by.factors.map(([level, own]) => `WHEN ${test(level)} THEN ${own}`);
    return `+ ${name} * CASE ${cases.join(" ")} ELSE ${factor} END`;
  }

  #offsetText(column: number, offset: number): string {
    const size = Math.abs(offset);
    const [unit, length] = Object.entries(DURATIONS).find(([, each]) => size % each === 0) ?? ["MILLISECOND", 1];
    const amount = isTemporal(this.real.typeOf(column)) ? `INTERVAL ${size / length} ${unit}` : size;
    return `${offset < 0 ? "-" : "+"} ${amount}`;
  }

  sum(column: number, base: number, addends: Addend[] = []): HistoryFact | undefined {
    let [offset, rows, byChance]: [number | undefined, number, number] = [addends.length > 0 ? 0 : undefined, 0, 0];
    for (const { row, before, change } of this.real.moves(column, base)) {
      const [value, added] = [numberIn(row[column]), sumOfAddends(addends, row, before)];
      offset ??= Number(change.toPrecision(12));
      if (!isClose(change, added + offset, Math.abs(value) + Math.abs(change))) return undefined;
      rows++;
    }
    if (offset === undefined) return undefined;
    for (const { row } of this.real.moves(column, base)) byChance += this.#differs(column, row[column]);
    const firsts = this.real.histories.flatMap(([row]) => (typeof row?.[column] === "number" ? [row] : []));
    const fromZero =
      addends.length > 0 &&
      firsts.length > 0 &&
      firsts.every((row) => isClose(numberIn(row[column]), sumOfAddends(addends, row, undefined)));
    const start = fromZero ? `coalesce(${this.#name(base, true)}, 0)` : this.#name(base, true);
    const terms = [start, ...addends.map((addend) => this.#addendText(addend))];
    if (offset !== 0) terms.push(this.#offsetText(column, offset));
    const text = `${this.#name(column)} = ${terms.join(" ")}${this.#skipping(base)}`;
    return { kind: "sum", column, base, addends, offset, fromZero, text, rows, byChance };
  }

  /** A value that never falls or never rises, or with another `base` periods that never overlap. */
  ordering(column: number, base: number): HistoryFact | undefined {
    const { real } = this;
    let tests = Object.keys(ORDER_TESTS) as FactOf<"order">["is"][];
    const changes: number[] = [];
    for (const { change } of real.moves(column, base)) {
      tests = tests.filter((is) => ORDER_TESTS[is](change, 0) && (base === column || is[0] === ">"));
      if (tests.length === 0) return undefined;
      changes.push(change);
    }
    // In a random order half of the changes would have the other sign.
    let byChance = changes.filter((change) => change !== 0).length / 2;
    if (base !== column) {
      const lengths = real.histories.flat().map((row) => numberIn(row[base]) - numberIn(row[column]));
      if (lengths.some((length) => length < 0)) return undefined;
      // By chance a period would be as long as that of some other row.
      const otherLength = (i: number): number => lengths[(i + (lengths.length >> 1)) % lengths.length];
      byChance = [...real.moves(column)].filter(({ change }, i) => change < otherLength(i)).length;
    }
    const [is] = tests;
    const text = `${this.#name(column)} ${is} ${this.#name(base, true)}${this.#skipping(base)}`;
    return { kind: "order", column, base, is, text, rows: changes.length, byChance };
  }

  steps(column: number): HistoryFact | undefined {
    const { histories, sequences } = this.real;
    const levels = [...new Set(histories.flat().map((row) => row[column]))];
    levels.sort((a, b) =>
      typeof a === typeof b && a !== null && b !== null ? (a < b ? -1 : 1) : typeof a < typeof b ? -1 : 1,
    );
    // One more state stands for the start and the end of a history.
    const edge = levels.length;
    const counts = Array.from(indices(edge + 1), () => new Float64Array(edge + 1));
    for (const history of histories.filter(({ length }) => length > 0)) {
      const path = [edge, ...history.map((row) => levels.indexOf(row[column])), edge];
      for (let i = 1; i < path.length; i++) counts[path[i - 1]][path[i]]++;
    }
    const totals = counts.map(sum);
    const all = sum(totals);
    const unseen = counts.flatMap((next, from) =>
      [...next.keys()].flatMap((to) =>
        next[to] > 0 || from + to === 2 * edge ? [] : (totals[from] * totals[to]) / all,
      ),
    );
    const singles = sum(counts.map((next) => next.filter((count) => count === 1).length));
    if (Math.max(0, ...unseen) < leastEvidence(unseen.length) || singles > MOST_SINGLE_STEPS * all) return undefined;
    const flags = (seen: ArrayLike<number>): string => levels.map((_, code) => Number(seen[code] > 0)).join("");
    const [first, last] = [flags(counts[edge]), flags(counts.map((next) => next[edge]))];
    const next = counts.slice(0, edge).map(flags);
    const text = `${this.#name(column)} takes only the first, next and last steps that real histories take`;
    return {
      kind: "steps",
      column,
      levels,
      first,
      next,
      last,
      text,
      rows: sequences.rows.length,
      byChance: sum(unseen),
    };
  }

  /** A column's candidates in groups. The first that holds in a group counts, and one that sets the cell ends the search. */
  *candidates(column: number): Generator<(() => HistoryFact | undefined)[]> {
    const { real, order } = this;
    const type = real.typeOf(column);
    const classOf = (at: number): string => (isNumeric(real.typeOf(at)) ? "number" : real.typeOf(at));
    const bases = [column, ...real.positions.filter((at) => at !== column && classOf(at) === classOf(column))];
    if (column !== order) {
      const parts = holdsDates(real.table.columns[order])
        ? (Object.keys(TIME_PARTS) as TimePart[])
        : ["value" as const];
      yield parts.map((part) => () => this.calendar(column, part));
    }
    yield bases.map((base) => () => this.same(column, base));
    if (isQuantity(type)) {
      yield bases.map((base) => () => this.sum(column, base));
      const addends = column === order ? undefined : real.addendsOf(column);
      if (addends) yield [() => this.sum(column, column, addends)];
      yield [...bases.slice(1), ...(column === order ? [] : [column])].map((base) => () => this.ordering(column, base));
    }
    if (column !== order && real.hasFewLevels(column)) yield [() => this.steps(column)];
  }
}

/** The facts of some real histories, and whether a schema switches each off. */
export function searchHistoryFacts(
  real: RealHistories,
  { order, ignoreFacts }: HistorySearch,
): { kept: HistoryFact[]; ignored: HistoryFact[] } {
  const found = { kept: [] as HistoryFact[], ignored: [] as HistoryFact[] };
  if (order === undefined) return found;
  const search = new FactSearch(real, order);
  const tried = real.positions.length * (3 * real.positions.length + Object.keys(TIME_PARTS).length);
  for (const column of real.positions) {
    for (const group of search.candidates(column)) {
      let fact: HistoryFact | undefined;
      for (const candidate of group) {
        fact = candidate();
        if (fact && isSignificant(fact, tried)) break;
        fact = undefined;
      }
      if (!fact) continue;
      found[isIgnored(fact.text, ignoreFacts) ? "ignored" : "kept"].push({
        ...fact,
        byChance: Math.round(fact.byChance),
      });
      if (fact.kind !== "order") break;
    }
  }
  return found;
}

/** The facts from row to row of a real table. `rowsBreaking` counts their violations in any table like it. */
export function findHistoryFacts(table: TypedTable, sequences: Sequences, search: HistorySearch): HistoryFact[] {
  return searchHistoryFacts(new RealHistories(table, sequences, search.skipped), search).kept;
}
