import { buildCells, type Column } from "../../../table/column.js";
import { Table } from "../../../table/table.js";
import { cannotRead } from "../../faults.js";
import { CELLS_PER_BATCH } from "../../limits.js";
import type { Reading } from "../format.js";
import { cellOfField } from "./field-style.js";
import type { CsvRow } from "./scanner.js";
import { type Survey, surveyCsv } from "./survey.js";

function batchOf(rows: readonly CsvRow[], { names, styles, dialect }: Survey): Table {
  const columns = names.map((name, i): Column => {
    const cells = buildCells(rows.length, (row) =>
      cellOfField(rows[row].texts[i], rows[row].quoted?.[i] !== undefined, styles[i]),
    );
    return { name, storage: "text", ...cells };
  });
  return new Table(columns, dialect);
}

export async function* readCsv(reading: Reading): AsyncGenerator<Table> {
  yield* readSurveyed(await surveyCsv(reading), reading);
}

export async function* readSurveyed(survey: Survey, reading: Reading): AsyncGenerator<Table> {
  const rows: CsvRow[] = [];
  let rowCount = 0;
  for await (const _ of survey.walk((row) => rows.push(row))) {
    if (rows.length * survey.names.length < CELLS_PER_BATCH) continue;
    rowCount += rows.length;
    yield batchOf(rows.splice(0), survey);
  }
  if (rowCount + rows.length !== survey.rowCount) {
    throw cannotRead(reading.description, "its rows changed while it was read; try again when nothing writes to it");
  }
  if (rows.length > 0 || rowCount === 0) yield batchOf(rows, survey);
}
