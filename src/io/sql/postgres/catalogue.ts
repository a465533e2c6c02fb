/** PostgreSQL's catalogue, without the system's schemas and what belongs to extensions. */
import type { Client } from "pg";
import { type Catalogue, EXTENSIONS, nameOf, type SqlTable } from "../catalogue.js";
import { sqlObjectName } from "../engine.js";
import { bodyAfter } from "../tokens.js";

/** The kind of `others` that marks a table whose rows are in its partitions. */
const PARTITIONING = "partitioning of";

/** A table without the tables that inherit from it, unless its rows are in its partitions. */
export function ownRows(table: SqlTable, others: Catalogue["others"]): string {
  const isPartitioned = others.some((other) => other.kind === PARTITIONING && other.table === nameOf(table));
  return `${isPartitioned ? "" : "ONLY "}${sqlObjectName(table)}`;
}

const SCHEMA = "nullif(n.nspname, current_schema())";
const isOwn = (oid: string): string => `n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
  AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = ${oid} AND deptype = 'e')`;
/** The rows of a query, as a JSON list of objects. */
const list = (query: string): string => `(SELECT coalesce(json_agg(item), '[]') FROM (${query}) item)`;
const namesOf = (relation: string, numbers: string): string => `ARRAY(
  SELECT attname FROM unnest(${numbers}) WITH ORDINALITY AS key(number, place)
  JOIN pg_attribute ON attrelid = ${relation} AND attnum = number ORDER BY place)`;
const actionOf = (code: string): string =>
  `CASE ${code} WHEN 'c' THEN 'CASCADE' WHEN 'r' THEN 'RESTRICT' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT' END`;

/** The tables and views, which the other queries call `relations`. `title` is what `nameOf` gives. */
const RELATIONS = `SELECT c.oid AS id, ${SCHEMA} AS schema, relname AS name, relkind,
    concat(${SCHEMA} || '.', relname) AS title
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition AND ${isOwn("c.oid")}`;

const COLUMNS = `SELECT attname AS name, format_type(atttypid, atttypmod) AS type, attnotnull OR typnotnull AS "notNull",
    (SELECT collname FROM pg_collation WHERE oid = attcollation AND attcollation <> typcollation) AS collation,
    CASE WHEN attgenerated = '' THEN coalesce(pg_get_expr(adbin, adrelid), typdefault) END AS "default",
    CASE WHEN attgenerated <> '' THEN pg_get_expr(adbin, adrelid) END AS generated,
    CASE attidentity WHEN 'a' THEN 'ALWAYS' WHEN 'd' THEN 'BY DEFAULT' END AS identity,
    (SELECT json_build_object('start', seqstart::text, 'increment', seqincrement::text, 'least', seqmin::text, 'most', seqmax::text)
      FROM pg_sequence JOIN pg_depend ON objid = seqrelid AND classid = 'pg_class'::regclass AND deptype = 'i'
      WHERE refobjid = attrelid AND refobjsubid = attnum AND (seqstart, seqincrement) <> (1, 1)) AS numbering
  FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
  WHERE attrelid = r.id AND attnum > 0 AND NOT attisdropped ORDER BY attnum`;

const constraints = (kind: string, fields: string): string =>
  list(`SELECT conname AS name, ${fields} FROM pg_constraint
    WHERE conrelid = r.id AND contype = '${kind}' AND conparentid = 0 ORDER BY oid`);
const KEY = `${namesOf("conrelid", "conkey")} AS columns,
  CASE WHEN condeferred THEN 'DEFERRED' WHEN condeferrable THEN 'IMMEDIATE' END AS deferrable`;
const UNIQUE = `${KEY}, nullif(pg_get_constraintdef(oid) LIKE 'UNIQUE NULLS NOT DISTINCT%', false) AS "nullsNotDistinct"`;
const FOREIGN_KEY = `${KEY}, ${namesOf("confrelid", "confkey")} AS "parentColumns",
  ${actionOf("confdeltype")} AS "onDelete", ${actionOf("confupdtype")} AS "onUpdate",
  coalesce((SELECT title FROM relations WHERE id = confrelid), '') AS parent`;

const INDEXES = `SELECT relname AS name, indisunique AS "unique", pg_get_indexdef(indexrelid) AS body
  FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = r.id AND indisvalid
  AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype <> 'f') ORDER BY indexrelid`;

const types = (kind: string, fields: string): string =>
  `SELECT ${SCHEMA} AS schema, typname AS name, format_type(t.oid, NULL) AS spelling, ${fields}
  FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace WHERE typtype = '${kind}' AND ${isOwn("t.oid")} ORDER BY t.oid`;
const ENUM = "ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) AS labels";
const DOMAIN = `format_type(typbasetype, typtypmod) AS type,
  ARRAY(SELECT pg_get_expr(conbin, 0) FROM pg_constraint WHERE contypid = t.oid AND contype = 'c' ORDER BY oid) AS checks`;

/** A query for each list of a catalogue. */
const LISTS: Record<Exclude<keyof Catalogue, "engine">, string> = {
  extensions: `SELECT ${SCHEMA} AS schema, extname AS name FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
    WHERE extname = ANY ($1) ORDER BY extname`,
  tables: `SELECT schema, name, ${list(COLUMNS)} AS columns, ${constraints("p", KEY)} -> 0 AS "primaryKey",
      ${constraints("u", UNIQUE)} AS "unique", ${constraints("c", "pg_get_expr(conbin, conrelid) AS sql")} AS checks,
      ${constraints("f", FOREIGN_KEY)} AS "foreignKeys", ${list(INDEXES)} AS indexes
    FROM tables r WHERE EXISTS (${COLUMNS}) ORDER BY id`,
  enums: types("e", ENUM),
  domains: types("d", DOMAIN),
  sequences: `SELECT ${SCHEMA} AS schema, relname AS name, seqincrement::text AS increment,
      CASE WHEN seqstart > 1 AND seqincrement > 0 THEN seqstart::text END AS start,
      CASE WHEN attname IS NOT NULL THEN json_build_object('table', coalesce(title, ''), 'column', attname) END AS owner
    FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid JOIN pg_namespace n ON n.oid = relnamespace
    LEFT JOIN pg_depend ON objid = c.oid AND classid = 'pg_class'::regclass AND deptype IN ('a', 'i')
    LEFT JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid LEFT JOIN relations ON id = refobjid
    WHERE deptype IS DISTINCT FROM 'i' AND ${isOwn("c.oid")} ORDER BY c.oid`,
  views: `SELECT schema, name, 'AS' || rtrim(pg_get_viewdef(id), ';') AS body FROM relations WHERE relkind = 'v' ORDER BY id`,
  others: `SELECT 'materialized view' AS kind, title AS name, NULL AS "table" FROM relations WHERE relkind = 'm'
    UNION ALL SELECT 'foreign table', title, NULL FROM relations WHERE relkind = 'f'
    UNION ALL SELECT '${PARTITIONING}', title, title FROM tables WHERE relkind = 'p'
    UNION ALL SELECT 'exclusion constraint', conname, title FROM pg_constraint JOIN tables ON id = conrelid WHERE contype = 'x'
    UNION ALL SELECT 'trigger', tgname, title FROM pg_trigger JOIN tables ON id = tgrelid WHERE NOT tgisinternal
    UNION ALL SELECT 'policy', polname, title FROM pg_policy JOIN tables ON id = polrelid
    UNION ALL SELECT 'inheritance of', name, title FROM pg_inherits JOIN tables ON id = inhrelid
    UNION ALL SELECT 'function', proname, NULL FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE ${isOwn("p.oid")}
    ORDER BY 1, 2`,
};

export async function readPostgresCatalogue(client: Client): Promise<Catalogue> {
  const lists = Object.entries(LISTS).map(([name, query]) => `'${name}', ${list(query)}`);
  const sql = `WITH relations AS (${RELATIONS}), tables AS (SELECT * FROM relations WHERE relkind IN ('r', 'p'))
    SELECT json_strip_nulls(json_build_object('engine', 'PostgreSQL', ${lists})) AS catalogue`;
  const [{ catalogue }] = (await client.query<{ catalogue: Catalogue }>(sql, [EXTENSIONS])).rows;
  for (const index of catalogue.tables.flatMap(({ indexes }) => indexes)) {
    index.body = bodyAfter("ON", index.body, "PostgreSQL") ?? "";
  }
  return catalogue;
}
