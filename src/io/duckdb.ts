import { sep } from "node:path";
import type { DuckDBConnection, DuckDBValue } from "@duckdb/node-api";
import { openDuckDb } from "../table/duckdb.js";
import { sqlString } from "../table/sql-quoting.js";

/** False for a path that `sqlPath` cannot express: within a pattern, DuckDB takes a backslash for a separator. */
export function isAddressable(path: string): boolean {
  return sep === "\\" || !path.includes("\\") || !/[*?[]/.test(path);
}

/** An absolute path as a SQL string, with its wildcards escaped: DuckDB takes every path for a glob pattern. */
export function sqlPath(path: string): string {
  return sqlString(path.replace(/[*?[]/g, "[$&]"));
}

export async function selectRows(connection: DuckDBConnection, sql: string): Promise<DuckDBValue[][]> {
  return (await connection.runAndReadAll(sql)).getRows();
}

/** Streams the values of some text expressions, a chunk of rows at a time. */
export async function* streamTexts(
  connection: DuckDBConnection,
  texts: readonly string[],
  from: string,
): AsyncGenerator<(string | null)[][]> {
  // A row comes as one JSON list: that is faster than cell by cell, and the binding would strip a leading U+FEFF.
  const result = await connection.stream(`SELECT to_json([${texts}])::VARCHAR FROM ${from}`);
  try {
    for await (const chunk of result) yield chunk.getColumnValues(0).map((row) => JSON.parse(String(row)));
  } finally {
    result.closeSync();
  }
}

/** Opens DuckDB so that it prints and parses times with a zone in UTC, whatever the machine's zone. */
export async function openInUtc(...parameters: Parameters<typeof openDuckDb>): ReturnType<typeof openDuckDb> {
  const opened = await openDuckDb(...parameters);
  await opened.connection.run("SET TimeZone = 'UTC'");
  return opened;
}
