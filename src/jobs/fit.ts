import { encodeModel } from "../io/model-file.js";
import type { TrainingSummary } from "../model/fit.js";
import type { Table } from "../table/table.js";
import { type Data, pathsAmong, tableName, writeResult } from "./data.js";
import { type Database, type DatabaseData, isDatabase, loadDatabase } from "./database.js";
import { Job, type JobSummary } from "./job.js";
import { learn, readTyped } from "./learn.js";
import {
  type DatabaseReport,
  KEEP_RULES,
  type KeepOptions,
  type LearnedDatabase,
  learnDatabase,
  refuseKeep,
  reportDatabase,
  studyDatabase,
} from "./learn-database.js";
import { Model } from "./model.js";
import { checkOptions, JOB_RULES, type JobOptions, TRAINING_RULES, type TrainingOptions } from "./options.js";
import { QUEUE_RULES, type QueueOptions, refuseQueue, refuseWithoutQueue } from "./queue/options.js";

export interface FitOptions extends JobOptions<FitSummary>, TrainingOptions, KeepOptions, QueueOptions {}

export interface FitSummary extends JobSummary, Partial<DatabaseReport> {
  command: "fit";
  /** Rows in the input. */
  realRows: number;
  /** For a database it is in `tables`. */
  training?: TrainingSummary;
}

async function fitOneTable(data: Data, options: FitOptions, job: Job<FitSummary>): Promise<Model> {
  refuseKeep(options);
  refuseQueue(options);
  const { model, training } = await writeResult(
    job.output,
    pathsAmong(data, options.schema),
    async () => learn(await readTyped(data, options, job), tableName(data), options, job),
    (learned) => encodeModel({ tables: [learned.model] }),
  );
  job.finish({ command: "fit", realRows: model.spec.rowCount, training });
  return new Model([model]);
}

async function fitDatabase(data: DatabaseData, options: FitOptions, job: Job<FitSummary>): Promise<Model<Database>> {
  const loaded = await loadDatabase(data, options, job);
  const modelOf = ({ database }: LearnedDatabase): Model<Database> =>
    new Model(
      database.tables.flatMap(({ model }) => model ?? []),
      database,
    );
  const encode = (result: LearnedDatabase): Uint8Array => encodeModel(modelOf(result));
  const learnHere = async (): Promise<LearnedDatabase> =>
    learnDatabase(loaded, await studyDatabase(loaded, options, job), options, job);
  const learned = options.queue
    ? await (await import("./queue/submit-fit.js")).submitFit(loaded, options, job, encode)
    : await writeResult(job.output, loaded.inputs, learnHere, encode);
  job.finish({ command: "fit", ...reportDatabase(learned) });
  return modelOf(learned);
}

/** Learns a table or a database. TypeScript is told that a path names a database by `fit<Database>`. */
export function fit<Result extends Table | Database = Table>(
  data: Data,
  options?: FitOptions,
): Promise<Model<NoInfer<Result>>>;
export function fit(data: DatabaseData, options?: FitOptions): Promise<Model<Database>>;
export async function fit(data: Data | DatabaseData, options: FitOptions = {}): Promise<Model<Table | Database>> {
  checkOptions(options, { ...JOB_RULES, ...TRAINING_RULES, ...KEEP_RULES, ...QUEUE_RULES });
  refuseWithoutQueue(options);
  const job = new Job(options);
  if (await isDatabase(data, options)) return fitDatabase(data as DatabaseData, options, job);
  return fitOneTable(data as Data, options, job);
}
