import { RelddpmError } from "../base/error.js";
import { quote } from "../base/text.js";
import { fileNameOf } from "../io/folder.js";
import { encodeModel, readModel } from "../io/model-file.js";
import type { TableModel } from "../model/table-model.js";
import type { Table } from "../table/table.js";
import { type Controller, type ControllerOptions, type RowTest, trainController } from "./controller.js";
import { type Data, pathsAmong, writeResult } from "./data.js";
import { deliverTable, Job, type Production } from "./job.js";
import { type Rule, TEXT } from "./options.js";
import { checkSampleOptions, SAMPLE_RULES, type SampleOptions, type SampleSummary, sampleRows } from "./sampling.js";

/** A fitted model. It is plain data, and holds no native memory between calls. */
export class Model {
  /** @internal */
  readonly tables: readonly TableModel[];

  /** @internal */
  constructor(tables: readonly TableModel[]) {
    this.tables = tables;
  }

  /** Generates rows. */
  sample(options: SampleOptions = {}): Promise<Table> {
    return sample(this, options);
  }

  /** Yields the rows of `sample` batch by batch, and makes each only when it is asked for. */
  async *stream(options: Omit<SampleOptions, "output"> = {}): AsyncGenerator<Table, void> {
    const { output: _, ...rules } = SAMPLE_RULES;
    checkSampleOptions(options, rules);
    const { job, batches } = sampleProduction(this, options);
    job.finish(yield* batches);
  }

  /** Trains a custom condition, from a function of a row or from example rows, for the `controllers` option. */
  controller(condition: RowTest | Data, options: ControllerOptions = {}): Promise<Controller> {
    return trainController(this.tables[0], condition, options);
  }

  /** Writes the model file, whole or not at all. */
  async save(path: string): Promise<void> {
    await writeResult(checkPath(path), [], async () => this.tables, encodeModel);
  }
}

function checkPath(path: unknown): string {
  if (typeof path === "string" && path !== "") return path;
  throw new RelddpmError("invalid_option", `expected the path of a model file, not ${quote(path)}`);
}

/** Opens a model file. */
export async function loadModel(path: string): Promise<Model> {
  return new Model(await readModel(checkPath(path)));
}

export interface ReuseOptions {
  /** A fitted model, or the path of one, so that only controllers are trained. */
  model?: Model | string;
}

export const MODEL: Rule = ["a Model or the path of one", (value) => value instanceof Model || TEXT[1](value)];

export async function openModel(model: Model | string): Promise<TableModel> {
  return (model instanceof Model ? model : await loadModel(model)).tables[0];
}

export function sampleProduction(model: Model | string, options: SampleOptions): Production<SampleSummary> {
  checkSampleOptions(options, SAMPLE_RULES);
  const job = new Job(options);
  let opened: TableModel | undefined;
  const open = async (): Promise<TableModel> => (opened ??= await openModel(model));
  const fileName = async (): Promise<string> => fileNameOf((await open()).spec.name);
  async function* batches(): Production<SampleSummary>["batches"] {
    const table = await open();
    return { command: "sample", ...(yield* sampleRows(table, table.spec.rowCount, options, job)) };
  }
  return { job, inputs: pathsAmong(model, options.given), fileName, batches: batches() };
}

/** Generates rows from a model, or from the model file at a path. */
export async function sample(model: Model | string, options: SampleOptions = {}): Promise<Table> {
  return deliverTable(sampleProduction(model, options));
}
