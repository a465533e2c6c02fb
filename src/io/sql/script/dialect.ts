/** What differs between the dialects of a `.sql` output. */
import type { Run } from "../../../base/run.js";
import type { Catalogue, SqlTable } from "../catalogue.js";
import type { SqlTarget, TableLoad, TargetEngine } from "../engine.js";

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
