import { encodeModel } from "../io/model-file.js";
import type { TrainingSummary } from "../model/fit.js";
import { type Data, pathsAmong, tableName, writeResult } from "./data.js";
import { Job, type JobSummary } from "./job.js";
import { learn, readTyped } from "./learn.js";
import { Model } from "./model.js";
import { checkOptions, JOB_RULES, type JobOptions, TRAINING_RULES, type TrainingOptions } from "./options.js";

export interface FitOptions extends JobOptions<FitSummary>, TrainingOptions {}

export interface FitSummary extends JobSummary {
  command: "fit";
  /** Rows in the input. */
  realRows: number;
  training: TrainingSummary;
}

/** Learns a table. */
export async function fit(data: Data, options: FitOptions = {}): Promise<Model> {
  checkOptions(options, { ...JOB_RULES, ...TRAINING_RULES });
  const job = new Job(options);
  const { model, training } = await writeResult(
    job.output,
    pathsAmong(data, options.schema),
    async () => learn(await readTyped(data, options, job), tableName(data), options, job),
    (learned) => encodeModel([learned.model]),
  );
  job.finish({ command: "fit", realRows: model.spec.rowCount, training });
  return new Model([model]);
}
