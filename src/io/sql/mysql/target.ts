/**
 * Writes MySQL and MariaDB, which cannot roll back a definition. New tables are therefore built under other names, before
 * any row changes. All rows then change in one transaction, and one RENAME both commits it and names the new tables.
 */
import { createHash, randomUUID } from "node:crypto";
import type { Run } from "../../../base/run.js";
import { counted, quote, quotePath } from "../../../base/text.js";
import { sqlName, sqlString } from "../../../table/sql-quoting.js";
import { cannotWrite, withCleanup } from "../../errors.js";
import {
  type Catalogue,
  describeTable,
  nameOf,
  type QualifiedName,
  type SqlTable,
  warnAboutTable,
} from "../catalogue.js";
import type { SqlTarget, TableLoad } from "../engine.js";
import { sqlErrorReason } from "../errors.js";
import { isCaseless } from "../types.js";
import { DRAFT_PREFIX, errorNumber, isDenied, readMysqlCatalogue, UNREADABLE } from "./catalogue.js";
import { MysqlClient } from "./connection.js";
import { insertStatements } from "./literals.js";
import { isMysqlUrl } from "./url.js";

const LOCK_SECONDS = 60;
const DRAFT_NAME = new RegExp(`${DRAFT_PREFIX}\\d+`, "g");
/** The built-in functions that read a file, wait, or change something. */
const FORBIDDEN =
  "load_file sleep benchmark get_lock release_lock release_all_locks nextval setval lastval master_pos_wait source_pos_wait master_gtid_wait wait_for_executed_gtid_set".split(
    " ",
  );
/** A full disk, a server that is read-only or stopping, a lock that was not granted, and a statement that was killed. */
const FAULTS = [3, 1021, 1030, 1053, 1114, 1205, 1213, 1290, 1317, 1792, 1927];

/** A fault of the server or a missing right, rather than a refusal of one statement. */
function isFault(error: unknown): boolean {
  const { fatal, message } = error as Error & { fatal?: boolean };
  return (
    fatal === true ||
    isDenied(error) ||
    FAULTS.includes(errorNumber(error) ?? 0) ||
    /No space|No more room|is full/.test(message)
  );
}

const lockName = (...parts: string[]): string =>
  sqlString(`relddpm ${createHash("sha1").update(parts.join()).digest("hex")}`);

/** Different URLs can name one database. A named lock that both connections want reveals that. */
async function refuseSources(client: MysqlClient, description: string, inputs: readonly string[]): Promise<void> {
  const token = randomUUID();
  const take = async (each: MysqlClient): Promise<boolean> => {
    const [[database]] = await each.query("SELECT IF(@@lower_case_table_names, lower(DATABASE()), DATABASE())");
    return (await each.query(`SELECT GET_LOCK(${lockName(token, database)}, 0)`))[0][0] === "1";
  };
  for (const input of inputs.filter(isMysqlUrl)) {
    await take(client);
    // A source that cannot be reached is reported by whoever reads it.
    const source = await MysqlClient.connect(input).catch(() => undefined);
    if (source && !(await take(source).finally(() => source.close()))) {
      throw cannotWrite(description, `it is the same database as the input ${quotePath(input)}; choose another`);
    }
  }
}

/** Takes the lock that lets one run write to the database, and drops the drafts that any run left. */
async function takeOver(client: MysqlClient, seconds: number): Promise<boolean> {
  const [[isTaken]] = await client.query(`SELECT GET_LOCK(${lockName(client.database)}, ${seconds})`);
  if (isTaken !== "1") return false;
  const tables = await client.query("SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()");
  const drafts = tables.flatMap(([name]) => (name.startsWith(DRAFT_PREFIX) ? [sqlName(name)] : []));
  if (drafts.length === 0) return true;
  await client.query(`DROP TABLE IF EXISTS ${drafts}`).catch((error: unknown) => {
    if (!isDenied(error)) throw error;
  });
  return true;
}

class MysqlTarget implements SqlTarget {
  forbidden = new Set(FORBIDDEN);
  #collations = new Set<string>();
  /** The name that each draft will get. */
  readonly #drafts = new Map<string, string>();
  readonly #loads: TableLoad[] = [];
  #isCommitted = false;
  readonly #description: string;

  constructor(
    private readonly client: MysqlClient,
    private readonly url: string,
    private readonly run: Run,
  ) {
    this.#description = quotePath(url);
  }

  #refuse(reason: string): never {
    throw cannotWrite(this.#description, reason);
  }

  async prepare(inputs: readonly string[]): Promise<this> {
    await refuseSources(this.client, this.#description, inputs);
    if (!(await takeOver(this.client, LOCK_SECONDS)))
      this.#refuse("another run is writing to it; try again when that has ended");
    for (const name of await this.query("SELECT lower(routine_name) FROM information_schema.routines"))
      this.forbidden.add(`${name}`);
    // MariaDB lists some collations without their character set.
    const names =
      await this.query(`SELECT concat(IF(collation_name LIKE 'uca%', concat(character_set_name, '_'), ''), collation_name)
      FROM information_schema.collation_character_set_applicability`);
    this.#collations = new Set(names.map(String));
    return this;
  }

  async catalogue(): Promise<Catalogue> {
    return readMysqlCatalogue(this.client, this.#drafts);
  }

  /** Messages call a draft by the name that it will get. */
  readonly #rethrow = (error: Error): never => {
    error.message = error.message.replace(DRAFT_NAME, (name) => this.#drafts.get(name) ?? name);
    throw error;
  };

  query(sql: string): Promise<string[][]> {
    return this.client.query(sql).catch(this.#rethrow);
  }

  /** After the commit nothing is an error, since the rows are there. */
  async attempt(sql: string): Promise<string | undefined> {
    try {
      await this.query(sql);
      return undefined;
    } catch (error) {
      if (isFault(error) && !this.#isCommitted) throw error;
      return errorNumber(error) === 1064 ? "the server does not know its syntax" : sqlErrorReason(error);
    }
  }

  nearestCollation(name: string): string {
    const [charset] = name.split("_");
    const manner = !isCaseless(name)
      ? ["0900_bin", "nopad_bin", "bin"]
      : ["0900_ai_ci", "uca1400_ai_ci", "unicode_ci", "general_ci"];
    const near = [
      name,
      name.replace(/0900|uca1400/, (own) => (own === "0900" ? "uca1400" : "0900")),
      ...manner.map((end) => `${charset}_${end}`),
    ];
    return near.find((each) => this.#collations.has(each)) ?? name;
  }

  #reserveDraft(name: string): string {
    const draft = `${DRAFT_PREFIX}${Date.now()}${this.#drafts.size}`;
    this.#drafts.set(draft, name);
    return draft;
  }

  async draft(tables: readonly SqlTable[]): Promise<void> {
    if (tables.length === 0) return;
    // RENAME commits before it looks at the names, so whatever it could refuse is refused here.
    const { views, others } = await this.catalogue();
    const taken = [...views, ...others.filter(({ kind }) => kind === UNREADABLE || kind === "sequence")];
    for (const name of tables.map(nameOf)) {
      if (taken.some((other) => other.name === name))
        this.#refuse(`the name ${quote(name)} is taken by a view or by a table that the user may not see`);
      if (/^$| $|[\u{10000}-\u{10ffff}]/u.test(name))
        this.#refuse(`MySQL cannot give a table the name ${quote(name)}; rename the table`);
      this.#reserveDraft(name);
    }
  }

  placeOf(table: QualifiedName): string | undefined {
    const draft = [...this.#drafts].find(([, name]) => name === nameOf(table));
    return draft && sqlName(draft[0]);
  }

  #place(table: SqlTable): string {
    return this.placeOf(table) ?? sqlName(table.name);
  }

  /** Tries what a load does, without any effect. */
  async checkWritable(table?: SqlTable): Promise<void> {
    const place = sqlName(table?.name ?? this.#reserveDraft("a new table"));
    const column = sqlName(table?.columns.find(({ generated }) => !generated)?.name ?? "c");
    const statements = [`INSERT IGNORE INTO ${place} (${column}) SELECT ${column} FROM ${place} WHERE false`];
    if (!table) {
      const key = `ALTER TABLE ${place} ADD FOREIGN KEY (d) REFERENCES ${place} (c)`;
      // Without the right to drop it, the trial table would stay.
      statements.unshift(`DROP TABLE IF EXISTS ${place}`, `CREATE TABLE ${place} (c INT PRIMARY KEY, d INT)`, key);
      statements.push(`DROP TABLE ${place}`);
    }
    if (table && (await this.query(`SELECT 1 FROM ${place} LIMIT 1`)).length > 0)
      statements.push(`DELETE FROM ${place} WHERE false`);
    for (const sql of statements) {
      await this.query(sql).catch((error: Error) => {
        if (!isDenied(error)) throw error;
        const right = /^\w+/.exec(error.message)?.[0];
        const need = table
          ? `the right ${right} on ${describeTable(table)}`
          : "a right that creating tables takes (CREATE, ALTER, DROP, REFERENCES or INSERT)";
        this.#refuse(`the user lacks ${need}; grant it, or connect as one who has it`);
      });
    }
    if (!table) return;
    const [[engine] = []] =
      await this.query(`SELECT t.engine FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine
      WHERE table_schema = DATABASE() AND table_name = ${sqlString(table.name)} AND e.transactions <> 'YES'`);
    if (engine === undefined) return;
    this.#refuse(
      `${describeTable(table)} is stored by ${engine}, which could not undo a failed load; run ALTER TABLE … ENGINE = InnoDB, or drop the table to have it created`,
    );
  }

  /** Locks every row and the gaps between them. LOCK TABLES would end the transaction. */
  async lock(tables: readonly SqlTable[]): Promise<void> {
    await this.query("START TRANSACTION");
    for (const { name } of tables) await this.query(`SELECT count(*) FROM ${sqlName(name)} LOCK IN SHARE MODE`);
  }

  /** A trigger cannot be turned off, and one that was dropped would be lost if the run were killed. */
  async suspendTriggers(tables: readonly SqlTable[]): Promise<string[]> {
    const triggers = await this.query(`SELECT trigger_name, event_object_table FROM information_schema.triggers
      WHERE trigger_schema = DATABASE() AND event_manipulation <> 'UPDATE' ORDER BY 1`);
    for (const [trigger, owner] of triggers) {
      const table = tables.find(({ name }) => name === owner);
      if (!table) continue;
      const message = `the trigger ${quote(trigger)} of ${describeTable(table)} fires for the rows that are written or replaced, since MySQL cannot turn it off; if it changes them, or a table that is not written, create it after the load`;
      warnAboutTable(this.run, table, "trigger_fires", message);
    }
    return [];
  }

  async clear(tables: readonly SqlTable[]): Promise<void> {
    const children = await this.query(`SELECT DISTINCT table_schema, table_name FROM information_schema.key_column_usage
      WHERE referenced_table_schema = DATABASE() AND table_schema <> DATABASE()
      AND referenced_table_name IN (${tables.map(({ name }) => sqlString(name))})`);
    for (const place of children) {
      if ((await this.query(`SELECT 1 FROM ${place.map(sqlName).join(".")} LIMIT 1`)).length === 0) continue;
      this.#refuse(`rows of ${quote(place.join("."))} refer to a table that would be replaced; empty that table`);
    }
    for (const { name } of tables.toReversed()) await this.query(`DELETE FROM ${sqlName(name)}`);
  }

  /** The rows wait for `afterLoad`, which chooses the order of the tables. */
  async load(loads: readonly TableLoad[]): Promise<void> {
    this.#loads.push(...loads);
  }

  async #insert(load: TableLoad): Promise<void> {
    for await (const sql of insertStatements(this.#place(load.table), load)) {
      // Even in strict mode the server rounds decimals, and cuts times off dates and spaces off text.
      for (const note of await this.client.change(sql).catch(this.#rethrow)) {
        const column = load.columns.find(
          ({ name }) => note.includes(`column '${name}'`) || note.includes(`.\`${name}\``),
        );
        if (!column) continue;
        const message = `some values of ${describeTable(load.table, column.name)} were rounded or cut to fit its type ${quote(column.type)}`;
        warnAboutTable(this.run, load.table, "values_rounded", message, column.name);
      }
    }
  }

  /**
   * The rows already reflect what triggers do after an insert, such as counting it in a parent or logging it. Tables with
   * such triggers therefore come first, when there is no row to update, and what they add to another is deleted before its turn.
   */
  async #insertAll(): Promise<void> {
    const triggers = await this.query(`SELECT event_object_table FROM information_schema.triggers
      WHERE trigger_schema = DATABASE() AND event_manipulation = 'INSERT'
      GROUP BY 1 HAVING max(action_timing = 'BEFORE') = 0`);
    const early = this.#loads.filter(({ table }) => triggers.some(([name]) => name === table.name)).reverse();
    for (const load of new Set([...early, ...this.#loads])) {
      const place = this.#place(load.table);
      if ((await this.query(`SELECT 1 FROM ${place} LIMIT 1`)).length > 0) await this.query(`DELETE FROM ${place}`);
      await this.#insert(load);
    }
  }

  /** Inserts the rows and checks the foreign keys, which are off. AUTO_INCREMENT moves on by itself. */
  async afterLoad(tables: readonly SqlTable[], catalogue: Catalogue): Promise<void> {
    await this.#insertAll();
    for (const table of tables) {
      for (const { columns, parent, parentColumns } of table.foreignKeys) {
        const own = catalogue.tables.find(({ name }) => name === parent);
        const place = own ? this.#place(own) : parent.split(".").map(sqlName).join(".");
        const isSet = columns.map((name) => `c.${sqlName(name)} IS NOT NULL`).join(" AND ");
        const joins = columns.map((name, i) => `p.${sqlName(parentColumns[i])} = c.${sqlName(name)}`).join(" AND ");
        const [[count]] = await this.query(
          `SELECT count(*) FROM ${this.#place(table)} c WHERE ${isSet} AND NOT EXISTS (SELECT 1 FROM ${place} p WHERE ${joins})`,
        );
        if (count === "0") continue;
        const orphans = `${counted(Number(count), "row")} whose foreign key is not in table ${quote(parent)}`;
        this.#refuse(
          `${describeTable(table)} would have ${orphans}; write that table too, with a row for every key, or write to a folder`,
        );
      }
      for (const { name, default: sql } of table.columns) {
        const sequence = /^nextval\((.*)\)$/is.exec(sql ?? "")?.[1];
        if (sequence === undefined) continue;
        const [[most]] = await this.query(`SELECT max(${sqlName(name)}) FROM ${this.#place(table)}`);
        // MariaDB moves a sequence forward only.
        if (/^\d+$/.test(most)) await this.query(`SELECT SETVAL(${sequence}, ${most})`);
      }
    }
  }

  async commit(): Promise<void> {
    const renames = [...this.#drafts].map(([draft, name]) => `${sqlName(draft)} TO ${sqlName(name)}`);
    await this.query(renames.length > 0 ? `RENAME TABLE ${renames}` : "COMMIT");
    this.#drafts.clear();
    this.#isCommitted = true;
  }

  async close(): Promise<void> {
    const cleanUp = async (client: MysqlClient): Promise<void> => {
      try {
        await client.query("ROLLBACK");
        if (this.#drafts.size > 0) await takeOver(client, 2);
      } finally {
        client.close();
      }
    };
    // If the connection was lost, another may still get through. Otherwise the next run drops the drafts.
    const retry = async (): Promise<unknown> => this.#drafts.size > 0 && cleanUp(await MysqlClient.connect(this.url));
    await cleanUp(this.client)
      .catch(retry)
      .catch(() => undefined);
  }
}

export async function openMysqlTarget(url: string, inputs: readonly string[], run: Run): Promise<SqlTarget> {
  const target = new MysqlTarget(await MysqlClient.connect(url), url, run);
  const close = (): Promise<void> => target.close();
  return withCleanup(close, () => target.prepare(inputs));
}
