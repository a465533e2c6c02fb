import { nearestNames, quote, quoteAll } from "../../base/text.js";
import { callsPrevious } from "../../constraints/history/previous.js";
import { type Rule, readRules } from "../../constraints/kinds/rule.js";
import { codesIn } from "../../constraints/rules/codes.js";
import type { Heading } from "../../expression/bind.js";
import { type ColumnName, parseExpression, refusal } from "../../expression/expression.js";
import { isFaked } from "../../table/typed.js";
import type { RelationSpec } from "./spec.js";

export interface TableHeading {
  readonly name: string;
  readonly columns: readonly Heading[];
  /** Whether it holds histories with an order. */
  readonly isOrdered?: boolean;
}

export function headingOf({ name, columns, shown, history }: RelationSpec): TableHeading {
  return { name, columns: columns.slice(0, shown), isOrdered: history?.order !== undefined };
}

/** The position of the one table whose columns some SQL names. A bare name will do if only one table has them all. */
export async function findSubject(tables: readonly TableHeading[], sql: string, what: string): Promise<number> {
  const expression = await parseExpression(sql, what);
  const names = tables.map(({ name }) => name);
  const named = [...new Set(expression.columns.flatMap(({ table }) => table ?? []))].map((table) => {
    const found = names.includes(table) ? table : names.find((name) => name.toLowerCase() === table.toLowerCase());
    if (found !== undefined) return found;
    throw refusal(expression, `names the unknown table ${quote(table)}; ${nearestNames(table, names)}`);
  });
  if (new Set(named).size > 1) {
    const fault = `names the tables ${quoteAll(named)}, but may use the columns of one table only; split it up`;
    throw refusal(expression, fault);
  }
  if (named.length > 0) return names.indexOf(named[0]);
  const has = ({ columns }: TableHeading, { name }: ColumnName): boolean =>
    columns.some((column) => column.name.toLowerCase() === name.toLowerCase());
  const fitting = tables.filter((table) => expression.columns.every((column) => has(table, column)));
  if (fitting.length === 1) return tables.indexOf(fitting[0]);
  throw refusal(expression, "does not say which table it is about; write its columns as table.column");
}

/** A table's rules about single rows. Those that call `previous` are set aside, as text. */
export type TableRules = Rule[] & { readonly fromRowToRow: readonly string[] };

/** Each table's rules: its declared ones, and those of `given` that name it. */
export async function sortRules(
  tables: readonly TableHeading[],
  given: readonly string[],
  declared: (table: TableHeading) => Promise<readonly string[]> | readonly string[] = () => [],
): Promise<TableRules[]> {
  const texts = await Promise.all(tables.map(async (table) => new Set(await declared(table))));
  for (const sql of given) texts[await findSubject(tables, sql, "the rule")].add(sql);
  const sorted: TableRules[] = [];
  for (const [i, { name, columns, isOrdered }] of tables.entries()) {
    const fromRowToRow: string[] = [];
    for (const sql of texts[i]) if (isOrdered && (await callsPrevious(sql))) fromRowToRow.push(sql);
    const specs = [...texts[i]].flatMap((sql) => (fromRowToRow.includes(sql) ? [] : { sql }));
    sorted.push(Object.assign(await readRules(specs, columns, name), { fromRowToRow }));
  }
  return sorted;
}

/** Whether a table's model samples a column's values. */
export function isDrawn({ filled, columns }: RelationSpec, position: number): boolean {
  return !filled.includes(position) && !isFaked(columns[position].schema);
}

/** The keys that a table's model does not sample: the filled columns, and faked parts of the primary key. */
export function unsampledKeys(spec: RelationSpec): number[] {
  return [...spec.filled, ...spec.primaryKey.filter((position) => !isDrawn(spec, position))];
}

/** The rules that a table's model can enforce. The others are only checked. */
export function modelRules(spec: RelationSpec, rules: readonly Rule[]): string[] {
  const keys = unsampledKeys(spec);
  const isSpelt = (rule: Rule, position: number): boolean =>
    !spec.filled.includes(position) && codesIn([rule], spec.columns)[0]?.position === position;
  return rules
    .filter((rule) => rule.positions.every((at) => !keys.includes(at) || isSpelt(rule, at)))
    .map(({ sql }) => sql);
}
