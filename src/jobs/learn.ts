/** The step that jobs share before they generate: fitting a table, or matching it to a model that is given. */
import { RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { counted, quote, quoteAll } from "../base/text.js";
import { fitTable } from "../model/fit.js";
import { PRESETS, type PresetName } from "../model/presets.js";
import type { TableModel } from "../model/table-model.js";
import { tally } from "../table/column.js";
import { applySchema, type TypedTable } from "../table/schema.js";
import type { Table } from "../table/table.js";
import { type Data, readDeclaration, readRows, tableName } from "./data.js";
import { type SchemaOptions, type TrainingOptions, toSeconds } from "./options.js";

export interface TrainingSummary {
  preset: PresetName;
  /** The `steps` option that repeats this training. */
  steps: number;
  /** What ended it: its budget of steps, a rising validation loss, or the cap on time. */
  stoppedBy: "steps" | "validation" | "time";
}

/** Reads a table and settles the types of its columns. */
export async function readTyped(data: Data, options: SchemaOptions, run: Run): Promise<TypedTable> {
  const declaration = await readDeclaration(options.schema, tableName(data));
  return applySchema(await readRows(data, run), declaration);
}

function warnOfIdentifiers(table: TypedTable, run: Run): void {
  for (const column of table.columns) {
    const values = column.schema.type === "category" ? tally(column).size : 0;
    if (values <= Math.max(20, table.rowCount / 2)) continue;
    run.warn(
      `column ${quote(column.name)} has ${counted(values, "different value")} in ${counted(table.rowCount, "row")}, ` +
        'and generated rows and the model will hold real ones; if they identify anyone, declare it as "ignore" in a schema',
    );
  }
}

/** `timeShare` is the part of `maxTime` that the denoiser may use. */
export async function learn(
  table: TypedTable,
  name: string,
  options: TrainingOptions,
  job: Run & { seed: number },
  timeShare = 1,
): Promise<{ model: TableModel; training: TrainingSummary }> {
  warnOfIdentifiers(table, job);
  const preset = PRESETS[options.preset ?? "default"];
  const seconds = options.maxTime === undefined ? undefined : timeShare * toSeconds(options.maxTime);
  const { model, stoppedBy } = await fitTable(
    table,
    { name, preset, steps: options.steps, seconds, key: [job.seed] },
    job,
  );
  return { model, training: { preset: preset.name, steps: model.spec.steps, stoppedBy } };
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
