/** Finding the orderings, sums, products and bands that hold in all real rows. */

import { indices, sum } from "../../base/arrays.js";
import { Random } from "../../base/random.js";
import { Run } from "../../base/run.js";
import { MOST_MEASURES } from "../../codec/dependence.js";
import { decimalsOf } from "../../codec/precision.js";
import { plainName } from "../../expression/algebra.js";
import { momentsOf } from "../../ml/statistics.js";
import { mapCells } from "../../table/column.js";
import { sqlString } from "../../table/duckdb.js";
import { isNumeric, isQuantity, quantityReader } from "../../table/quantity.js";
import { nullTest, parseBoolean } from "../../table/spelling.js";
import type { TypedColumn, TypedTable } from "../../table/typed.js";
import { type Evidence, isIgnored } from "../evidence.js";
import { findViolations, readRules } from "../kinds/rule.js";

export interface SuggestedRule extends Evidence {
  sql: string;
  /** Whether it is kept by default: the evidence is ample, and its columns seem to measure the same thing. */
  kept: boolean;
  /** Present if it would be kept, but a schema's `ignoreFacts` names it. */
  ignored?: true;
}

export interface SearchSettings {
  /** The positions of columns about which nothing is to be found. */
  readonly hidden?: readonly number[];
  /** The facts that a schema switches off. */
  readonly ignoreFacts?: readonly string[];
}

/** So many rows would break a rule by chance, for it to be suggested, and for it to be kept. */
const SUGGESTIVE = 5;
const AMPLE = 30;
const MOST_RULES = 60;
/** Sums of any three columns are looked for in tables of up to this many numbers. Neighbours are summed in any table. */
const MOST_FOR_TRIPLES = 40;
const LONGEST_RUN = 24;
const PROBES = 12;

interface Quantity {
  readonly name: string;
  readonly kind: "number" | "date" | "time";
  /** Whether it is a number with fractions. */
  readonly isMeasure: boolean;
  /** NaN where there is none. */
  readonly values: Float64Array;
}

interface Candidate {
  readonly sql: string;
  readonly rows: number;
  readonly evidence: number;
  /** Whether it may be an accident of the columns' units, however many rows it holds in. */
  readonly isDoubtful?: boolean;
}

/** Undefined for a column that is no quantity, or is constant. */
function asQuantity(column: TypedColumn): Quantity | undefined {
  const { type } = column.schema;
  if (!isQuantity(type)) return undefined;
  const values = mapCells(column, quantityReader(column.schema));
  const first = values.find((value) => !Number.isNaN(value));
  if (!values.some((value) => value !== first && !Number.isNaN(value))) return undefined;
  const kind = isNumeric(type) ? "number" : type === "time" ? "time" : "date";
  return { name: plainName(column.name), kind, isMeasure: type === "number", values };
}

/**
 * A permutation test of a relation between a column and others. `holds` takes a row for each side, and is undefined
 * where a value is missing. The evidence is the number of rows that violate it once the column is shuffled.
 */
function weighEvidence(
  shuffled: Uint32Array,
  holds: (own: number, others: number) => boolean | undefined,
): Omit<Candidate, "sql"> | undefined {
  const complete: number[] = [];
  for (const row of shuffled) {
    const verdict = holds(row, row);
    if (verdict === false) return undefined;
    if (verdict) complete.push(row);
  }
  const evidence = complete.filter((row, i) => !holds(row, complete[(i + 1) % complete.length])).length;
  return evidence >= SUGGESTIVE ? { rows: complete.length, evidence } : undefined;
}

/** A sum or a product of columns. */
interface Combination {
  readonly terms: readonly Quantity[];
  readonly operator: "+" | "*";
}

function* combinationsOf(numbers: readonly Quantity[]): Generator<Combination> {
  const count = numbers.length;
  for (let i = 0; i < count; i++) yield { terms: [numbers[i]], operator: "+" };
  for (let i = 0; i < count; i++)
    for (let j = i + 1; j < count; j++)
      for (const operator of ["+", "*"] as const) yield { terms: [numbers[i], numbers[j]], operator };
  for (let i = 0; i < count && count <= MOST_FOR_TRIPLES; i++)
    for (let j = i + 1; j < count; j++)
      for (let k = j + 1; k < count; k++) yield { terms: [numbers[i], numbers[j], numbers[k]], operator: "+" };
  for (let length = count <= MOST_FOR_TRIPLES ? 4 : 3; length <= LONGEST_RUN; length++)
    for (let i = 0; i + length <= count; i++) yield { terms: numbers.slice(i, i + length), operator: "+" };
}

function combine({ terms, operator }: Combination, row: number): number {
  let value = terms[0].values[row];
  for (let i = 1; i < terms.length; i++)
    value = operator === "+" ? value + terms[i].values[row] : value * terms[i].values[row];
  return value;
}

/** Each column is defined at most once, and never through itself. */
function findDefinitions(numbers: readonly Quantity[], shuffled: Uint32Array): Map<Quantity, Candidate & Combination> {
  const defined = new Map<Quantity, Candidate & Combination>();
  const restsOn = (term: Quantity, target: Quantity): boolean =>
    term === target || (defined.get(term)?.terms.some((inner) => restsOn(inner, target)) ?? false);
  // Only a product may have been rounded, by half a unit of its last decimal.
  const decimals = numbers.map(({ values }) =>
    shuffled
      .subarray(0, 200)
      .reduce((most, row) => Math.max(most, Number.isNaN(values[row]) ? 0 : decimalsOf(values[row])), 0),
  );
  const units = decimals.map((places) => 0.5 * 10 ** -places);
  const probes = shuffled.subarray(0, PROBES);
  const expected = new Float64Array(probes.length);
  for (const combination of combinationsOf(numbers)) {
    const { terms, operator } = combination;
    for (let i = 0; i < probes.length; i++) expected[i] = combine(combination, probes[i]);
    for (let at = numbers.length - 1; at >= 0; at--) {
      const target = numbers[at];
      const { values } = target;
      const leeway = operator === "*" ? units[at] : 0;
      let probe = 0;
      while (
        probe < probes.length &&
        !(Math.abs(values[probes[probe]] - expected[probe]) > leeway + 1e-9 * Math.abs(expected[probe]))
      )
        probe++;
      if (probe < probes.length || defined.has(target) || terms.some((term) => restsOn(term, target))) continue;
      const within = (slack: number): ReturnType<typeof weighEvidence> =>
        weighEvidence(shuffled, (own, others) => {
          const value = combine(combination, others);
          if (Number.isNaN(value + values[own])) return undefined;
          return Math.abs(values[own] - value) <= slack + 1e-12 * Math.abs(value);
        });
      const exact = within(0);
      const candidate = exact ?? (leeway > 0 ? within(leeway) : undefined);
      const written = terms.map(({ name }) => name).join(` ${operator} `);
      const sql = `${target.name} = ${exact ? written : `round(${written}, ${decimals[at]})`}`;
      if (candidate) defined.set(target, { ...candidate, ...combination, sql });
    }
  }
  return defined;
}

/** Two numbers have a like spread if their deviations are within this factor. */
const LIKE_SPREAD = 3;
/** A row comes close to its bound within this share of the value, and so many of the rows must. */
const NEAR = 0.1;
const NEAR_SHARE = 0.01;

/** Whether two ordered columns seem to be in one unit. Minutes that stay below miles are not. */
function areAlike(low: Quantity, high: Quantity): boolean {
  if (low.kind !== "number") return true;
  const rows = indices(low.values.length).filter((row) => !Number.isNaN(low.values[row] + high.values[row]));
  const [below, above] = [low, high].map(({ values }) => Float64Array.from(rows, (row) => values[row]));
  const spreads = [below, above].map((values) => momentsOf(values).spread);
  if (Math.max(...spreads) <= LIKE_SPREAD * Math.min(...spreads)) return true;
  // Zero is the same in every unit, so it tells nothing.
  const near = below.filter((value, i) => above[i] - value < NEAR * Math.abs(value)).length;
  return near >= Math.max(SUGGESTIVE, NEAR_SHARE * rows.length);
}

/** The orderings between pairs of columns, without those that follow from others by transitivity. */
function findOrderings(quantities: readonly Quantity[], shuffled: Uint32Array): Candidate[] {
  const above = new Map(quantities.map((low) => [low, new Map<Quantity, Candidate>()]));
  for (const [low, highs] of above) {
    for (const high of quantities) {
      if (high === low || high.kind !== low.kind) continue;
      let hasTie = false;
      const candidate = weighEvidence(shuffled, (own, others) => {
        const gap = high.values[own] - low.values[others];
        hasTie ||= gap === 0 && own === others;
        return Number.isNaN(gap) ? undefined : gap >= 0;
      });
      const sql = `${low.name} ${hasTie ? "<=" : "<"} ${high.name}`;
      if (candidate) highs.set(high, { ...candidate, sql, isDoubtful: !areAlike(low, high) });
    }
  }
  return [...above.values()].flatMap((highs) => {
    const isImplied = (high: Quantity, { rows, isDoubtful }: Candidate): boolean => {
      const isAsGood = (step?: Candidate): boolean => !!step && step.rows >= rows && (isDoubtful || !step.isDoubtful);
      const middles = [...highs.keys()].filter((middle) => middle !== high && !above.get(high)?.has(middle));
      return middles.some((middle) => isAsGood(highs.get(middle)) && isAsGood(above.get(middle)?.get(high)));
    };
    return [...highs].filter(([high, candidate]) => !isImplied(high, candidate)).map(([, candidate]) => candidate);
  });
}

const MOST_BANDS = 12;

/** The number with the fewest digits from `low` up to `high`, which is not a real value unless it is a round one. */
function roundestBetween(low: number, high: number): { edge: number; operator: string } {
  for (let digits = 1; ; digits++) {
    const edge = low <= 0 && high >= 0 ? 0 : Number(((low + high) / 2).toPrecision(digits));
    if ((edge >= low && edge <= high) || digits === 17) return { edge, operator: edge === high ? "<" : "<=" };
  }
}

/** A rule that computes a category from a measurement, if each of its levels has an interval of that to itself. */
function findBands(category: TypedColumn, measure: Quantity): Candidate | undefined {
  const { cells, codes, schema } = category;
  if (cells.length > MOST_BANDS + 2) return undefined;
  const isNull = nullTest(schema);
  const isMissing = mapCells(category, (cell) => Number(isNull(cell)));
  const all = cells.map((cell) => ({ cell, low: Number.POSITIVE_INFINITY, high: Number.NEGATIVE_INFINITY, rows: 0 }));
  for (let row = 0; row < codes.length; row++) {
    const [band, value] = [all[codes[row]], measure.values[row]];
    if (isMissing[row] || Number.isNaN(value)) continue;
    [band.low, band.high] = [Math.min(band.low, value), Math.max(band.high, value)];
    band.rows++;
  }
  const bands = all.filter(({ rows }) => rows > 0).sort((a, b) => a.low - b.low);
  if (bands.length < 2 || bands.some(({ low }, i) => i > 0 && low <= bands[i - 1].high)) return undefined;
  // With fewer values, the two columns are drawn as one anyway.
  if (new Set(measure.values).size <= MOST_MEASURES) return undefined;
  const rows = sum(bands.map((band) => band.rows));
  const spell = ({ cell }: (typeof bands)[number]): string =>
    schema.type === "boolean" ? String(parseBoolean(cell)) : sqlString(String(cell));
  const branches = bands.map((band, i) => {
    if (i === bands.length - 1) return `WHEN ${measure.name} IS NOT NULL THEN ${spell(band)}`;
    const { edge, operator } = roundestBetween(band.high, bands[i + 1].low);
    return `WHEN ${measure.name} ${operator} ${edge} THEN ${spell(band)}`;
  });
  const evidence = rows - bands.reduce((total, band) => total + band.rows ** 2 / rows, 0);
  return { sql: `${plainName(category.name)} = CASE ${branches.join(" ")} END`, rows, evidence };
}

/** Those with the most evidence come first. No rule names a column at one of the `hidden` positions. */
export async function suggestRules(
  table: TypedTable,
  { hidden = [], ignoreFacts }: SearchSettings = {},
  run = new Run(),
): Promise<SuggestedRule[]> {
  await run.pause();
  const isNameable = (name: string): boolean =>
    name !== "" && !name.includes("\0") && table.columns.filter((other) => other.name === name).length === 1;
  const columns = table.columns.filter(({ name }, position) => isNameable(name) && !hidden.includes(position));
  const quantities = columns.flatMap((column) => asQuantity(column) ?? []);
  const shuffled = new Random("rules").shuffle(indices(table.rowCount));
  const numbers = quantities.filter(({ kind }) => kind === "number");
  const defined = findDefinitions(numbers, shuffled);
  const free = quantities.filter((quantity) => !defined.has(quantity));
  const orderings = findOrderings(free, shuffled);
  const measures = quantities.filter(({ isMeasure }) => isMeasure).slice(0, MOST_FOR_TRIPLES);
  const bands = columns
    .filter(({ schema }) => ["category", "boolean"].includes(schema.type))
    .flatMap((column) => measures.flatMap((measure) => findBands(column, measure) ?? []).slice(0, 1))
    .filter(({ evidence }) => evidence >= SUGGESTIVE);
  orderings.sort((a, b) => Number(a.isDoubtful) - Number(b.isDoubtful) || b.evidence - a.evidence);
  const candidates: Candidate[] = [...defined.values(), ...bands, ...orderings].slice(0, MOST_RULES);
  // The search works on doubles. What counts is that the rule holds as SQL reads it.
  const violations = await findViolations(await readRules(candidates, table.columns), table);
  return candidates
    .filter((_, i) => violations[i].length === 0)
    .map(({ sql, rows, evidence, isDoubtful }) => {
      const kept = evidence >= AMPLE && !isDoubtful;
      const ignored = isIgnored(sql, ignoreFacts);
      return { sql, kept: kept && !ignored, rows, byChance: Math.round(evidence), ...(ignored && { ignored }) };
    });
}
