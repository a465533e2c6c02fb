import type { TrainingSummary } from "../model/fit.js";
import type { Table } from "../table/table.js";
import { type Data, fileNameFor, pathsAmong, tableName } from "./data.js";
import { deliverTable, Job, type JobSummary, marker, type Production } from "./job.js";
import { learn, readTyped } from "./learn.js";
import { MODEL, openModel, type ReuseOptions } from "./model.js";
import { type JobOptions, type MarkOptions, refuseTogether, TRAINING_RULES, type TrainingOptions } from "./options.js";
import { matchColumns } from "./reuse.js";
import {
  checkSampleOptions,
  checkSampling,
  SAMPLE_RULES,
  type Sampled,
  type SizeOptions,
  sampleRows,
} from "./sampling.js";

export interface SynthesizeOptions
  extends JobOptions<SynthesizeSummary>,
    TrainingOptions,
    ReuseOptions,
    SizeOptions,
    MarkOptions {}

export interface SynthesizeSummary extends JobSummary, Sampled {
  command: "synthesize";
  /** Rows in the input. */
  realRows: number;
  /** Absent if a model was given. */
  training?: TrainingSummary;
}

export function synthesizeProduction(data: Data, options: SynthesizeOptions): Production<SynthesizeSummary> {
  checkSampleOptions(options, { ...SAMPLE_RULES, ...TRAINING_RULES, model: MODEL });
  refuseTogether(options, "model", ["schema", "minCount", "preset", "steps", "maxTime"], "the model is fitted already");
  const job = new Job(options);
  async function* batches(): Production<SynthesizeSummary>["batches"] {
    const table = await readTyped(data, options, job);
    marker(options.mark, table.columnNames);
    const { model, training } = options.model
      ? { model: await openModel(options.model), training: undefined }
      : await learn(
          table,
          tableName(data),
          { ...options, check: (untrained) => checkSampling(untrained, options, job) },
          job,
        );
    matchColumns(model, table);
    const sampled = yield* sampleRows(model, table.rowCount, options, job);
    return { command: "synthesize", realRows: table.rowCount, ...sampled, training };
  }
  return {
    job,
    inputs: pathsAmong(data, options.schema, options.model, options.given),
    fileName: fileNameFor(data, options),
    batches: batches(),
  };
}

/** Learns a table and generates a new one: `fit`, then `sample`. */
export async function synthesize(data: Data, options: SynthesizeOptions = {}): Promise<Table> {
  return deliverTable(synthesizeProduction(data, options));
}
