/** What differs between the dialects of a `.sql` output. */
import type { Run } from "../../../base/run.js";
import type { TypedValue } from "../../files/typed-value.js";
import type { Catalogue, SqlTable } from "../catalogue.js";
import type { SqlTarget, TableLoad, TargetEngine } from "../engine.js";
import type { SqlType } from "../types.js";

export interface ScriptDialect {
  readonly engine: Omit<TargetEngine, "openTarget">;
  /** The command that loads a script, for its first line. */
  readonly command: string;
  /** The statements that set the session up, and begin a transaction. */
  readonly start: readonly string[];
  /** Functions that a definition must not call, beside those that the rehearsal names. */
  readonly forbidden?: readonly string[];
  /** An empty database in which the statements are tried. */
  rehearse?(description: string, run: Run): Promise<SqlTarget>;
  /** How many characters of INSERT statements are tried, if the rehearsal is in memory. */
  readonly mostRehearsed?: number;
  /** Without a rehearsal: why a definition may be invalid. */
  findFault?(sql: string, isNative: boolean): string | undefined;
  /** A statement as the file must spell it, if not as in standard SQL. */
  spell?(sql: string): string;
  inserts(place: string, load: TableLoad): AsyncIterable<string>;
  /** The statements that move counters past the new keys. */
  afterRows?(tables: readonly SqlTable[], catalogue: Catalogue): string[];
}

const STATEMENT_CHARACTERS = 2 ** 18;

/** INSERT statements of many rows each. `start` ends before VALUES. */
export async function* batchedInserts(
  start: string,
  { types, rows }: TableLoad,
  literal: (value: TypedValue, type: SqlType) => string,
): AsyncGenerator<string> {
  let tuples = "";
  for await (const batch of rows()) {
    for (const row of batch) {
      tuples += `${tuples && ","}\n(${row.map((value, i) => (value ? literal(value, types[i]) : "NULL")).join(", ")})`;
      if (tuples.length < STATEMENT_CHARACTERS) continue;
      yield `${start} VALUES${tuples}`;
      tuples = "";
    }
  }
  if (tuples) yield `${start} VALUES${tuples}`;
}
