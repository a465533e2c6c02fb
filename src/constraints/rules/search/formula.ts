/** Finding how a column was rounded from a formula's value. */

import type { Candidate, Measure, Search } from "./search.js";

/** An expression that may give a column. */
export interface Computation {
  readonly sql: string;
  readonly sources: readonly Measure[];
  /** Takes the sources' values, and after them the target's. */
  compute(values: Float64Array): number;
  /** How far the value may be off because the sources were rounded too. */
  readonly slack?: number;
}

/** Numbers with more decimals than this are taken to be unrounded results of floating-point arithmetic. */
const MOST_DECIMALS = 6;
const DOUBLE_ERROR = 1e-11;
const SINGLE_ERROR = 1e-6;
/** Columns that were rounded one by one must still add up exactly in this share of the rows. */
const LEAST_EXACT = 0.3;

export const unitOf = ({ decimals }: Measure): number => 10 ** -decimals;

/** A number without the noise of binary arithmetic, as SQL reads it. */
export const numberSql = (value: number): string => String(Number(value.toPrecision(12)));

/**
 * The fact that `target` is a formula's value: exactly, or rounded to the nearest, down or up. `equation` writes the
 * exact one, if not as `target = formula`.
 */
export function weighFormula(
  search: Search,
  target: Measure,
  { sql, sources, compute, slack = 0 }: Computation,
  candidates: number,
  equation: readonly [string, string] = [target.name, sql],
): Candidate | undefined {
  const { name, decimals } = target;
  const unit = unitOf(target);
  const size = Math.max(-target.low, target.high);
  const columns = [...sources, target].map(({ values }) => values);
  const errorIn = (values: Float64Array): number => values[sources.length] - compute(values);
  const within = (tolerance: number): string =>
    `abs(${equation[0]} - ${bracketed(equation[1])}) <= ${numberSql(tolerance)}`;
  const noise = Math.min(DOUBLE_ERROR * size, decimals > MOST_DECIMALS ? size : unit / 1000);
  const floating = (error: number): string => within(10 ** Math.ceil(Math.log10(error * size)));
  const scaled = (round: string): string =>
    decimals === 0 ? `${round}(${sql})` : `${round}(${bracketed(sql)} * ${10 ** decimals}) / ${10 ** decimals}`;
  const exactly = equation.join(" = ");
  const isSum = !/[*/]/.test(sql.replace(/"[^"]*"/g, ""));

  // Each way has the least and the greatest error that it leaves. Programs round a tie differently, so the last
  // spelling of a rounded value lets it go either way.
  const ways: [number, number, string[]][] =
    decimals > MOST_DECIMALS
      ? [
          [0, 0, [...(isSum || decimals < 10 ? [exactly] : []), floating(DOUBLE_ERROR)]],
          [-SINGLE_ERROR * size - unit, SINGLE_ERROR * size + unit, [floating(SINGLE_ERROR + unit / size)]],
        ]
      : [
          [0, 0, [exactly, `${name} = round(${sql}, ${decimals})`]],
          [-unit / 2, unit / 2, [`${name} = round(${sql}, ${decimals})`, within(0.51 * unit)]],
          [-unit + 2 * noise, 0, [`${name} = ${scaled("floor")}`]],
          [0, unit - 2 * noise, [`${name} = ${scaled("ceil")}`]],
        ];
  let near: Candidate | undefined;
  for (const [least, most, spellings] of ways) {
    const holds = (values: Float64Array): boolean => {
      const error = errorIn(values);
      return error >= least - noise && error <= most + noise;
    };
    const evidence = search.weigh(columns, holds, candidates);
    if (evidence && !evidence.brokenBy) return { ...evidence, spellings };
    if (evidence && (!near || (evidence.brokenBy ?? 0) < (near.brokenBy ?? 0))) near = { ...evidence, spellings };
  }
  if (near || slack === 0) return near;

  const tolerance = unit * Math.floor((slack + unit / 2) / unit + 1e-9);
  const evidence = search.weigh(columns, (values) => Math.abs(errorIn(values)) <= tolerance + noise, candidates);
  const values = new Float64Array(columns.length);
  const isExact = (row: number): boolean => {
    for (let i = 0; i < columns.length; i++) values[i] = columns[i][row];
    return Math.abs(errorIn(values)) <= noise;
  };
  return evidence && search.rows.filter(isExact).length >= LEAST_EXACT * evidence.rows
    ? { ...evidence, spellings: [within(tolerance)] }
    : undefined;
}

/** In brackets, unless it is one name or number. */
function bracketed(sql: string): string {
  return /^(?:[\w.]+|"[^"]*")$/.test(sql) ? sql : `(${sql})`;
}

/** The first exact fact among some, or else the first near one. */
export function firstExact<T extends { candidate: Candidate }>(found: Iterable<T>): T | undefined {
  let near: T | undefined;
  for (const each of found) {
    if (!each.candidate.brokenBy) return each;
    near ??= each;
  }
  return near;
}

/** The number with the fewest digits, and at most `mostDigits`, within `error` of a value. */
export function shortestNear(value: number, error: number, mostDigits: number): number | undefined {
  if (Math.abs(value) <= error) return 0;
  for (let digits = 1; digits <= mostDigits; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.abs(short - value) <= error) return short;
  }
  return undefined;
}
