/** The sandboxed DuckDB in which expressions are parsed and evaluated, and loading columns into a database. */
import type { DuckDBAppender, DuckDBConnection } from "@duckdb/node-api";
import type { Run } from "../base/run.js";
import { withoutSecrets } from "../base/secrets.js";
import { printable } from "../base/text.js";
import { LOCKED, openDuckDb } from "../table/duckdb.js";
import { sqlName } from "../table/sql-quoting.js";

export type SqlValue = number | bigint | boolean | string | null;

/** Row `i` holds `values[codes[i]]`. */
export interface EncodedSqlColumn {
  readonly name: string;
  readonly type: string;
  readonly values: readonly SqlValue[];
  readonly codes: Uint32Array;
}

function append(appender: DuckDBAppender, value: SqlValue): void {
  if (typeof value === "number") appender.appendDouble(value);
  else if (typeof value === "string") appender.appendVarchar(value);
  else if (typeof value === "bigint") appender.appendBigInt(value);
  else if (value === null) appender.appendNull();
  else appender.appendBoolean(value);
}

const ROWS_BETWEEN_PAUSES = 4096;

/** Makes a table of one or more columns. */
export async function loadColumns(
  connection: DuckDBConnection,
  table: string,
  columns: readonly EncodedSqlColumn[],
  run?: Run,
): Promise<void> {
  const definitions = columns.map(({ name, type }) => `${sqlName(name)} ${type}`);
  await connection.run(`CREATE OR REPLACE TABLE ${sqlName(table)} (${definitions.join(", ")})`);
  const appender = await connection.createAppender(table);
  try {
    for (let row = 0; row < columns[0].codes.length; row++) {
      for (const { values, codes } of columns) append(appender, values[codes[row]]);
      appender.endRow();
      if (row % ROWS_BETWEEN_PAUSES === 0) await run?.pause();
    }
  } finally {
    appender.closeSync();
  }
}

let opened: ReturnType<typeof openDuckDb> | undefined;
let queue: Promise<unknown> = Promise.resolve();

/** Runs `work` on the process's one sandboxed database. Callers take turns. */
export function withEngine<T>(work: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
  const result = queue.then(async () => {
    opened ??= openDuckDb(1, { memory_limit: "1GB", ...LOCKED });
    return work((await opened).connection);
  });
  queue = result.catch(() => undefined);
  return result;
}

/** What DuckDB has to say about a fault, in one line. */
export function causeOf(error: Error): string {
  return printable(withoutSecrets(error.message.split("\n\n")[0]).replaceAll("\n", " ")).slice(0, 300);
}
