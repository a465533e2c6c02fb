/** The fast scan of a large CSV file, if it is plain enough for DuckDB to read it exactly as our scanner would. */
import { stat } from "node:fs/promises";
import { invalidData, RelddpmError } from "../../../base/error.js";
import { Run } from "../../../base/run.js";
import type { CodedBatch } from "../../../table/coded-batch.js";
import { type Cell, cellAt } from "../../../table/column.js";
import { sqlString } from "../../../table/sql-quoting.js";
import { collect } from "../../../table/stream.js";
import { isAddressable, sqlPath } from "../../duckdb.js";
import type { ScannedField } from "../fast-scan.js";
import type { FastScanner, ReadContext } from "../format.js";
import { mayBeTotal } from "../layout.js";
import { readHead } from "../signature.js";
import { countLines } from "../text.js";
import { cellOfField } from "./field-style.js";
import { unescapeFormula } from "./formula.js";
import { readCsv } from "./read.js";
import { type SniffedCsv, sniffCsv } from "./sniff.js";

const HEAD_BYTES = 2 ** 19;
const BUFFER_BYTES = 2 ** 23;

function isPlain({ dialect, styles, rowCount }: SniffedCsv): boolean {
  const isPadded = styles.some(({ before, after, width }) => (before ?? after ?? width) !== undefined);
  const isOdd = dialect.encoding ?? dialect.trailing ?? !/^[!-~\t]$/.test(dialect.separator);
  // A value may then have two spellings, which the scan would count apart.
  const isEscaped = styles.some(({ escapesFormulas }) => escapesFormulas);
  return !isPadded && !isEscaped && !isOdd && styles.length > 1 && rowCount > 0;
}

/** DuckDB's sniffer loses data, so every option is given. An empty row or repeated header raises an error. */
function sourceSql({ names, dialect, firstLine }: SniffedCsv, { path, options }: ReadContext): string {
  const aliases = names.map((_, i) => `c${i}`);
  const file = `read_csv(${sqlPath(path)}, auto_detect=false, header=false, skip=${firstLine - 1},
    delim=${sqlString(dialect.separator)}, quote='"', escape='"', comment='', allow_quoted_nulls=false,
    hive_partitioning=false, compression='none', buffer_size=${BUFFER_BYTES},
    columns={${aliases.map((alias) => `${alias}: 'VARCHAR'`)}})`;
  const isEmpty = aliases.map((alias) => `(${alias} IS NULL OR ${alias} < '!')`).join(" AND ");
  const isHeader = names.slice(1, 4).map((name, i) => `contains(coalesce(c${i + 1}, ''), ${sqlString(name.trim())})`);
  const oddRows = options.keepEmptyRows ? [] : [isEmpty];
  if (!dialect.headerless) oddRows.push(isHeader.join(" AND "));
  if (oddRows.length === 0) return file;
  return `${file} WHERE CASE ${oddRows.map((test) => `WHEN ${test} THEN error('odd row')`).join(" ")} ELSE true END`;
}

export const scanCsv: FastScanner = async (reading, mostRows) => {
  const { path, options, run } = reading;
  if (reading.gzipped || options.skipFooter || !isAddressable(path)) return undefined;
  const bytes = await readHead(path, HEAD_BYTES);
  const end = bytes.lastIndexOf("\n") + 1;
  const lines = countLines(bytes.toString("latin1"));
  const { size } = await stat(path);
  if (lines === 0 || (lines * size) / end <= mostRows(Infinity)) return undefined;
  const headReading = { ...reading, end, options: { ...options, skipFooter: 0 }, run: new Run() };
  const sniffed = await sniffCsv(headReading).catch((error: unknown) => {
    if (!(error instanceof RelddpmError)) throw error;
  });
  if (!sniffed || !isPlain(sniffed)) return undefined;
  const expectedRows = Math.round((sniffed.rowCount * size) / end);
  if (expectedRows <= mostRows(sniffed.names.length)) return undefined;

  const head = await collect(readCsv(headReading, sniffed));
  const fields = sniffed.styles.map((style, i): ScannedField => {
    return {
      value: `c${i}`,
      text: `c${i}`,
      cellOf: (text) => (text === "" ? cellOfField(text, true, style) : unescapeFormula(text)),
    };
  });
  const rowOf = (batch: CodedBatch, row: number): Cell[] => fields.map((_, position) => batch.cell(position, row));
  return {
    head,
    expectedRows,
    async *batches(measures) {
      const { scanRows } = await import("../fast-scan.js");
      let last: Cell[] | undefined;
      for await (const batch of scanRows({ from: sourceSql(sniffed, reading), fields, head }, measures)) {
        if (!last && rowOf(batch, 0).some((cell, position) => cell !== cellAt(head.columns[position], 0)))
          throw invalidData("the table starts elsewhere");
        last = rowOf(batch, batch.rowCount - 1);
        yield batch;
      }
      if (options.skipFooter === undefined && mayBeTotal(last?.map((cell) => String(cell ?? "")) ?? []))
        throw invalidData("the table may end in totals");
      for (const warning of headReading.run.warningDetails) run.warn(warning);
    },
  };
};
