/** Turns `--set` into the `value` of columns: in the declarations of data, or in a model that is fitted already. */

import { invalidOption } from "../../base/error.js";
import { nearestNames, quote } from "../../base/text.js";
import { readFormula } from "../../constraints/kinds/rule.js";
import { type Heading, positionsIn } from "../../expression/bind.js";
import { asKind } from "../../io/files/typed-value.js";
import { type Catalogue, catalogueIn, nameOf } from "../../io/sql/catalogue.js";
import { kindOf, parseSqlType } from "../../io/sql/types.js";
import { fitValue } from "../../io/sql/values.js";
import type { HistoryModel } from "../../relational/entities/split.js";
import type { DatabaseModel, LearnedTable } from "../../relational/synthesis/spec.js";
import { TableModel } from "../../synthesizer/table-model.js";
import type { Cell } from "../../table/column.js";
import { withFixedValue } from "../../table/fixed-value.js";
import { type Origin, withCategories } from "../../table/origin.js";
import type { Table } from "../../table/table.js";
import type { ParsedOptions } from "../options/parse.js";
import type { Declarations } from "./declarations.js";

type Assignments = ParsedOptions["set"];
/** Values by column, by table. */
type Values = Map<string, Map<string, Cell>>;

/** Refuses a value that the column's SQL type would refuse or replace. */
function checkSqlType(catalogue: Catalogue | undefined, table: string, name: string, value: Cell): void {
  const column = catalogue?.tables.find((each) => nameOf(each) === table)?.columns.find((each) => each.name === name);
  if (!catalogue || !column) return;
  const refuse = (fault: string): never => {
    const shown = value === null ? "null" : quote(value);
    throw invalidOption(`column ${quote(name)} of table ${quote(table)} cannot be set to ${shown}: ${fault}`);
  };
  if (column.generated !== undefined) refuse("the database computes it; set the columns that it follows from");
  if (value === null) return void (column.notNull && refuse("it is NOT NULL; give a value"));
  const [type, text] = [parseSqlType(column.type, catalogue), String(value)];
  const { base, labels, list } = type;
  if (base === "enum" && !list && labels && !labels.includes(text))
    refuse(`its type has no such label; ${nearestNames(text, labels)}`);
  const isValid =
    kindOf(type) === "number"
      ? (asKind(text, "number") ?? asKind(text, "boolean")) !== undefined
      : base === "bytes" || fitValue({ kind: "text", text }, type, true)?.text === text;
  if (!isValid && catalogue.engine !== "SQLite") refuse(`that is no value of its type ${quote(column.type)}; give one`);
}

/** Each text is `table.column=value`, or has a bare name that only one table has. An empty value or NULL is null. */
function readValues(set: Assignments = [], tables: ReadonlyMap<string, readonly string[]>): Values {
  const all = [...tables].flatMap(([table, columns]) => columns.map((column) => ({ table, column })));
  const fullName = ({ table, column }: (typeof all)[number]): string => `${table}.${column}`;
  const fitting = (name: string) => all.filter((each) => each.column === name || fullName(each) === name);
  const split = (text: string): [string, Cell] => {
    // Both a name and a value may hold an equals sign.
    const signs = [...text.matchAll(/=/g)].map(({ index }) => index);
    const at = signs.find((index) => fitting(text.slice(0, index)).length > 0) ?? signs[0];
    if (at === undefined) throw invalidOption(`--set ${quote(text)} has no value; write COLUMN=VALUE`);
    return [text.slice(0, at), /^(?:null)?$/i.test(text.slice(at + 1)) ? null : text.slice(at + 1)];
  };
  const values: Values = new Map();
  for (const [name, value] of [set]
    .flat()
    .flatMap((each) => (typeof each === "string" ? [split(each)] : Object.entries(each)))) {
    const [found, other] = fitting(name);
    if (!found) {
      const known = all.map((each) => (tables.size > 1 ? fullName(each) : each.column));
      throw invalidOption(`--set names the unknown column ${quote(name)}; ${nearestNames(name, known)}`);
    }
    if (other && other.table !== found.table)
      throw invalidOption(`--set names ${quote(name)}, which several tables have; write it as table.column`);
    values.set(found.table, new Map(values.get(found.table)).set(found.column, value));
  }
  return values;
}

/** The option wins over the schema. */
export function declareValues(
  declarations: Declarations,
  tables: ReadonlyMap<string, Table>,
  set: Assignments,
  catalogue: Catalogue | undefined,
): Declarations {
  const all = new Map(declarations);
  for (const [table, values] of readValues(set, new Map([...tables].map(([name, each]) => [name, each.columnNames])))) {
    const columns = new Map(all.get(table)?.columns);
    for (const [name, value] of values) columns.set(name, { ...columns.get(name), value });
    all.set(table, { ...all.get(table), columns });
  }
  for (const [table, { columns = [] }] of all)
    for (const [name, { value }] of columns) if (value !== undefined) checkSqlType(catalogue, table, name, value);
  return all;
}

interface Roles {
  readonly owner: string;
  readonly keys: readonly number[];
  readonly unique: readonly (readonly number[])[];
}

function setColumns<Column extends Heading & { readonly origin?: Origin }>(
  columns: readonly Column[],
  values: ReadonlyMap<string, Cell>,
  { owner, keys, unique }: Roles,
): Column[] {
  return columns.map((column, position) => {
    const { name, schema } = column;
    const isUnique = schema.unique === true || unique.some((key) => key.length === 1 && key[0] === position);
    const role = { subject: `column ${quote(name)}${owner}`, isKey: keys.includes(position), isUnique };
    // The categories that a file listed are the very values that the fixed one replaces.
    return {
      ...withCategories(column, () => !values.has(name)),
      schema: withFixedValue(schema, values.get(name), role),
    };
  });
}

function valuesOfTable({ spec: { name, columns, dialect } }: TableModel, set: Assignments): Map<string, Cell> {
  const values = readValues(set, new Map([[name, columns.map((column) => column.name)]])).get(name) ?? new Map();
  const catalogue = catalogueIn({ dialect }, name);
  for (const [column, value] of values) checkSqlType(catalogue, name, column, value);
  return values;
}

export function setInTable(model: TableModel, set: Assignments): TableModel {
  if (set === undefined) return model;
  const { spec, weights } = model;
  const roles = { owner: "", keys: [], unique: (spec.unique ?? []).flatMap((key) => (key.where ? [] : [key.columns])) };
  return new TableModel({ ...spec, columns: setColumns(spec.columns, valuesOfTable(model, set), roles) }, weights);
}

function setInRelation(
  table: LearnedTable,
  values: ReadonlyMap<string, Cell> | undefined,
  owner: string,
): LearnedTable {
  if (!values) return table;
  const { spec, model } = table;
  const keys = [
    ...spec.primaryKey,
    ...spec.links.flatMap(({ columns, counter }) => [...columns, ...(counter ? [counter.column] : [])]),
    ...(spec.history?.order === undefined ? [] : [spec.history.order]),
  ];
  const columns = setColumns(spec.columns, values, { owner, keys, unique: spec.unique });
  const own = model?.spec.columns.map((column, at) => (values.has(column.name) ? columns[at] : column));
  return {
    ...table,
    spec: { ...spec, columns },
    model: model && own && new TableModel({ ...model.spec, columns: own }, model.weights),
  };
}

export function setInDatabase<Model extends DatabaseModel & { definition?: { catalogue?: Catalogue } }>(
  database: Model,
  set: Assignments,
): Model {
  if (set === undefined) return database;
  const names = database.tables.map(
    ({ spec }) => [spec.name, spec.columns.slice(0, spec.shown).map(({ name }) => name)] as const,
  );
  const values = readValues(set, new Map(names));
  for (const [table, own] of values)
    for (const [name, value] of own) checkSqlType(database.definition?.catalogue, table, name, value);
  const tables = database.tables.map((table) =>
    setInRelation(table, values.get(table.spec.name), ` of table ${quote(table.spec.name)}`),
  );
  return { ...database, tables };
}

/** `single` is the model of single rows, which has all columns. A column that is constant for an entity is in both tables. */
export function setInHistories(histories: HistoryModel, single: TableModel, set: Assignments): HistoryModel {
  if (set === undefined) return histories;
  const values = valuesOfTable(single, set);
  return { ...histories, tables: histories.tables.map((table) => setInRelation(table, values, "")) };
}

/** Refuses a condition on a column that has a fixed value. */
export async function refuseConditionOnValue(sql: string, columns: readonly Heading[], table: string): Promise<void> {
  if (columns.every(({ schema }) => schema.value === undefined)) return;
  const named = positionsIn((await readFormula(sql, "the condition", columns, table)).term).map((at) => columns[at]);
  const fixed = named.find(({ schema }) => schema.value !== undefined);
  if (fixed)
    throw invalidOption(
      `the condition ${quote(sql, 200)} names ${quote(fixed.name)}, which is set to one value; leave one out`,
    );
}
