/** Turns the errors of SQL engines into ours, with a remedy. */
import { RelddpmError } from "../../base/error.js";
import { withoutSecrets } from "../../base/secrets.js";
import { printable, quote, quotePath } from "../../base/text.js";
import type { cannotRead } from "../errors.js";

/** The first line of an engine's error, and the place in a COPY that PostgreSQL adds. */
export function sqlErrorReason(error: unknown): string {
  const { message, code, where = "" } = error as Error & { code?: string; where?: string };
  const [, table, column] = /^COPY (.*?), line \d+, column (.*?): /s.exec(where) ?? [];
  const [line] = (message || code || "").split("\n");
  const place = table === undefined ? "" : ` in column ${quote(column)} of table ${quote(table)}`;
  return printable(withoutSecrets(line).replace(/\.$/, "").slice(0, 300)) + place;
}

const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [/insecure transport|RSA public key/, 'put "sslmode=require" in the URL'],
  [
    /command denied|Access denied for user .* to database|you need .* privilege/,
    "grant that right, or connect as a user who has it",
  ],
  [/Access denied|authentication|SASL|role ".*" does not exist|pg_hba/i, "check the user and the password"],
  [/database ".*" does not exist|Unknown database/, "create the database, or check its name"],
  [
    /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|timeout expired|connect ETIMEDOUT|connect ENOENT/,
    "check the host and the port, and that the server runs",
  ],
  [
    /connection (?:terminated|error|lost|was killed|is in closed state)|disconnected by the server|shutdown in progress|terminating connection|ECONNRESET|EPIPE|ETIMEDOUT/i,
    "the connection was lost, so try again",
  ],
  [/SSL|certificate|secure connection/, 'check "sslmode" in the URL'],
  [/permission denied|must be owner|row-level security|read-only/i, "connect as a user who has that right"],
  [/lock (?:wait )?timeout|deadlock|set lock|is locked/i, "try again when no other program is using it"],
  [
    /disk (?:is )?full|table .* is full|No space|No more room|error:? 28\b|disk I\/O/i,
    "free some space, or choose another place",
  ],
  [/malformed|not a database|not a valid DuckDB|corrupt|IO Error/i, "copy or export the database again"],
  [/no such module/, "relddpm cannot write to such a virtual table, so leave it out with --table"],
  [/NUL character|"UTF8": 0x00/, "remove the NUL characters, or choose another engine"],
  [/foreign key/i, "write the tables that it refers to as well, with a row for every key"],
  [/check constraint|CONSTRAINT .* failed for/i, "state the check with --rule"],
  [
    /unique|duplicate (?:key|entry)/i,
    'declare the columns as "unique" in a schema, with "ignoreCase" if the target does',
  ],
  [
    /out of range/i,
    'widen the column\'s type, or declare the column as an "integer" or "number" in a schema if its values are fake',
  ],
  [/requested the local file/, "none was sent, and a server that asks for one should not be trusted"],
  [/max_allowed_packet/, "raise that setting of the server"],
  [/too long/, 'declare the column\'s "maxLength" in a schema'],
];

/** Gives an engine's error its cause and remedy, as `fault`. A defect of ours is returned as it is. */
export function explainSqlError(error: unknown, fault: typeof cannotRead, location: string): unknown {
  if ([RelddpmError, TypeError, ReferenceError].some((kind) => error instanceof kind)) return error;
  const reason = sqlErrorReason(error);
  const remedy = REMEDIES.find(([sign]) => sign.test(reason))?.[1] ?? "check the tables' definitions against the data";
  return fault(quotePath(location), `${reason}; ${remedy}`);
}
