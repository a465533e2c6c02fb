/** Scripts for the sqlite3 shell. */
import { join } from "node:path";
import type { Run } from "../../../base/run.js";
import { sqlString } from "../../../table/sql-quoting.js";
import { withCleanup } from "../../errors.js";
import type { TypedValue } from "../../files/typed-value.js";
import { createScratchFolder } from "../../temporary.js";
import type { SqlTarget } from "../engine.js";
import { batchedInserts } from "../inserts.js";
import type { ScriptDialect } from "../script/dialect.js";
import type { SqlType } from "../types.js";
import { openSqliteTarget, SQLITE } from "./engine.js";
import { boundValue } from "./values.js";

async function rehearse(description: string, run: Run): Promise<SqlTarget> {
  const folder = await createScratchFolder(`a trial of ${description}`, run.temporaryFolder);
  const open = (): Promise<SqlTarget> => openSqliteTarget(join(folder.path, "trial"), [], run, description);
  const target = await withCleanup(folder.discard, open);
  return { ...target, close: () => target.close().then(folder.discard) };
}

function literal(typed: TypedValue, type: SqlType): string {
  const value = boundValue(typed, type);
  if (value instanceof Uint8Array) return `X'${Buffer.from(value).toString("hex")}'`;
  // The shell cuts a line at a NUL, and drops a carriage return at its end.
  if (typeof value === "string")
    return /[\0\r]/.test(value) ? `CAST(X'${Buffer.from(value).toString("hex")}' AS TEXT)` : sqlString(value);
  if (typeof value !== "number") return String(typeof value === "boolean" ? Number(value) : value);
  return Number.isNaN(value) ? "NULL" : String(value).replace("Infinity", "9e999");
}

export const SQLITE_SCRIPT: ScriptDialect = {
  engine: SQLITE,
  command: "sqlite3 -bail DATABASE < FILE",
  // A row may come before its parent.
  start: ["PRAGMA foreign_keys = OFF", "BEGIN"],
  // The shell has these, and the rehearsal does not.
  forbidden: ["readfile", "writefile", "edit", "load_extension", "fsdir", "zipfile"],
  rehearse,
  // A table's own ON CONFLICT could drop rows in silence.
  inserts: (place, load) =>
    batchedInserts(`INSERT OR ABORT INTO ${place} (${load.names})`, load, (value, i) =>
      value ? literal(value, load.types[i]) : "NULL",
    ),
};
