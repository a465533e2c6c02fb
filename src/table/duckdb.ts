/** Opening DuckDB. */
import type { DuckDBConnection } from "@duckdb/node-api";

const SETTINGS = { autoinstall_known_extensions: "false", autoload_known_extensions: "false", temp_directory: "" };

/** For SQL that users wrote: no file or network can be reached, and no setting changed. The order matters. */
export const LOCKED = { enable_external_access: "false", lock_configuration: "true" };

/** A database, by default an empty one in memory, which its owner must close. */
export async function openDuckDb(
  threads: number | undefined,
  settings: Readonly<Record<string, string>> = {},
  path = ":memory:",
): Promise<{ connection: DuckDBConnection; close(): void }> {
  const { DuckDBInstance } = await import("@duckdb/node-api");
  const instance = await DuckDBInstance.create(path, {
    ...SETTINGS,
    ...(threads && { threads: `${threads}` }),
    ...settings,
  });
  const connection = await instance.connect();
  return {
    connection,
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}
