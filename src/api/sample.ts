import { invalidOption } from "../base/error.js";
import type { Manifest } from "../cluster/parts.js";
import { fileNameOf } from "../io/files/folder.js";
import type { ModelContents } from "../io/model-file.js";
import type { Table } from "../table/table.js";
import { type Database, pathsAmong, sourcesOf } from "./data.js";
import type { FittedModel } from "./handles.js";
import { type Blocks, type Delivery, Job, type JobSummary } from "./job.js";
import { type OptionsOf, parseOptions, refuseForKind, type Settings, settingsFor } from "./options/parse.js";
import { matchConfig } from "./pipeline/fitted-with.js";
import { openModel } from "./pipeline/reuse.js";
import { type Sampled, sampleBlocks } from "./pipeline/sample.js";
import { verifyBlocks } from "./pipeline/verify.js";
import type { OutputLayout } from "./pipeline/write.js";

type AllOptions = OptionsOf<"sample", SampleSummary>;

export interface SampleOptions extends Omit<AllOptions, "queue" | "folder" | "queueTimeout" | "parts"> {}

/** With `queue`, workers write the rows as parts into the folder `output`. */
export interface QueuedSampleOptions
  extends Omit<AllOptions, "shard" | "controllers" | "continue" | "ahead" | "draws" | "queue" | "output">,
    Required<Pick<AllOptions, "queue" | "output">> {}

export interface SampleSummary extends JobSummary, Sampled {
  command: "sample";
  shard?: string;
  /** With `queue`: the parts of the output, and how many of them an earlier run had left. */
  parts?: number;
  reusedParts?: number;
}

async function* blocksOf(model: ModelContents, settings: Settings<"sample">, job: Job): Blocks<SampleSummary> {
  const { shard } = settings;
  return { command: "sample", ...(shard && { shard }), ...(yield* sampleBlocks(model, settings, job)) };
}

/** Samples in this process. `inputs` are the files that the output must not overwrite. */
export function sampleModel(
  model: ModelContents,
  inputs: readonly string[],
  settings: Settings<"sample">,
  job: Job<SampleSummary>,
  delivery: Delivery,
): Promise<Table | Database | undefined> {
  const { tables, database } = model;
  const layout: OutputLayout = database
    ? { inputs, names: database.names, declarations: database.declarations, definition: database.definition }
    : { inputs, fileName: async () => fileNameOf(tables[0].spec.name) };
  return job.deliver(blocksOf(model, settings, job), layout, delivery);
}

/** `sample`, which holds its result in memory only if the `delivery` says so. */
export async function runSample(
  fitted: FittedModel | string,
  given: SampleOptions,
  delivery: Delivery,
): Promise<Table | Database | Manifest | undefined> {
  const options = parseOptions("sample", given);
  if (options.queue !== undefined && options.output === undefined)
    throw invalidOption("--queue needs an output; name a folder for the parts");
  const job = await Job.start<SampleSummary>(options);
  const model = await openModel(fitted);
  refuseForKind("sample", options, model.database ? "database" : "table");
  const settings = settingsFor("sample", await matchConfig(model, given.config, options, job));
  const inputs = [...pathsAmong(fitted), ...(await sourcesOf(options.given, options.continue))];
  if (options.queue === undefined) return sampleModel(model, inputs, settings, job, delivery);
  const { submitSample } = await import("./queue/submit-sample.js");
  const { manifest, ...sampled } = await submitSample(model, inputs, settings, settingsFor("queue", options), job);
  job.finish({ command: "sample", ...sampled });
  return manifest;
}

/** The rows of `sample`, block by block. */
export async function* streamSample(
  model: ModelContents,
  given: SampleOptions,
): AsyncGenerator<Table | Database, void> {
  const options = parseOptions("stream", given);
  const job = await Job.start<SampleSummary>(options);
  refuseForKind("stream", options, model.database ? "database" : "table");
  const blocks = blocksOf(model, settingsFor("sample", await matchConfig(model, given.config, options, job)), job);
  for await (const block of verifyBlocks(blocks, job, (details) => job.finish(details)))
    yield model.database ? Object.fromEntries(block) : [...block.values()][0];
}
