/** The registry of SQL engines. An engine is a folder that implements `Engine`, and one entry here. */
import { extname } from "node:path";
import { invalidOption } from "../../base/error.js";
import { quotePath } from "../../base/text.js";
import { DUCKDB_FILE, kindOfFile, SQLITE_FILE } from "../files/signature.js";
import type { Engine } from "./engine.js";
import { isMysqlUrl } from "./mysql/url.js";
import { isServer } from "./postgres/url.js";
import { namesDump } from "./script/names.js";

interface Entry {
  /** Whether a path or URL is meant for this engine. */
  claims(location: string): boolean;
  /** What `kindOfFile` calls its files, if it has any. */
  readonly file?: string;
  load(): Promise<Engine>;
}

const isDuckDb = (path: string): boolean => /^\.(?:duckdb|ddb)$/i.test(extname(path));
const isSqlite = (path: string): boolean => /^\.(?:sqlite3?|db3?|s3db)$/i.test(extname(path));

const ENGINES: readonly Entry[] = [
  { claims: isServer, load: async () => (await import("./postgres/engine.js")).POSTGRES },
  { claims: isMysqlUrl, load: async () => (await import("./mysql/engine.js")).MYSQL },
  { claims: isDuckDb, file: DUCKDB_FILE, load: async () => (await import("./duckdb/engine.js")).DUCKDB },
  { claims: isSqlite, file: SQLITE_FILE, load: async () => (await import("./sqlite/engine.js")).SQLITE },
  { claims: namesDump, load: async () => (await import("./dump/source.js")).DUMP },
];

/** A scheme has two letters or more, unlike a Windows drive. JDBC's has two parts. */
export const isUrl = (location: string): boolean => /^(?:jdbc:)?[a-z][\w+.-]+:\/\//i.test(location);

/** Any URL counts, so that one with an unknown scheme is refused as such and not taken for a path. */
export function namesSqlDatabase(location: string): boolean {
  return isUrl(location) || ENGINES.some(({ claims }) => claims(location));
}

/** A file's contents outrank its name, since both SQLite and DuckDB files are often called `.db`. */
export async function loadEngine(location: string): Promise<Engine> {
  if (isUrl(location) && !isServer(location) && !isMysqlUrl(location)) {
    throw invalidOption(
      `${quotePath(location)} has a URL scheme that is not supported; use postgres://, postgresql://, mysql:// or mariadb://, or the path of a file or folder`,
    );
  }
  const kind = await kindOfFile(location);
  const entry = ENGINES.find(({ file }) => file && file === kind) ?? ENGINES.find(({ claims }) => claims(location));
  if (!entry) throw new TypeError("the location names no SQL database");
  return entry.load();
}
