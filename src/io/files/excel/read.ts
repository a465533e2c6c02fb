import { invalidData, invalidOption } from "../../../base/error.js";
import { nearestNames, printable, quote, quoteAll } from "../../../base/text.js";
import type { Column } from "../../../table/column.js";
import { DEFAULT_DIALECT } from "../../../table/dialect.js";
import { Table } from "../../../table/table.js";
import { checkSize } from "../../limits.js";
import { readName } from "../csv/field-style.js";
import { type ReadContext, warnAbout } from "../format.js";
import { BodyFilter, findStart, type GridRow, HEAD_ROWS } from "../layout.js";
import { ColumnBuilder } from "../typed-column.js";

import { type CellFormat, temporalKindOf } from "./cells.js";
import { withMergedValues } from "./merges.js";
import { readSheet, type Sheet, type SheetRow } from "./sheet.js";
import { openWorkbook } from "./workbook.js";

const ROWS_PER_PAUSE = 4096;

/** Whether most rows have several cells, unlike those of notes and cover pages. */
export function holdsTable({ rows }: Sheet): boolean {
  return rows.filter(({ cells }) => cells.length > 1).length > Math.max(1, rows.length / 2);
}

async function chooseSheet(reading: ReadContext): Promise<Sheet> {
  const { description, options } = reading;
  const workbook = await openWorkbook(reading);
  const names = workbook.sheets.map(({ name }) => name);
  if (options.sheet !== undefined) {
    const entry = workbook.sheets.find(({ name }) => name.toLowerCase() === options.sheet?.toLowerCase());
    if (entry) return readSheet(workbook, entry);
    throw invalidOption(`${description} has no sheet ${quote(options.sheet)}; ${nearestNames(options.sheet, names)}`);
  }
  const filled: Sheet[] = [];
  for (const entry of workbook.sheets.filter(({ hidden }) => !hidden)) {
    const sheet = await readSheet(workbook, entry);
    if (sheet.rows.length > 0) filled.push(sheet);
    if (filled.filter(holdsTable).length > 1) break;
  }
  if (filled.length === 0) throw invalidData(`${description} is empty; it needs a row of column names, then the rows`);
  if (filled.length === 1) return filled[0];
  const [chosen, ...others] = filled.filter(holdsTable);
  if (chosen === undefined || others.length > 0) {
    throw invalidData(`${description} has the sheets ${quoteAll(names, 20)}; choose one with --sheet`);
  }
  const message = `of ${description}, only the sheet ${quote(chosen.name)} is read; --sheet names another`;
  warnAbout(reading, "tables_skipped", message);
  return chosen;
}

/** Maps each sheet column that has a cell to its position in the table. */
function usedColumns(rows: readonly SheetRow[]): Map<number, number> {
  const used = new Set<number>();
  for (const { cells } of rows) for (const { column } of cells) used.add(column);
  return new Map([...used].sort((a, b) => a - b).map((column, position) => [column, position]));
}

function toGrid(row: SheetRow, positions: ReadonlyMap<number, number>): SheetRow & GridRow {
  const texts = new Array<string>(positions.size).fill("");
  for (const { column, text } of row.cells) texts[positions.get(column) ?? 0] = text;
  return { ...row, texts };
}

/** Gives the column the first cell format that suits its kind. */
function withFormat(column: Column, formats: ReadonlySet<CellFormat>): Column {
  const kind = column.origin?.kind ?? "text";
  const temporal = kind === "timestamp" ? "datetime" : kind === "number" ? undefined : kind;
  const numberFormat = [...formats].find((format) => temporalKindOf(format) === temporal);
  return numberFormat === undefined ? column : { ...column, origin: { kind, numberFormat } };
}

export async function tableOf(sheet: Sheet, reading: ReadContext): Promise<Table> {
  const { description, options, run } = reading;
  if (sheet.uncomputed !== undefined) {
    const formulas = `formulas such as the one in ${printable(sheet.uncomputed.slice(0, 20))}`;
    const fault = "have no saved result and are read as empty; open the workbook in a spreadsheet and save it";
    warnAbout(reading, "formula_without_result", `in ${description}, ${formulas} ${fault}`);
  }
  const unskipped = sheet.rows.filter(({ line }) => line > (options.skipRows ?? 0));
  const head = unskipped.slice(0, HEAD_ROWS);
  const inHead = usedColumns(head);
  const grid = head.map((row) => toGrid(row, inHead));
  const found = findStart(grid, reading);
  if (!found) throw invalidData(`the sheet ${quote(sheet.name)} of ${description} has no table; name another`);

  const stored = unskipped.filter(({ line }) => line >= found.first.line);
  const positions = usedColumns(stored);
  checkSize(description, positions.size, (stored.at(-1)?.line ?? 0) - found.first.line);
  const rows = withMergedValues(stored, sheet, [...positions.keys()], description);
  const start = { ...found, first: toGrid(rows[0], positions) };
  const builders = [...positions].map(() => ({ builder: new ColumnBuilder(), formats: new Set<CellFormat>() }));
  let rowCount = 0;
  const body = new BodyFilter(start, reading, ({ cells }) => {
    for (const cell of cells) {
      const { builder, formats } = builders[positions.get(cell.column) ?? 0];
      builder.set(rowCount, cell);
      if (cell.format !== undefined && cell.kind !== "text") formats.add(cell.format);
    }
    rowCount++;
  });
  const empty = toGrid({ line: 0, cells: [] }, positions);
  for (const [i, row] of rows.entries()) {
    for (let line = (rows[i - 1] ?? row).line + 1; line < row.line; line++) body.push({ ...empty, line });
    body.push(toGrid(row, positions));
    if (i % ROWS_PER_PAUSE === 0) await run.pause();
  }
  body.finish();
  const heads = builders.map((_, i) => readName(start, i));
  const columns = builders.map(({ builder, formats }, i) =>
    withFormat(builder.finish(heads[i].name, rowCount, reading), formats),
  );
  const isPadded = heads.some(({ style }) => Object.keys(style).length > 0);
  const fields = isPadded ? heads.map(({ style }) => ({ name: style, cells: {} })) : undefined;
  const dialect = { ...DEFAULT_DIALECT, sheet: sheet.name, fields, ...(!start.hasHeader && { headerless: true }) };
  return new Table(columns, dialect);
}

/** Reads the table on one sheet, without the columns that are blank throughout. A formula gives its saved result. */
export async function* readExcel(reading: ReadContext): AsyncGenerator<Table> {
  yield await tableOf(await chooseSheet(reading), reading);
}
