import type { Sampled } from "../api/pipeline/sample.js";
import { counted, quote, quoteAll } from "../base/text.js";
import type { TrainingSummary } from "../synthesizer/fit.js";
import type { ConditionSummary } from "../synthesizer/where.js";

function percent(share: number): string {
  return `${Number((100 * share).toPrecision(2)).toLocaleString("en-US", { maximumSignificantDigits: 2 })}%`;
}

function describeCondition({ sql, share, knownColumns, controllers, acceptance }: ConditionSummary): string {
  const ways = [
    ...(knownColumns.length > 0 ? [`known cells (${quoteAll(knownColumns)})`] : []),
    ...(controllers > 0 ? [counted(controllers, "trained controller")] : []),
    ...(acceptance < 1 || knownColumns.length + controllers === 0
      ? [`rejection, keeping ${percent(acceptance)} of the draws`]
      : []),
  ];
  return `${quote(sql, 200)} matches about ${percent(share)} of the data, and was met by ${ways.join(" and ")}.`;
}

/** How the conditions were met. */
export function describeControl({
  conditions = [],
  rules = [],
  training,
}: Pick<Sampled, "conditions" | "rules"> & { training?: TrainingSummary }): string[] {
  // Those found in this run are listed with the training.
  const others = rules.filter((sql) => !training?.rules?.some((rule) => rule.found && rule.sql === sql));
  return [...conditions.map(describeCondition), ...others.map((sql) => `The rule ${quote(sql, 200)} was applied.`)];
}
