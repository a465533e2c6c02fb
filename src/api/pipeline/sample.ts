/** The fourth stage: a model gives blocks of finished rows. */

import { sum } from "../../base/arrays.js";
import { parseShard, WHOLE } from "../../base/shard.js";
import type { ModelContents } from "../../io/model-file.js";
import { TableModel } from "../../synthesizer/table-model.js";
import { noEffect, type Settings } from "../options/parse.js";
import { continuingSampler } from "./continue.js";
import { checkDatabaseSampling, databaseSampler } from "./sample-database.js";
import { historySampler } from "./sample-histories.js";
import { delegateOf } from "./sample-on-workers.js";
import { tableSampler } from "./sample-table.js";
import type { BlockSampler, ConditionReport, SampleSettings } from "./sampler.js";
import { type ModelReport, reportModel, type SeededRun, type TrainedModel, type Untrained } from "./train.js";
import { warnOfRealCells } from "./train-private.js";
import type { FinishedBlock } from "./verify.js";

/** What sampling adds to a summary. */
export interface Sampled extends ConditionReport, Pick<ModelReport, "tables" | "privacy"> {
  /** Rows in the output. */
  rows: number;
}

/** Refuses, before any training, settings that the model will not be able to meet. */
export async function checkSampling(untrained: Untrained, settings: Settings<"sample">, job: SeededRun): Promise<void> {
  if (untrained instanceof TableModel) return void (await tableSampler(untrained, settings, job));
  if ("histories" in untrained) return void (await historySampler(untrained, settings, job));
  await checkDatabaseSampling(untrained.specs, settings, job);
  if (settings.where !== undefined) await untrained.checkWhere(settings.where);
}

export function samplerOf(model: ModelContents, settings: SampleSettings, job: SeededRun): Promise<BlockSampler> {
  const { histories } = model;
  if (settings.given !== undefined) warnOfRealCells(model, "the cells of --given, which are copied", job);
  if (settings.continue !== undefined)
    warnOfRealCells(model, "the histories of --continue, which new rows follow", job);
  if (settings.continue !== undefined) return continuingSampler(model, settings, job);
  if (histories) return historySampler({ ...model, histories }, settings, job);
  if (settings.histories === false) job.warn(noEffect("--no-histories", "on this model, which is fitted already"));
  return model.database ? databaseSampler(model.database, settings, job) : tableSampler(model.tables[0], settings, job);
}

/** The part of a summary that lists a database's tables, each with its rows in the output, and the guarantee. */
export function reportTables(
  model: TrainedModel,
  { given }: BlockSampler,
  rowsOf: (table: string) => number | undefined,
): Pick<Sampled, "tables" | "facts" | "privacy"> {
  const { tables, facts, privacy } = reportModel(model);
  const isGiven = (name: string): boolean => given instanceof Map && given.has(name);
  const inOutput = tables?.map((table) => ({
    ...table,
    rows: rowsOf(table.name),
    kept: isGiven(table.name) ? ("given" as const) : table.kept,
  }));
  return { ...(inOutput && { tables: inOutput, facts }), ...(privacy && { privacy }) };
}

export async function* sampleBlocks(
  model: TrainedModel,
  settings: SampleSettings,
  job: SeededRun,
): AsyncGenerator<FinishedBlock, Sampled> {
  const sampler = await samplerOf(model, settings, job);
  const { rows, ...steering } = yield* sampler.blocks(
    parseShard(settings.shard) ?? WHOLE,
    delegateOf(model, settings, job),
  );
  const tables = reportTables(model, sampler, (name) => rows.get(name));
  // Facts from row to row hold in whole histories only, whose sampler lists them.
  return { rows: sum([...rows.values()]), ...tables, ...(model.histories && { facts: [] }), ...steering };
}
