/** Sampling schedules. Each step is one linear update, and the samplers differ only in its coefficients. */

/**
 * With `guided = estimate + pull · ∇ score`, a step from the noise level `sigma` is
 * `x ← keep · x + gain · guided + recall · (guided of the step before) + noise · ε`.
 */
interface SamplerStep {
  readonly sigma: number;
  readonly pull: number;
  readonly keep: number;
  readonly gain: number;
  readonly recall: number;
  readonly noise: number;
}

/** The last step returns the estimate of the clean row. */
export type Schedule = readonly SamplerStep[];

/** A step to the exact posterior at the next noise level, taking the denoiser's estimate for the clean row. */
function posteriorStep(sigma: number, next: number): SamplerStep {
  const keep = (next / sigma) ** 2;
  return { sigma, pull: next > 0 ? sigma ** 2 : 0, keep, gain: 1 - keep, recall: 0, noise: next * Math.sqrt(1 - keep) };
}

/** The noise levels of Karras et al. (2022), with ρ = 7, from high to low. */
export function karrasLevels(steps: number, highest: number, lowest: number): number[] {
  const [top, bottom] = [highest ** (1 / 7), lowest ** (1 / 7)];
  return Array.from({ length: steps }, (_, i) => (top + ((bottom - top) * i) / (steps - 1)) ** 7);
}

/** Noise levels whose logarithms are evenly spaced quantiles of a logistic distribution, and so densest around `centre`. */
export function logisticLevels(steps: number, centre: number, scale: number): number[] {
  return Array.from({ length: steps }, (_, i) => Math.exp(centre + scale * Math.log((steps - i - 0.5) / (i + 0.5))));
}

/**
 * DPM-Solver++(2M) SDE (Lu et al., 2022): the posterior step, with the estimate extrapolated from the last two.
 * An `extrapolation` above 1 spreads the result wider.
 */
export function multistepSchedule(levels: readonly number[], extrapolation = 1): Schedule {
  return levels.map((sigma, i) => {
    const next = levels[i + 1] ?? 0;
    const step = posteriorStep(sigma, next);
    if (i === 0 || next === 0) return step;
    const correction = (0.5 * extrapolation * step.gain * Math.log(sigma / next)) / Math.log(levels[i - 1] / sigma);
    return { ...step, gain: step.gain + correction, recall: -correction };
  });
}

/** Fewer steps over the same range. They leave out some of the variance, so samples are more typical. */
export function shortenedSchedule(schedule: Schedule, steps: number): Schedule {
  const levels = karrasLevels(steps, schedule[0].sigma, schedule[schedule.length - 1].sigma);
  return levels.map((sigma, i) => posteriorStep(sigma, levels[i + 1] ?? 0));
}

/** The offset of the cosine schedule of Nichol and Dhariwal (2021). */
export const COSINE_OFFSET = 0.008;

/** The cosine schedule as noise levels `σ = sqrt((1 − ᾱ) / ᾱ)`, from high to low. */
export function cosineLevels(steps: number): number[] {
  const signal = (t: number): number =>
    Math.cos(((t / steps + COSINE_OFFSET) / (1 + COSINE_OFFSET)) * (Math.PI / 2)) ** 2;
  let kept = 1;
  const rising = Array.from({ length: steps }, (_, t) => {
    kept *= Math.max(0.001, signal(t + 1) / signal(t));
    return Math.sqrt((1 - kept) / kept);
  });
  return rising.reverse();
}

/**
 * Ancestral sampling (Ho et al., 2020) with the reverse variance β. Its pull moves the reverse mean by β times the
 * gradient, both in the variance-preserving coordinates `x / sqrt(1 + σ²)` that the method is stated in.
 */
export function ancestralSchedule(levels: readonly number[]): Schedule {
  return levels.map((sigma, i) => {
    const next = levels[i + 1] ?? 0;
    const step = posteriorStep(sigma, next);
    if (next === 0) return step;
    const alpha = (1 + next ** 2) / (1 + sigma ** 2);
    return { ...step, pull: sigma ** 2 * Math.sqrt(alpha), noise: Math.sqrt((1 - alpha) * (1 + next ** 2)) };
  });
}
