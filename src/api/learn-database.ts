/** The step that `fit` and `synthesize` share for a database: studying it, and learning one table after another. */
import { RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import type { StoredDatabase } from "../io/model-file.js";
import { type Catalogue, nameOf } from "../io/sql/catalogue.js";
import { uniqueIndexes } from "../io/sql/declarations.js";
import type { Fact } from "../relational/facts/find.js";
import { buildKeyGraph } from "../relational/key-graph.js";
import { type LearnSettings, learnTable } from "../relational/synthesis/learn.js";
import { type DatabasePlan, planDatabase } from "../relational/synthesis/plan.js";
import type { LearnedTable, RelationSpec } from "../relational/synthesis/spec.js";
import type { TrainingSummary } from "../synthesizer/fit.js";
import { PRESETS } from "../synthesizer/presets.js";
import type { Table } from "../table/table.js";
import type { LoadedDatabase } from "./database.js";
import { type Rules, TEXTS, type TrainingOptions, toSeconds } from "./options.js";

export interface KeepOptions {
  /**
   * Tables of a database to copy rather than generate, beside its small lookup tables: a list, or names with commas
   * between them. False copies none at all.
   */
  keep?: string | readonly string[] | false;
}

export const KEEP_RULES: Rules<KeepOptions> = {
  keep: ["a list of tables, or false", (value) => value === false || TEXTS[1](value)],
};

/** For a job whose data is one table. */
export function refuseKeep({ keep }: KeepOptions): void {
  if (!keep) return;
  throw new RelddpmError(
    "invalid_option",
    "--keep names tables of a database, and the data is one table; leave it out",
  );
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

/** What a summary says about a database. */
export interface DatabaseReport {
  /** Parents first. */
  tables: TableReport[];
  facts: Fact[];
}

/** The part of `maxTime` for the denoisers. A controller takes up to half as long as one. */
const DENOISER_TIME = 0.6;

/** How the columns of a kept table are understood changes none of its cells, so doubts about those are dropped. */
export function warnOfDoubts(doubts: readonly string[], kept: readonly { name: string }[], run: Run): void {
  const owners = kept.map(({ name }) => ` of table ${quote(name)}`);
  for (const doubt of doubts) if (!owners.some((owner) => doubt.includes(owner))) run.warn(doubt);
}

export async function studyDatabase(
  { tables, declarations }: Pick<LoadedDatabase, "tables" | "declarations">,
  { minCount, rule = [], keep }: TrainingOptions & KeepOptions,
  run: Run,
): Promise<DatabasePlan> {
  const doubts: string[] = [];
  const relations = buildKeyGraph(tables, declarations, { minCount, onDoubt: (doubt) => doubts.push(doubt) });
  const plan = await planDatabase(relations, { declarations, rules: [rule].flat(), keep }, run);
  const kept = plan.tables.flatMap(({ spec }) => (spec.kept ? spec : []));
  warnOfDoubts(doubts, kept, run);
  return plan;
}

export interface LearnedDatabase {
  readonly database: StoredDatabase;
  readonly trainings: ReadonlyMap<string, TrainingSummary | undefined>;
}

export type TrainedTable = LearnedTable & { training?: TrainingSummary };

export function learnSettings(
  { preset = "default", steps, maxTime, findRules }: TrainingOptions,
  seed: number,
): LearnSettings {
  const seconds = maxTime === undefined ? undefined : DENOISER_TIME * toSeconds(maxTime);
  return { preset: PRESETS[preset], steps, seconds, findRules, key: [seed] };
}

/** A table's spec with the unique indexes that cover only some of its rows. Nothing is learned about those. */
async function withPartialKeys(spec: RelationSpec, data?: Table, catalogue?: Catalogue): Promise<RelationSpec> {
  const table = catalogue?.tables.find((each) => nameOf(each) === spec.name);
  if (!catalogue || !table || !data) return spec;
  const partialKeys = (await uniqueIndexes(table, data, catalogue)).flatMap(({ columns, where }) =>
    where === undefined ? [] : { columns: columns.map((name) => data.columnNames.indexOf(name)), where },
  );
  return partialKeys.length > 0 ? { ...spec, partialKeys } : spec;
}

/** `trained` holds the tables that were learned elsewhere. */
export async function learnDatabase(
  { tables: real, declarations, definition }: LoadedDatabase,
  plan: DatabasePlan,
  options: TrainingOptions,
  job: Run & { seed: number },
  trained?: ReadonlyMap<string, TrainedTable>,
): Promise<LearnedDatabase> {
  const settings = learnSettings(options, job.seed);
  const tables: LearnedTable[] = [];
  const trainings = new Map<string, TrainingSummary | undefined>();
  for (const { spec } of plan.tables) {
    const { training, ...table } = trained?.get(spec.name) ?? (await learnTable(plan, spec.name, settings, job));
    tables.push({ ...table, spec: await withPartialKeys(table.spec, real.get(spec.name), definition.catalogue) });
    trainings.set(spec.name, training);
  }
  return { database: { names: [...real.keys()], declarations, definition, facts: plan.facts, tables }, trainings };
}

export function reportDatabase({ database, trainings }: LearnedDatabase): DatabaseReport & { realRows: number } {
  const tables = database.tables.map(({ spec: { name, rowCount, kept } }) => ({
    name,
    realRows: rowCount,
    kept: kept?.reason,
    training: trainings.get(name),
  }));
  return { realRows: tables.reduce((total, { realRows }) => total + realRows, 0), tables, facts: [...database.facts] };
}
