import { fingerprintOf } from "../base/fingerprint.js";
import type { Table } from "../table/table.js";
import type { Data, Database, DatabaseData } from "./data.js";
import { Job, type JobSummary } from "./job.js";
import { Model } from "./model.js";
import { type OptionsOf, type ParsedOptions, parseOptions, refuseForKind, settingsFor } from "./options/parse.js";
import { trainResumably } from "./pipeline/checkpoint.js";
import { declareHistories } from "./pipeline/history-options.js";
import { type Profile, profile } from "./pipeline/profile.js";
import { openData } from "./pipeline/read.js";
import { type ModelReport, reportModel, type TrainedModel, trainModel } from "./pipeline/train.js";

export interface FitOptions extends OptionsOf<"fit", FitSummary> {}

export interface FitSummary extends JobSummary, ModelReport {
  command: "fit";
}

// Checkpoints store fingerprints of the next two functions' results, so a change to either refuses all existing ones.

/** The options that a checkpoint must have been made with. Those about reading show in the data. */
function shapingOptions(options: ParsedOptions, { maxTime }: FitOptions): Record<string, unknown> {
  const { preset, steps, rule = [], findRules, minCount, hideRare, trainRows, keep } = options;
  return { preset, steps, maxTime, rule, findRules, minCount, hideRare, trainRows, keep };
}

function shapingData(profiled: Profile): unknown {
  if ("plan" in profiled) return [profiled.dataset.tables, profiled.dataset.declarations];
  const { table, rules, trainingSample } = profiled;
  const columns = table.columns.map(({ privacy, ...column }) => column);
  return { columns, dialect: table.dialect, rules, excerpt: trainingSample };
}

/** Learns a table or a database. TypeScript is told that a path names a database by `fit<Database>`. */
export function fit<Result extends Table | Database = Table>(
  data: Data,
  options?: FitOptions,
): Promise<Model<NoInfer<Result>>>;
export function fit(data: DatabaseData, options?: FitOptions): Promise<Model<Database>>;
export async function fit(data: Data | DatabaseData, given: FitOptions = {}): Promise<Model<Table | Database>> {
  const options = parseOptions("fit", given);
  const job = await Job.start<FitSummary>(options);
  const sampling = { rows: options.trainRows, minCount: options.minCount, hideRare: options.hideRare };
  const reader = await openData(data, settingsFor("read", options), job, { sampling });
  refuseForKind("fit", options, reader.kind);
  const [profiling, training] = [settingsFor("profile", options), settingsFor("train", options)];

  let trained: TrainedModel;
  if (options.queue === undefined) {
    const { resume, seed } = options;
    trained = await trainResumably({ resume, seed }, reader.inputs, job, async (identify, earlier) => {
      const dataset = await reader.read();
      // A checkpoint that names no entity is of a fit that inferred no histories, and goes on so.
      const histories = !dataset.single || !earlier || earlier.options.entity !== undefined;
      const declarations = declareHistories(dataset.declarations, dataset.tables, { histories });
      const profiled = await profile({ ...dataset, declarations }, profiling, job);
      const shaping = shapingOptions(options, given);
      if ("histories" in profiled) shaping.entity = profiled.histories.split;
      const limitsDatabase = "plan" in profiled && options.trainRows !== undefined;
      // A checkpoint that has the bare number is from a release that trained a database on all rows, and goes on so.
      const isOlder = limitsDatabase && earlier?.options.trainRows === fingerprintOf(options.trainRows);
      if (limitsDatabase && !isOlder) shaping.trainRows = { eachTable: options.trainRows };
      identify({ data: shapingData(profiled), options: shaping });
      return trainModel(profiled, isOlder ? { ...training, trainRows: undefined } : training, job);
    });
  } else {
    const { submitFit } = await import("./queue/submit-fit.js");
    trained = await submitFit(await reader.read(), { ...profiling, ...training }, settingsFor("queue", options), job);
  }
  job.finish({ command: "fit", ...reportModel(trained) });
  return new Model(trained.tables, trained.database, trained.histories);
}
