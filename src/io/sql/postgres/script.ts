/** Scripts for psql. Rows are INSERTs, since psql would run the rows of a COPY that fails as commands. */
import type { Run } from "../../../base/run.js";
import { sqlName, sqlString } from "../../../table/sql-quoting.js";
import { withCleanup } from "../../errors.js";
import type { TypedValue } from "../../files/typed-value.js";
import { EXTENSIONS } from "../catalogue.js";
import { type SqlTarget, sqlObjectName } from "../engine.js";
import { batchedInserts } from "../inserts.js";
import type { ScriptDialect } from "../script/dialect.js";
import type { SqlType } from "../types.js";
import { begin } from "./connect.js";
import { spellField } from "./copy.js";
import { EmbeddedPostgres } from "./embedded.js";
import { POSTGRES } from "./engine.js";
import { numberedColumns, PostgresTarget } from "./target.js";

/** Far above what a rehearsal takes. */
const LIMITS = { seconds: 900, bytes: 2 ** 28 };

async function rehearse(description: string, run: Run): Promise<SqlTarget> {
  const database = new EmbeddedPostgres({ extensions: EXTENSIONS, ...LIMITS, isBrief: true });
  const close = async (): Promise<void> => database.stop();
  return withCleanup(close, async () => {
    const target = new PostgresTarget(await begin(await database.connect(run), "READ WRITE"), description, run);
    return Object.assign(await target.prepare([]), { close });
  });
}

/** Every value is a string, which takes its column's type as a field of COPY does. Both have the same escapes. */
function literal(value: TypedValue, type: SqlType): string {
  const text = spellField(value, type);
  if (text.includes("\0")) throw new Error("a text holds a NUL character, which PostgreSQL cannot store");
  return (text.includes("\\") ? "E" : "") + sqlString(text);
}

export const POSTGRES_SCRIPT: ScriptDialect = {
  engine: POSTGRES,
  command: "psql -v ON_ERROR_STOP=1 -d DATABASE -f FILE",
  start: [
    "SET client_encoding = 'UTF8'",
    "SET standard_conforming_strings = on",
    "SET DateStyle = 'ISO, YMD'",
    "SET IntervalStyle = 'postgres'",
    "SET TimeZone = 'UTC'",
    "BEGIN",
  ],
  rehearse,
  mostRehearsed: 2 ** 26,
  inserts(place, load) {
    const overriding = load.columns.some(({ identity }) => identity === "ALWAYS") ? " OVERRIDING SYSTEM VALUE" : "";
    return batchedInserts(`INSERT INTO ${place} (${load.names})${overriding}`, load, (value, i) =>
      value ? literal(value, load.types[i]) : "NULL",
    );
  },
  afterRows: (tables, catalogue) =>
    numberedColumns(tables, catalogue).map(
      ({ table, column, sequence }) => `SELECT pg_catalog.setval(seqrelid, most)
  FROM pg_sequence, (SELECT max(${sqlName(column.name)})::bigint AS most FROM ${sqlObjectName(table)}) AS keys
  WHERE seqrelid = ${sequence}::regclass AND seqincrement > 0
  AND most BETWEEN greatest(seqstart, pg_sequence_last_value(seqrelid)) AND seqmax`,
    ),
};
