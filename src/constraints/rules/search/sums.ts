/** Finding sums and differences: linear dependencies among columns, by Gram-Schmidt orthogonalisation of a sample. */

import { sum } from "../../../base/arrays.js";
import { firstExact, numberSql, shortestNear, unitOf, weighFormula } from "./formula.js";
import { type CentredSample, type Feature, innerProduct, samplesOf, windowsOf } from "./samples.js";
import type { Derivation, Finder, Measure, Search } from "./search.js";

type Summand = Feature & { readonly measure: Measure };

/** `coefficient * measure`, summed over some terms, is constant but for noise of the deviation `residual`. */
interface Dependency {
  readonly terms: readonly { measure: Measure; coefficient: number; mean: number; spread: number }[];
  readonly residual: number;
  readonly isExact: boolean;
  readonly rowCount: number;
}

/** A residual below these shares of a column's deviation is none at all, or may be rounding. */
const EXACT = 1e-9;
const SMALL = 0.1;
const LARGEST_COEFFICIENT = 100;
/** A coefficient this close to a whole number is tried as that. */
const WHOLE = 0.2;
/** The digits of the coefficient in a conversion of units, such as `1.8 * celsius + 32`, and of a constant. */
const FACTOR_DIGITS = 5;
const CONSTANT_DIGITS = 10;
const MOST_PASSES = 12;

export const isIndicator = ({ low, high, decimals }: Measure): boolean => low === 0 && high === 1 && decimals === 0;

function* dependenciesIn(
  { features, columns, means, rowCount }: CentredSample<Summand>,
  skipped: ReadonlySet<Measure>,
): Generator<Dependency> {
  const deviationOf = (column: Float64Array): number => Math.sqrt(innerProduct(column, column) / rowCount);
  const spreads = columns.map(deviationOf);
  /** Orthogonal vectors, each with the coefficients that give it from the columns. */
  const basis: { vector: Float64Array; squares: number; coefficients: Float64Array }[] = [];
  for (let j = 0; j < columns.length && basis.length < rowCount - 4; j++) {
    if (skipped.has(features[j].measure)) continue;
    const [vector, coefficients] = [columns[j].slice(), new Float64Array(j + 1)];
    coefficients[j] = 1;
    for (const other of basis) {
      const weight = innerProduct(vector, other.vector) / other.squares;
      for (let row = 0; row < rowCount; row++) vector[row] -= weight * other.vector[row];
      for (let i = 0; i < other.coefficients.length; i++) coefficients[i] -= weight * other.coefficients[i];
    }
    const fitted = deviationOf(vector) * Math.sqrt(rowCount / (rowCount - basis.length - 1));
    const size = Math.max(...coefficients.map((coefficient, i) => Math.abs(coefficient) * spreads[i]));
    const residual = Math.max(fitted, 1e-3 * EXACT * size);
    const isExact = fitted <= EXACT * size;
    if (!isExact) basis.push({ vector, squares: innerProduct(vector, vector), coefficients });
    if (residual > SMALL * size) continue;
    const terms = Array.from(coefficients, (coefficient, i) => ({
      measure: features[i].measure,
      coefficient,
      mean: means[i],
      spread: spreads[i],
    })).filter(({ coefficient, spread }) => Math.abs(coefficient) * spread > Math.max(2 * residual, EXACT * size));
    const rounding = sum(terms.map(({ measure, coefficient }) => Math.abs(coefficient) * unitOf(measure)));
    if (terms.length > 1 && residual <= rounding + 1e-6 * size) yield { terms, residual, isExact, rowCount };
  }
}

/** Writes terms and a constant, with those that are added first. */
function sumSql(terms: readonly (readonly [number, string])[], constant: number): string {
  const written = terms.map(([weight, name]): [number, string] => [
    weight,
    Math.abs(weight) === 1 ? name : `${numberSql(Math.abs(weight))} * ${name}`,
  ]);
  if (constant !== 0) written.push([constant, numberSql(Math.abs(constant))]);
  return written
    .sort((a, b) => Number(a[0] < 0) - Number(b[0] < 0))
    .map(([weight, text], i) => (i === 0 ? (weight < 0 ? "-" : "") : weight < 0 ? " - " : " + ") + text)
    .join("");
}

/** The fact that gives one term of a dependency from the others, if their coefficients are plain numbers. */
function solveFor(
  search: Search,
  { terms, residual, rowCount }: Dependency,
  own: Dependency["terms"][number],
  columnCount: number,
): Derivation | undefined {
  // Columns that nearly cancel each other show up with small coefficients that are only noise.
  const others = terms.filter(
    (term) => term !== own && (terms.length === 2 || Math.abs(term.coefficient / own.coefficient) > WHOLE),
  );
  const sources = others.map(({ measure }) => measure);
  const error = (5 * residual) / Math.abs(own.coefficient) / Math.sqrt(rowCount);
  const weights = others.map(({ coefficient, spread }) => {
    const weight = -coefficient / own.coefficient;
    if (others.length === 1) return shortestNear(weight, error / spread, FACTOR_DIGITS) || Number.NaN;
    const whole = Math.round(weight);
    return Math.abs(whole) <= LARGEST_COEFFICIENT && Math.abs(weight - whole) < WHOLE ? whole : Number.NaN;
  });
  if (others.length === 0 || weights.some(Number.isNaN) || !search.canDefine(own.measure, sources)) return undefined;
  if (others.length === 1 && search.areLinked(own.measure, sources[0])) return undefined;
  // Parts of a whole are written as their sum. Truth values can be nothing else, and a pair of them is a combination.
  const isPartition = weights.every((weight) => weight === -1);
  const isBinary = [own.measure, ...sources].every(isIndicator);
  if (isBinary ? !isPartition || others.length < 2 : own.measure.kind === "boolean") return undefined;
  if (others.length === 1 && isIndicator(sources[0])) return undefined;

  const offset = own.mean - sum(others.map(({ mean }, i) => weights[i] * mean));
  const named = sources.map(({ name }, i) => [weights[i], name] as const);
  const slack = others.length > 1 ? sum(sources.map((source, i) => Math.abs(weights[i]) * unitOf(source))) / 2 : 0;
  const candidates = Math.min(columnCount ** terms.length, 2 ** columnCount) * 3 ** terms.length;
  // Rounding down or up shifts the mean by half a unit.
  const margins = [error + 1e-9 * Math.abs(own.mean), error + 0.6 * unitOf(own.measure)];
  const constants = new Set(margins.flatMap((margin) => shortestNear(offset, margin, CONSTANT_DIGITS) ?? []).reverse());
  function* found(): Generator<Derivation> {
    for (const constant of constants) {
      const compute = (values: Float64Array): number => {
        let total = constant;
        for (let i = 0; i < weights.length; i++) total += weights[i] * values[i];
        return total;
      };
      const whole = [[...sources, own.measure].map(({ name }) => name).join(" + "), numberSql(constant)] as const;
      const formula = { sql: sumSql(named, constant), sources, compute, slack: isBinary ? 0 : slack };
      const candidate = weighFormula(search, own.measure, formula, candidates, isPartition ? whole : undefined);
      // A sum of indicators that is merely close to a constant says nothing.
      if (candidate && (!isBinary || candidate.spellings[0] === whole.join(" = ")))
        yield { candidate, target: own.measure, sources };
    }
  }
  return firstExact(found());
}

/** The column with the widest spread is computed where there is a choice, since the others' noise harms it least. */
function* solutionsOf(search: Search, dependency: Dependency, columnCount: number): Generator<Derivation> {
  const width = ({ coefficient, spread }: Dependency["terms"][number]): number =>
    Number((Math.abs(coefficient) * spread).toPrecision(2));
  const widestFirst = dependency.terms
    .toReversed()
    .sort((a, b) => width(b) - width(a) || b.measure.missing - a.measure.missing);
  for (const term of widestFirst) {
    const definition = solveFor(search, dependency, term, columnCount);
    if (definition) yield definition;
  }
}

/** Takes numbers and truth values. */
export function* findSums(search: Search, measures: readonly Measure[]): Finder {
  // A column that is a sum of others would only show their dependencies again, in other combinations.
  const solved = new Set<Measure>();
  for (const window of windowsOf(search, measures)) {
    const features = window.map((measure) => ({ measure, at: (row: number) => measure.values[row] }));
    // An indicator of something rare would be constant in a random sample.
    const notable = window.filter(isIndicator).map(({ values }) => values.indexOf(1));
    for (const sample of samplesOf(search, features, features.length, notable)) {
      const rounded: Measure[] = [];
      for (let pass = 0, isStale = true; isStale; pass++) {
        isStale = false;
        for (const dependency of dependenciesIn(sample, solved)) {
          const best = firstExact(solutionsOf(search, dependency, measures.length));
          yield best && search.define(best);
          if (!best || best.candidate.brokenBy) continue;
          if (dependency.isExact) solved.add(best.target);
          else rounded.push(best.target);
          // The basis holds the computed column unless that came last, and is then built anew.
          isStale = dependency.isExact && best.target !== dependency.terms.at(-1)?.measure && pass < MOST_PASSES;
          if (isStale) break;
        }
      }
      for (const target of rounded) solved.add(target);
      yield undefined;
    }
  }
}
