import type { Run } from "../../base/run.js";
import { printable } from "../../base/text.js";
import { buildCells, type Column } from "../../table/column.js";
import type { Dialect, Separator } from "../../table/dialect.js";
import { sqlString } from "../../table/duckdb.js";
import type { Source } from "../../table/stream.js";
import { Table } from "../../table/table.js";
import { isAddressable, sqlPath, streamQuery } from "../duckdb.js";
import { cannotRead, reading } from "../faults.js";
import type { Input } from "../input.js";
import { createCopy } from "../temporary.js";
import { withLineFeeds } from "./line-ends.js";
import { type Survey, surveyCsv } from "./survey.js";

type Fields = (string | null)[];

const CELLS_PER_BATCH = 2 ** 17;
const LINE_ENDS = { "\n": "\\n", "\r\n": "\\r\\n", "\r": "\\r" };

/**
 * Every option is spelt out, because DuckDB's own guesses drop rows and cut cells. A row comes as one JSON array:
 * that is faster than cell by cell, and the binding's decoder would strip U+FEFF from the start of a cell.
 */
function rowQuery(path: string, lineEnd: Dialect["lineEnd"], { dialect, width, longestRow }: Survey): string {
  const aliases = Array.from({ length: width }, (_, position) => `c${position}`);
  const lineBytes = Math.max(2 ** 20, 2 * longestRow);
  return `SELECT to_json([${aliases}])::VARCHAR FROM read_csv(${sqlPath(path)},
    auto_detect=false, header=false, columns={${aliases.map((alias) => `${alias}: 'VARCHAR'`)}},
    delim=${sqlString(dialect.separator)}, quote='"', escape='"', comment='', allow_quoted_nulls=false,
    new_line='${LINE_ENDS[lineEnd]}', parallel=false,
    max_line_size=${lineBytes}, buffer_size=${4 * lineBytes}, compression='none', hive_partitioning=false)`;
}

async function* readRows(path: string, description: string, survey: Survey, run: Run): AsyncGenerator<Fields[]> {
  // DuckDB refuses mixed line ends, and its lenient mode loses characters after them.
  const copy =
    survey.mixedLineEnds || !isAddressable(path)
      ? await createCopy(withLineFeeds(path, description, survey.dialect.separator, run), description)
      : undefined;
  const query = copy ? rowQuery(copy.path, "\n", survey) : rowQuery(path, survey.dialect.lineEnd, survey);
  try {
    for await (const chunk of streamQuery(query, run.threads)) {
      yield chunk.getColumnValues(0).map((row): Fields => JSON.parse(String(row)));
    }
  } catch (error) {
    if (!(error instanceof Error) || !/^(?:Invalid Input|IO|Out of Memory) Error/.test(error.message)) throw error;
    throw cannotRead(description, printable(error.message.split("\n")[0]), error);
  } finally {
    await copy?.discard();
  }
}

async function* readBatches(path: string, description: string, survey: Survey, run: Run): AsyncGenerator<Table> {
  let names: string[] | undefined;
  let rows: Fields[] = [];
  let rowCount = 0;
  const takeBatch = (): Table => {
    const columns = (names ?? []).map(
      (name, position): Column => ({ name, storage: "text", ...buildCells(rows.length, (row) => rows[row][position]) }),
    );
    rowCount += rows.length;
    rows = [];
    return new Table(columns, survey.dialect);
  };
  for await (const chunk of readRows(path, description, survey, run)) {
    for (const row of chunk) {
      if (names !== undefined) rows.push(row);
      // In a file of one column, empty lines above the header arrive as rows.
      else if (row.length > 1 || row[0] !== null) names = row.map((name) => name ?? "");
    }
    if (rows.length * survey.width >= CELLS_PER_BATCH) yield takeBatch();
    await run.pause();
  }
  if (names === undefined || rowCount + rows.length !== survey.rowCount) {
    throw cannotRead(description, "its rows changed while it was read; try again when nothing writes to it");
  }
  if (rows.length > 0 || rowCount === 0) yield takeBatch();
}

/** `usual` is the separator of a file whose header shows none. */
export function csvSource(input: Input, usual: Separator): Source {
  const { description } = input;
  let survey: Survey | undefined;
  return {
    description,
    async *batches(run) {
      const path = await input.locate(run);
      survey ??= await reading(description, () => surveyCsv(path, description, usual, run));
      yield* readBatches(path, description, survey, run);
    },
  };
}
