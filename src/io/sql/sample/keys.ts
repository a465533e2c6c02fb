/** The foreign keys of a database, settled before its rows are read. */
import { Run } from "../../../base/run.js";
import {
  inferPolymorphicKeys,
  LEAST_MATCHES,
  MOST_TYPES,
  tableFinder,
} from "../../../relational/inference/polymorphic.js";
import { childrenIn } from "../../../relational/synthesis/whole.js";
import type { DeclaredKey } from "../../../schema/foreign-keys.js";
import type { Declaration } from "../../../schema/schema.js";
import { buildCells, type Cell } from "../../../table/column.js";
import { sqlName } from "../../../table/sql-quoting.js";
import { Table } from "../../../table/table.js";
import { nameOf, type SqlTable } from "../catalogue.js";
import { declareTable } from "../declarations.js";
import { isInteger } from "../types.js";
import type { SampleQueries, SqlReference } from "./queries.js";

type Declarations = ReadonlyMap<string, Declaration>;

const PROBED_ROWS = 1000;

/** Undefined for a key that names an unknown table or column, which is refused later. */
export function referenceOf(
  child: SqlTable,
  key: DeclaredKey,
  tables: readonly SqlTable[],
  declarations: Declarations,
): SqlReference | undefined {
  const parent = tables.find((table) => nameOf(table) === key.references);
  const parentColumns = key.parentColumns ?? declarations.get(key.references)?.primaryKey ?? [];
  const columns = key.type === undefined ? key.columns : key.columns.slice(0, -1);
  const hasAll = (table: SqlTable, names: readonly string[]): boolean =>
    names.every((name) => table.columns.some((column) => column.name === name));
  if (!parent || columns.length !== parentColumns.length) return undefined;
  if (!hasAll(child, key.columns) || !hasAll(parent, parentColumns)) return undefined;
  if (key.type === undefined) return { child, columns, parent, parentColumns };
  const [first, ...rest] = (declarations.get(nameOf(child))?.foreignKeys ?? []).filter(
    (other) => other.type !== undefined && String(other.columns) === String(key.columns),
  );
  const others = key === first ? rest.map(({ type }) => String(type)) : undefined;
  return {
    child,
    columns,
    parent,
    parentColumns,
    type: { column: key.columns[columns.length], name: key.type, others },
  };
}

const tableOf = (names: readonly string[], rows: readonly (readonly Cell[])[]): Table =>
  new Table(
    names.map((name, i) => ({ name, storage: "text" as const, ...buildCells(rows.length, (row) => rows[row][i]) })),
    undefined,
    rows.length,
  );

/** The pairs of an id and a type column that would be a polymorphic key if their ids name rows. */
async function findCandidates(
  table: SqlTable,
  queries: SampleQueries,
  declarations: Declarations,
): Promise<string[][]> {
  const types = table.columns.map(({ name }) => ({ name, ...queries.typeOf(table, name) }));
  const names = types
    .filter((type) => isInteger(type) || (!type.list && ["text", "enum", "uuid"].includes(type.base)))
    .map(({ name }) => name);
  if (names.length < 2) return [];
  const probed = await queries.select(names.map(sqlName), `${queries.placeOf(table)} t LIMIT ${PROBED_ROWS}`);
  const rows = probed.map((row) => row.map((value) => (value === null ? null : String(value))));
  // Every parent is taken to have every value as a key.
  const values = [...new Set(rows.flat())].flatMap((value) => (value === null ? [] : [[value]]));
  const [keys] = tableOf([""], values).columns;
  const tables = new Map(
    [...declarations].map(([name, { primaryKey: [key] = [""] }]) => [name, new Table([{ ...keys, name: key }])]),
  );
  const own = nameOf(table);
  const found = inferPolymorphicKeys(tables.set(own, tableOf(names, rows)), declarations, (name) => name === own);
  const pairs = (found.get(own)?.foreignKeys ?? []).flatMap(({ columns, inferred }) => (inferred ? [columns] : []));
  return [...new Map(pairs.map((pair) => [String(pair), pair])).values()];
}

/** A sample would lack most of the rows that a polymorphic key names, so the whole database decides. */
async function inferKeysOf(
  table: SqlTable,
  queries: SampleQueries,
  declarations: Declarations,
): Promise<DeclaredKey[]> {
  const parentOf = tableFinder(
    [...declarations].flatMap(([name, { primaryKey }]) => (primaryKey?.length === 1 ? name : [])),
  );
  const inferred: DeclaredKey[] = [];
  for (const columns of await findCandidates(table, queries, declarations)) {
    const [id, type] = columns.map(sqlName);
    const from = `${queries.placeOf(table)} t WHERE ${id} IS NOT NULL GROUP BY ${type} ORDER BY 2 DESC, 1`;
    const types = await queries.select([type, "count(*)"], `${from} LIMIT ${MOST_TYPES + 1}`);
    const keys = types.flatMap(([name]): DeclaredKey[] => {
      const references = name === null ? undefined : parentOf(String(name));
      return references === undefined ? [] : [{ columns, references, type: String(name), inferred: true }];
    });
    let missing = types.reduce((rows, [, count]) => rows + LEAST_MATCHES.alike * Number(count), 0);
    for (const key of keys) {
      const reference = referenceOf(table, key, queries.catalogue.tables, declarations);
      if (reference && missing > 0) missing -= childrenIn(await queries.childCounts(reference));
    }
    if (missing <= 0 && types.length <= MOST_TYPES) inferred.push(...keys);
  }
  return inferred;
}

/** Each table's primary and foreign keys: those of the catalogue as `schema` corrects them, and the inferred ones. */
export async function settleSampleKeys(queries: SampleQueries, schema: Declarations): Promise<Declarations> {
  const { catalogue } = queries;
  const declared = new Map<string, Declaration>();
  for (const table of catalogue.tables) {
    // The warnings are given once the rows are read.
    const own = await declareTable(table, new Table([]), catalogue, new Run());
    const { primaryKey, foreignKeys, columns } = { ...own, ...schema.get(nameOf(table)) };
    declared.set(nameOf(table), { primaryKey, foreignKeys, columns });
  }
  const settled = new Map(declared);
  for (const table of catalogue.tables.filter((each) => !schema.get(nameOf(each))?.foreignKeys)) {
    const own = declared.get(nameOf(table));
    const inferred = await inferKeysOf(table, queries, declared);
    settled.set(nameOf(table), { ...own, foreignKeys: [...(own?.foreignKeys ?? []), ...inferred] });
  }
  return settled;
}
