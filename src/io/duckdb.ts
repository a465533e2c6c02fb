import { sep } from "node:path";
import type { DuckDBDataChunk } from "@duckdb/node-api";

const SETTINGS = { autoinstall_known_extensions: "false", autoload_known_extensions: "false", temp_directory: "" };

export function sqlString(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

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
  const { DuckDBInstance } = await import("@duckdb/node-api");
  const instance = await DuckDBInstance.create(":memory:", { ...SETTINGS, ...(threads && { threads: `${threads}` }) });
  const opened: { closeSync(): void }[] = [instance];
  try {
    const connection = await instance.connect();
    opened.unshift(connection);
    const result = await connection.stream(sql);
    opened.unshift(result);
    yield* result;
  } finally {
    for (const resource of opened) resource.closeSync();
  }
}
