/** The step that jobs share before they generate: reading a table and fitting it. */
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import { type FitSettings, type Fitted, fitTable } from "../model/fit.js";
import { PRESETS } from "../model/presets.js";
import { readRules } from "../model/rules/rulebook.js";
import { reportBreaches } from "../model/rules/settle.js";
import type { TableModel } from "../model/table-model.js";
import type { Cell } from "../table/column.js";
import {
  applySchema,
  type InferenceOptions,
  presentCells,
  type TypedColumn,
  type TypedTable,
} from "../table/schema.js";
import { type Data, loadRows } from "./data.js";
import { type RuleOptions, type SchemaOptions, type TrainingOptions, toSeconds } from "./options.js";

/** Doubtful guesses become warnings. */
export function inferenceOptions({ minCount, label }: SchemaOptions & { label?: string }, run: Run): InferenceOptions {
  return { minCount, label, onDoubt: (doubt) => run.warn(doubt) };
}

/** Real cells are never changed, so two that differ only in spaces or in how accents are stored stay two categories. */
function warnOfLookalikes(column: TypedColumn, run: Run): void {
  const seen = new Map<string, Cell>();
  for (const cell of presentCells(column)) {
    if (typeof cell !== "string") continue;
    const look = cell.normalize().replace(/\s+/g, " ").trim();
    if (seen.has(look)) {
      const both = `${quote(seen.get(look))} and ${quote(cell)}`;
      run.warn(`column ${quote(column.name)} has both ${both}, which count as two; spell them alike if they are one`);
      return;
    }
    seen.set(look, cell);
  }
}

/** A table with the rules that its schema declares. */
export type DeclaredTable = TypedTable & { readonly rules?: readonly string[] };

export function rulesOf(table: DeclaredTable, { rule }: RuleOptions): string[] {
  return [...(table.rules ?? []), ...[rule ?? []].flat()];
}

/** Reads a table and settles the types of its columns. */
export async function readTyped(
  data: Data,
  options: SchemaOptions & { label?: string },
  run: Run,
): Promise<DeclaredTable> {
  const { table: real, declaration } = await loadRows(data, options, run);
  const table = applySchema(real, declaration, undefined, inferenceOptions(options, run));
  for (const column of table.columns) if (column.schema.type === "category") warnOfLookalikes(column, run);
  return Object.assign(table, { rules: declaration?.rules });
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
  await reportBreaches(await readRules(rules, table.columns, name), table, run);
  return model;
}
