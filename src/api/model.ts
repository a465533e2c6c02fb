import { invalidData } from "../base/error.js";
import type { Manifest } from "../cluster/parts.js";
import { encodeModel, readModel } from "../io/model-file.js";
import { fromExamples, fromTest, type RowTest } from "../synthesizer/conditions/custom.js";
import type { Cell } from "../table/column.js";
import type { Table } from "../table/table.js";
import type { Data, Database } from "./data.js";
import { Controller, FittedModel } from "./handles.js";
import { Job } from "./job.js";
import { type OptionsOf, parseOptions } from "./options/parse.js";
import { alignToModel, readRowsFor } from "./pipeline/given.js";
import { checkModelPath, singleTableOf } from "./pipeline/reuse.js";
import { writeResult } from "./pipeline/write.js";
import { type QueuedSampleOptions, runSample, type SampleOptions, streamSample } from "./sample.js";

export interface ControllerOptions extends OptionsOf<"controller"> {}

type ColumnsOf<Each> = Each extends Table<infer Plain, unknown> ? keyof Plain & string : never;
type ColumnPaths<Result> =
  Result extends Table<unknown, unknown>
    ? ColumnsOf<Result>
    : { [Name in keyof Result & string]: `${Name}.${ColumnsOf<Result[Name]>}` | ColumnsOf<Result[Name]> }[keyof Result &
        string];

/** With the types of `inspect --types`, the keys of these options must be tables and columns. */
type OptionsFor<Result> =
  string extends ColumnPaths<Result>
    ? SampleOptions
    : Omit<SampleOptions, "set" | "scale"> & {
        set?: string | readonly string[] | { [Path in ColumnPaths<Result>]?: Cell };
        scale?: number | string | readonly (number | string)[] | { [Name in keyof Result | "*"]?: number };
      };

const FEWEST_EXAMPLES = 5;

/** A fitted table or, as `Model<Database>`, database. It is plain data, and holds no native memory between calls. */
export class Model<Result extends Table | Database = Table> extends FittedModel {
  /** Has workers write the rows as parts, and gives the manifest of those. */
  sample(options: QueuedSampleOptions): Promise<Manifest>;
  /** Generates rows. */
  sample<Own extends Table | Database = Result>(this: Model<Own>, options?: OptionsFor<NoInfer<Own>>): Promise<Own>;
  sample(options: object = {}): Promise<unknown> {
    return runSample(this, options, "returned");
  }

  /**
   * Yields the rows of `sample` batch by batch, and makes each only when it is asked for. A batch of a database has
   * rows of several tables, which refer only to each other and to the kept tables of the first batch.
   */
  stream(options: Omit<SampleOptions, "output"> = {}): AsyncGenerator<Result, void> {
    return streamSample(this, options) as AsyncGenerator<Result, void>;
  }

  /** Trains a custom condition, from a function of a row or from example rows, for the `controllers` option. */
  async controller(condition: RowTest | Data, options: ControllerOptions = {}): Promise<Controller> {
    const model = singleTableOf(this);
    const job = await Job.start(parseOptions("controller", options));
    const setting = { model, key: [job.seed, "custom"], run: job };
    if (typeof condition === "function") return new Controller(model, await fromTest(setting, condition));
    const examples = await readRowsFor(model, condition, job);
    const [columns, rowCount] = [alignToModel(model, examples, "the examples"), examples.rowCount];
    if (rowCount < FEWEST_EXAMPLES || !model.encode(columns).some(Boolean)) {
      throw invalidData(
        `a controller needs ${FEWEST_EXAMPLES} example rows or more, with columns that are modelled; give more`,
      );
    }
    return new Controller(model, await fromExamples(setting, columns, rowCount));
  }

  /** Writes the model file, whole or not at all. */
  async save(path: string): Promise<void> {
    await writeResult(checkModelPath(path), [], async () => this, encodeModel);
  }
}

/** Opens a model file. TypeScript is told that it is one of a database by `loadModel<Database>`. */
export async function loadModel<Result extends Table | Database = Table>(
  path: string,
): Promise<Model<NoInfer<Result>>> {
  const { tables, database, histories, privacy, fittedWith } = await readModel(checkModelPath(path));
  return new Model(tables, database, histories, privacy, fittedWith);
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
