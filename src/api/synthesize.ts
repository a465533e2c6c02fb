import { resolve } from "node:path";
import { invalidOption } from "../base/error.js";
import { openPendingFile, type PendingFile } from "../io/files.js";
import { applySchema } from "../pii/profile.js";
import type { Table } from "../table/table.js";
import { type Data, type Database, type DatabaseData, pathsAmong, sourcesOf } from "./data.js";
import { type Blocks, type Delivery, Job, type JobSummary } from "./job.js";
import {
  noEffect,
  type OptionsOf,
  type ParsedOptions,
  parseOptions,
  refuseForKind,
  settingsFor,
} from "./options/parse.js";
import { profile } from "./pipeline/profile.js";
import { openData } from "./pipeline/read.js";
import { matchModel, openModel, singleTableOf, warnOfKeptIds } from "./pipeline/reuse.js";
import { checkSampling, type Sampled, sampleBlocks } from "./pipeline/sample.js";
import { type ModelReport, reportModel, type TrainedModel, trainModel, type Untrained } from "./pipeline/train.js";
import { checkGuarantee, trainPrivately } from "./pipeline/train-private.js";
import type { ReportSummary } from "./report.js";

export interface SynthesizeOptions extends OptionsOf<"synthesize", SynthesizeSummary> {}

export interface SynthesizeSummary extends JobSummary, ModelReport, Sampled {
  command: "synthesize";
  /** Present with `report`. */
  report?: ReportSummary;
}

/** Opens the page of `--report`, so that a path that cannot be written is refused before any training. */
async function openPage(
  path: string,
  inputs: readonly string[],
  { output, rows }: ParsedOptions,
): Promise<PendingFile> {
  if (path === "-" || (output !== undefined && resolve(path) === resolve(output)))
    throw invalidOption("--report needs a file of its own; name one such as report.html");
  if (rows === 0) throw invalidOption("--report has nothing to evaluate with -n 0; ask for rows, or leave it out");
  return openPendingFile(path, inputs);
}

/** `synthesize`, which holds its result in memory only if the `delivery` says so. */
export async function runSynthesize(
  data: Data | DatabaseData,
  given: SynthesizeOptions,
  delivery: Delivery,
): Promise<Table | Database | undefined> {
  const options = parseOptions("synthesize", given);
  const job = await Job.start<SynthesizeSummary>(options);
  const { model: fitted, trainRows, minCount, report: reportPath, epsilon } = options;
  if (fitted && trainRows !== undefined) job.warn(noEffect("--train-rows", "with --model, which is fitted already"));
  if (fitted && !options.findRules) job.warn(noEffect("--no-find-rules", "with --model, which keeps its rules"));
  const sampling = { rows: fitted ? undefined : trainRows, minCount, hideRare: options.hideRare };
  const opened = fitted ? await openModel(fitted) : undefined;
  if (opened) checkGuarantee(opened, options);
  const isPrivate = epsilon !== undefined || opened?.privacy !== undefined;
  const reader = await openData(data, settingsFor("read", options), job, {
    sampling: reportPath === undefined && !isPrivate ? sampling : undefined,
    isPrivate,
  });
  refuseForKind("synthesize", options, reader.kind);

  let isReported = false;
  async function* blocks(): Blocks<SynthesizeSummary> {
    const whole = await reader.read();
    const heldOut =
      page && (await import("./report.js")).HeldOut.of(whole, settingsFor("profile", options), job, isPrivate);
    const dataset = (await heldOut?.training(isPrivate ? undefined : sampling)) ?? whole;
    // A database that is fitted with a rule enforces it without a second mention.
    const rule = fitted || dataset.single ? options.rule : undefined;
    // For a model that is fitted here, --no-histories has had its effect on the inference.
    const histories = fitted ? options.histories : undefined;
    // The exact number of rows is private too, so a private model goes by its own.
    const exactRows = isPrivate ? undefined : whole.single?.allRows;
    const request = { ...settingsFor("sample", options), rule, histories, realRows: exactRows };
    const check = (untrained: Untrained): Promise<void> => checkSampling(untrained, request, job);
    const train = async (): Promise<TrainedModel> => {
      if (epsilon !== undefined) {
        const { privatizeDataset } = await import("./pipeline/privatize.js");
        const privatized = await privatizeDataset(dataset, { ...settingsFor("privatize", options), epsilon }, job);
        const layout = { definition: dataset.definition, isSingle: dataset.single !== undefined };
        const training = { ...settingsFor("profile", options), ...settingsFor("train", options) };
        const trained = await trainPrivately(privatized, layout, training, job, { check, isLazy: true });
        return heldOut?.resize(trained) ?? trained;
      }
      const profiled = await profile(dataset, settingsFor("profile", options), job);
      if ("plan" in profiled) await heldOut?.warnOfLostFacts(profiled.plan.facts);
      const trained = await trainModel(profiled, settingsFor("train", options), job, { check, isLazy: true });
      return heldOut?.resize(trained) ?? trained;
    };
    const model = opened ?? (await train());
    if (fitted) matchModel(model, dataset);
    if (fitted && dataset.single && !isPrivate)
      warnOfKeptIds(singleTableOf(model), applySchema(dataset.single.table), job);
    const report = reportModel(model);
    const realRows = request.realRows ?? report.realRows;
    const made = sampleBlocks(model, request, job);
    const summary = { command: "synthesize", ...report, realRows, ...(yield* heldOut?.watch(made) ?? made) } as const;
    if (!heldOut) return summary;
    const evaluated = await heldOut.report(model.privacy);
    await page.write(evaluated.page);
    isReported = true;
    return { ...summary, report: evaluated.summary };
  }
  const layout = await reader.layout([...pathsAmong(fitted), ...(await sourcesOf(options.given))]);
  const page = reportPath === undefined ? undefined : await openPage(reportPath, layout.inputs, options);
  try {
    const result = await job.deliver(blocks(), layout, delivery);
    // If the reader of a pipe has left, the output was never evaluated.
    await (isReported ? page?.commit() : page?.abort());
    return result;
  } catch (error) {
    await page?.abort();
    throw error;
  }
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
