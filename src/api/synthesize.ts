import { RelddpmError } from "../base/error.js";
import { headingOf } from "../relational/synthesis/rules.js";
import type { LearnedTable } from "../relational/synthesis/spec.js";
import type { TrainingSummary } from "../synthesizer/fit.js";
import type { Table } from "../table/table.js";
import { type Data, fileNameFor, pathsAmong, tableName } from "./data.js";
import {
  type Chunk,
  type Database,
  type DatabaseData,
  isDatabase,
  type LoadedDatabase,
  loadDatabase,
} from "./database.js";
import { DatabaseRun } from "./database-run.js";
import { type Delivery, deliverRows } from "./delivery.js";
import { Job, type JobSummary, marker, type Production } from "./job.js";
import { learn } from "./learn.js";
import {
  KEEP_RULES,
  type KeepOptions,
  type LearnedDatabase,
  learnDatabase,
  refuseKeep,
  reportDatabase,
  studyDatabase,
} from "./learn-database.js";
import { MODEL, openModel, type ReuseOptions, resolveModel } from "./model.js";
import { type JobOptions, type MarkOptions, refuseTogether, TRAINING_RULES, type TrainingOptions } from "./options.js";
import { readTyped } from "./read-typed.js";
import { matchColumns } from "./reuse.js";
import {
  checkSampleOptions,
  checkSampling,
  SAMPLE_RULES,
  type Sampled,
  type SizeOptions,
  sampleRows,
} from "./sampling.js";

export interface SynthesizeOptions
  extends JobOptions<SynthesizeSummary>,
    TrainingOptions,
    ReuseOptions,
    SizeOptions,
    KeepOptions,
    MarkOptions {}

export interface SynthesizeSummary extends JobSummary, Sampled {
  command: "synthesize";
  /** Rows in the input. */
  realRows: number;
  /** Absent if a model was given. For a database it is in `tables`. */
  training?: TrainingSummary;
}

function tableProduction(
  data: Data,
  options: SynthesizeOptions,
  job: Job<SynthesizeSummary>,
): Production<SynthesizeSummary> {
  refuseKeep(options);
  async function* batches(): Production<SynthesizeSummary>["batches"] {
    const table = await readTyped(data, options, job);
    marker(options.mark, table.columnNames);
    const { model, training } = options.model
      ? { model: await openModel(options.model), training: undefined }
      : await learn(
          table,
          tableName(data),
          { ...options, check: (untrained) => checkSampling(untrained, options, job) },
          job,
        );
    matchColumns(model, table);
    const sampled = yield* sampleRows(model, table.allRows, options, job);
    return { command: "synthesize", realRows: table.allRows, ...sampled, training };
  }
  return {
    job,
    inputs: pathsAmong(data, options.schema, options.model, options.given),
    fileName: fileNameFor(data, options),
    batches: batches(),
  };
}

async function reuseDatabase(
  model: NonNullable<ReuseOptions["model"]>,
  loaded: LoadedDatabase,
): Promise<LearnedDatabase> {
  const { database } = await resolveModel(model);
  const isAlike = ({ spec }: LearnedTable): boolean =>
    JSON.stringify(loaded.tables.get(spec.name)?.columnNames) ===
    JSON.stringify(headingOf(spec).columns.map(({ name }) => name));
  if (database?.tables.length === loaded.tables.size && database.tables.every(isAlike))
    return { database, trainings: new Map() };
  throw new RelddpmError(
    "invalid_data",
    "the model and the data have different tables or columns; fit a model on this data",
  );
}

async function synthesizeDatabase(
  data: DatabaseData,
  options: SynthesizeOptions,
  job: Job<SynthesizeSummary>,
  delivery: Delivery,
): Promise<Database | undefined> {
  // A rule that the model is fitted with needs no second mention.
  const run = new DatabaseRun({ ...options, rule: options.model ? options.rule : undefined }, job);
  const loaded = await loadDatabase(data, options, job);
  let learned = options.model ? await reuseDatabase(options.model, loaded) : undefined;
  async function* chunks(): AsyncGenerator<Chunk> {
    if (!learned) {
      const plan = await studyDatabase(loaded, options, job);
      await run.check(plan.tables.map(({ spec }) => spec));
      learned = await learnDatabase(loaded, plan, options, job);
    }
    yield* run.chunks(learned.database);
  }
  const inputs = [...loaded.inputs, ...pathsAmong(options.model, options.given)];
  const result = await run.deliver({ ...loaded, names: [...loaded.tables.keys()], inputs }, chunks(), delivery);
  if (learned)
    job.finish({
      command: "synthesize",
      ...reportDatabase(learned),
      ...run.report(learned.database, learned.trainings),
    });
  return result;
}

/** `synthesize`, which holds its result in memory only if the `delivery` says so. */
export async function runSynthesize(
  data: Data | DatabaseData,
  options: SynthesizeOptions,
  delivery: Delivery,
): Promise<Table | Database | undefined> {
  checkSampleOptions(options, { ...SAMPLE_RULES, ...TRAINING_RULES, ...KEEP_RULES, model: MODEL });
  refuseTogether(
    options,
    "model",
    ["schema", "minCount", "preset", "steps", "maxTime", "keep"],
    "the model is fitted already",
  );
  const job = new Job(options);
  await job.chooseDevice();
  if (await isDatabase(data, options)) return synthesizeDatabase(data as DatabaseData, options, job, delivery);
  return deliverRows(tableProduction(data as Data, options, job), delivery);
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
