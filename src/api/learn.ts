/** The step that jobs share before they generate: fitting a table, or reusing a model of it. */
import type { Run } from "../base/run.js";
import { readRules } from "../constraints/rulebook.js";
import { reportBreaches } from "../constraints/settle.js";
import { type FitSettings, type Fitted, fitTable } from "../synthesizer/fit.js";
import { PRESETS } from "../synthesizer/presets.js";
import type { TableModel } from "../synthesizer/table-model.js";
import { listOf, type RuleOptions, type TrainingOptions, toSeconds } from "./options.js";
import type { DeclaredTable } from "./read-typed.js";

export function rulesOf(table: DeclaredTable, { rule }: RuleOptions): string[] {
  return [...(table.rules ?? []), ...listOf(rule)];
}

/** `timeShare` is the part of `maxTime` that the denoiser may use. */
export async function learn(
  table: DeclaredTable,
  name: string,
  options: TrainingOptions & Pick<FitSettings, "check">,
  job: Run & { seed: number },
  timeShare = 1,
): Promise<Fitted> {
  const { steps, findRules, check } = options;
  const settings = {
    name: table.dialect?.table?.name ?? name,
    preset: PRESETS[options.preset ?? "default"],
    seconds: options.maxTime === undefined ? undefined : timeShare * toSeconds(options.maxTime),
    rules: rulesOf(table, options),
    key: [job.seed],
    excerpt: table.excerpt,
  };
  return fitTable(table, { ...settings, steps, findRules, check }, job);
}

/** A fitted model with the rules of this call, of which those that real rows break are reported. */
export async function reuse(
  fitted: TableModel,
  table: DeclaredTable,
  options: RuleOptions,
  run: Run,
): Promise<TableModel> {
  const model = fitted.withRules(rulesOf(table, options));
  const { rules = [], name } = model.spec;
  await reportBreaches(await readRules(rules, table.columns, name), table, run, table.excerpt);
  return model;
}
