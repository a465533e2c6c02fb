/** The risk of an attack, as Anonymeter defines it (Giomi and others, 2023), and its confidence interval. */

import { clamp } from "../../base/arrays.js";
import { normalScore } from "../../base/normal.js";
import type { Risk } from "../evaluation.js";

/** One value for the people whom the synthesizer learned from, and one for the control: those of the holdout. */
export interface Arms<T> {
  readonly real: T;
  readonly holdout: T;
}

export function mapArms<T, U>({ real, holdout }: Arms<T>, map: (value: T, arm: keyof Arms<T>) => U): Arms<U> {
  return { real: map(real, "real"), holdout: map(holdout, "holdout") };
}

/** An attack's rate of success, and the number of people that it was tried on. */
export interface Successes {
  readonly rate: number;
  readonly people: number;
}

/** With 99% for each of the four attacks, all four intervals hold together more than 95% of the time. */
const CONFIDENCE = 0.99;

/** How far Wilson's score interval reaches below and above a rate. */
function wilsonMargins({ rate, people }: Successes, z: number): [below: number, above: number] {
  const centre = (rate * people + z ** 2 / 2) / (people + z ** 2);
  const half = (z * Math.sqrt(Math.max(0, people * rate * (1 - rate)) + z ** 2 / 4)) / (people + z ** 2);
  return [rate - centre + half, centre + half - rate];
}

/** The point between two numbers at which a test that holds at `inside` stops holding. */
function boundary(inside: number, outside: number, holds: (value: number) => boolean): number {
  if (holds(outside)) return outside;
  for (let step = 0; step < 30; step++) {
    const middle = (inside + outside) / 2;
    if (holds(middle)) inside = middle;
    else outside = middle;
  }
  return inside;
}

/**
 * `(attack − control) / (1 − control)`, which is 1 less the ratio of the two rates of failure. The interval holds the
 * risks that the Wilson intervals of both rates allow, combined by the method of variance estimates recovery. If
 * the risk is the highest of several `tries`, the interval is widened by Bonferroni's correction.
 */
export function riskOf({ real, holdout }: Arms<Successes>, tries = 1): Omit<Risk, "of"> {
  const z = normalScore(1 - (1 - CONFIDENCE) / 2 / tries);
  const [attack, control] = [real, holdout].map((successes) => wilsonMargins(successes, z));
  const risk = holdout.rate < 1 ? clamp((real.rate - holdout.rate) / (1 - holdout.rate), 0, 1) : 0;
  const surplus = (candidate: number): number => (1 - candidate) * (1 - holdout.rate) - (1 - real.rate);
  const low = boundary(risk, 0, (each) => surplus(each) <= Math.hypot(attack[0], (1 - each) * control[1]));
  const high = boundary(risk, 1, (each) => -surplus(each) <= Math.hypot(attack[1], (1 - each) * control[0]));
  return { risk, interval: [low, high], attack: real.rate, control: holdout.rate };
}
