/** The third stage: a profile becomes a model. */

import { sum } from "../../base/arrays.js";
import { sideBySide } from "../../base/overlap.js";
import type { Run } from "../../base/run.js";
import { countThreads } from "../../base/workers.js";
import type { Fact } from "../../constraints/constraint.js";
import type { ModelContents } from "../../io/model-file.js";
import type { PrivacyStatement } from "../../privacy/statement.js";
import { factsOf, type HistoryModel, withinRows } from "../../relational/entities/split.js";
import { checkDatabaseWhere, learnTable } from "../../relational/synthesis/learn.js";
import type { LearnedTable, RelationSpec } from "../../relational/synthesis/spec.js";
import { resizeToWhole } from "../../relational/synthesis/whole.js";
import {
  type FitSettings,
  type Fitted,
  fitTable,
  type TrainingSummary,
  untrainedModel,
} from "../../synthesizer/fit.js";
import { imputingPreset, PRESETS, presetOfVersion1 } from "../../synthesizer/presets.js";
import { TableModel } from "../../synthesizer/table-model.js";
import type { Table } from "../../table/table.js";
import { countWorkers } from "../../tensor/program.js";
import { describeHistories, type HistoryInspection } from "../inspect-history.js";
import type { Settings } from "../options/parse.js";
import { checkModel, type ProfilingRun } from "./privacy.js";
import {
  type Profile,
  type ProfiledDatabase,
  type ProfiledHistories,
  type ProfiledTable,
  partialKeysOf,
} from "./profile.js";

/** A running job, of which the stages need only the seed and what its output demands. */
export type SeededRun = ProfilingRun & { readonly seed: number };

/** What sampling options can be checked against before any training: a table's model, or the specs of a database. */
export type Untrained =
  TableModel | WithHistories | { specs: readonly RelationSpec[]; checkWhere(sql: string): Promise<void> };

export interface TrainedModel extends ModelContents {
  /** By table. Absent for a model that was fitted before. */
  readonly trainings?: ReadonlyMap<string, TrainingSummary | undefined>;
  /** Present if the model of single rows of a table of histories is not trained yet. */
  trainRowModel?(): Promise<TableModel>;
}

export type WithHistories = TrainedModel & { readonly histories: HistoryModel };

export type TrainedTable = LearnedTable & { training?: TrainingSummary };

/** The part of `maxTime` for the denoisers of a database. A controller takes up to half as long as one. */
export const DATABASE_TIME_SHARE = 0.6;

/** `isVersion1` asks for the networks of a version 1 checkpoint: of full width, and guided by a match controller. */
type TrainSettings = Settings<"train"> & Pick<FitSettings, "stepsAfter"> & { readonly isVersion1?: boolean };

/** `timeShare` is the part of `maxTime` that the denoisers may use. */
export function budgetOf(
  { preset, steps, maxTime, findRules, trainRows, stepsAfter, ...settings }: TrainSettings,
  timeShare: number,
) {
  const sizes = settings.isVersion1 ? presetOfVersion1(preset) : PRESETS[preset];
  const seconds = maxTime && timeShare * maxTime;
  return { preset: sizes, steps, seconds, stepsAfter, findRules, trainRows, skipsEqualities: settings.isVersion1 };
}

/** What `fitTable` takes for a table on its own. */
async function fitSettingsOf(
  { table, trainingSample, ...declared }: ProfiledTable,
  settings: TrainSettings,
  job: SeededRun,
  timeShare: number,
): Promise<FitSettings> {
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
  const own = {
    name,
    rules,
    ignoreFacts: declared.ignoreFacts,
    isAlone: true,
    unique,
    trainingSample,
    key: [job.seed],
  };
  return { ...budgetOf(settings, timeShare), ...own };
}

interface TableTraining extends Pick<FitSettings, "check"> {
  readonly timeShare?: number;
  /** Whether the model is wanted for best guesses and nothing else. */
  readonly onlyImputes?: boolean;
}

export async function trainTable(
  profile: ProfiledTable,
  settings: TrainSettings,
  job: SeededRun,
  { timeShare = 1, check, onlyImputes }: TableTraining = {},
): Promise<Fitted> {
  const own = await fitSettingsOf(profile, settings, job, timeShare);
  const preset = onlyImputes && !settings.isVersion1 ? imputingPreset(own.preset, profile.table.rowCount) : own.preset;
  return fitTable(profile.table, { ...own, preset, check }, job);
}

/** Trains one table of a database. Any process can do so, since the result depends on no other table's model. */
export function trainRelation(
  plan: ProfiledDatabase["plan"],
  name: string,
  settings: TrainSettings,
  job: SeededRun,
): Promise<TrainedTable> {
  return learnTable(plan, name, { ...budgetOf(settings, DATABASE_TIME_SHARE), key: [job.seed] }, job);
}

/** A table with fewer rows is trained too soon to be worth threads of its own. */
const ROWS_WORTH_THREADS = 1000;
/** One training keeps two workers busy, beside the main thread, which all share. */
const WORKERS_PER_TRAINING = 2;

/** Trains the tables that are not `done`, side by side if there are cores for that and no time limit to share. */
async function trainRelations(
  plan: ProfiledDatabase["plan"],
  settings: TrainSettings,
  job: SeededRun,
  done: TrainHooks["done"],
): Promise<TrainedTable[]> {
  const tasks = plan.tables.map(({ spec: { name } }) => async (run: Run) => {
    return done?.get(name) ?? trainRelation(plan, name, settings, Object.assign(run, { seed: job.seed }));
  });
  const large = plan.tables.filter(({ spec }) => !spec.kept && spec.rowCount >= ROWS_WORTH_THREADS);
  const lanes = Math.min(large.length, Math.floor(countWorkers(job, Number.POSITIVE_INFINITY) / WORKERS_PER_TRAINING));
  if (lanes > 1 && settings.maxTime === undefined) {
    const threads = Math.max(WORKERS_PER_TRAINING + 1, Math.floor(countThreads(job) / lanes));
    return sideBySide(tasks, { lanes, threads }, job);
  }
  const trained: TrainedTable[] = [];
  for (const task of tasks) trained.push(await task(job));
  return trained;
}

export interface TrainHooks {
  /** Comes before any training, and may refuse it. */
  check?(untrained: Untrained): Promise<unknown>;
  /** The tables of a database that workers have trained. */
  readonly done?: ReadonlyMap<string, TrainedTable>;
  /** Whether a table of histories gets its model of single rows only when it is needed, as a model that is not saved may. */
  readonly isLazy?: boolean;
}

/** The part of `maxTime` for the model of single rows of a table of histories. */
const ROW_MODEL_TIME_SHARE = 0.3;

/** New ids avoid all real ones, of which a large table's training sample has seen the extremes. */
function withIdsOf(rows: TableModel, model: TableModel): TableModel {
  const nameOf = ({ spec }: TableModel, column: number): string => spec.columns[column].name;
  const standIns = model.spec.standIns.map((own) => {
    const other = rows.spec.standIns.find(({ column }) => nameOf(rows, column) === nameOf(model, own.column));
    return own.kind === "id" && other?.kind === "id" ? { ...own, pattern: other.pattern } : own;
  });
  return new TableModel({ ...model.spec, standIns }, model.weights);
}

/** Trains the entities and their rows, and beside them a model of single rows for what is not drawn as histories. */
async function trainHistories(
  profile: ProfiledHistories,
  settings: TrainSettings,
  job: SeededRun,
  { check, isLazy }: TrainHooks,
): Promise<TrainedModel> {
  const { split, plan } = profile.histories;
  const rows = profile.singleRows ?? profile.table;
  const all = await fitSettingsOf(profile, settings, job, ROW_MODEL_TIME_SHARE);
  const single = { ...all, rules: await withinRows(all.rules), phase: "learning single rows" };
  const { untrained } = await untrainedModel(rows, single, job);
  await check?.({ tables: [untrained], histories: { split, facts: plan.facts, tables: plan.tables } });
  const stepsAfter = isLazy ? 0 : (all.steps ?? all.preset.steps(rows.rowCount));
  const shared = {
    ...settings,
    stepsAfter,
    maxTime: settings.maxTime && (1 - ROW_MODEL_TIME_SHARE) * settings.maxTime,
  };
  const partialKeys = untrained.spec.unique?.flatMap(({ columns, where }) =>
    where === undefined ? [] : { columns, where },
  );
  const tables: LearnedTable[] = [];
  const trainings = new Map<string, TrainingSummary | undefined>();
  for (const { spec } of plan.tables) {
    const { training, model, ...table } = await trainRelation(plan, spec.name, shared, job);
    const keys = spec.name === untrained.spec.name && partialKeys?.length ? { partialKeys } : {};
    const own = model && profile.trainingSample ? withIdsOf(untrained, model) : model;
    tables.push({ ...table, model: own, spec: { ...table.spec, ...keys } });
    trainings.set(spec.name, training);
  }
  const histories = { split, facts: plan.facts, tables };
  const trainRowModel = async (): Promise<TableModel> => (await fitTable(rows, single, job)).model;
  if (isLazy) return { tables: [untrained], histories, trainings, trainRowModel };
  return { tables: [await trainRowModel()], histories, trainings };
}

/** Trains a model, and checks that it holds no real value of a replaced column. */
export async function trainModel(
  profile: Profile,
  settings: TrainSettings,
  job: SeededRun,
  hooks: TrainHooks = {},
): Promise<TrainedModel> {
  const model = await trainProfile(profile, settings, job, hooks);
  checkModel(model, job);
  return model;
}

async function trainProfile(
  profile: Profile,
  settings: TrainSettings,
  job: SeededRun,
  hooks: TrainHooks,
): Promise<TrainedModel> {
  const { check, done } = hooks;
  if ("histories" in profile) return trainHistories(profile, settings, job, hooks);
  if (!("plan" in profile)) {
    const { model, training } = await trainTable(profile, settings, job, { check });
    return { tables: [model], trainings: new Map([[model.spec.name, training]]) };
  }
  const { plan, dataset } = profile;
  const { tables: real, declarations, definition, whole } = dataset;
  await check?.({
    specs: plan.tables.map(({ spec }) => spec),
    checkWhere: (sql) => checkDatabaseWhere(plan, sql, { ...budgetOf(settings, 1), key: [job.seed] }, job),
  });
  const tables: LearnedTable[] = [];
  const trainings = new Map<string, TrainingSummary | undefined>();
  for (const [i, learned] of (await trainRelations(plan, settings, job, done)).entries()) {
    const { spec } = plan.tables[i];
    const { training, ...table } = whole ? resizeToWhole(learned, plan.tables, whole) : learned;
    const partialKeys = await partialKeysOf(spec.name, real.get(spec.name) as Table, definition.catalogue);
    tables.push({ ...table, spec: { ...table.spec, ...(partialKeys.length > 0 && { partialKeys }) } });
    const isSample = training && table.spec.rowCount > spec.rowCount;
    trainings.set(spec.name, isSample ? { excerptRows: spec.rowCount, ...training } : training);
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
  /** The declared rules that compare its rows with other tables, if there are any. */
  rulesAcross?: string[];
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
  /** Present if one table holds histories or groups. */
  history?: HistoryInspection;
  /** Present if the model is differentially private. Its numbers of real rows are then noisy. */
  privacy?: PrivacyStatement;
}

/** The training is that of the rows, with the rules and the fake values of the entities too. */
function reportHistories({ tables: [single], histories, trainings }: WithHistories): ModelReport {
  const [entities, rows] = histories.tables.map(({ spec }) => trainings?.get(spec.name));
  const unmodelled = single.spec.columns.flatMap(
    ({ name }) => [entities, rows].flatMap((each) => each?.unmodelled ?? []).find((each) => each.name === name) ?? [],
  );
  const rules = [
    ...new Map([entities, rows].flatMap((each) => each?.rules ?? []).map((rule) => [rule.sql, rule])).values(),
  ];
  const excerptRows = histories.tables[1].spec.rowCount;
  const training = rows && {
    ...rows,
    unmodelled,
    ...(rules.length > 0 && { rules }),
    ...(excerptRows < single.spec.rowCount && { excerptRows }),
  };
  return { realRows: single.spec.rowCount, training, facts: factsOf(histories), history: describeHistories(histories) };
}

export function reportModel(model: TrainedModel): ModelReport {
  return { ...reportTraining(model), ...(model.privacy && { privacy: model.privacy }) };
}

function reportTraining(model: TrainedModel): ModelReport {
  const {
    tables: [single],
    database,
    histories,
    trainings,
  } = model;
  if (histories) return reportHistories({ ...model, histories });
  if (!database) return { realRows: single.spec.rowCount, training: trainings?.get(single.spec.name) };
  const tables = database.tables.map(({ spec: { name, rowCount, kept, across = [] } }) => {
    const rulesAcross = kept ? [] : across.flatMap(({ sql, found }) => (found ? [] : sql));
    const report = { name, realRows: rowCount, kept: kept?.reason, training: trainings?.get(name) };
    return { ...report, ...(rulesAcross.length > 0 && { rulesAcross }) };
  });
  return { realRows: sum(tables.map(({ realRows }) => realRows)), tables, facts: [...database.facts] };
}
