/** Drawing unconditional rows from a fitted table. */

import type { Run } from "../base/run.js";
import { generate } from "../model/generate.js";
import type { TableModel } from "../model/table-model.js";
import type { Table } from "../table/table.js";
import type { Data } from "./data.js";
import type { DatabaseData } from "./database.js";
import { type JobSummary, marker } from "./job.js";
import {
  checkOptions,
  GUIDANCE,
  JOB_RULES,
  type JobOptions,
  type MarkOptions,
  type RuleOptions,
  type Rules,
  refuseTogether,
  TEXT,
  TEXTS,
  wholeNumber,
} from "./options.js";

export interface SizeOptions {
  /** How many rows to generate. Default: as many as the model was fitted on. */
  rows?: number;
  /** The number of rows as a multiple of that default. */
  scale?: number;
  /** A SQL condition that every row meets. */
  where?: string;
  /** Rows with some cells filled or, for a database, whole parent tables. */
  given?: Data | DatabaseData;
  /** Shares of the output, each as "COLUMN=VALUE=SHARE". */
  share?: string | readonly string[];
  /** 1 is faithful to a condition, and above 1 rows are more typical of it. */
  guidance?: number;
}

export interface SampleOptions extends JobOptions<SampleSummary>, SizeOptions, RuleOptions, MarkOptions {}

/** What sampling adds to a summary. */
export interface Sampled {
  /** Rows in the output. */
  rows: number;
}

export interface SampleSummary extends JobSummary, Sampled {
  command: "sample";
}

export const SAMPLE_RULES: Rules<SampleOptions> = {
  ...JOB_RULES,
  rows: wholeNumber(0),
  scale: ["a number above 0", (value) => typeof value === "number" && value > 0 && value <= 1e9],
  where: TEXT,
  given: ["a path, a table or rows", (value) => TEXT[1](value) || (typeof value === "object" && value !== null)],
  share: TEXTS,
  guidance: GUIDANCE,
  rule: TEXTS,
  mark: TEXT,
};

export function checkSampleOptions<Options extends SizeOptions>(options: Options, rules: Rules<Options>): void {
  checkOptions(options, rules);
  refuseTogether(options, "rows", ["scale"], "both set the number of rows");
}

/** `realRows` is the default for the number of rows. */
export async function* sampleRows(
  model: TableModel,
  realRows: number,
  options: SizeOptions & RuleOptions & MarkOptions,
  job: Run & { seed: number },
): AsyncGenerator<Table, Sampled> {
  const count = options.rows ?? Math.max(1, Math.round(realRows * (options.scale ?? 1)));
  const mark = marker(
    options.mark,
    model.spec.columns.map(({ name }) => name),
  );
  for await (const batch of generate(model, { count, key: [job.seed, "sample"] }, job)) yield mark(batch, true);
  return { rows: count };
}
