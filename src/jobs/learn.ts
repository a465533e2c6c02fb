/** The step that jobs share before they generate: fitting a table, or matching it to a model that is given. */
import { RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { quoteAll } from "../base/text.js";
import { type Fitted, fitTable } from "../model/fit.js";
import { PRESETS } from "../model/presets.js";
import type { TableModel } from "../model/table-model.js";
import { applySchema, type InferenceOptions, type TypedTable } from "../table/schema.js";
import type { Table } from "../table/table.js";
import { type Data, readDeclaration, readRows, tableName } from "./data.js";
import { type SchemaOptions, type TrainingOptions, toSeconds } from "./options.js";

/** Doubtful guesses become warnings. */
export function inferenceOptions({ minCount, label }: SchemaOptions & { label?: string }, run: Run): InferenceOptions {
  return { minCount, label, onDoubt: (doubt) => run.warn(doubt) };
}

/** Reads a table and settles the types of its columns. */
export async function readTyped(
  data: Data,
  options: SchemaOptions & { label?: string },
  run: Run,
): Promise<TypedTable> {
  const declaration = await readDeclaration(options.schema, tableName(data));
  return applySchema(await readRows(data, options, run), declaration, undefined, inferenceOptions(options, run));
}

/** `timeShare` is the part of `maxTime` that the denoiser may use. */
export async function learn(
  table: TypedTable,
  name: string,
  options: TrainingOptions,
  job: Run & { seed: number },
  timeShare = 1,
): Promise<Fitted> {
  const preset = PRESETS[options.preset ?? "default"];
  const seconds = options.maxTime === undefined ? undefined : timeShare * toSeconds(options.maxTime);
  return fitTable(table, { name, preset, steps: options.steps, seconds, key: [job.seed] }, job);
}

/** For each of a model's columns, its position in a table. The table may have one more column, called `spare`. */
export function matchColumns(model: TableModel, table: Table, spare?: string): number[] {
  const unmatched: (string | undefined)[] = table.columnNames;
  const positions = model.spec.columns.map(({ name }) => {
    const position = unmatched.indexOf(name);
    if (position >= 0) unmatched[position] = undefined;
    return position;
  });
  const missing = model.spec.columns.filter((_, i) => positions[i] < 0).map(({ name }) => name);
  const extra = unmatched.filter((name) => name !== undefined && name !== spare);
  if (missing.length + extra.length === 0) return positions;
  const faults = [
    ...(missing.length > 0 ? [`the data lacks ${quoteAll(missing)}`] : []),
    ...(extra.length > 0 ? [`the model lacks ${quoteAll(extra)}`] : []),
  ];
  throw new RelddpmError(
    "invalid_data",
    `the model and the data have different columns: ${faults.join(", and ")}; fit a model on this data`,
  );
}
