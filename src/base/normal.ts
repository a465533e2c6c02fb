/**
 * The normal quantile and distribution functions. The quantile runs for every number of every training batch, and that
 * of @stdlib takes over twice as long, needs 40 ms to load and would change seeded output in its last digits.
 */
/** Ranks are kept this far from 0 and 1, so that normal scores stay within ±4.3. */
const RANK_MARGIN = 1e-5;

/** Evaluates a polynomial of the fifth degree, given with the highest coefficient first. */
function polynomial(c: readonly number[], x: number): number {
  return ((((c[0] * x + c[1]) * x + c[2]) * x + c[3]) * x + c[4]) * x + c[5];
}

// Acklam's rational approximation; its relative error is below 1.2e-9.
const CENTRE_TOP = [
  -39.69683028665376, 220.9460984245205, -275.9285104469687, 138.357751867269, -30.66479806614716, 2.506628277459239,
];
const CENTRE_BOTTOM = [
  -54.47609879822406, 161.5858368580409, -155.6989798598866, 66.80131188771972, -13.28068155288572, 1,
];
const TAIL_TOP = [
  -0.007784894002430293, -0.3223964580411365, -2.400758277161838, -2.549732539343734, 4.374664141464968,
  2.938163982698783,
];
const TAIL_BOTTOM = [0, 0.007784695709041462, 0.3224671290700398, 2.445134137142996, 3.754408661907416, 1];

/** The standard normal quantile of a rank in [0, 1]. */
export function normalScore(rank: number): number {
  const q = rank - 0.5;
  if (Math.abs(q) <= 0.47575) return (q * polynomial(CENTRE_TOP, q * q)) / polynomial(CENTRE_BOTTOM, q * q);
  const root = Math.sqrt(-2 * Math.log(Math.max(RANK_MARGIN, 0.5 - Math.abs(q))));
  return (-Math.sign(q) * polynomial(TAIL_TOP, root)) / polynomial(TAIL_BOTTOM, root);
}

// Abramowitz and Stegun, formula 26.2.17; its absolute error is below 7.5e-8.
const TAIL_AREA = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153, 0];

/** The standard normal distribution function: the inverse of `normalScore`. */
export function normalRank(score: number): number {
  const density = Math.exp(-0.5 * score * score) / Math.sqrt(2 * Math.PI);
  const tail = density * polynomial(TAIL_AREA, 1 / (1 + 0.2316419 * Math.abs(score)));
  return score > 0 ? 1 - tail : tail;
}
