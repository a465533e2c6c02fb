/** The choices of a training, in the page's words. */
import type { JobState, OptionValues } from "../protocol.js";

export const BUDGETS = [
  { value: "fast", label: "Quick", hint: "For a first look. Fine patterns between columns come out rougher." },
  { value: "default", label: "Balanced", hint: "Right for most uses. From seconds to a few minutes for a table." },
  {
    value: "best",
    label: "Thorough",
    hint: "Closest to your data, and several times slower. It remembers more of single rows.",
  },
];

export type Protection = "fakes" | "rare" | "private";

export const protectionOf = ({ epsilon, hideRare }: OptionValues): Protection =>
  epsilon !== undefined ? "private" : hideRare !== undefined ? "rare" : "fakes";

/** A training's budget and protection in a few words. */
export function describeTraining({ request: { options } }: JobState): string {
  const budget = BUDGETS.find(({ value }) => value === (options.preset ?? "default"))?.label ?? options.preset;
  const protection = {
    fakes: "standard protection",
    rare: "rare values hidden",
    private: `differentially private with ε = ${options.epsilon}`,
  }[protectionOf(options)];
  return `${budget} training, ${protection}`;
}
