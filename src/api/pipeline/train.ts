/** The third stage: a profile becomes a model. */

import { sum } from "../../base/arrays.js";
import type { Run } from "../../base/run.js";
import type { Fact } from "../../constraints/constraint.js";
import type { ModelContents } from "../../io/model-file.js";
import type { OutputChecks } from "../../io/store.js";
import { checkDatabaseWhere, learnTable } from "../../relational/synthesis/learn.js";
import type { LearnedTable, RelationSpec } from "../../relational/synthesis/spec.js";
import { type Fitted, fitTable, type TrainingSummary } from "../../synthesizer/fit.js";
import { PRESETS } from "../../synthesizer/presets.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import type { Table } from "../../table/table.js";
import type { Settings } from "../options/parse.js";
import { type Profile, type ProfiledDatabase, type ProfiledTable, partialKeysOf } from "./profile.js";

/** A running job, of which the stages need only the seed and what its output demands. */
export type SeededRun = Run & { readonly seed: number; readonly outputChecks?: OutputChecks };

/** What sampling options can be checked against before any training: a table's model, or the specs of a database. */
export type Untrained = TableModel | { specs: readonly RelationSpec[]; checkWhere(sql: string): Promise<void> };

export interface TrainedModel extends ModelContents {
  /** By table. Absent for a model that was fitted before. */
  readonly trainings?: ReadonlyMap<string, TrainingSummary | undefined>;
}

export type TrainedTable = LearnedTable & { training?: TrainingSummary };

/** The part of `maxTime` for the denoisers of a database. A controller takes up to half as long as one. */
export const DATABASE_TIME_SHARE = 0.6;

/** `timeShare` is the part of `maxTime` that the denoisers may use. */
export function budgetOf({ preset, steps, maxTime, findRules, trainRows }: Settings<"train">, timeShare: number) {
  return { preset: PRESETS[preset], steps, seconds: maxTime && timeShare * maxTime, findRules, trainRows };
}

export async function trainTable(
  { table, trainingSample, ...declared }: ProfiledTable,
  settings: Settings<"train">,
  job: SeededRun,
  { timeShare = 1, check }: { timeShare?: number; check?(untrained: TableModel): Promise<unknown> } = {},
): Promise<Fitted> {
  const { name, catalogue } = table.dialect?.table ?? { name: declared.name, catalogue: undefined };
  const rules = [
    ...(declared.rules ?? []),
    ...(settings.rule ?? []),
    ...((await job.outputChecks?.(name, table.columns)) ?? []),
  ];
  const unique = [
    ...(declared.unique ?? []),
    ...(await partialKeysOf(name, table, catalogue && JSON.parse(catalogue))),
  ];
  const own = { name, rules, ignoreFacts: declared.ignoreFacts, unique, trainingSample, key: [job.seed], check };
  return fitTable(table, { ...budgetOf(settings, timeShare), ...own }, job);
}

/** Trains one table of a database. Any process can do so, since the result depends on no other table's model. */
export function trainRelation(
  plan: ProfiledDatabase["plan"],
  name: string,
  settings: Settings<"train">,
  job: SeededRun,
): Promise<TrainedTable> {
  return learnTable(plan, name, { ...budgetOf(settings, DATABASE_TIME_SHARE), key: [job.seed] }, job);
}

interface TrainHooks {
  /** Comes before any training, and may refuse it. */
  check?(untrained: Untrained): Promise<unknown>;
  /** The tables of a database that workers have trained. */
  readonly done?: ReadonlyMap<string, TrainedTable>;
}

export async function trainModel(
  profile: Profile,
  settings: Settings<"train">,
  job: SeededRun,
  { check, done }: TrainHooks = {},
): Promise<TrainedModel> {
  if (!("plan" in profile)) {
    const { model, training } = await trainTable(profile, settings, job, { check });
    return { tables: [model], trainings: new Map([[model.spec.name, training]]) };
  }
  const { plan, dataset } = profile;
  const { tables: real, declarations, definition } = dataset;
  await check?.({
    specs: plan.tables.map(({ spec }) => spec),
    checkWhere: (sql) => checkDatabaseWhere(plan, sql, { ...budgetOf(settings, 1), key: [job.seed] }, job),
  });
  const tables: LearnedTable[] = [];
  const trainings = new Map<string, TrainingSummary | undefined>();
  for (const { spec } of plan.tables) {
    const { training, ...table } = done?.get(spec.name) ?? (await trainRelation(plan, spec.name, settings, job));
    const partialKeys = await partialKeysOf(spec.name, real.get(spec.name) as Table, definition.catalogue);
    tables.push({ ...table, spec: { ...table.spec, ...(partialKeys.length > 0 && { partialKeys }) } });
    trainings.set(spec.name, training);
  }
  const database = { names: [...real.keys()], declarations, definition, facts: plan.facts, tables };
  return { tables: tables.flatMap(({ model }) => model ?? []), database, trainings };
}

export interface TableReport {
  name: string;
  realRows: number;
  /** Rows in the output. */
  rows?: number;
  /** Why its rows are not generated: it is a small lookup table, `keep` names it, or `given` holds it. */
  kept?: "lookup" | "asked" | "given";
  training?: TrainingSummary;
}

/** What a summary says about a model. */
export interface ModelReport {
  /** Rows in the input. */
  realRows: number;
  /** Absent if a model was given. For a database it is in `tables`. */
  training?: TrainingSummary;
  /** For a database, parents first. */
  tables?: TableReport[];
  /** For a database: what holds across its tables. */
  facts?: Fact[];
}

export function reportModel({ tables: [single], database, trainings }: TrainedModel): ModelReport {
  if (!database) return { realRows: single.spec.rowCount, training: trainings?.get(single.spec.name) };
  const tables = database.tables.map(({ spec: { name, rowCount, kept } }) => ({
    name,
    realRows: rowCount,
    kept: kept?.reason,
    training: trainings?.get(name),
  }));
  return { realRows: sum(tables.map(({ realRows }) => realRows)), tables, facts: [...database.facts] };
}
