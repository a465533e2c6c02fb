/** Drawing unconditional rows from a fitted table. */

import type { Run } from "../base/run.js";
import { generate } from "../model/generate.js";
import type { TableModel } from "../model/table-model.js";
import type { Table } from "../table/table.js";
import { type JobSummary, marker } from "./job.js";
import {
  checkOptions,
  JOB_RULES,
  type JobOptions,
  type MarkOptions,
  type Rules,
  refuseTogether,
  TEXT,
  wholeNumber,
} from "./options.js";

export interface SizeOptions {
  /** How many rows to generate. Default: as many as the model was fitted on. */
  rows?: number;
  /** The number of rows as a multiple of that default. */
  scale?: number;
}

export interface SampleOptions extends JobOptions<SampleSummary>, SizeOptions, MarkOptions {}

export interface SampleSummary extends JobSummary {
  command: "sample";
  /** Rows in the output. */
  rows: number;
}

export const SAMPLE_RULES: Rules<SampleOptions> = {
  ...JOB_RULES,
  rows: wholeNumber(0),
  scale: ["a number above 0", (value) => typeof value === "number" && value > 0 && value <= 1e9],
  mark: TEXT,
};

export function checkSampleOptions<Options extends SizeOptions>(options: Options, rules: Rules<Options>): void {
  checkOptions(options, rules);
  refuseTogether(options, "rows", ["scale"], "both set the number of rows");
}

/** Returns the number of rows. `realRows` is the default for it. */
export async function* sampleRows(
  model: TableModel,
  realRows: number,
  options: SizeOptions & MarkOptions,
  job: Run & { seed: number },
): AsyncGenerator<Table, number> {
  const count = options.rows ?? Math.max(1, Math.round(realRows * (options.scale ?? 1)));
  const mark = marker(
    options.mark,
    model.spec.columns.map(({ name }) => name),
  );
  for await (const batch of generate(model, { count, key: [job.seed, "sample"] }, job)) yield mark(batch, true);
  return count;
}
