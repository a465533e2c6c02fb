/** The fourth stage: a model gives blocks of finished rows. */

import { sum } from "../../base/arrays.js";
import { parseShard, WHOLE } from "../../base/shard.js";
import type { ModelContents } from "../../io/model-file.js";
import { TableModel } from "../../synthesizer/table-model.js";
import type { ConditionSummary } from "../../synthesizer/where.js";
import type { Settings } from "../options/parse.js";
import { checkDatabaseSampling, databaseSampler } from "./sample-database.js";
import { tableSampler } from "./sample-table.js";
import type { BlockSampler } from "./sampler.js";
import {
  type ModelReport,
  reportModel,
  type SeededRun,
  type TableReport,
  type TrainedModel,
  type Untrained,
} from "./train.js";
import type { FinishedBlock } from "./verify.js";

/** What sampling adds to a summary. */
export interface Sampled extends Pick<ModelReport, "tables" | "facts"> {
  /** Rows in the output. */
  rows: number;
  /** How `where` was met, or each combination of shares. */
  conditions?: ConditionSummary[];
  /** The rules of the model and of the call. */
  rules?: string[];
}

/** Refuses, before any training, settings that the model will not be able to meet. */
export async function checkSampling(untrained: Untrained, settings: Settings<"sample">, job: SeededRun): Promise<void> {
  if (untrained instanceof TableModel) return void (await tableSampler(untrained, settings, job));
  await checkDatabaseSampling(untrained.specs, settings, job);
  if (settings.where !== undefined) await untrained.checkWhere(settings.where);
}

/** `realRows` is the default size of a single table's output, if that is not the size that the model was fitted on. */
export function samplerOf(
  { tables, database }: ModelContents,
  settings: Settings<"sample">,
  job: SeededRun,
  realRows?: number,
): Promise<BlockSampler> {
  return database ? databaseSampler(database, settings, job) : tableSampler(tables[0], settings, job, realRows);
}

/** The part of a summary that lists a database's tables, each with the rows that it has in the output. */
export function reportTables(
  model: TrainedModel,
  { given }: BlockSampler,
  rowsOf: (table: string) => number | undefined,
): Pick<Sampled, "tables" | "facts"> {
  const { tables, facts } = reportModel(model);
  const isGiven = (name: string): boolean => given instanceof Map && given.has(name);
  const inOutput = (table: TableReport): TableReport => ({
    ...table,
    rows: rowsOf(table.name),
    kept: isGiven(table.name) ? "given" : table.kept,
  });
  return tables ? { tables: tables.map(inOutput), facts } : {};
}

export async function* sampleBlocks(
  model: TrainedModel,
  settings: Settings<"sample">,
  job: SeededRun,
  realRows?: number,
): AsyncGenerator<FinishedBlock, Sampled> {
  const sampler = await samplerOf(model, settings, job, realRows);
  const { rows, conditions, rules } = yield* sampler.blocks(parseShard(settings.shard) ?? WHOLE);
  return {
    rows: sum([...rows.values()]),
    ...reportTables(model, sampler, (name) => rows.get(name)),
    ...(conditions.length > 0 && { conditions }),
    ...(rules && { rules }),
  };
}
