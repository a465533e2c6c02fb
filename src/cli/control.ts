import type { Sampled } from "../jobs/sampling.js";

/** How the conditions were met. */
export function describeControl(_: Sampled): string[] {
  return [];
}
