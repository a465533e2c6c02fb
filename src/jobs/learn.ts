/** The step that jobs share before they generate: reading a table and fitting it. */
import type { Run } from "../base/run.js";
import { type Fitted, fitTable } from "../model/fit.js";
import { PRESETS } from "../model/presets.js";
import { applySchema, type InferenceOptions, type TypedTable } from "../table/schema.js";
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
