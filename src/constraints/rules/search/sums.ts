/** Finding sums and differences: linear dependencies among columns, by Gram-Schmidt orthogonalisation of a sample. */

import { sum } from "../../../base/arrays.js";
import { firstExact, numberSql, shortestNear, unitOf, weighFormula } from "./formula.js";
import { type CentredSample, type Feature, innerProduct, samplesOf, windowsOf } from "./samples.js";
import type { Candidate, Finder, Measure, Search } from "./search.js";

type Summand = Feature & { readonly measure: Measure };

/** `coefficient * measure`, summed over some terms, is constant but for noise of the deviation `residual`. */
interface Dependency {
  readonly terms: readonly { measure: Measure; coefficient: number; mean: number; spread: number }[];
  readonly residual: number;
  readonly rowCount: number;
}

/** A residual below these shares of a column's deviation is none at all, or may be rounding. */
const EXACT = 1e-9;
const SMALL = 0.1;
const LARGEST_COEFFICIENT = 100;
/** The digits of the coefficient in a conversion of units, such as `1.8 * celsius + 32`, and of a constant. */
const FACTOR_DIGITS = 5;
const CONSTANT_DIGITS = 10;

export const isIndicator = ({ low, high, decimals }: Measure): boolean => low === 0 && high === 1 && decimals === 0;

function* dependenciesIn({ features, columns, means, rowCount }: CentredSample<Summand>): Generator<Dependency> {
  const deviationOf = (column: Float64Array): number => Math.sqrt(innerProduct(column, column) / rowCount);
  const spreads = columns.map(deviationOf);
  /** Orthogonal vectors, each with the coefficients that give it from the columns. */
  const basis: { vector: Float64Array; squares: number; coefficients: Float64Array }[] = [];
  for (let j = 0; j < columns.length && basis.length < rowCount - 4; j++) {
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
    if (fitted > EXACT * size) basis.push({ vector, squares: innerProduct(vector, vector), coefficients });
    if (residual > SMALL * size) continue;
    const terms = Array.from(coefficients, (coefficient, i) => ({
      measure: features[i].measure,
      coefficient,
      mean: means[i],
      spread: spreads[i],
    })).filter(({ coefficient, spread }) => Math.abs(coefficient) * spread > Math.max(2 * residual, EXACT * size));
    const rounding = sum(terms.map(({ measure, coefficient }) => Math.abs(coefficient) * unitOf(measure)));
    if (terms.length > 1 && residual <= rounding + 1e-6 * size) yield { terms, residual, rowCount };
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
): Candidate | undefined {
  const others = terms.filter((term) => term !== own);
  const sources = others.map(({ measure }) => measure);
  const error = (5 * residual) / Math.abs(own.coefficient) / Math.sqrt(rowCount);
  const weights = others.map(({ coefficient, spread }) => {
    const weight = -coefficient / own.coefficient;
    if (others.length === 1) return shortestNear(weight, error / spread, FACTOR_DIGITS) || Number.NaN;
    const whole = Math.round(weight);
    return Math.abs(whole) <= LARGEST_COEFFICIENT && Math.abs(weight - whole) < 0.2 ? whole || Number.NaN : Number.NaN;
  });
  if (weights.some(Number.isNaN)) return undefined;
  // Parts of a whole are written as their sum. Truth values can be nothing else, and a pair of them is a combination.
  const isPartition = weights.every((weight) => weight === -1);
  const isBinary = terms.every(({ measure }) => isIndicator(measure));
  if (isBinary ? !isPartition || terms.length < 3 : own.measure.kind === "boolean") return undefined;
  if (others.length === 1 && isIndicator(sources[0])) return undefined;

  const offset = own.mean - sum(others.map(({ mean }, i) => weights[i] * mean));
  const named = sources.map(({ name }, i) => [weights[i], name] as const);
  const slack = terms.length > 2 ? sum(sources.map((source, i) => Math.abs(weights[i]) * unitOf(source))) / 2 : 0;
  const candidates = Math.min(columnCount ** terms.length, 2 ** columnCount) * 3 ** terms.length;
  // Rounding down or up shifts the mean by half a unit.
  const margins = [error + 1e-9 * Math.abs(own.mean), error + 0.6 * unitOf(own.measure)];
  const constants = new Set(margins.flatMap((margin) => shortestNear(offset, margin, CONSTANT_DIGITS) ?? []).reverse());
  function* found(): Generator<{ candidate: Candidate }> {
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
      if (candidate && (!isBinary || candidate.spellings[0] === whole.join(" = "))) yield { candidate };
    }
  }
  return firstExact(found())?.candidate;
}

/** Takes numbers and truth values. The column with the widest spread is computed, since it takes the least harm. */
export function* findSums(search: Search, measures: readonly Measure[]): Finder {
  const seen = new Set<string>();
  // Another sample would show the same dependencies in other combinations.
  const solved = new Set<Measure>();
  for (const window of windowsOf(search, measures)) {
    const features = window
      .filter((measure) => !solved.has(measure))
      .map((measure) => ({ measure, at: (row: number) => measure.values[row] }));
    // An indicator of something rare would be constant in a random sample.
    const notable = window.filter(isIndicator).map(({ values }) => values.indexOf(1));
    for (const sample of samplesOf(search, features, features.length, notable)) {
      const targets: Measure[] = [];
      for (const dependency of dependenciesIn(sample)) {
        const { terms } = dependency;
        const subject = String(terms.map(({ measure }) => measure.position));
        const isExplained = terms.length === 2 && search.areLinked(terms[0].measure, terms[1].measure);
        if (seen.has(subject) || isExplained || terms.some(({ measure }) => solved.has(measure))) continue;
        const reach = ({ coefficient, spread }: (typeof terms)[number]): number =>
          Number((Math.abs(coefficient) * spread).toPrecision(2));
        const widestFirst = terms
          .toReversed()
          .sort((a, b) => reach(b) - reach(a) || b.measure.missing - a.measure.missing);
        function* found() {
          for (const term of widestFirst) {
            const sources = terms.filter((other) => other !== term).map(({ measure }) => measure);
            const candidate =
              search.canDefine(term.measure, sources) && solveFor(search, dependency, term, measures.length);
            if (candidate) yield { candidate, target: term.measure, sources };
          }
        }
        const best = firstExact(found());
        if (best) seen.add(subject);
        if (best && !best.candidate.brokenBy) targets.push(best.target);
        yield best && search.define(best.target, best.sources, best.candidate);
      }
      for (const target of targets) solved.add(target);
      yield undefined;
    }
  }
}
