import { RelddpmError } from "../base/error.js";
import { quote } from "../base/text.js";
import type { Manifest } from "../cluster/parts.js";
import { fileNameOf } from "../io/files/folder.js";
import { encodeModel, readModel, type StoredDatabase } from "../io/model-file.js";
import type { RowTest } from "../synthesizer/conditions/custom.js";
import type { TableModel } from "../synthesizer/table-model.js";
import type { Table } from "../table/table.js";
import { type Controller, type ControllerOptions, trainController } from "./controller.js";
import { type Data, pathsAmong, writeResult } from "./data.js";
import type { Database } from "./database.js";
import { DatabaseRun } from "./database-run.js";
import { type Delivery, deliverRows } from "./delivery.js";
import { Job, type JobSummary, type Production } from "./job.js";
import { type Rule, TEXT } from "./options.js";
import {
  checkQueued,
  checkSampleOptions,
  type QueuedSampleOptions,
  SAMPLE_RULES,
  type SampleOptions,
  type SampleSummary,
  SHARD_RULES,
  sampleRows,
} from "./sampling.js";

/** A fitted table or, as `Model<Database>`, database. It is plain data, and holds no native memory between calls. */
export class Model<Result extends Table | Database = Table> {
  /** @internal */
  readonly tables: readonly TableModel[];

  /** @internal */
  readonly database: StoredDatabase | undefined;

  /** @internal */
  constructor(tables: readonly TableModel[], database?: StoredDatabase) {
    this.tables = tables;
    this.database = database;
  }

  /** Has workers write the rows as parts, and gives the manifest of those. */
  sample(options: QueuedSampleOptions): Promise<Manifest>;
  /** Generates rows. */
  sample(options?: SampleOptions): Promise<Result>;
  sample(options: SampleOptions = {}): Promise<unknown> {
    return sample(this, options);
  }

  /**
   * Yields the rows of `sample` batch by batch, and makes each only when it is asked for. A batch of a database has
   * rows of several tables, which refer only to each other and to the kept tables of the first batch.
   */
  async *stream(options: Omit<SampleOptions, "output"> = {}): AsyncGenerator<Result, void> {
    const { output: _, ...rules } = SAMPLE_RULES;
    checkSampleOptions(options, { ...rules, ...SHARD_RULES });
    const job = new Job(options);
    await job.chooseDevice();
    if (!this.database) {
      job.finish(yield* tableProduction(this, [], options, job).batches as AsyncGenerator<Result, SampleDetails>);
      return;
    }
    const run = new DatabaseRun(options, job);
    for await (const chunk of run.chunks(this.database)) yield Object.fromEntries(chunk) as Result;
    job.finish({ ...headOf(options), ...run.report(this.database) });
  }

  /** Trains a custom condition, from a function of a row or from example rows, for the `controllers` option. */
  async controller(condition: RowTest | Data, options: ControllerOptions = {}): Promise<Controller> {
    return trainController(await openModel(this), condition, options);
  }

  /** Writes the model file, whole or not at all. */
  async save(path: string): Promise<void> {
    await writeResult(checkPath(path), [], async () => this, encodeModel);
  }
}

function checkPath(path: unknown): string {
  if (typeof path === "string" && path !== "") return path;
  throw new RelddpmError("invalid_option", `expected the path of a model file, not ${quote(path)}`);
}

/** Opens a model file. TypeScript is told that it is one of a database by `loadModel<Database>`. */
export async function loadModel<Result extends Table | Database = Table>(
  path: string,
): Promise<Model<NoInfer<Result>>> {
  const { tables, database } = await readModel(checkPath(path));
  return new Model(tables, database);
}

export interface ReuseOptions {
  /** A fitted model, or the path of one, so that only controllers are trained. */
  model?: Model<Table | Database> | string;
}

export const MODEL: Rule = ["a Model or the path of one", (value) => value instanceof Model || TEXT[1](value)];

export async function resolveModel(model: NonNullable<ReuseOptions["model"]>): Promise<Model<Table | Database>> {
  return model instanceof Model ? model : loadModel(model);
}

/** The model of a single table. */
export async function openModel(model: NonNullable<ReuseOptions["model"]>): Promise<TableModel> {
  const { tables, database } = await resolveModel(model);
  if (!database) return tables[0];
  throw new RelddpmError(
    "invalid_option",
    "the model is one of a database, and this needs that of one table; fit a model on that table",
  );
}

type SampleDetails = Omit<SampleSummary, keyof JobSummary>;

function headOf({ shard }: SampleOptions): Pick<SampleSummary, "command" | "shard"> {
  return { command: "sample", ...(shard && { shard }) };
}

function tableProduction(
  { tables: [table] }: Model<Table | Database>,
  inputs: readonly string[],
  options: SampleOptions,
  job: Job<SampleSummary>,
): Production<SampleSummary> {
  async function* batches(): Production<SampleSummary>["batches"] {
    return { ...headOf(options), ...(yield* sampleRows(table, table.spec.rowCount, options, job)) };
  }
  return { job, inputs, fileName: async () => fileNameOf(table.spec.name), batches: batches() };
}

/** Samples in this process, with options that are checked. */
export async function sampleModel(
  model: Model<Table | Database>,
  inputs: readonly string[],
  options: SampleOptions,
  job: Job<SampleSummary>,
  delivery: Delivery,
): Promise<Table | Database | undefined> {
  const { database } = model;
  if (!database) return deliverRows(tableProduction(model, inputs, options, job), delivery);
  const run = new DatabaseRun(options, job);
  const result = await run.deliver({ ...database, inputs }, run.chunks(database), delivery);
  job.finish({ ...headOf(options), ...run.report(database) });
  return result;
}

/** `sample`, which holds its result in memory only if the `delivery` says so. */
export async function runSample(
  given: Model<Table | Database> | string,
  options: SampleOptions,
  delivery: Delivery,
): Promise<Table | Database | Manifest | undefined> {
  const isQueued = checkQueued(options);
  const job = new Job(options);
  if (!isQueued) await job.chooseDevice();
  const model = await resolveModel(given);
  const inputs = pathsAmong(given, options.given);
  if (isQueued) return (await import("./queue/submit-sample.js")).submitSample(model, inputs, options, job);
  return sampleModel(model, inputs, options, job, delivery);
}

/** Has workers write the rows as parts, and gives the manifest of those. */
export function sample(model: Model<Table | Database> | string, options: QueuedSampleOptions): Promise<Manifest>;
/** Generates rows from a model, or from the model file at a path. A database's model gives tables by name. */
export function sample<Result extends Table | Database = Table>(
  model: Model<Result> | string,
  options?: SampleOptions,
): Promise<NoInfer<Result>>;
export function sample(model: Model<Table | Database> | string, options: SampleOptions = {}): Promise<unknown> {
  return runSample(model, options, "returned");
}
