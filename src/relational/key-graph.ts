/** Builds the relations and links that a schema declares, and checks them against the data. */

import { invalidData, invalidOption, invalidSchema, type RelddpmError } from "../base/error.js";
import { counted, nearestNames, quote } from "../base/text.js";
import { describeColumns } from "../constraints/keys.js";
import { declaredKeys } from "../constraints/kinds/unique.js";
import { idsOf, type KeyType } from "../constraints/polymorphic.js";
import { type InferenceOptions, resolveTables, withInferences } from "../pii/profile.js";
import { type DeclaredKey, keyName } from "../schema/foreign-keys.js";
import type { Declaration } from "../schema/schema.js";
import { type Cell, cellAt } from "../table/column.js";
import { nullTest, parseNumber } from "../table/spelling.js";
import { findColumn, type Table } from "../table/table.js";
import { presentCells, type TypedColumn } from "../table/typed.js";
import { Link, Relation } from "./relation.js";

/** Refuses numbers on one side of a key and text on the other, where every row would be taken for an orphan. */
function checkComparable(link: Link): void {
  const isNumber = (cell: Cell): boolean => !Number.isNaN(parseNumber(cell));
  for (const [i, column] of link.keyColumns.entries()) {
    const target = link.parent.table.columns[link.parentKey[i]];
    const parents = presentCells(target);
    const numbers = parents.filter(isNumber).length;
    if (parents.length === 0 || (numbers > 0 && numbers < parents.length)) continue;
    // A number among text keys may be an orphan like any other, unless there is nothing else.
    if (numbers === 0 && !presentCells(column).every(isNumber)) continue;
    const isNull = nullTest(column.schema);
    const isIncomparable = column.cells.map((cell) => !isNull(cell) && isNumber(cell) !== numbers > 0);
    const row = column.codes.findIndex((code) => isIncomparable[code]);
    if (row < 0) continue;
    throw invalidData(
      `in ${describeColumns(link.child.name, [column])}, row ${row + 1} holds ${quote(cellAt(column, row))}, which ` +
        `cannot be compared with the ${numbers > 0 ? "numbers" : "text"} in ${describeColumns(link.parent.name, [target])}, ` +
        `such as ${quote(parents[0])}; spell both keys alike, or correct the foreign key`,
    );
  }
}

function unknownTable(name: string, asker: string, known: Iterable<string>, error = invalidSchema): RelddpmError {
  return error(`${asker} names the unknown table ${quote(name)}; ${nearestNames(name, [...known])}`);
}

const positionIn = ({ columnNames }: Table, name: string, asker: string): number =>
  findColumn(columnNames, name, asker, "invalid_schema");

/** A polymorphic key's type as its column spells it. `keys` are all of the table's. */
function typeOf(
  key: DeclaredKey,
  keys: readonly DeclaredKey[],
  types: TypedColumn,
  asker: string,
): KeyType | undefined {
  if (key.type === undefined) return undefined;
  const [first, ...rest] = keys.filter(
    ({ type, columns }) => type !== undefined && String(columns) === String(key.columns),
  );
  if ([first, ...rest].some((other) => other !== key && other.type === key.type))
    throw invalidSchema(`${asker} is declared twice; remove one`);
  const name = types.cells.find((cell) => cell !== null && String(cell) === key.type) ?? key.type;
  return key === first ? { name, others: rest.map(({ type }) => String(type)) } : { name };
}

function buildLink(
  child: Relation,
  key: DeclaredKey,
  keys: readonly DeclaredKey[],
  relations: ReadonlyMap<string, Relation>,
): Link {
  const asker = `the foreign key ${quote(keyName(child.name, key))}`;
  const refuse = (fault: string): RelddpmError => invalidSchema(`${asker} ${fault}`);
  const parent = relations.get(key.references);
  if (!parent) throw unknownTable(key.references, asker, relations.keys());
  const named = key.parentColumns?.map((name) => positionIn(parent.table, name, asker));
  const parentKey = named && String(named) !== String(parent.primaryKey) ? named : parent.primaryKey;
  if (named && !parent.uniqueSets.some((set) => set.every((position) => named.includes(position))))
    throw refuse(`refers to columns of table ${quote(parent.name)} that are not "unique"; declare them so`);
  if (parentKey.length === 0)
    throw refuse(`refers to table ${quote(parent.name)}, which has no "primaryKey"; declare one`);
  if (parentKey.length !== idsOf(key).length) {
    throw refuse(
      `has ${counted(idsOf(key).length, "column")}, and the ${named ? "" : "primary "}key of table ${quote(parent.name)} has ` +
        `${parentKey.length}; list the same number in the same order`,
    );
  }
  const columns = key.columns.map((name) => positionIn(child.table, name, asker));
  const count = key.expectedCount;
  const type = typeOf(key, keys, child.real.columns[columns[columns.length - 1]], asker);
  if (typeof count !== "string")
    return new Link(child, columns, parent, count === undefined ? undefined : { count }, type, parentKey);
  const countAsker = `the expected count of ${asker}, in table ${quote(parent.name)},`;
  return new Link(child, columns, parent, { column: positionIn(parent.table, count, countAsker) }, type, parentKey);
}

/** Types the tables. A column of expected counts holds no ids, though its name may say so, as `orders_by_user_id` does. */
function resolveWithCounts(
  tables: ReadonlyMap<string, Table>,
  declarations: ReadonlyMap<string, Declaration>,
  options?: InferenceOptions,
): ReturnType<typeof resolveTables> {
  const typed = new Map(declarations);
  for (const { references, expectedCount } of [...declarations.values()].flatMap(
    ({ foreignKeys = [] }) => foreignKeys,
  )) {
    const parent = typed.get(references);
    const column = tables.get(references)?.columns.find(({ name }) => name === expectedCount);
    const own = column && parent?.columns?.get(column.name);
    if (!column || own?.type || parent?.primaryKey?.includes(column.name)) continue;
    if (!column.cells.every((cell) => /^\d*$/.test(String(cell ?? "")))) continue;
    const columns = new Map(parent?.columns).set(column.name, { ...own, type: "integer" });
    typed.set(references, { ...parent, columns });
  }
  return resolveTables(tables, typed, options);
}

/** Checks a schema against its tables. Returns them parents first, as far as no cycle prevents it. */
export function buildKeyGraph(
  tables: ReadonlyMap<string, Table>,
  declarations: ReadonlyMap<string, Declaration>,
  options?: InferenceOptions,
): Relation[] {
  for (const name of declarations.keys()) if (!tables.has(name)) throw unknownTable(name, "the schema", tables.keys());
  const relations = new Map<string, Relation>();
  const inferences = resolveWithCounts(tables, declarations, options);
  for (const [name, table] of tables) {
    const declaration = declarations.get(name);
    const typed = withInferences(table, inferences.get(name) ?? []);
    const asker = `the primary key of table ${quote(name)}`;
    const primaryKey = (declaration?.primaryKey ?? []).map((key) => positionIn(typed, key, asker));
    relations.set(name, new Relation(name, typed, primaryKey, declaredKeys(typed.columnNames, declaration)));
  }
  for (const child of relations.values()) {
    const keys = declarations.get(child.name)?.foreignKeys ?? [];
    for (const key of keys) {
      const link = buildLink(child, key, keys, relations);
      checkComparable(link);
      child.toParents.push(link);
      link.parent.fromChildren.push(link);
    }
  }

  const seen = new Set<Relation>();
  const ordered: Relation[] = [];
  const visit = (relation: Relation): void => {
    if (seen.has(relation)) return;
    seen.add(relation);
    for (const link of relation.toParents) visit(link.parent);
    ordered.push(relation);
  };
  relations.forEach(visit);
  return ordered;
}

/** Names given as a list, or with commas between them. */
export function namedTables(
  relations: readonly Relation[],
  given: string | readonly string[],
  flag: string,
): Set<Relation> {
  const known = relations.map(({ name }) => name);
  const names = [given]
    .flat()
    .flatMap((text) => (known.includes(text) ? [text] : text.split(",").map((name) => name.trim())));
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw unknownTable(unknown, flag, known, invalidOption);
  return new Set(relations.filter(({ name }) => names.includes(name)));
}
