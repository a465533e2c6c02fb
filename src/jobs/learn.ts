/** The step that jobs share before they generate: reading a table and fitting it. */
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import { type Fitted, fitTable } from "../model/fit.js";
import { PRESETS } from "../model/presets.js";
import type { Cell } from "../table/column.js";
import {
  applySchema,
  type InferenceOptions,
  presentCells,
  type TypedColumn,
  type TypedTable,
} from "../table/schema.js";
import { type Data, readDeclaration, readRows, tableName } from "./data.js";
import { type SchemaOptions, type TrainingOptions, toSeconds } from "./options.js";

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

/** Reads a table and settles the types of its columns. */
export async function readTyped(
  data: Data,
  options: SchemaOptions & { label?: string },
  run: Run,
): Promise<TypedTable> {
  const declaration = await readDeclaration(options.schema, tableName(data));
  const table = applySchema(await readRows(data, options, run), declaration, undefined, inferenceOptions(options, run));
  for (const column of table.columns) if (column.schema.type === "category") warnOfLookalikes(column, run);
  return table;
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
