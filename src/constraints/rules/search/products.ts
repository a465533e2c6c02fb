/** Finding products and ratios, by stepwise regression on the logarithms of a sample. */

import { sum } from "../../../base/arrays.js";
import { firstExact, numberSql, shortestNear, unitOf, weighFormula } from "./formula.js";
import { type CentredSample, type Feature, innerProduct, samplesOf, windowsOf } from "./samples.js";
import type { Derivation, Finder, Measure, Search } from "./search.js";

/** A column's value `x`, or `1 + sign * x / scale` where `sign` is not 0. */
interface Factor extends Feature {
  readonly measure: Measure;
  readonly sign: number;
  readonly scale: number;
}

/** The product of `factor ^ power` over some terms is constant. `mean` is that of the factor's logarithm. */
interface Monomial {
  readonly terms: readonly { factor: Factor; power: number; mean: number }[];
  /** The standard error of the constant's logarithm. */
  readonly error: number;
}

const MOST_FACTORS = 5;
const LARGEST_POWER = 3;
/** Selection ends when the best factor leaves more than this share of the squared residual. */
const LEAST_GAIN = 0.9;
/** A fit is worth a test if it leaves less than this share of the variance. */
const UNEXPLAINED = 0.05;
/** A feature of whose variance less than this share is left is a combination of others. */
const COLLINEAR = 1e-11;
const CONSTANT_DIGITS = 4;

const factorValue = ({ sign, scale }: Pick<Factor, "sign" | "scale">, x: number): number =>
  sign === 0 ? x : 1 + (sign * x) / scale;

const logarithmOf = (value: number): number => (value === 0 ? Number.NaN : Math.log(Math.abs(value)));

function factorsOf(measure: Measure): Factor[] {
  const size = Math.max(-measure.low, measure.high);
  const scales = [1, 100].filter((scale) => size <= 2 * scale && (scale === 1 || size > 0.5));
  const forms = [{ sign: 0, scale: 1 }, ...scales.flatMap((scale) => [1, -1].map((sign) => ({ sign, scale })))];
  return forms.map((form) => ({ ...form, measure, at: (row) => logarithmOf(factorValue(form, measure.values[row])) }));
}

interface Fit {
  readonly chosen: readonly number[];
  readonly weights: readonly number[];
  /** The sum of the squared residuals. */
  readonly squares: number;
}

/** Least squares of one feature on others, from their inner products. Undefined if the others are collinear. */
function regress(gram: readonly Float64Array[], target: number, chosen: readonly number[]): Fit | undefined {
  const all = [...chosen, target];
  const matrix = all.map((i) => all.map((j) => gram[i][j]));
  const last = chosen.length;
  for (let pivot = 0; pivot < last; pivot++) {
    if (matrix[pivot][pivot] < COLLINEAR * gram[all[pivot]][all[pivot]]) return undefined;
    for (let line = 0; line <= last; line++) {
      const weight = line === pivot ? 0 : matrix[line][pivot] / matrix[pivot][pivot];
      for (let at = pivot; at <= last; at++) matrix[line][at] -= weight * matrix[pivot][at];
    }
  }
  const squares = Math.max(matrix[last][last], 1e-13 * gram[target][target]);
  return { chosen, squares, weights: chosen.map((_, i) => matrix[i][last] / matrix[i][i]) };
}

/** Forward selection: adds the feature that explains most of what is left of the target, while that is worth it. */
function select(gram: readonly Float64Array[], target: number, isOpen: (feature: number) => boolean): number[] {
  // What is left of each feature's squares, and of its product with the target, after the chosen ones (Cholesky).
  const [squares, products] = [Float64Array.from(gram, (line, i) => line[i]), gram[target].slice()];
  const [chosen, lines] = [[] as number[], [] as Float64Array[]];
  while (chosen.length < MOST_FACTORS + 2 && squares[target] > COLLINEAR * gram[target][target]) {
    let [best, gain] = [-1, (1 - LEAST_GAIN) * squares[target]];
    for (let i = 0; i < squares.length; i++) {
      const own = products[i] ** 2 / squares[i];
      if (own > gain && squares[i] > COLLINEAR * gram[i][i] && isOpen(i)) [best, gain] = [i, own];
    }
    if (best < 0) break;
    const [line, norm] = [gram[best].slice(), Math.sqrt(squares[best])];
    for (const earlier of lines) for (let i = 0; i < line.length; i++) line[i] -= earlier[i] * earlier[best];
    for (let i = 0; i < line.length; i++) line[i] /= norm;
    for (let i = 0; i < line.length; i++) {
      squares[i] -= line[i] ** 2;
      products[i] -= line[i] * line[target];
    }
    chosen.push(best);
    lines.push(line);
  }
  return squares[target] <= UNEXPLAINED * gram[target][target] ? chosen : [];
}

function* monomialsIn({ features, columns, means, rowCount }: CentredSample<Factor>): Generator<Monomial | undefined> {
  const gram = columns.map(() => new Float64Array(columns.length));
  for (let i = 0; i < columns.length; i++) {
    for (let j = 0; j <= i; j++) gram[i][j] = gram[j][i] = innerProduct(columns[i], columns[j]);
    if (i % 64 === 0) yield undefined;
  }
  for (const [target, { sign, measure }] of features.entries()) {
    const selected = sign === 0 ? select(gram, target, (i) => features[i].measure !== measure) : [];
    let fit = selected.length > 0 ? regress(gram, target, selected) : undefined;
    if (!fit) continue;
    // An early choice may only have resembled a later one, as `1 + x / 100` does `x`.
    while (fit.chosen.length > 1) {
      const { chosen }: Fit = fit;
      const [next] = chosen
        .flatMap(
          (dropped) =>
            regress(
              gram,
              target,
              chosen.filter((i) => i !== dropped),
            ) ?? [],
        )
        .sort((a, b) => a.squares - b.squares);
      if (!next || next.squares > 2 * fit.squares) break;
      fit = next;
    }
    const { chosen, squares, weights } = fit;
    const halves = weights.map((weight) => Math.round(2 * weight) / 2);
    const isPlain = halves.every((power, i) => power !== 0 && Math.abs(power - weights[i]) < 0.1);
    const isDistinct = new Set(chosen.map((i) => features[i].measure)).size === chosen.length;
    if (!isPlain || !isDistinct || chosen.length > MOST_FACTORS) continue;
    const terms = [target, ...chosen].map((i, place) => ({
      factor: features[i],
      power: place === 0 ? -1 : halves[place - 1],
      mean: means[i],
    }));
    yield {
      terms: terms.sort((a, b) => a.factor.measure.position - b.factor.measure.position),
      error: Math.sqrt(squares) / rowCount,
    };
  }
}

function factorSql({ measure: { name, values }, sign, scale }: Factor, power: number): string {
  const plain = sign === 0 ? name : `(1 ${sign > 0 ? "+" : "-"} ${name}${scale === 1 ? "" : ` / ${scale}`})`;
  const base = power < 0 && sign === 0 && values.includes(0) ? `nullif(${name}, 0)` : plain;
  const size = Math.abs(power);
  return size === 1 ? base : size === 0.5 ? `sqrt(${base})` : `${base} ^ ${size}`;
}

function solveFor(
  search: Search,
  { terms, error }: Monomial,
  own: Monomial["terms"][number],
  columnCount: number,
): Derivation[] {
  const others = terms.filter((term) => term !== own).sort((a, b) => Math.abs(a.factor.sign) - Math.abs(b.factor.sign));
  const powers = others.map(({ power }) => -power / own.power);
  const isSmall = (power: number): boolean =>
    Math.abs(power) === 0.5 || (Number.isInteger(power) && Math.abs(power) <= LARGEST_POWER);
  const [target, sources] = [own.factor.measure, others.map(({ factor }) => factor.measure)];
  // A multiple of one column is a sum.
  const isLinear = others.length === 1 && powers[0] === 1;
  if (own.factor.sign !== 0 || isLinear || !powers.every(isSmall) || !search.canDefine(target, sources)) return [];
  // With `ratio = cost / revenue`, the profit is a difference rather than `revenue * (1 - ratio)`.
  const isRatioOfOthers = ({ factor: { sign, measure } }: Monomial["terms"][number]): boolean =>
    sign !== 0 &&
    search.isDefined(measure) &&
    sources.some((other) => other !== measure && search.areLinked(other, measure));
  if (others.some(isRatioOfOthers)) return [];
  const estimate = Math.exp(own.mean - sum(others.map(({ mean }, i) => powers[i] * mean)));
  const short = shortestNear(estimate, estimate * (1e-9 + (5 * error) / Math.abs(own.power)), CONSTANT_DIGITS);
  const sizes = new Set([10 ** Math.round(Math.log10(estimate)), ...(short ? [short] : [])]);
  const constants = [...sizes].flatMap((size) => (target.low < 0 ? [size, -size] : size));
  return constants.flatMap((constant) => {
    const written = (sign: number): string[] =>
      others.flatMap(({ factor }, i) => (Math.sign(powers[i]) === sign ? factorSql(factor, powers[i]) : []));
    const divisor = Math.round(1 / constant);
    const divides = divisor > 1 && Math.abs(divisor * constant - 1) < 1e-12;
    const above = [...(divides || constant === 1 ? [] : [numberSql(constant)]), ...written(1)];
    const sql = [above.join(" * ") || "1", ...written(-1), ...(divides ? [divisor] : [])].join(" / ");
    const compute = (values: Float64Array): number => {
      let product = constant;
      for (let i = 0; i < powers.length; i++) product *= factorValue(others[i].factor, values[i]) ** powers[i];
      // A division by zero is null, and any value passes.
      return Number.isFinite(product) ? product : values[powers.length];
    };
    const candidate = weighFormula(search, target, { sql, sources, compute }, (4 * columnCount) ** terms.length);
    return candidate ? { candidate, target, sources } : [];
  });
}

/** Takes numbers. Where several columns could be the result, it is the one with the most significant digits. */
export function* findProducts(search: Search, measures: readonly Measure[]): Finder {
  const seen = new Set<string>();
  for (const window of windowsOf(search, measures)) {
    for (const sample of samplesOf(search, window.flatMap(factorsOf), Math.min(window.length, 2 * MOST_FACTORS))) {
      const monomials: Monomial[] = [];
      for (const monomial of monomialsIn(sample)) {
        if (monomial) monomials.push(monomial);
        yield undefined;
      }
      for (const monomial of monomials.sort((a, b) => a.terms.length - b.terms.length)) {
        const subject = String(monomial.terms.map(({ factor }) => factor.measure.position));
        if (seen.has(subject)) continue;
        const coarseness = ({ factor, mean }: Monomial["terms"][number]): number =>
          Math.log(unitOf(factor.measure)) - mean;
        const finestFirst = monomial.terms.toSorted((a, b) => coarseness(a) - coarseness(b));
        const best = firstExact(finestFirst.flatMap((term) => solveFor(search, monomial, term, measures.length)));
        if (best && !best.candidate.brokenBy) seen.add(subject);
        yield best && search.define(best);
      }
    }
  }
}
