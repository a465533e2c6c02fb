/** A workbook stores the value of merged cells in the first of them only. */
import { firstAbove } from "../../../base/arrays.js";
import { checkSize } from "../../limits.js";
import { mayBeTotal } from "../layout.js";
import type { Sheet, SheetRow } from "./sheet.js";

/** Whether a row is a heading, a note or a total, whose label may be merged across columns that hold other things. */
function isCaption({ cells }: SheetRow): boolean {
  return cells.length === 1 || mayBeTotal(cells.map(({ text }) => text));
}

/** Some of a sheet's rows, with a merged value in each of its cells that lies in one of the table's `columns`. */
export function withMergedValues(
  rows: readonly SheetRow[],
  sheet: Sheet,
  columns: readonly number[],
  description: string,
): readonly SheetRow[] {
  if (sheet.merges.length === 0) return rows;
  const byLine = new Map(sheet.rows.map((row) => [row.line, row]));
  const lines = [...rows.map(({ line }) => line), Infinity];
  const ends = [...columns, Infinity];
  const filled = new Map<number, Map<number, SheetRow["cells"][number]>>();
  let count = 0;
  for (const { top, bottom, left, right } of sheet.merges) {
    const row = byLine.get(top);
    const first = row?.cells.find(({ column }) => column === left);
    if (!row || !first || (top === bottom && isCaption(row))) continue;
    const covered = columns.slice(firstAbove(ends, left - 1), firstAbove(ends, right));
    for (let i = firstAbove(lines, top - 1); lines[i] <= bottom; i++) {
      const cells = filled.get(i) ?? new Map(rows[i].cells.map((cell) => [cell.column, cell]));
      for (const column of covered) cells.set(column, { ...first, column });
      filled.set(i, cells);
      count += covered.length + 1;
    }
    // Ranges that overlap, which only a damaged file has, could take any time.
    checkSize(description, 1, count);
  }
  return rows.map((row, i) => (filled.has(i) ? { ...row, cells: [...(filled.get(i)?.values() ?? [])] } : row));
}
