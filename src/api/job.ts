/** What all jobs have in common: a seed, a summary, and the ways in which their rows are delivered. */

import type { Device } from "../base/device.js";
import { RelddpmError } from "../base/error.js";
import { freshSeed } from "../base/random.js";
import type { Warning } from "../base/run.js";
import { Run } from "../base/run.js";
import { quote, withoutPassword } from "../base/text.js";
import { openTableOutput } from "../io/stores.js";
import { repeatCell } from "../table/column.js";
import { concatTables, Table } from "../table/table.js";
import { writeBatches } from "./data.js";
import { devices } from "./device.js";
import type { JobOptions } from "./options.js";

/** What every summary holds. */
export interface JobSummary {
  seed: number;
  /** Where the engine ran. Absent if workers did the work. */
  device?: Device;
  /** Wall-clock time. */
  seconds: number;
  output?: string;
  warnings: string[];
  /** The same warnings in the same order, each with a stable code and the table and column that it concerns. */
  warningDetails: Warning[];
}

/** One call of a job. */
export class Job<Summary extends JobSummary> extends Run {
  /** A job that finds unfinished work may take over its seed, before it draws anything. */
  seed: number;
  readonly output: string | undefined;
  readonly replace: boolean | undefined;
  readonly #started = performance.now();
  readonly #onSummary: JobOptions<Summary>["onSummary"];
  readonly #wanted: JobOptions<Summary>["device"];
  #hasChosen = false;

  constructor(options: JobOptions<Summary>) {
    super(options);
    this.seed = options.seed ?? freshSeed();
    this.output = options.output;
    this.replace = options.replace;
    this.#onSummary = options.onSummary;
    this.#wanted = options.device;
  }

  /** Comes before any long work, since it refuses a device that is missing. */
  async chooseDevice(): Promise<void> {
    this.device = await devices.choose(this.#wanted, this);
    this.#hasChosen = true;
  }

  finish(details: Omit<Summary, keyof JobSummary>): void {
    const seconds = Math.round((performance.now() - this.#started) / 10) / 100;
    this.#onSummary?.({
      ...details,
      seed: this.seed,
      ...(this.#hasChosen && { device: this.device }),
      seconds,
      output: this.output && withoutPassword(this.output),
      warnings: this.warnings,
      warningDetails: this.warningDetails,
    } as Summary);
  }
}

/** A job that yields rows. It does nothing until its first batch is asked for. */
export interface Production<Summary extends JobSummary> {
  readonly job: Job<Summary>;
  /** The files that it reads. */
  readonly inputs: readonly string[];
  /** What its file is called if the output is a folder. */
  fileName(): Promise<string>;
  /** Ends by returning its part of the summary. */
  readonly batches: AsyncGenerator<Table, Omit<Summary, keyof JobSummary>>;
}

/** Runs a production into its output, if it has one, and shows every batch to `onBatch`. */
export async function deliver<Summary extends JobSummary>(
  { job, inputs, fileName, batches }: Production<Summary>,
  onBatch?: (batch: Table) => void,
): Promise<void> {
  let details: Omit<Summary, keyof JobSummary> | undefined;
  async function* produced(): AsyncGenerator<Table> {
    details = yield* batches;
  }
  async function* shown(): AsyncGenerator<Table> {
    for await (const batch of produced()) {
      onBatch?.(batch);
      yield batch;
    }
    await job.pause();
  }
  if (job.output !== undefined)
    await writeBatches(shown(), await openTableOutput(job.output, fileName, { inputs, replace: job.replace }, job));
  else for await (const _ of shown());
  if (details) job.finish(details);
}

export async function deliverTable<Summary extends JobSummary>(production: Production<Summary>): Promise<Table> {
  const batches: Table[] = [];
  await deliver(production, (batch) => batches.push(batch));
  return concatTables(batches);
}

/** Notes which batches are generated, and adds the column that `--mark` names. It refuses a name that is taken, before there are any. */
export function marker(
  mark: string | undefined,
  names: readonly string[],
): (batch: Table, generated: boolean) => Table {
  if (mark !== undefined && names.includes(mark)) {
    throw new RelddpmError(
      "invalid_option",
      `--mark names ${quote(mark)}, which is a column already; choose a new name`,
    );
  }
  return (batch, generated) => {
    const { columns, dialect, rowCount } = batch;
    const added =
      mark === undefined ? [] : [{ name: mark, storage: "value" as const, ...repeatCell(generated, rowCount) }];
    return new Table([...columns, ...added], dialect, rowCount, generated ? 0 : batch.realRows);
  };
}
