import { encodeModel } from "../io/model-file.js";
import type { TrainingSummary } from "../synthesizer/fit.js";
import type { Table } from "../table/table.js";
import { type ResumeOptions, Resumption } from "./checkpoint.js";
import { type Data, pathsAmong, tableName } from "./data.js";
import { type Database, type DatabaseData, isDatabase, loadDatabase } from "./database.js";
import { Job, type JobSummary } from "./job.js";
import { learn } from "./learn.js";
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
import {
  checkOptions,
  FLAG,
  JOB_RULES,
  type JobOptions,
  listOf,
  refuseTogether,
  TRAINING_RULES,
  type TrainingOptions,
} from "./options.js";
import { QUEUE_RULES, type QueueOptions, refuseQueue, refuseWithoutQueue } from "./queue/options.js";
import { readTyped } from "./read-typed.js";

export interface FitOptions extends JobOptions<FitSummary>, TrainingOptions, ResumeOptions, KeepOptions, QueueOptions {}

export interface FitSummary extends JobSummary, Partial<DatabaseReport> {
  command: "fit";
  /** Rows in the input. */
  realRows: number;
  /** For a database it is in `tables`. */
  training?: TrainingSummary;
}

/** The options that a checkpoint must have been made with. Those about reading show in the data. */
function shapingOptions(options: FitOptions): Record<string, unknown> {
  const { preset = "default", steps, maxTime, rule, findRules = true, minCount, trainRows, keep } = options;
  return { preset, steps, maxTime, rule: listOf(rule), findRules, minCount, trainRows, keep };
}

async function fitOneTable(data: Data, options: FitOptions, job: Job<FitSummary>): Promise<Model> {
  refuseKeep(options);
  refuseQueue(options);
  const resumption = await Resumption.open(options, job);
  const { model, training } = await resumption.write(
    pathsAmong(data, options.schema),
    async () => {
      const table = await readTyped(data, options, job);
      const { columns, dialect, rules, excerpt } = table;
      resumption.attach({ data: { columns, dialect, rules, excerpt }, options: shapingOptions(options) });
      return learn(table, tableName(data), options, job);
    },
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
  const learnHere = async (): Promise<LearnedDatabase> => {
    const resumption = await Resumption.open(options, job);
    resumption.attach({ data: [loaded.tables, loaded.declarations], options: shapingOptions(options) });
    const learnAll = async (): Promise<LearnedDatabase> =>
      learnDatabase(loaded, await studyDatabase(loaded, options, job), options, job);
    return resumption.write(loaded.inputs, learnAll, encode);
  };
  const learned = options.queue
    ? await (await import("./queue/submit-fit.js")).submitFit(loaded, options, job, encode)
    : await learnHere();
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
  checkOptions(options, { ...JOB_RULES, ...TRAINING_RULES, ...KEEP_RULES, ...QUEUE_RULES, resume: FLAG });
  refuseTogether(options, "queue", ["device"], "each worker has its own --device");
  refuseWithoutQueue(options);
  const job = new Job(options);
  if (!options.queue) await job.chooseDevice();
  if (await isDatabase(data, options)) return fitDatabase(data as DatabaseData, options, job);
  return fitOneTable(data as Data, options, job);
}
