/** Tests whether filling helps: known cells are hidden from a new model, which then fills them. */

import { type ImputeSummary, impute } from "../../../api/impute.js";
import { parseOptions, settingsFor } from "../../../api/options/parse.js";
import { openData, type SingleTable } from "../../../api/pipeline/read.js";
import { Random } from "../../../base/random.js";
import { Run, type RunOptions } from "../../../base/run.js";
import { buildCells, cellAt } from "../../../table/column.js";
import { Table } from "../../../table/table.js";
import type { TypedColumn } from "../../../table/typed.js";
import type { ColumnScore, OptionValues } from "../../protocol.js";
import { rowsToHide, scoreColumn } from "./score.js";

/** `given` are the options of the job that `summary` is of, without its output. */
export async function tryImputing(
  data: string,
  { draws, ...given }: OptionValues,
  summary: ImputeSummary,
  run: RunOptions,
): Promise<ColumnScore[]> {
  const names = summary.columns.flatMap(({ name, filled }) => (filled > 0 ? name : []));
  if (names.length === 0) return [];
  const options = parseOptions("impute", given);
  const { bestGuess = false, trainRows, minCount, hideRare } = options;
  const sampling = { rows: trainRows, minCount, hideRare };
  const reader = await openData(data, settingsFor("read", options), new Run(run), { kind: "table", sampling });
  const { table } = (await reader.read()).single as SingleTable;

  const random = new Random(summary.seed, "trial");
  const hidden = table.columns.map(({ name }) => rowsToHide(names.includes(name) ? table.rowCount : 0, random));
  const gappy = table.columns.map((column, at) => ({
    ...column,
    ...buildCells(table.rowCount, (row) => (hidden[at].has(row) ? null : cellAt(column, row))),
  }));
  const filled = await impute(new Table(gappy, table.dialect), { ...given, ...run, columns: names } as never);
  return table.columns.flatMap((column, at) => {
    const { schema } = filled.columns[at] as TypedColumn;
    if (hidden[at].size === 0) return [];
    return scoreColumn({ ...column, schema }, filled.columns[at], hidden[at], bestGuess, random) ?? [];
  });
}
