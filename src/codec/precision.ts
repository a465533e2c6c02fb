/** Decimal places and grids of numbers. */
import { withoutFloatError } from "../table/spelling.js";

function exponentOf(value: number): number {
  const power = Math.log10(Math.abs(value));
  // Beside a power of ten, the logarithm may be rounded to the wrong side.
  return Math.abs(power - Math.round(power)) > 1e-9 ? Math.floor(power) : Number(value.toExponential().split("e")[1]);
}

/** Those that a double holds exactly. Dividing a whole number by one gives the double nearest to that decimal. */
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
/** Below this, the rounding error of a product is less than 0.01. */
const SMALL_PRODUCT = 1e13;

/** The decimals of a double's shortest spelling: 2 for 0.25, and -3 for 5000. */
export function decimalsOf(value: number): number {
  // Arithmetic settles most values, many times quicker than their text.
  for (let decimals = 0; value % 10 !== 0 && decimals < POWERS_OF_TEN.length; decimals++) {
    const scaled = value * POWERS_OF_TEN[decimals];
    if (!(Math.abs(scaled) < SMALL_PRODUCT)) break;
    if (Math.round(scaled) / POWERS_OF_TEN[decimals] === value) return decimals;
  }
  const [mantissa, exponent] = Math.abs(value).toExponential().split("e");
  return Math.max(0, mantissa.length - 2) - Number(exponent);
}

export function roundTo(value: number, decimals: number): number {
  if (decimals >= 0 && Number.isInteger(value)) return value + 0;
  const scaled = decimals >= 0 && decimals < POWERS_OF_TEN.length ? value * POWERS_OF_TEN[decimals] : 0;
  const whole = Math.round(scaled);
  // Near a tie, only the value's exact digits can decide.
  if (whole !== 0 && Math.abs(scaled) < SMALL_PRODUCT && Math.abs(scaled - whole) < 0.49)
    return whole / POWERS_OF_TEN[decimals];
  const digits = exponentOf(value) + 1 + decimals;
  if (digits >= 17) return value;
  if (digits >= 1) return Number(value.toPrecision(digits));
  const unit = Number(`1e${-decimals}`);
  return Math.abs(value) < unit / 2 ? 0 : Math.sign(value) * unit;
}

/** The spacing of the coarsest grid that holds all the values, or 0 if they have too many digits to tell. */
export function gridStep(values: readonly number[]): number {
  const decimals = values.reduce((most, value) => Math.max(most, decimalsOf(value)), 0);
  const units = values.map((value) => Math.round(value * 10 ** decimals));
  if (!units.every((unit) => Math.abs(unit) <= 1e15)) return 0;
  let divisor = 0;
  for (const unit of units) {
    for (let rest = Math.abs(unit - units[0]); rest > 0; ) [divisor, rest] = [rest, divisor % rest];
  }
  return Number(`${divisor}e-${decimals}`);
}

/**
 * The decimals that suffice for three in four of some values, so that a few long ones do not make every generated
 * value long. They are never so few that rounding would leave the grid.
 */
export function usualDecimals(values: readonly number[], step: number): number {
  const ascending = values.map((value) => decimalsOf(withoutFloatError(value) ?? value)).sort((a, b) => a - b);
  const usual = ascending[Math.floor(0.75 * ascending.length)];
  const steps = 10 ** -usual / step;
  const keepsGrid = step === 0 || Math.abs(steps - Math.round(steps)) < 1e-9 * steps;
  return keepsGrid ? usual : Math.max(ascending[ascending.length - 1], decimalsOf(step));
}
