/** The quick way through a large CSV file that is plain enough for DuckDB to read as our own scanner would. */
import { stat } from "node:fs/promises";
import { RelddpmError } from "../../../base/error.js";
import { Run } from "../../../base/run.js";
import type { CodedBatch, FastScan } from "../../../table/coded-batch.js";
import { type Cell, cellAt } from "../../../table/column.js";
import { sqlString } from "../../../table/duckdb.js";
import { collect } from "../../../table/stream.js";
import { isAddressable, sqlPath } from "../../duckdb.js";
import { invalidData } from "../../faults.js";
import type { ScannedField } from "../fast-scan.js";
import type { Reading } from "../format.js";
import { mayBeTotal } from "../layout.js";
import { readHead } from "../signature.js";
import { cellOfField } from "./field-style.js";
import { readSurveyed } from "./read.js";
import { type Survey, surveyCsv } from "./survey.js";

const HEAD_BYTES = 2 ** 19;
const BUFFER_BYTES = 2 ** 23;

/** Where the whole lines of the file's head end, how many they are, and the file's size. */
async function measureHead(path: string): Promise<{ end: number; lines: number; size: number }> {
  const head = await readHead(path, HEAD_BYTES);
  let [end, lines] = [0, 0];
  for (let at = head.indexOf(10); at >= 0; at = head.indexOf(10, end)) {
    end = at + 1;
    lines++;
  }
  return { end, lines, size: (await stat(path)).size };
}

function isPlain({ dialect, styles, rowCount }: Survey): boolean {
  const isPadded = styles.some(({ before, after, width }) => (before ?? after ?? width) !== undefined);
  const isOdd = dialect.encoding ?? dialect.trailing ?? !/^[!-~\t]$/.test(dialect.separator);
  return !isPadded && !isOdd && styles.length > 1 && rowCount > 0;
}

/** DuckDB's sniffer is not to be trusted, so everything is spelt out. A row that our reader may leave out is an error. */
function sourceSql({ names, dialect, firstLine }: Survey, { path, options }: Reading): string {
  const aliases = names.map((_, i) => `c${i}`);
  const file = `read_csv(${sqlPath(path)}, auto_detect=false, header=false, skip=${firstLine - 1},
    delim=${sqlString(dialect.separator)}, quote='"', escape='"', comment='', allow_quoted_nulls=false,
    hive_partitioning=false, compression='none', buffer_size=${BUFFER_BYTES},
    columns={${aliases.map((alias) => `${alias}: 'VARCHAR'`)}})`;
  const isEmpty = aliases.map((alias) => `(${alias} IS NULL OR ${alias} < '!')`).join(" AND ");
  const isHeader = names.slice(1, 4).map((name, i) => `contains(coalesce(c${i + 1}, ''), ${sqlString(name.trim())})`);
  const doubts = [...(options.keepEmptyRows ? [] : [isEmpty]), ...(dialect.headerless ? [] : [isHeader.join(" AND ")])];
  if (doubts.length === 0) return file;
  return `${file} WHERE CASE ${doubts.map((doubt) => `WHEN ${doubt} THEN error('odd row')`).join(" ")} ELSE true END`;
}

export async function scanCsv(reading: Reading, mostRows: (columns: number) => number): Promise<FastScan | undefined> {
  const { path, options, run } = reading;
  if (reading.gzipped || options.skipFooter || !isAddressable(path)) return undefined;
  const { end, lines, size } = await measureHead(path);
  if (lines === 0 || (lines * size) / end <= mostRows(Infinity)) return undefined;
  const headReading = { ...reading, end, options: { ...options, skipFooter: 0 }, run: new Run() };
  const survey = await surveyCsv(headReading).catch((error: unknown) => {
    if (!(error instanceof RelddpmError)) throw error;
  });
  if (!survey || !isPlain(survey)) return undefined;
  const expectedRows = Math.round((survey.rowCount * size) / end);
  if (expectedRows <= mostRows(survey.names.length)) return undefined;

  const head = await collect(readSurveyed(survey, headReading));
  const fields = survey.styles.map(
    (style, i): ScannedField => ({
      value: `c${i}`,
      text: `c${i}`,
      cellOf: (text) => (text === "" ? cellOfField(text, true, style) : text),
    }),
  );
  const rowOf = (stretch: CodedBatch, row: number): Cell[] => fields.map((_, position) => stretch.cell(position, row));
  return {
    head,
    expectedRows,
    async *stretches(measures) {
      const { scanRows } = await import("../fast-scan.js");
      let last: Cell[] | undefined;
      for await (const stretch of scanRows({ from: sourceSql(survey, reading), fields, head }, measures)) {
        if (!last && rowOf(stretch, 0).some((cell, position) => cell !== cellAt(head.columns[position], 0)))
          throw invalidData("the table starts elsewhere");
        last = rowOf(stretch, stretch.rowCount - 1);
        yield stretch;
      }
      if (options.skipFooter === undefined && mayBeTotal(last?.map((cell) => String(cell ?? "")) ?? []))
        throw invalidData("the table may end in totals");
      for (const warning of headReading.run.warnings) run.warn(warning);
    },
  };
}
