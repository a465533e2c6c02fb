/** What the commands that train or generate have in common: a seed, a device, a summary, and delivering their rows. */

import { pushTo } from "../base/arrays.js";
import type { Device } from "../base/device.js";
import { freshSeed } from "../base/random.js";
import { Run, type Warning } from "../base/run.js";
import { withoutPassword } from "../base/text.js";
import type { OutputChecks } from "../io/store.js";
import type { RareValues } from "../pii/rare.js";
import { concatTables, type Table } from "../table/table.js";
import type { Database } from "./data.js";
import { devices } from "./device.js";
import { type ParsedOptions, type Settings, settingsFor } from "./options/parse.js";
import { type JobPrivacy, withoutLeaks } from "./pipeline/privacy.js";
import { type FinishedBlock, mapBlocks, onlyVerified, verifyBlocks } from "./pipeline/verify.js";
import { type OutputLayout, type TableBatches, writeBlocks } from "./pipeline/write.js";

/** What the summary of every such command holds. */
export interface JobSummary {
  seed: number;
  /** Where the engine ran. Absent if workers did the work. */
  device?: Device;
  /** Wall-clock time. */
  seconds: number;
  output?: string;
  /** What a model that is trained here holds of few people, if anything. */
  rareValues?: RareValues[];
  warnings: string[];
  /** The same warnings in the same order, each with a stable code and the table and column that it concerns. */
  warningDetails: Warning[];
}

/** A command's rows. It does nothing until the first block is asked for, and returns the command's part of the summary. */
export type Blocks<Summary> = AsyncGenerator<FinishedBlock, Omit<Summary, keyof JobSummary>>;

/** Is shown each table of a block once it is verified, with the rows of it that are written. */
export type BlockWatcher = (block: FinishedBlock, name: string, written: Table) => void;

/** Whether a job's rows are returned too, which takes memory, or only written to its output, perhaps under a watcher. */
export type Delivery = "returned" | "written" | BlockWatcher;

const watchedBy =
  (watch: BlockWatcher) =>
  (block: FinishedBlock): FinishedBlock => ({
    ...block,
    select(table, name) {
      const written = block.select(table, name);
      if (written) watch(block, name, written);
      return written;
    },
  });

type JobSettings = Settings<"run"> &
  Pick<ParsedOptions, "seed" | "locale" | "sampler" | "output" | "replace" | "dialect" | "onSummary">;

/** One call of a command. */
export class Job<Summary extends JobSummary = JobSummary> extends Run {
  /** A job that finds unfinished work may take over its seed, before it draws anything. */
  seed: number;
  readonly output: string | undefined;
  readonly replace: boolean | undefined;
  /** Set once a SQL output is open. */
  outputChecks?: OutputChecks;
  /** Set once the real rows are profiled. */
  privacy?: JobPrivacy;
  readonly #started = performance.now();
  #hasDevice = false;

  constructor(private readonly settings: JobSettings) {
    super(settingsFor("run", settings));
    this.seed = settings.seed ?? freshSeed();
    this.locale = settings.locale;
    this.sampler = settings.sampler;
    this.output = settings.output;
    this.replace = settings.replace;
  }

  /** Refuses a missing device before any long work. A job for a queue needs none. */
  static async start<Summary extends JobSummary>(options: ParsedOptions): Promise<Job<Summary>> {
    const job = new Job<Summary>(options);
    job.#hasDevice = options.queue === undefined;
    if (job.#hasDevice) job.device = await devices.choose(options.device, job);
    return job;
  }

  finish(details: Omit<Summary, keyof JobSummary>): void {
    const summary = {
      ...onlyVerified(details, this.warningDetails),
      ...(this.privacy?.rareValues.length && { rareValues: this.privacy.rareValues }),
      seed: this.seed,
      ...(this.#hasDevice && { device: this.device }),
      seconds: Math.round((performance.now() - this.#started) / 10) / 100,
      output: this.output && withoutPassword(this.output),
      warnings: this.warnings,
      warningDetails: this.warningDetails,
    };
    this.settings.onSummary?.(summary as never);
  }

  /** Verifies the blocks, writes them to the job's output, if it has one, and finishes the job. `order` is that of the returned tables. */
  async deliver(
    blocks: Blocks<Summary>,
    layout: OutputLayout,
    delivery: Delivery,
    order = "names" in layout ? layout.names : undefined,
  ): Promise<Table | Database | undefined> {
    const batches = new Map<string, Table[]>(order?.map((name) => [name, []]));
    let details: Omit<Summary, keyof JobSummary> | undefined;
    const watched = typeof delivery === "function" ? mapBlocks(blocks, watchedBy(delivery)) : blocks;
    const verified = verifyBlocks(withoutLeaks(watched, this), this, (result) => {
      details = result;
    });
    async function* collected(): AsyncGenerator<TableBatches> {
      for await (const block of verified) {
        for (const [name, batch] of block) pushTo(batches, name, batch);
        yield block;
      }
    }
    const stream = delivery === "returned" ? collected() : verified;
    await writeBlocks(this.output, { ...layout, replace: this.replace, dialect: this.settings.dialect }, this, stream);
    if (details) this.finish(details);
    if (delivery !== "returned") return undefined;
    const tables = [...batches].map(([name, parts]) => [name, concatTables(parts)] as const);
    return order ? Object.fromEntries(tables) : tables[0][1];
  }
}
