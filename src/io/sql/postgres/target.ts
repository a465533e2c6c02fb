/** Writes to a PostgreSQL database, on a server or embedded. */
import { randomInt } from "node:crypto";
import type pg from "pg";
import type { Run } from "../../../base/run.js";
import { quote, quotePath } from "../../../base/text.js";
import { sqlName, sqlString } from "../../../table/sql-quoting.js";
import { cannotWrite } from "../../errors.js";
import { type Catalogue, describeTable, type SqlColumn, type SqlTable, warnAboutTable } from "../catalogue.js";
import { type SqlTarget, sequenceOf, sqlObjectName, type TableLoad } from "../engine.js";
import { sqlErrorReason } from "../errors.js";
import { isInteger, parseSqlType } from "../types.js";
import { ownRows, readPostgresCatalogue } from "./catalogue.js";
import { connectPostgres, disconnect } from "./connect.js";
import { copyIn } from "./copy.js";
import { isServer } from "./url.js";

/** Volatile functions that defaults commonly call, and that are safe to allow. */
const HARMLESS = "^(nextval|random|clock_timestamp|gen_random_uuid|uuidv[47]|uuid_generate_v[14])$";

/** Different URLs can name one database. Advisory locks are per database, so a shared one reveals that. */
async function refuseSources(client: pg.Client, description: string, inputs: readonly string[]): Promise<void> {
  for (const input of inputs.filter(isServer)) {
    const lock = `SELECT pg_try_advisory_xact_lock(${randomInt(2 ** 47)}) AS taken`;
    await client.query(lock);
    // A source that cannot be reached is reported by whoever reads it.
    const source = await connectPostgres(input, "READ ONLY").catch(() => undefined);
    const answer = await source?.query(lock).finally(() => disconnect(source));
    if (answer?.rows[0].taken === false) {
      throw cannotWrite(description, `it is the same database as the input ${quotePath(input)}; choose another`);
    }
  }
}

/** The columns that a sequence numbers. `sequence` is SQL for its name. */
export function numberedColumns(
  tables: readonly SqlTable[],
  catalogue: Catalogue,
): { table: SqlTable; column: SqlColumn; sequence: string }[] {
  return tables.flatMap((table) =>
    table.columns.flatMap((column) => {
      const named = sequenceOf(column);
      const type = parseSqlType(column.type, catalogue);
      if ((!named && !column.identity) || !(isInteger(type) || type.base === "decimal")) return [];
      const sequence = named
        ? sqlString(named)
        : `pg_get_serial_sequence(${sqlString(sqlObjectName(table))}, ${sqlString(column.name)})`;
      return { table, column, sequence };
    }),
  );
}

export class PostgresTarget implements SqlTarget {
  forbidden = new Set<string>();
  #stages = 0;

  constructor(
    private readonly client: pg.Client,
    private readonly description: string,
    private readonly run: Run,
  ) {}

  /** Refuses a database that is one of the inputs, and lists the functions that may change something. */
  async prepare(inputs: readonly string[]): Promise<this> {
    await refuseSources(this.client, this.description, inputs);
    const volatile = await this.query(`SELECT DISTINCT lower(proname) FROM pg_proc
      WHERE provolatile = 'v' AND proname !~ '${HARMLESS}' AND NOT 'internal'::regtype::oid = ANY (proargtypes)`);
    this.forbidden = new Set(volatile.map(String));
    return this;
  }

  /** Makes a schema the default one, and creates it if it is missing. The types of extensions are often in `public`. */
  async useSchema(schema: string): Promise<void> {
    const [found] = await this.query(`SELECT 1 FROM pg_namespace WHERE nspname = ${sqlString(schema)}`);
    if (!found) await this.query(`CREATE SCHEMA ${sqlName(schema)}`);
    // Without this right, the search path would lead to `public` instead.
    await this.query(`SELECT to_regclass(${sqlString(`${sqlName(schema)}.any_table`)})`);
    await this.query(`SET LOCAL search_path = ${sqlName(schema)}, public`);
  }

  catalogue(): Promise<Catalogue> {
    return readPostgresCatalogue(this.client);
  }

  /** The extended protocol refuses a second statement. */
  async query(text: string): Promise<unknown[][]> {
    const query = { text, rowMode: "array" as const, queryMode: "extended" };
    return (await this.client.query(query)).rows;
  }

  async attempt(sql: string): Promise<string | undefined> {
    await this.query("SAVEPOINT attempt");
    const reason = await this.query(sql).then(() => undefined, sqlErrorReason);
    await this.client.query(`${reason === undefined ? "" : "ROLLBACK TO attempt; "}RELEASE attempt`);
    return reason;
  }

  async checkWritable(table?: SqlTable): Promise<void> {
    const test = table
      ? `has_table_privilege(${sqlString(sqlObjectName(table))}, 'INSERT')`
      : "has_schema_privilege(current_schema(), 'CREATE') OR has_database_privilege(current_database(), 'CREATE')";
    const [[isAllowed]] = await this.query(`SELECT ${test}`);
    if (isAllowed) return;
    const deed = table ? `add rows to ${describeTable(table)}` : "create tables";
    throw cannotWrite(this.description, `the user may not ${deed}; connect as one who has that right`);
  }

  async lock(tables: readonly SqlTable[]): Promise<void> {
    // A user with only the INSERT privilege may not lock, so a refusal is ignored.
    if (tables.length > 0) await this.attempt(`LOCK ${tables.map((table) => sqlObjectName(table))} IN EXCLUSIVE MODE`);
  }

  async suspendTriggers(tables: readonly SqlTable[]): Promise<string[]> {
    const resumptions: string[] = [];
    for (const table of tables) {
      const triggers = await this.query(
        `SELECT tgname, tgenabled FROM pg_trigger WHERE tgrelid = ${sqlString(sqlObjectName(table))}::regclass
         AND NOT tgisinternal AND tgconstraint = 0 AND tgenabled IN ('O', 'A')`,
      );
      for (const [name, mode] of triggers) {
        const alter = (verb: string): string =>
          `ALTER TABLE ${sqlObjectName(table)} ${verb} TRIGGER ${sqlName(`${name}`)}`;
        const reason = await this.attempt(alter("DISABLE"));
        const message = `the trigger ${quote(name)} of ${describeTable(table)} fires for the new rows: ${reason}`;
        if (reason === undefined) resumptions.push(alter(mode === "A" ? "ENABLE ALWAYS" : "ENABLE"));
        else warnAboutTable(this.run, table, "trigger_fires", message);
      }
    }
    return resumptions;
  }

  /** Foreign keys are checked at the end of a statement, so one statement can change tables that refer to each other. */
  async #together(statements: readonly string[]): Promise<void> {
    await this.query(`WITH ${statements.map((sql, i) => `step${i} AS (${sql})`)} SELECT`);
  }

  async clear(tables: readonly SqlTable[]): Promise<void> {
    const { others } = await this.catalogue();
    const places = tables.map((table) => ownRows(table, others));
    if ((await this.attempt(`TRUNCATE ${places}`)) === undefined) return;
    await this.#together(places.map((place) => `DELETE FROM ${place}`));
  }

  async load(loads: readonly TableLoad[]): Promise<void> {
    if (loads.length === 1) return copyIn(this.client, sqlObjectName(loads[0].table), loads[0]);
    const inserts: string[] = [];
    for (const load of loads) {
      const [stage, place] = [`pg_temp.relddpm_${this.#stages++}`, sqlObjectName(load.table)];
      const { names } = load;
      await this.query(`CREATE TEMP TABLE ${stage} ON COMMIT DROP AS SELECT ${names} FROM ${place} WITH NO DATA`);
      await copyIn(this.client, stage, load);
      inserts.push(`INSERT INTO ${place} (${names}) OVERRIDING SYSTEM VALUE SELECT * FROM ${stage}`);
    }
    await this.#together(inserts);
  }

  async afterLoad(tables: readonly SqlTable[], catalogue: Catalogue): Promise<void> {
    await this.query("SET CONSTRAINTS ALL IMMEDIATE");
    for (const { table, column, sequence } of numberedColumns(tables, catalogue)) {
      const [[name, next] = []] = await this.query(
        `SELECT seqrelid::regclass::text, (most + seqincrement)::text
         FROM pg_sequence, (SELECT max(${sqlName(column.name)})::bigint AS most FROM ${sqlObjectName(table)}) AS keys
         WHERE seqrelid = ${sequence}::regclass AND seqincrement > 0 AND most >= seqmin AND most <= seqmax - seqincrement`,
      );
      if (name !== undefined) await this.#advance(`${name}`, `${next}`);
    }
  }

  /** Moves a sequence forward only. RESTART is undone by a rollback, unlike `setval`, but only an owner may use it. */
  async #advance(sequence: string, next: string): Promise<void> {
    const isBehind = `FROM ${sequence} WHERE last_value < ${next}`;
    let reason = await this.attempt(`SELECT ${isBehind}`);
    if (reason === undefined && (await this.query(`SELECT ${isBehind}`)).length > 0) {
      reason = await this.attempt(`ALTER SEQUENCE ${sequence} RESTART WITH ${next}`);
      reason &&= await this.attempt(`SELECT setval(${sqlString(sequence)}, ${next}, false)`);
    }
    if (reason === undefined) return;
    const message = `the sequence ${quote(sequence)} is not moved on (${reason}); restart it with ${next}`;
    this.run.warn({ code: "sequence_not_advanced", message });
  }

  async commit(): Promise<void> {
    await this.query("COMMIT");
  }

  close(): Promise<void> {
    return disconnect(this.client);
  }
}
