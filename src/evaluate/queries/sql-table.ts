/** The evaluated tables with SQL names, types and values. */

import { wholeSpelling } from "../../constraints/keys.js";
import type { EncodedSqlColumn, SqlValue } from "../../expression/engine.js";
import type { Cell } from "../../table/column.js";
import type { ColumnType } from "../../table/column-schema.js";
import { nullTest, parseBoolean } from "../../table/spelling.js";
import { presentCells, type TypedTable } from "../../table/typed.js";
import { listSides, numberReader } from "../sides.js";
import type { EvaluationSubject, Versions } from "../subject.js";

/** Converts a cell that is not null to each SQL type. One that does not fit becomes null. */
const CONVERSIONS = {
  DOUBLE: (_, quantity) => (Number.isNaN(quantity) ? null : quantity),
  DATE: (_, quantity) => new Date(quantity).toJSON()?.slice(0, 10) ?? null,
  TIMESTAMP: (_, quantity) => new Date(quantity).toJSON()?.slice(0, -1) ?? null,
  TIME: (_, quantity) => new Date(quantity).toJSON()?.slice(11, -1) ?? null,
  BIGINT: (cell) => (fitsBigint(cell) ? BigInt(wholeSpelling(cell) as string) : null),
  BOOLEAN: (cell) => parseBoolean(cell) ?? null,
  VARCHAR: (cell) => String(cell),
} satisfies Record<string, (cell: Cell, quantity: number) => SqlValue>;

const SQL_TYPES: Partial<Record<ColumnType, keyof typeof CONVERSIONS>> = {
  number: "DOUBLE",
  integer: "DOUBLE",
  boolean: "BOOLEAN",
  date: "DATE",
  datetime: "TIMESTAMP",
  time: "TIME",
};

export interface QueryTable {
  readonly subject: EvaluationSubject;
  readonly name: string;
  readonly columns: readonly { readonly name: string; readonly type: keyof typeof CONVERSIONS }[];
}

function fitsBigint(cell: Cell): boolean {
  return (wholeSpelling(cell)?.length ?? Number.POSITIVE_INFINITY) <= 18;
}

/** SQL names ignore case, so a name that is already taken, or empty, gets a number. */
function distinctNames(names: readonly string[]): string[] {
  const taken = new Set([""]);
  return names.map((given) => {
    const base = given.replaceAll("\0", "");
    let name = base;
    for (let i = 1; taken.has(name.toLowerCase()); i++) name = `${base}_${i}`;
    taken.add(name.toLowerCase());
    return name;
  });
}

function sqlType({ relation, tables }: EvaluationSubject, position: number): keyof typeof CONVERSIONS {
  // A foreign key gets the type of its parent's key, so that `7` and `007` join if they are the same key.
  const link = relation.toParents.find(({ columns }) => columns.includes(position));
  const referring = relation.fromChildren.find(({ parentKey }) => parentKey.includes(position));
  const isWholeKey = link
    ? link.index.asNumbers[link.columns.indexOf(position)]
    : referring
      ? referring.index.asNumbers[referring.parentKey.indexOf(position)]
      : relation.index.asNumbers[relation.primaryKey.indexOf(position)];
  const isWhole = (): boolean =>
    listSides(tables).every(({ columns }) => presentCells(columns[position]).every(fitsBigint));
  if (referring || relation.isKey(position)) return isWholeKey && isWhole() ? "BIGINT" : "VARCHAR";
  return SQL_TYPES[tables.real.columns[position].schema.type] ?? "VARCHAR";
}

export function describeTables(subjects: readonly EvaluationSubject[]): QueryTable[] {
  const names = distinctNames(subjects.map(({ relation }) => relation.name));
  return subjects.map((subject, i) => ({
    subject,
    name: names[i],
    columns: distinctNames(subject.tables.real.columnNames).map((name, at) => ({ name, type: sqlType(subject, at) })),
  }));
}

export function sqlColumns({ subject, columns }: QueryTable, version: keyof Versions): EncodedSqlColumn[] {
  return columns.map(({ name, type }, position) => {
    const { cells, codes, schema } = (subject.tables[version] as TypedTable).columns[position];
    const isNull = nullTest(schema);
    const read = numberReader(schema);
    return {
      name,
      type,
      codes,
      values: cells.map((cell) => (isNull(cell) ? null : CONVERSIONS[type](cell, read(cell)))),
    };
  });
}
