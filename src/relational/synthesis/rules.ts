import { nearestNames, quote, quoteAll } from "../../base/text.js";
import { readFormula } from "../../constraints/kinds/rule.js";
import { type Formula, type Heading, positionsIn } from "../../expression/bind.js";
import { type ColumnName, parseExpression, refusal } from "../../expression/expression.js";
import { isFaked } from "../../table/typed.js";
import type { RelationSpec } from "./spec.js";

export interface TableHeading {
  readonly name: string;
  readonly columns: readonly Heading[];
}

export type BoundRule = Formula & { readonly positions: readonly number[] };
export type SortedRules = readonly BoundRule[];

export function headingOf({ name, columns, shown }: RelationSpec): TableHeading {
  return { name, columns: columns.slice(0, shown) };
}

export async function bindTo({ name, columns }: TableHeading, sql: string, what = "the rule"): Promise<BoundRule> {
  const formula = await readFormula(sql, what, columns, name);
  return { ...formula, positions: positionsIn(formula.term) };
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
    throw refusal(
      expression,
      `names the tables ${quoteAll(named)}, but may use the columns of one table only; split it up`,
    );
  }
  if (named.length > 0) return names.indexOf(named[0]);
  const has = ({ columns }: TableHeading, { name }: ColumnName): boolean =>
    columns.some((column) => column.name.toLowerCase() === name.toLowerCase());
  const fitting = tables.filter((table) => expression.columns.every((column) => has(table, column)));
  if (fitting.length === 1) return tables.indexOf(fitting[0]);
  throw refusal(expression, "does not say which table it is about; write its columns as table.column");
}

/** Each table's rules: its declared ones, and those of `given` that name it. */
export async function sortRules(
  tables: readonly TableHeading[],
  given: readonly string[],
  declared: (table: TableHeading) => Promise<readonly string[]> | readonly string[] = () => [],
): Promise<SortedRules[]> {
  const texts = await Promise.all(tables.map(async (table) => new Set(await declared(table))));
  for (const sql of given) texts[await findSubject(tables, sql, "the rule")].add(sql);
  const sorted: BoundRule[][] = tables.map(() => []);
  for (const [i, table] of tables.entries()) {
    for (const sql of texts[i]) sorted[i].push(await bindTo(table, sql));
  }
  return sorted;
}

/** Whether a table's model draws a column's values. */
export function isDrawn({ filled, columns }: RelationSpec, position: number): boolean {
  return !filled.includes(position) && !isFaked(columns[position].schema);
}

/** The rules that a table's model can enforce. The others are only checked. */
export function modelRules(spec: RelationSpec, rules: SortedRules): string[] {
  const isOwn = (position: number): boolean =>
    !spec.filled.includes(position) && !(spec.primaryKey.includes(position) && !isDrawn(spec, position));
  return rules.filter(({ positions }) => positions.every(isOwn)).map(({ sql }) => sql);
}

/** Whether a rule says that two columns differ. */
export function mustDiffer(rules: SortedRules, a: readonly number[], b: readonly number[]): boolean {
  return rules.some(
    ({ term, positions }) =>
      term.kind === "call" &&
      term.name === "<>" &&
      term.args.every(({ kind }) => kind === "column") &&
      [a, b].every(([position, more]) => more === undefined && positions.includes(position)),
  );
}
