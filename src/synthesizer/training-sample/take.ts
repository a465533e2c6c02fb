/** Reads a table for training: whole if it is small, and else as a weighted sample. */

import { RelddpmError } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { codedBatchOf } from "../../table/coded-batch.js";
import type { Source } from "../../table/stream.js";
import { concatTables, type Table } from "../../table/table.js";
import type { LoadedRows, TrainingSampleOptions } from "../../table/training-sample.js";
import { orderingOf } from "./ordering.js";
import { WeightedSampler } from "./weighted-sampling.js";

const USUAL_ROWS = 100_000;
/** A wide table gets fewer rows, down to a floor. */
const USUAL_CELLS = 10_000_000;
const FEWEST_ROWS = 10_000;
/** The estimate of a table's rows may be too high by this factor, and the sample still gets its size. */
const ESTIMATE_ERROR = 1.25;

function rowsFor({ rows }: TrainingSampleOptions, columns: number): number {
  return rows ?? Math.max(FEWEST_ROWS, Math.min(USUAL_ROWS, Math.floor(USUAL_CELLS / columns)));
}

/** Undefined if the table is small after all, or needs the ordinary reader, which also explains any fault. */
async function sampleByFastScan(source: Source, options: TrainingSampleOptions, run: Run) {
  const fastScan = await source.fastScan?.((columns) => 2 * rowsFor(options, columns), run);
  if (!fastScan) return undefined;
  const { head, expectedRows } = fastScan;
  const rows = rowsFor(options, head.columns.length);
  const sampler = new WeightedSampler(head, { ...options, rows }, expectedRows / ESTIMATE_ERROR);
  const orderings = head.columns.map((column) => orderingOf(column, options.columns?.get(column.name)));
  try {
    for await (const batch of fastScan.batches(orderings)) {
      sampler.add(batch);
      run.report("reading", sampler.seen, Math.max(sampler.seen, expectedRows));
      await run.pause();
    }
  } catch (error) {
    if (error instanceof RelddpmError && error.code === "invalid_data") return undefined;
    throw error;
  }
  return sampler.seen > 2 * rows ? sampler.finish() : undefined;
}

/** Takes bounded memory, however long the table is. */
export async function takeTrainingSample(
  source: Source,
  options: TrainingSampleOptions,
  run: Run,
): Promise<LoadedRows> {
  const scanned = await sampleByFastScan(source, options, run);
  if (scanned) return scanned;
  const held: Table[] = [];
  let [heldRows, sampler]: [number, WeightedSampler | undefined] = [0, undefined];
  // The limit for one column is the highest, and so bounds the rows held of any table.
  for await (const batch of source.batches(run, 2 * rowsFor(options, 1))) {
    held.push(batch);
    heldRows += batch.rowCount;
    const rows = rowsFor(options, batch.columns.length);
    if (heldRows <= 2 * rows) continue;
    sampler ??= new WeightedSampler(batch, { ...options, rows }, heldRows);
    for (const waiting of held.splice(0)) {
      sampler.add(codedBatchOf(waiting));
      await run.pause();
    }
  }
  return sampler?.finish() ?? { table: concatTables(held) };
}
