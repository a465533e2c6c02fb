/** The catalogue of the database that a connection to MySQL or MariaDB has chosen. */
import { sqlName } from "../../../table/sql-quoting.js";
import { type Catalogue, emptyCatalogue } from "../catalogue.js";
import { bodyAfter, is, tokenize } from "../tokens.js";
import type { MysqlClient } from "./connection.js";
import { readDefinition, standardSql } from "./definition.js";

/** The start of the names under which tables are built. Those that a killed run left are no part of the database. */
export const DRAFT_PREFIX = "_relddpm_draft_";
/** The kind of `others` for a table whose definition is hidden from the user. */
export const UNREADABLE = "unreadable table";

export const errorNumber = (error: unknown): number | undefined => (error as { errno?: number }).errno;
export const isDenied = (error: unknown): boolean => [1044, 1142, 1143, 1227].includes(errorNumber(error) ?? 0);

/** Undefined if the user may not see it. */
async function showCreate(client: MysqlClient, kind: string, name: string): Promise<string | undefined> {
  const rows = await client.query(`SHOW CREATE ${kind} ${sqlName(name)}`).catch((error: unknown) => {
    if (!isDenied(error)) throw error;
  });
  return rows?.[0][1];
}

/** Empty for a view that reads another database: all its names are then qualified, and a copy would read the source. */
function viewBody(sql = ""): string {
  const statement = standardSql(sql).replace(/^.*? SQL SECURITY \w+ /s, "CREATE ");
  return is(tokenize(statement, "MySQL")?.[3], ".") ? "" : (bodyAfter("VIEW", statement, "MySQL") ?? "");
}

const OTHERS = `SELECT 'trigger', trigger_name, event_object_table FROM information_schema.triggers WHERE trigger_schema = DATABASE()
  UNION ALL SELECT lower(routine_type), routine_name, NULL FROM information_schema.routines WHERE routine_schema = DATABASE()`;

/** `drafts` has the name that each table which is being built will get. */
export async function readMysqlCatalogue(
  client: MysqlClient,
  drafts: ReadonlyMap<string, string> = new Map(),
): Promise<Catalogue> {
  const catalogue = emptyCatalogue("MySQL");
  const entries = await client.query(`SELECT table_name, table_type, table_collation, create_options
    FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY CAST(table_name AS BINARY)`);
  for (const [stored, type, collation, options] of entries) {
    if (stored.startsWith(DRAFT_PREFIX) && !drafts.has(stored)) continue;
    const name = drafts.get(stored) ?? stored;
    if (type === "SEQUENCE") catalogue.others.push({ kind: "sequence", name });
    else if (type.includes("VIEW"))
      catalogue.views.push({ name, body: viewBody(await showCreate(client, "VIEW", stored)) });
    else {
      const sql = await showCreate(client, "TABLE", stored);
      const table = sql === undefined ? undefined : readDefinition(name, sql, collation ?? undefined);
      if (!table) {
        catalogue.others.push({ kind: UNREADABLE, name });
        continue;
      }
      for (const key of table.foreignKeys) key.parent = drafts.get(key.parent) ?? key.parent;
      catalogue.tables.push(table);
      if (options?.includes("partitioned")) catalogue.others.push({ kind: "partitioning of", name, table: name });
      if (type === "SYSTEM VERSIONED") catalogue.others.push({ kind: "system versioning of", name, table: name });
    }
  }
  for (const [kind, name, table] of await client.query(`${OTHERS} ORDER BY 1, 2`)) {
    catalogue.others.push({ kind, name, table: table ?? undefined });
  }
  return catalogue;
}
