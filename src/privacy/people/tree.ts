/** Real tables as a tree, in which every row belongs to exactly one person: a row of the root. */

import { indices, rowsWhere } from "../../base/arrays.js";
import { invalidData, invalidOption, invalidSchema } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { nearestNames, quote, quoteAll } from "../../base/text.js";
import { type DeclaredKey, keyName } from "../../schema/foreign-keys.js";
import type { Declaration } from "../../schema/schema.js";
import { findColumn, type Table, takeRows } from "../../table/table.js";
import { keyTexts } from "./keys.js";

/** A foreign key to a public table. */
export interface PublicKey {
  readonly columns: readonly number[];
  readonly parent: Table;
  readonly parentColumns: readonly number[];
  /** Each row's row in `parent`, or -1. */
  readonly parentOf: Int32Array;
}

/** The foreign key by which a row belongs to its person. */
export interface OwnerKey extends Omit<PublicKey, "parent"> {
  /** Whether a parent has at most one such row. */
  readonly isSingle: boolean;
  /** Whether every parent has one. */
  readonly isRequired?: boolean;
  /** Present if a parent's rows are a history. Without a column, the first date orders it, or else the table does. */
  readonly history?: { readonly order?: string };
}

export interface PrivateTable {
  readonly name: string;
  readonly table: Table;
  readonly declaration: Declaration;
  readonly personOf: Int32Array;
  /** Absent for the root. */
  readonly owner?: OwnerKey;
  readonly publicKeys: readonly PublicKey[];
  readonly children: readonly PrivateTable[];
}

export const tablesBelow = (root: PrivateTable): PrivateTable[] => [root, ...root.children.flatMap(tablesBelow)];

export const positionsOf = ({ columnNames }: Table, names: readonly string[] = [], asker = "a key"): number[] =>
  names.map((name) => findColumn(columnNames, name, asker, "invalid_schema"));

interface Database {
  readonly tables: ReadonlyMap<string, Table>;
  readonly declarations: ReadonlyMap<string, Declaration>;
}

const COVERED = "--epsilon covers tables that form a tree under one table of people";

/** The tables that `--keep` names. */
export function publicTables({ tables }: Database, keep: string | readonly string[] | false = false): Set<string> {
  const names = [keep || []].flat().flatMap((text) => (tables.has(text) ? text : text.split(",").map((s) => s.trim())));
  const unknown = names.find((name) => !tables.has(name));
  if (unknown !== undefined)
    throw invalidOption(
      `--keep names the unknown table ${quote(unknown)}; ${nearestNames(unknown, [...tables.keys()])}`,
    );
  return new Set(names);
}

/** The root, and each other private table's key to its parent. Refuses every other shape, by the declarations alone. */
function shapeOf({ tables, declarations }: Database, kept: ReadonlySet<string>) {
  for (const name of declarations.keys())
    if (!tables.has(name))
      throw invalidSchema(
        `the schema names the unknown table ${quote(name)}; ${nearestNames(name, [...tables.keys()])}`,
      );
  const owners = new Map<string, DeclaredKey>();
  for (const name of tables.keys()) {
    if (declarations.get(name)?.inferred)
      throw invalidSchema(
        `with --epsilon, the keys of table ${quote(name)} are not read off its rows; declare them with --schema`,
      );
    const keys = declarations.get(name)?.foreignKeys ?? [];
    for (const key of keys) {
      const subject = `the foreign key ${quote(keyName(name, key))}`;
      if (!tables.has(key.references))
        throw invalidSchema(`${subject} names the unknown table ${quote(key.references)}`);
      if (kept.has(name) && !kept.has(key.references))
        throw invalidOption(
          `--keep names table ${quote(name)}, whose rows refer to real rows of ${quote(key.references)}; keep that too, or neither`,
        );
      if (kept.has(name)) continue;
      if (key.type !== undefined)
        throw invalidData(`${COVERED}, and ${subject} refers to several tables; leave its table out with --table`);
      if (key.parentColumns)
        throw invalidSchema(`${COVERED} by primary keys, and ${subject} refers to other columns; leave its table out`);
      if (declarations.get(key.references)?.primaryKey?.length !== key.columns.length)
        throw invalidSchema(
          `${subject} does not fit a "primaryKey" of table ${quote(key.references)}; declare one with as many columns`,
        );
      if (keys.some((other) => other !== key && other.columns.some((column) => key.columns.includes(column))))
        throw invalidData(`${COVERED}, and ${subject} shares a column with another; remove one in a schema`);
    }
    const own = kept.has(name) ? [] : keys.filter(({ references }) => !kept.has(references));
    const remedy = 'remove a foreign key in a schema and declare its column "ignore"';
    if (own.some(({ references }) => references === name))
      throw invalidData(
        `${COVERED}, and table ${quote(name)} refers to itself, so a row may concern two people; ${remedy}`,
      );
    if (own.length > 1) {
      throw invalidData(
        `${COVERED}, and table ${quote(name)} refers to ${quoteAll(own.map(({ references }) => references))}, so a row ` +
          `may concern two people; name tables that are public in --keep, or ${remedy}`,
      );
    }
    if (own.length === 1) owners.set(name, own[0]);
  }
  const names = [...tables.keys()].filter((name) => !kept.has(name));
  if (names.length === 0)
    throw invalidOption("--keep names every table, so --epsilon would protect nobody; keep fewer");
  const roots = names.filter((name) => !owners.has(name));
  if (roots.length > 1)
    throw invalidData(
      `${COVERED}, and each of ${quoteAll(roots)} could be that table; name those that are public in --keep, leave them ` +
        "out with --table, or declare the foreign keys that link them",
    );
  const below = (name: string): string[] => [
    name,
    ...names.filter((other) => owners.get(other)?.references === name).flatMap(below),
  ];
  const cycle = names.filter((name) => !roots.flatMap(below).includes(name));
  if (cycle.length > 0)
    throw invalidData(`${COVERED}, and the keys of ${quoteAll(cycle)} lead round in a cycle; remove one in a schema`);
  return { root: roots[0], owners };
}

/** Finds rows by their key. If two rows could share one, a person's rows could depend on another person's. */
function indexOf(name: string, table: Table, positions: readonly number[]): Map<string | undefined, number> {
  const index = new Map<string | undefined, number>();
  for (const [row, key] of keyTexts(table, positions).entries()) {
    if (key === undefined) continue;
    if (index.has(key))
      throw invalidData(
        `two rows of table ${quote(name)} have the same primary key ${quote(key)}; remove one, or declare another key`,
      );
    index.set(key, row);
  }
  return index;
}

export function treeOfDatabase(database: Database, kept: ReadonlySet<string>, run: Run): PrivateTable {
  const { root, owners } = shapeOf(database, kept);
  const tableOf = (name: string): Table => database.tables.get(name) as Table;
  const primaryKeyOf = (name: string): number[] =>
    positionsOf(tableOf(name), database.declarations.get(name)?.primaryKey, `the primary key of table ${quote(name)}`);
  const follow = (table: Table, key: DeclaredKey, parent: Table): Omit<PublicKey, "parent"> => {
    const [columns, parentColumns] = [positionsOf(table, key.columns, "a foreign key"), primaryKeyOf(key.references)];
    const index = indexOf(key.references, parent, parentColumns);
    return {
      columns,
      parentColumns,
      parentOf: Int32Array.from(keyTexts(table, columns), (own) => index.get(own) ?? -1),
    };
  };

  const build = (name: string, parent?: Pick<PrivateTable, "table" | "personOf">): PrivateTable => {
    const declaration = database.declarations.get(name) ?? {};
    const key = owners.get(name);
    const history = declaration.history || undefined;
    if (history && !(key && (history.entity ?? key.columns).every((column) => key.columns.includes(column)))) {
      throw invalidOption(
        `with --epsilon, the entity of table ${quote(name)} must be its foreign key towards the people of table ` +
          `${quote(root)}; leave out its history, or take the table alone with --table`,
      );
    }
    let table = tableOf(name);
    // Two rows of the root with one key would be one person.
    if (!key) indexOf(name, table, primaryKeyOf(name));
    let personOf = Int32Array.from(indices(table.rowCount));
    let owner: OwnerKey | undefined;
    if (key && parent) {
      const { parentOf, ...link } = follow(table, key, parent.table);
      const owned = rowsWhere(table.rowCount, (row) => parentOf[row] >= 0);
      warnOfOwnerless(table.rowCount - owned.length, `no row of table ${quote(key.references)}`, run, name);
      const isSingle = [declaration.primaryKey, ...(declaration.unique ?? [])].some((unique) =>
        unique?.every((column) => key.columns.includes(column)),
      );
      owner = { ...link, parentOf: Int32Array.from(owned, (row) => parentOf[row]), isSingle, history };
      table = takeRows(table, owned);
      personOf = owner.parentOf.map((row) => parent.personOf[row]);
    }
    const publicKeys = (declaration.foreignKeys ?? [])
      .filter((other) => other !== key)
      .map((other) => ({ ...follow(table, other, tableOf(other.references)), parent: tableOf(other.references) }));
    const children = [...owners].filter(([, { references }]) => references === name);
    const own = { name, table, declaration, personOf, owner, publicKeys };
    return { ...own, children: children.map(([child]) => build(child, own)) };
  };
  return build(root);
}

/** The warning is for the data's owner, and outside the guarantee. It reaches the summary, so it gives no count. */
export function warnOfOwnerless(rows: number, named: string, run: Run, table?: string): void {
  if (rows === 0) return;
  const place = table === undefined ? "" : ` of table ${quote(table)}`;
  const message = `--epsilon leaves out the rows${place} naming ${named}, since it must know whose rows they are`;
  run.warn({ code: "rows_without_person", message, ...(table !== undefined && { table }) });
}
