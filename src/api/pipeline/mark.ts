/** The column that `--mark` adds. */

import { invalidOption } from "../../base/error.js";
import { quote } from "../../base/text.js";
import { repeatCell } from "../../table/column.js";
import { Table } from "../../table/table.js";

export function checkMark(mark: string | undefined, columns: readonly { readonly name: string }[]): void {
  if (columns.some(({ name }) => name === mark))
    throw invalidOption(`--mark names ${quote(mark)}, which is a column already; choose a new name`);
}

/** The name of another added column: `wanted`, with underscores until it is neither among `names` nor the `mark`. */
export function freeName(wanted: string, names: readonly string[], mark: string | undefined): string {
  return wanted === mark || names.includes(wanted) ? freeName(`${wanted}_`, names, mark) : wanted;
}

/** Records whether a batch's rows are real or generated: for the writer and, with `mark`, in an added column. */
export function marked(batch: Table, mark: string | undefined, isGenerated: boolean): Table {
  const { columns, dialect, rowCount } = batch;
  const added =
    mark === undefined ? [] : [{ name: mark, storage: "value" as const, ...repeatCell(isGenerated, rowCount) }];
  return new Table([...columns, ...added], dialect, rowCount, isGenerated ? 0 : batch.realRows);
}
