/** Opens a copy of a SQLite file for reading. The usual driver is built without UTF-16, so sql.js reads such a file, in memory. */
import { readFile, stat } from "node:fs/promises";
import type { Database } from "node-sqlite3-wasm";
import { cannotRead } from "../../errors.js";
import { peekHead } from "../../files/signature.js";
import type { RawValue } from "../engine.js";

export interface SqliteReader {
  /** Of its texts, as `TextDecoder` names it. */
  readonly encoding: string;
  /** The columns of a query must have different names. */
  iterate(sql: string, parameters?: string[]): Iterable<Readonly<Record<string, RawValue>>>;
  close(): void;
}

/** The name under which `fnv` is called in SQL. */
export const HASH_FUNCTION = "relddpm_hash";

/** FNV-1a with the last step of MurmurHash3, in 31 bits. */
function fnv(text: unknown): number {
  let hash = 0x811c9dc5;
  for (const character of String(text)) hash = Math.imul(hash ^ character.charCodeAt(0), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 1;
}

export function readerOf(database: Database): SqliteReader {
  database.function(HASH_FUNCTION, fnv, { deterministic: true });
  return {
    encoding: "utf-8",
    *iterate(sql, parameters = []) {
      const statement = database.prepare(sql);
      try {
        yield* statement.iterate(parameters) as Iterable<Record<string, RawValue>>;
      } finally {
        statement.finalize();
      }
    },
    close: () => database.close(),
  };
}

/** The encoding that a file's header states, unless it is UTF-8. */
export async function wideEncodingOf(path: string): Promise<string | undefined> {
  const head = await peekHead(path);
  return head.length < 60 ? undefined : [undefined, undefined, "utf-16le", "utf-16be"][head.readUInt32BE(56)];
}

export async function openWide(path: string, encoding: string, description: string): Promise<SqliteReader> {
  if ((await stat(`${path}-wal`).catch(() => undefined))?.size) {
    throw cannotRead(description, 'it is in UTF-16 and has a write-ahead log; give a copy that "VACUUM INTO" made');
  }
  // These two bytes would ask for a write-ahead log, which a database in memory cannot have.
  const bytes = (await readFile(path)).fill(1, 18, 20);
  const database = new (await (await import("sql.js")).default()).Database(bytes);
  database.create_function(HASH_FUNCTION, fnv);
  return {
    encoding,
    *iterate(sql, parameters) {
      const statement = database.prepare(sql, parameters);
      try {
        while (statement.step()) yield statement.getAsObject(null, { useBigInt: true });
      } finally {
        statement.free();
      }
    },
    close: () => database.close(),
  };
}
