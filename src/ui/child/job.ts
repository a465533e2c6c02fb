/** The task that runs one of the library's commands, and notes the rows that it adds. */

import { basename } from "node:path";
import type { BlockWatcher } from "../../api/job.js";
import type { FinishedBlock } from "../../api/pipeline/verify.js";
import { getOrInsert, rowsWhere } from "../../base/arrays.js";
import type { Device } from "../../base/device.js";
import { RelddpmError } from "../../base/error.js";
import { Run, type RunOptions } from "../../base/run.js";
import { isUrl } from "../../io/sql/engines.js";
import { buildCells, cellAt, takeCells } from "../../table/column.js";
import { nullTest } from "../../table/spelling.js";
import { Table, takeRows } from "../../table/table.js";
import type { ColumnScore, JobCommand, ShownCell, TableView } from "../protocol.js";
import { refuseRealServers } from "../real-servers.js";
import type { ChildTasks } from "../tasks.js";
import { Baseline, ChartSample, firstRows, SHOWN_ROWS, writeDetails } from "./views.js";

type Start = (inputs: string[], options: never, watch: BlockWatcher) => Promise<unknown>;

/** Only the code of the command that runs is loaded. */
const STARTS: Readonly<Record<JobCommand, Start>> = {
  fit: async ([data], options) => (await import("../../api/fit.js")).fit(data, options),
  sample: async ([model], ...rest) => (await import("../../api/sample.js")).runSample(model, ...rest),
  synthesize: async ([data], ...rest) => (await import("../../api/synthesize.js")).runSynthesize(data, ...rest),
  oversample: async ([data], ...rest) => (await import("../../api/oversample.js")).runOversample(data, ...rest),
  impute: async ([data], ...rest) => (await import("../../api/impute.js")).runImpute(data, ...rest),
  complete: async ([data], ...rest) => (await import("../../api/complete.js")).runComplete(data, ...rest),
  evaluate: async ([real, synthetic], options) =>
    (await import("../../api/evaluate.js")).evaluate(real, synthetic, options),
};

/** What a job has generated of one table. */
class AddedRows {
  readonly #sample = new ChartSample();
  readonly #rows: ShownCell[][] = [];
  readonly #filled: number[][] = [];
  #count = 0;

  /** If only some cells of the rows are generated, `isFilled` says which. */
  add(table: Table, isFilled?: (row: number, position: number) => boolean): void {
    for (const [row, cells] of firstRows(table, SHOWN_ROWS - this.#rows.length).entries()) {
      this.#rows.push(cells);
      if (isFilled) this.#filled.push([...cells.keys()].filter((position) => isFilled(row, position)));
    }
    this.#count += table.rowCount;
    // Which cells are filled goes through the sample as a second set of columns.
    const marks = table.columns.flatMap((column, position) =>
      isFilled ? { ...column, ...buildCells(table.rowCount, (row) => isFilled(row, position)) } : [],
    );
    this.#sample.add(new Table([...table.columns, ...marks], undefined, table.rowCount));
  }

  view(name: string, baseline: Baseline, isFilling: boolean): TableView {
    const { columns } = this.#sample.table;
    const own = { name, rowCount: this.#count, rows: this.#rows };
    if (!isFilling) return { ...own, columns: baseline.charts(name, columns) };
    const filledCells = columns.slice(columns.length / 2).map(({ cells, codes }, position) => {
      const rows = rowsWhere(codes.length, (row) => cells[codes[row]] === true);
      return { ...columns[position], ...takeCells(columns[position], rows) };
    });
    return { ...own, columns: baseline.known.charts(name, filledCells), filled: this.#filled };
  }
}

/** Notes the rows of a block's table that are not wholly real. */
function noteBlock(added: AddedRows, command: JobCommand, block: FinishedBlock, name: string): void {
  const table = block.tables.get(name) as Table;
  const nullTests = table.columns.map(({ schema }) => command === "impute" && schema && nullTest(schema));
  // A null that a fact or rule keeps is open to `impute` too, but is not filled.
  const staysNull = (row: number, position: number): boolean => {
    const isNull = nullTests[position];
    return !!isNull && isNull(cellAt(table.columns[position], row));
  };
  const isNew = (row: number, position: number): boolean =>
    block.sourceOf?.(name, row, position) !== "real" && !staysNull(row, position);
  const rows = rowsWhere(table.rowCount, (row) => table.columns.some((_, position) => isNew(row, position)));
  added.add(takeRows(table, rows), command === "impute" ? (row, position) => isNew(rows[row], position) : undefined);
}

interface Summary {
  warnings?: string[];
  output?: string;
  device?: Device;
  training?: { stoppedBy: string };
  tables?: { training?: { stoppedBy: string } }[];
}

/** Runs the job again on data from which some is hidden. If the library refuses that, the job's own result is kept. */
async function runTrial(
  { command, inputs: [data], options: { output, replace, dialect, mark, ...options } }: ChildTasks["job"]["given"],
  summary: Summary,
  { signal, onProgress }: RunOptions,
): Promise<ColumnScore[]> {
  const attempt =
    command === "impute"
      ? (await import("./trial/impute.js")).tryImputing
      : (await import("./trial/complete.js")).tryCompleting;
  try {
    return await attempt(data, options, summary as never, {
      signal,
      onProgress: (progress) => onProgress?.({ ...progress, phase: `test: ${progress.phase}` }),
    });
  } catch (error) {
    if (!(error instanceof RelddpmError) || signal?.aborted) throw error;
    summary.warnings?.push(`the test could not be run, since ${error.message}`);
    return [];
  }
}

export async function performJob(
  given: ChildTasks["job"]["given"],
  run: RunOptions,
): Promise<ChildTasks["job"]["result"]> {
  const { command, inputs, options, realServers } = given;
  if (realServers?.length) await refuseRealServers(String(options.output), realServers, new Run(run));
  const added = new Map<string, AddedRows>();
  const watch: BlockWatcher = (block, name, written) => {
    const rows = getOrInsert(added, name, () => new AddedRows());
    if (command === "sample" || command === "synthesize") rows.add(written);
    else noteBlock(rows, command, block, name);
  };
  let told: Summary | undefined;
  const onSummary = (own: Summary): void => {
    told = own;
  };
  const all = { ...options, ...run, ...(command !== "evaluate" && { onSummary }) };
  const result = await STARTS[command](inputs, all as never, watch);
  const summary = told ?? (result as Summary);
  if (summary.output !== undefined && !isUrl(summary.output)) summary.output = basename(summary.output);

  const baseline = await Baseline.read(given.baseline);
  const tables = [...added].map(([name, rows]) => rows.view(name, baseline, command === "impute"));
  const scores = given.isTested ? await runTrial(given, summary, run) : undefined;
  await writeDetails(given.details, { command, summary, tables, scores });
  const isCutShort = [summary, ...(summary.tables ?? [])].some(({ training }) => training?.stoppedBy === "time");
  return { device: summary.device, isCutShort };
}
