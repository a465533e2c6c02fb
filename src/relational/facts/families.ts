/** Searches for facts about a parent's children as a whole. Each is a rule on a count. */

import { countCodes, indices, sum } from "../../base/arrays.js";
import type { FactEvidence } from "../../constraints/constraint.js";
import { leastEvidence, NEAR_SHARE } from "../../constraints/evidence.js";
import { type Cell, cellAt } from "../../table/column.js";
import { plainReader } from "../../table/quantity.js";
import { nullTest, parseBoolean, parseNumber } from "../../table/spelling.js";
import { plainName, sqlString } from "../../table/sql-quoting.js";
import type { TypedColumn } from "../../table/typed.js";
import type { Link, Relation } from "../relation.js";

export interface FamilyFact {
  /** The parent's column that decides, or the child's column that tells its kind. */
  readonly column: number;
  readonly sql: string;
  readonly evidence: FactEvidence;
}

/** A way to tell a table's rows apart: by a column's few values, or by whether it is null. */
export interface States {
  readonly column: number;
  /** Each row's state, or -1 for a null among values. */
  readonly stateOf: Int32Array;
  readonly size: number;
  /** SQL for being in one of some states or, if negated, in another. */
  test(states: readonly number[], isNegated?: boolean): string;
}

/** An integer with more values than these is a measurement, and not a state. */
const MOST_NUMBERED_STATES = 12;
/** A fact spells out no value that fewer rows have. */
const FEWEST_ROWS = 5;

function literalOf({ schema }: TypedColumn, cell: Cell): string | undefined {
  if (schema.type === "category") return sqlString(String(cell));
  const value = schema.type === "boolean" ? parseBoolean(cell) : parseNumber(plainReader(schema)(cell));
  return value === undefined || Number.isNaN(value) ? undefined : String(value);
}

/** The states of a table's columns, but for its keys and the `skipped` ones. */
export function statesOf({ name: table, real, isKey }: Relation, skipped: readonly number[]): States[] {
  return real.columns.flatMap((own, column): States[] => {
    const { type } = own.schema;
    if (isKey(column) || skipped.includes(column) || type === "ignore") return [];
    const name = `${plainName(table)}.${plainName(own.name)}`;
    const isNull = nullTest(own.schema);
    const nulls = Int32Array.from(own.codes, (_, row) => Number(isNull(cellAt(own, row))));
    const nullTestOf: States["test"] = ([state], isNegated = false) =>
      `${name} IS ${(state === 1) === isNegated ? "NOT " : ""}NULL`;
    const all: States[] = nulls.includes(1) ? [{ column, stateOf: nulls, size: 2, test: nullTestOf }] : [];
    if (
      !(type === "category" || type === "boolean" || (type === "integer" && own.cells.length <= MOST_NUMBERED_STATES))
    )
      return all;
    const spelt = own.cells.map((cell) => (isNull(cell) ? undefined : literalOf(own, cell)));
    const literals = [...new Set(spelt.flatMap((literal) => literal ?? []))].sort();
    const places = new Map<string | undefined, number>(literals.map((literal, state) => [literal, state]));
    const test: States["test"] = (states, isNegated = false) => {
      const listed = states.map((state) => literals[state]);
      if (type === "boolean") return (listed[0] === "true") === isNegated ? `NOT ${name}` : name;
      if (listed.length === 1) return `${name} ${isNegated ? "<>" : "="} ${listed[0]}`;
      return `${name} ${isNegated ? "NOT " : ""}IN (${listed.join(", ")})`;
    };
    const stateOf = Int32Array.from(own.codes, (code) => places.get(spelt[code]) ?? -1);
    return [...all, { column, stateOf, size: literals.length, test }];
  });
}

/**
 * The states of a parent that decide whether it has children. `count` is the SQL for their number, and `candidates` the
 * states that the whole search tries.
 */
export function findParticipationFacts(link: Link, states: States, count: string, candidates: number): FamilyFact[] {
  const { column, stateOf, size, test } = states;
  const counts = link.childCounts();
  const [childless, withChildren] = [false, true].map((has) =>
    countCodes(
      stateOf.map((state, row) => (counts[row] > 0 === has ? state : -1)),
      size,
    ),
  );
  const rows = sum(childless) + sum(withChildren);
  const share = sum(withChildren) / rows;
  const weigh = (none: number, some: number, brokenBy = 0): FactEvidence => ({
    rows: none + some,
    byChance: none * share + some * (1 - share),
    surprise: -none * Math.log(1 - share) - some * Math.log(share),
    ...(brokenBy > 0 && { brokenBy }),
  });
  if (!(share > 0 && share < 1)) return [];
  const all = [...indices(size)];
  const rowsIn = (some: readonly number[]): number => sum(some.map((state) => childless[state] + withChildren[state]));
  const [none, some] = [false, true].map((has) =>
    all.filter((state) => withChildren[state] > childless[state] === has),
  );
  const brokenBy = sum(all.map((state) => Math.min(childless[state], withChildren[state])));
  const isCommon = (side: readonly number[]): boolean => side.every((state) => rowsIn([state]) >= FEWEST_ROWS);
  const [listed] = [some, none].filter(isCommon).sort((a, b) => a.length - b.length);
  const whole = weigh(rowsIn(none), rowsIn(some), brokenBy);
  // Each state could have gone to either side.
  const surprise = whole.surprise - size * Math.LN2;
  const facts: FamilyFact[] = [];
  if (
    listed?.length > 0 &&
    listed.length < size &&
    brokenBy <= NEAR_SHARE * rows &&
    surprise >= leastEvidence(candidates)
  ) {
    const isFlag = link.parent.real.columns[column].schema.type === "boolean" && !test(listed).endsWith("NULL");
    const isNegated = isFlag && test(listed).startsWith("NOT ");
    const [state, children] = [test(listed, isNegated), `${count} ${(listed === some) === isNegated ? "=" : ">"} 0`];
    facts.push({ column, sql: `${isFlag ? state : `(${state})`} = (${children})`, evidence: { ...whole, surprise } });
    if (brokenBy === 0) return facts;
  }
  for (const has of [false, true]) {
    const weighOwn = (own: number): FactEvidence => (has ? weigh(0, own) : weigh(own, 0));
    const pure = all.filter(
      (state) =>
        (has ? childless : withChildren)[state] === 0 &&
        isCommon([state]) &&
        weighOwn(rowsIn([state])).surprise >= leastEvidence(candidates),
    );
    const sql = (): string => `${test(pure, true)} OR ${count} ${has ? ">" : "="} 0`;
    if (pure.length > 0) facts.push({ column, sql: sql(), evidence: weighOwn(rowsIn(pure)) });
  }
  return facts;
}

/** The states that exactly one child of each parent is in, as an account has one owner. Childless parents may have none. */
export function findSingleChildFacts(link: Link, { column, stateOf, size, test }: States, count: string): FamilyFact[] {
  const { parentOf } = link;
  const counts = link.childCounts();
  const families = counts.filter((children) => children > 0);
  const linked = stateOf.map((state, row) => (parentOf[row] >= 0 ? state : -1));
  return [...countCodes(linked, size)].flatMap((rows, state): FamilyFact[] => {
    if (rows < FEWEST_ROWS || Math.abs(rows - families.length) > NEAR_SHARE * families.length) return [];
    const own = countCodes(
      parentOf.map((parent, row) => (linked[row] === state ? parent : -1)),
      counts.length,
    );
    const brokenBy = own.filter((found, parent) => counts[parent] > 0 && found !== 1).length;
    const share = rows / sum(families);
    const chances = Float64Array.from(families, (children) => children * share * (1 - share) ** (children - 1));
    const evidence = {
      rows: families.length,
      byChance: families.length - sum(chances),
      surprise: -sum(chances.map(Math.log)),
      ...(brokenBy > 0 && { brokenBy }),
    };
    const exception = families.length < counts.length ? ` OR ${count} = 0` : "";
    return [{ column, sql: `${count} FILTER (WHERE ${test([state])}) = 1${exception}`, evidence }];
  });
}
