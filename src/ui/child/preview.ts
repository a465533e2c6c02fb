/** The task that samples a few rows. Its process stays, so the model and the baseline are read once. */

import { stat } from "node:fs/promises";
import type { Database } from "../../api/data.js";
import { loadModel, type Model } from "../../api/model.js";
import type { SampleOptions, SampleSummary } from "../../api/sample.js";
import { sum } from "../../base/arrays.js";
import type { RunOptions } from "../../base/run.js";
import { Table } from "../../table/table.js";
import type { ChildTasks } from "../tasks.js";
import { Baseline } from "./views.js";

const PREVIEW_ROWS = 500;

/** Samples about so many rows of a table, or of each table of a database, unless the options set a size. */
export async function sampleAbout(
  rows: number,
  model: Model<Table | Database>,
  options: SampleOptions,
): Promise<{ tables: Map<string, Table>; summary: SampleSummary }> {
  const generated = model.database?.tables.flatMap(({ spec }) => (spec.kept ? [] : spec.rowCount));
  const hasSize = (["rows", "entities", "scale", "given", "continue"] as const).some((name) => name in options);
  const size = generated ? { scale: Math.min(1, (rows * generated.length) / sum(generated) || 1) } : { rows };
  let summary: SampleSummary | undefined;
  // One seed keeps the charts still while the condition does not change.
  const result = await model.sample({
    seed: 1,
    ...(!hasSize && size),
    ...options,
    onSummary(own) {
      summary = own;
    },
  });
  const tables = result instanceof Table ? [[model.tables[0].spec.name, result] as const] : Object.entries(result);
  return { tables: new Map(tables), summary: summary as SampleSummary };
}

/** Reads a file again only if it is another than the last, or has changed. */
function remembering<Value>(read: (path: string) => Promise<Value>): (path: string) => Promise<Value> {
  let last: { key: string; value: Value } | undefined;
  return async (path) => {
    const key = `${(await stat(path).catch(() => undefined))?.mtimeMs} ${path}`;
    if (last?.key !== key) last = { key, value: await read(path) };
    return last.value;
  };
}

const modelAt = remembering((path) => loadModel<Table | Database>(path));
const baselineAt = remembering(Baseline.read);

export async function previewRows(
  given: ChildTasks["preview"]["given"],
  run: RunOptions,
): Promise<ChildTasks["preview"]["result"]> {
  const [model, baseline] = [await modelAt(given.model), await baselineAt(given.baseline)];
  const started = performance.now();
  const { tables, summary } = await sampleAbout(PREVIEW_ROWS, model, { ...(given.options as SampleOptions), ...run });
  const milliseconds = performance.now() - started;
  const views = [...tables].map(([name, table]) => baseline.view(name, table));
  return { tables: views, summary, baseline: baseline.origin, milliseconds };
}
