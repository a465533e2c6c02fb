/** Reads a PostgreSQL database, on a server or embedded. */
import type { Client } from "pg";
import { invalidData } from "../../../base/error.js";
import type { Run } from "../../../base/run.js";
import { quote } from "../../../base/text.js";
import { sqlName } from "../../../table/sql-quoting.js";
import { type Catalogue, nameOf, type QualifiedName } from "../catalogue.js";
import type { SqlSource } from "../engine.js";
import { isBytes } from "../types.js";
import { ownRows, readPostgresCatalogue } from "./catalogue.js";
import { disconnect } from "./connect.js";
import { copyOut } from "./copy.js";

export const SNAPSHOT = "ISOLATION LEVEL REPEATABLE READ, READ ONLY";

/** The schemas that the user may not enter, or in which they may read no table. Null is the default one. */
const UNREADABLE = `SELECT nullif(nspname, current_schema()) AS schema, nspname AS name
  FROM pg_namespace n JOIN pg_class c ON relnamespace = n.oid AND relkind IN ('r', 'p') GROUP BY n.oid, nspname
  HAVING NOT (has_schema_privilege(n.oid, 'USAGE') AND bool_or(has_any_column_privilege(c.oid, 'SELECT')))`;

/** A catalogue with only the tables that `keeps` accepts, and the other objects of their schemas. */
function withTables(catalogue: Catalogue, keeps: (place: QualifiedName) => boolean): Catalogue {
  const tables = catalogue.tables.filter(keeps);
  const isKept = (name: string): boolean => tables.some((table) => nameOf(table) === name);
  return {
    ...catalogue,
    tables,
    views: catalogue.views.filter(keeps),
    sequences: catalogue.sequences.filter((sequence) => !sequence.owner || isKept(sequence.owner.table)),
    others: catalogue.others.filter(({ table }) => table === undefined || isKept(table)),
  };
}

async function withoutUnreadable(client: Client, catalogue: Catalogue, run: Run): Promise<Catalogue> {
  const { rows } = await client.query<{ schema: string | null; name: string }>(UNREADABLE);
  const closed = rows.filter(({ schema }) => catalogue.tables.some((table) => (table.schema ?? null) === schema));
  const readable = withTables(catalogue, (place) => !closed.some(({ schema }) => (place.schema ?? null) === schema));
  // With nothing else to read, the server's own refusal is reported.
  if (closed.length === 0 || readable.tables.length === 0) return catalogue;
  for (const { name } of closed) {
    const message = `the schema ${quote(name)} is skipped, since the user may not read it; grant USAGE and SELECT to have it read`;
    run.warn({ code: "tables_skipped", message });
  }
  return readable;
}

/** `client` has begun a snapshot. With `schema`, only that one is read, and it counts as the default one. */
export function postgresSource(client: Client, run: Run, schema?: string): SqlSource {
  let others: Catalogue["others"] = [];
  return {
    async catalogue() {
      // Definitions then qualify all names outside this schema.
      const path = "quote_ident(coalesce($1, current_schema(), 'public'))";
      await client.query(`SELECT set_config('search_path', ${path}, true)`, [schema]);
      if (schema !== undefined && !(await client.query("SELECT WHERE current_schema() IS NOT NULL")).rowCount)
        throw invalidData(`the database has no schema ${quote(schema)} that the user may read; check the URL`);
      const whole = await readPostgresCatalogue(client);
      others = whole.others;
      if (schema !== undefined) return withTables(whole, (place) => place.schema === undefined);
      return withoutUnreadable(client, whole, run);
    },
    rows(table, types, where = "true") {
      const values = table.columns.map(({ name, type }, i) => {
        if (types[i].list) return `to_json(${sqlName(name)})`;
        if (isBytes(types[i])) return `encode(${sqlName(name)}, 'hex')`;
        return sqlName(name) + (type === "money" ? "::numeric" : "");
      });
      // Without an order, the same seed could give other rows.
      const order = table.primaryKey ? ` ORDER BY ${table.primaryKey.columns.map((name) => `t.${sqlName(name)}`)}` : "";
      return copyOut(client, `SELECT ${values} FROM ${ownRows(table, others)} t WHERE ${where}${order}`);
    },
    query: async (text) => (await client.query({ text, rowMode: "array" })).rows,
    hash: (columns) => `(hashtext(ROW(${columns})::text) & 2147483647)`,
    placeOf: (table) => ownRows(table, others),
    close: () => disconnect(client),
  };
}
