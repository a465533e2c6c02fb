/** PostgreSQL's catalogue, without the system's schemas and what belongs to extensions. */
import type { Client } from "pg";
import {
  type Catalogue,
  EXTENSIONS,
  nameOf,
  type QualifiedName,
  type SqlColumn,
  type SqlForeignKey,
  type SqlTable,
} from "../catalogue.js";
import { bodyAfter } from "../tokens.js";

const OWN_SCHEMA = "n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'";
const SCHEMA = "nullif(n.nspname, current_schema()) AS schema";
const isOwn = (oid: string): string =>
  `${OWN_SCHEMA} AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = ${oid} AND deptype = 'e')`;
const namesOf = (relation: string, numbers: string): string => `ARRAY(
  SELECT attname::text FROM unnest(${numbers}) WITH ORDINALITY AS key(number, place)
  JOIN pg_attribute ON attrelid = ${relation} AND attnum = number ORDER BY place)`;
const actionOf = (code: string): string =>
  `CASE ${code} WHEN 'c' THEN 'CASCADE' WHEN 'r' THEN 'RESTRICT' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT' END`;

const RELATIONS = `SELECT c.oid AS id, ${SCHEMA}, relname AS name, relkind AS kind,
    CASE relkind WHEN 'v' THEN pg_get_viewdef(c.oid) END AS query
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition AND ${isOwn("c.oid")} ORDER BY c.oid`;

const COLUMNS = `SELECT attrelid AS id, attname AS name, format_type(atttypid, atttypmod) AS type,
    attnotnull OR typnotnull AS "notNull",
    (SELECT collname FROM pg_collation WHERE oid = attcollation AND attcollation <> typcollation) AS collation,
    CASE WHEN attgenerated = '' THEN coalesce(pg_get_expr(adbin, adrelid), typdefault) END AS "default",
    CASE WHEN attgenerated <> '' THEN pg_get_expr(adbin, adrelid) END AS generated,
    CASE attidentity WHEN 'a' THEN 'ALWAYS' WHEN 'd' THEN 'BY DEFAULT' END AS identity
  FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
  WHERE attrelid = ANY ($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`;

const CONSTRAINTS = `SELECT conrelid AS id, contype AS kind, conname AS name, ${namesOf("conrelid", "conkey")} AS columns,
    pg_get_expr(conbin, conrelid) AS sql, confrelid AS parent, ${namesOf("confrelid", "confkey")} AS "parentColumns",
    ${actionOf("confdeltype")} AS "onDelete", ${actionOf("confupdtype")} AS "onUpdate",
    CASE WHEN condeferred THEN 'DEFERRED' WHEN condeferrable THEN 'IMMEDIATE' END AS deferrable
  FROM pg_constraint WHERE conrelid = ANY ($1) AND conparentid = 0 ORDER BY oid`;

const INDEXES = `SELECT indrelid AS id, relname AS name, indisunique AS "unique", pg_get_indexdef(indexrelid) AS sql
  FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = ANY ($1) AND indisvalid
  AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype <> 'f') ORDER BY indexrelid`;

const TYPES = `SELECT ${SCHEMA}, typname AS name, typtype AS kind, format_type(t.oid, NULL) AS spelling,
    format_type(typbasetype, typtypmod) AS type,
    ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) AS labels,
    ARRAY(SELECT pg_get_expr(conbin, 0) FROM pg_constraint WHERE contypid = t.oid AND contype = 'c' ORDER BY oid) AS checks
  FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace WHERE typtype IN ('e', 'd') AND ${isOwn("t.oid")} ORDER BY t.oid`;

const SEQUENCES = `SELECT ${SCHEMA}, relname AS name, seqincrement::text AS increment, refobjid AS id, attname AS column
  FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid JOIN pg_namespace n ON n.oid = relnamespace
  LEFT JOIN pg_depend ON objid = c.oid AND classid = 'pg_class'::regclass AND deptype IN ('a', 'i')
  LEFT JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
  WHERE deptype IS DISTINCT FROM 'i' AND ${isOwn("c.oid")} ORDER BY c.oid`;

const INSTALLED = `SELECT ${SCHEMA}, extname AS name FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
  WHERE extname = ANY ($1) ORDER BY extname`;

const OTHERS = `SELECT 'trigger' AS kind, tgname AS name, tgrelid AS id FROM pg_trigger WHERE tgrelid = ANY ($1) AND NOT tgisinternal
  UNION ALL SELECT 'policy', polname, polrelid FROM pg_policy WHERE polrelid = ANY ($1)
  UNION ALL SELECT 'inheritance of', relname, inhrelid FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE inhrelid = ANY ($1)
  UNION ALL SELECT 'function', proname, NULL FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE ${isOwn("p.oid")}
  ORDER BY 1, 2`;

const OTHER_RELATIONS: Readonly<Record<string, string>> = { m: "materialized view", f: "foreign table" };

/** The kind of `others` that marks a table whose rows are in its partitions. */
export const PARTITIONING = "partitioning of";

export async function readPostgresCatalogue(client: Client): Promise<Catalogue> {
  const select = async <Row>(text: string, ...values: unknown[]): Promise<(Row & { id: number; kind: string })[]> =>
    (await client.query(text, values)).rows.map((row) =>
      Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)),
    ) as (Row & { id: number; kind: string })[];
  const relations = await select<QualifiedName & { query?: string }>(RELATIONS);
  const names = new Map(relations.map((relation) => [relation.id, nameOf(relation)]));
  const ofKind = <Row extends { kind: string }>(rows: readonly Row[], kinds: string): Row[] =>
    rows.filter(({ kind }) => kinds.includes(kind));
  const ids = ofKind(relations, "rp").map(({ id }) => id);
  const columns = await select<SqlColumn>(COLUMNS, ids);
  const constraints = await select<Omit<SqlForeignKey, "parent"> & { name: string; sql: string; parent: number }>(
    CONSTRAINTS,
    ids,
  );
  const indexes = await select<{ name: string; unique: boolean; sql: string }>(INDEXES, ids);
  const types = await select<Catalogue["enums"][number] & Catalogue["domains"][number]>(TYPES);
  const sequences = await select<QualifiedName & { increment: string; column?: string }>(SEQUENCES);
  const others = await select<{ name: string }>(OTHERS, ids);

  const tables = ofKind(relations, "rp").map(({ id, schema, name }): SqlTable => {
    const own = constraints.filter((row) => row.id === id);
    const keys = (kind: string): SqlTable["unique"] =>
      ofKind(own, kind).map(({ name, columns }) => ({ name, columns }));
    return {
      schema,
      name,
      columns: columns.filter((row) => row.id === id).map(({ id: _, ...column }) => column),
      primaryKey: keys("p")[0],
      unique: keys("u"),
      checks: ofKind(own, "c").map(({ name, sql }) => ({ name, sql })),
      foreignKeys: ofKind(own, "f").map(({ id: _, kind: __, parent, ...key }) => ({
        ...key,
        parent: names.get(parent) ?? "",
      })),
      indexes: indexes
        .filter((row) => row.id === id)
        .map(({ name, unique, sql }) => ({ name, unique, body: bodyAfter("ON", sql, "PostgreSQL") ?? "" })),
    };
  });
  return {
    engine: "PostgreSQL",
    extensions: await select<NonNullable<Catalogue["extensions"]>[number]>(INSTALLED, EXTENSIONS),
    tables: tables.filter((table) => table.columns.length > 0),
    enums: ofKind(types, "e").map(({ schema, name, spelling, labels }) => ({ schema, name, spelling, labels })),
    domains: ofKind(types, "d").map(({ schema, name, spelling, type, checks }) => ({
      schema,
      name,
      spelling,
      type,
      checks,
    })),
    sequences: sequences.map(({ schema, name, increment, id, column }) => ({
      schema,
      name,
      increment,
      owner: column === undefined ? undefined : { table: names.get(id) ?? "", column },
    })),
    views: ofKind(relations, "v").map(({ schema, name, query = "" }) => ({
      schema,
      name,
      body: `AS${query.replace(/;$/, "")}`,
    })),
    others: [
      ...ofKind(relations, "mf").map((relation) => ({ kind: OTHER_RELATIONS[relation.kind], name: nameOf(relation) })),
      ...ofKind(relations, "p").map((relation) => ({
        kind: PARTITIONING,
        name: nameOf(relation),
        table: nameOf(relation),
      })),
      ...ofKind(constraints, "x").map(({ name, id }) => ({ kind: "exclusion constraint", name, table: names.get(id) })),
      ...others.map(({ kind, name, id }) => ({ kind, name, table: names.get(id) })),
    ],
  };
}
