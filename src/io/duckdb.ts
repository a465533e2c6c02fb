import { sep } from "node:path";
import type { DuckDBDataChunk } from "@duckdb/node-api";
import { openDuckDb, sqlString } from "../table/duckdb.js";

/** False for a path that `sqlPath` cannot express: within a pattern, DuckDB takes a backslash for a separator. */
export function isAddressable(path: string): boolean {
  return sep === "\\" || !path.includes("\\") || !/[*?[]/.test(path);
}

/** An absolute path as SQL that names just that file: DuckDB takes every path for a pattern. */
export function sqlPath(path: string): string {
  return sqlString(path.replace(/[*?[]/g, "[$&]"));
}

/** Streams a query's result from a database of its own, which is released however the iteration ends. */
export async function* streamQuery(sql: string, threads: number | undefined): AsyncGenerator<DuckDBDataChunk> {
  const { connection, close } = await openDuckDb(threads);
  try {
    const result = await connection.stream(sql);
    try {
      yield* result;
    } finally {
      result.closeSync();
    }
  } finally {
    close();
  }
}
