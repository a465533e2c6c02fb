/**
 * A target that writes its statements to a file. Where the dialect has an embedded engine, each statement runs there
 * first, so that the file holds only what that engine accepts, as a database that is written directly would.
 */
import type { PendingFile } from "../../files.js";
import { type Catalogue, emptyCatalogue, nameOf, type SqlColumn, type SqlTable } from "../catalogue.js";
import { type SqlTarget, sqlObjectName, type TableLoad } from "../engine.js";
import type { ScriptDialect } from "./dialect.js";

/** Such a line ends a statement in the sqlite3 or mysql shell, which could then take the next for a command of its own. */
const SHELL_TERMINATOR = /^\s*(?:go|\/|delimiter\s.*?)\s*(?:(?:--|\/\*).*)?$/im;

export class ScriptTarget implements SqlTarget {
  readonly forbidden: ReadonlySet<string>;
  /** Definitions that are not written yet, since the last may still be dropped. */
  readonly #pending: string[] = [];
  readonly #tables = new Map<string, SqlTable>();
  #rehearsedCharacters = 0;

  /** `isNative` says whether the definitions come from the dialect's own engine. */
  constructor(
    private readonly dialect: ScriptDialect,
    private readonly file: PendingFile,
    private readonly isNative: boolean,
    private readonly rehearsal?: SqlTarget,
  ) {
    this.forbidden = new Set([...(dialect.forbidden ?? []), ...(rehearsal?.forbidden ?? [])]);
  }

  async catalogue(): Promise<Catalogue> {
    return (
      this.rehearsal?.catalogue() ?? { ...emptyCatalogue(this.dialect.engine.name), tables: [...this.#tables.values()] }
    );
  }

  noteColumns(table: SqlTable, columns: readonly SqlColumn[]): void {
    const name = nameOf(table);
    const earlier = this.#tables.get(name)?.columns ?? [];
    this.#tables.set(name, { ...table, schema: undefined, name, columns: [...earlier, ...columns] });
  }

  #record(sql: string): void {
    // Only the object that was created last is ever dropped: it was a trial.
    if (sql.startsWith("DROP ")) this.#pending.pop();
    else if (!/^(?:SELECT|EXPLAIN) /.test(sql)) this.#pending.push(sql);
  }

  async query(sql: string): Promise<unknown[][]> {
    const rows = (await this.rehearsal?.query(sql)) ?? [];
    this.#record(sql);
    return rows;
  }

  async attempt(sql: string): Promise<string | undefined> {
    if (SHELL_TERMINATOR.test(sql)) return "a line of it would end the statement in a shell";
    const reason = this.dialect.findFault?.(sql, this.isNative) ?? (await this.rehearsal?.attempt(sql));
    if (reason === undefined) this.#record(sql);
    return reason;
  }

  async flush(): Promise<void> {
    for (const sql of this.#pending.splice(0)) await this.file.write(`${this.dialect.spell?.(sql) ?? sql};\n`);
  }

  /** A script creates all its tables. */
  async clear(): Promise<void> {}

  get #rehearsesRows(): boolean {
    return this.#rehearsedCharacters <= (this.dialect.mostRehearsed ?? Number.POSITIVE_INFINITY);
  }

  async load(loads: readonly TableLoad[]): Promise<void> {
    const { dialect, rehearsal } = this;
    for (const load of loads) {
      for await (const sql of dialect.inserts(sqlObjectName(load.table, dialect.engine.hasSchemas), load)) {
        this.#pending.push(sql);
        await this.flush();
        if (!rehearsal || !this.#rehearsesRows) continue;
        await rehearsal.query(sql);
        this.#rehearsedCharacters += sql.length;
        // Some of the rows would break the foreign keys that all of them meet.
        if (!this.#rehearsesRows) await rehearsal.clear((await rehearsal.catalogue()).tables);
      }
    }
  }

  async afterLoad(tables: readonly SqlTable[], catalogue: Catalogue): Promise<void> {
    await this.rehearsal?.afterLoad(tables, catalogue);
    this.#pending.push(...(this.dialect.afterRows?.(tables, catalogue) ?? []));
  }

  async commit(): Promise<void> {
    this.#pending.push("COMMIT");
  }

  async close(): Promise<void> {
    await this.rehearsal?.close();
  }
}
