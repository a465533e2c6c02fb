import { buildCells, type Column, replaceCells } from "../../../table/column.js";
import { Table } from "../../../table/table.js";
import { cannotRead } from "../../errors.js";
import { CELLS_PER_BATCH } from "../../limits.js";
import type { ReadContext } from "../format.js";
import { cellOfField } from "./field-style.js";
import { unescapeFormula } from "./formula.js";
import type { CsvRow } from "./scanner.js";
import { type SniffedCsv, sniffCsv } from "./sniff.js";

function batchOf(rows: readonly CsvRow[], { names, styles, dialect }: SniffedCsv): Table {
  const columns = names.map((name, i): Column => {
    const cells = buildCells(rows.length, (row) =>
      cellOfField(rows[row].texts[i], rows[row].quoted?.[i] !== undefined, styles[i]),
    );
    const values = styles[i].escapesFormulas
      ? replaceCells(cells, (cell) => unescapeFormula(cell as string | null))
      : cells;
    return { name, storage: "text", ...values };
  });
  return new Table(columns, dialect);
}

/** `known` is the result of `sniffCsv`, if the caller has it already. */
export async function* readCsv(reading: ReadContext, known?: SniffedCsv): AsyncGenerator<Table> {
  const sniffed = known ?? (await sniffCsv(reading));
  const rows: CsvRow[] = [];
  let rowCount = 0;
  for await (const _ of sniffed.walk((row) => rows.push(row))) {
    if (rows.length * sniffed.names.length < CELLS_PER_BATCH) continue;
    rowCount += rows.length;
    yield batchOf(rows.splice(0), sniffed);
  }
  if (rowCount + rows.length !== sniffed.rowCount) {
    throw cannotRead(reading.description, "its rows changed while it was read; try again when nothing writes to it");
  }
  if (rows.length > 0 || rowCount === 0) yield batchOf(rows, sniffed);
}
