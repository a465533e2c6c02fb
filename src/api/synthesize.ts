import type { Table } from "../table/table.js";
import { type Data, type Database, type DatabaseData, pathsAmong, sourcesOf } from "./data.js";
import { type Blocks, type Delivery, Job, type JobSummary } from "./job.js";
import { noEffect, type OptionsOf, parseOptions, refuseForKind, settingsFor } from "./options/parse.js";
import { profile } from "./pipeline/profile.js";
import { openData } from "./pipeline/read.js";
import { matchModel, openModel } from "./pipeline/reuse.js";
import { checkSampling, type Sampled, sampleBlocks } from "./pipeline/sample.js";
import { type ModelReport, reportModel, type TrainedModel, trainModel, type Untrained } from "./pipeline/train.js";

export interface SynthesizeOptions extends OptionsOf<"synthesize", SynthesizeSummary> {}

export interface SynthesizeSummary extends JobSummary, ModelReport, Sampled {
  command: "synthesize";
}

/** `synthesize`, which holds its result in memory only if the `delivery` says so. */
export async function runSynthesize(
  data: Data | DatabaseData,
  given: SynthesizeOptions,
  delivery: Delivery,
): Promise<Table | Database | undefined> {
  const options = parseOptions("synthesize", given);
  const job = await Job.start<SynthesizeSummary>(options);
  const { model: fitted, trainRows, minCount } = options;
  if (fitted && trainRows !== undefined) job.warn(noEffect("--train-rows", "with --model, which is fitted already"));
  if (fitted && !options.findRules) job.warn(noEffect("--no-find-rules", "with --model, which keeps its rules"));
  const sampling = { rows: fitted ? undefined : trainRows, minCount };
  const reader = await openData(data, settingsFor("read", options), job, { sampling });
  refuseForKind("synthesize", options, reader.kind);

  async function* blocks(): Blocks<SynthesizeSummary> {
    const dataset = await reader.read();
    // A database that is fitted with a rule enforces it without a second mention.
    const rule = fitted || dataset.single ? options.rule : undefined;
    const request = { ...settingsFor("sample", options), rule, realRows: dataset.single?.allRows };
    const train = async (): Promise<TrainedModel> => {
      const profiled = await profile(dataset, settingsFor("profile", options), job);
      const check = (untrained: Untrained): Promise<void> => checkSampling(untrained, request, job);
      return trainModel(profiled, settingsFor("train", options), job, { check });
    };
    const model = await (fitted ? openModel(fitted) : train());
    if (fitted) matchModel(model, dataset);
    const report = reportModel(model);
    const realRows = request.realRows ?? report.realRows;
    return { command: "synthesize", ...report, realRows, ...(yield* sampleBlocks(model, request, job)) };
  }
  const layout = await reader.layout([...pathsAmong(fitted), ...(await sourcesOf(options.given))]);
  return job.deliver(blocks(), layout, delivery);
}

/**
 * Learns a table or a database, and generates a new one: `fit`, then `sample`. TypeScript is told that a path names a
 * database by `synthesize<Database>`.
 */
export function synthesize<Result extends Table | Database = Table>(
  data: Data,
  options?: SynthesizeOptions,
): Promise<NoInfer<Result>>;
export function synthesize(data: DatabaseData, options?: SynthesizeOptions): Promise<Database>;
export function synthesize(data: Data | DatabaseData, options: SynthesizeOptions = {}): Promise<unknown> {
  return runSynthesize(data, options, "returned");
}
