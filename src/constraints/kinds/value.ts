/** A column that has one value in every generated row. The denoiser is given that value, and draws the other cells to fit. */

import { rowsWhere } from "../../base/arrays.js";
import { quoteAll } from "../../base/text.js";
import { conjunctsOf } from "../../expression/algebra.js";
import { type Formula, type Heading, positionsIn } from "../../expression/bind.js";
import { evaluateTerms } from "../../expression/evaluate.js";
import { refusal } from "../../expression/expression.js";
import { type Cell, cellAt, repeatCell } from "../../table/column.js";
import { plainName } from "../../table/sql-quoting.js";
import { type Constraint, tableIn } from "../constraint.js";

function valueConstraint(table: string, name: string, target: number, value: Cell): Constraint {
  return {
    kind: "value",
    table,
    text: `${plainName(name)} has its fixed value`,
    found: false,
    columns: [target],
    isPerRow: true,
    target,
    compute: () => () => value,
    async violations(block) {
      const column = tableIn(block, table).columns[target];
      const differs = (row: number): boolean => String(cellAt(column, row)) !== String(value);
      return [...rowsWhere(column.codes.length, (row) => differs(row) && !block.sourceOf?.(table, row, target))];
    },
  };
}

/** Refuses fixed values that break a declared rule by themselves. */
export async function refuseViolatingValues(
  rules: readonly (Formula & { found?: true })[],
  columns: readonly Heading[],
): Promise<void> {
  const isFixed = (position: number): boolean => columns[position]?.schema.value !== undefined;
  const parts = rules
    .flatMap((rule) => (rule.found ? [] : conjunctsOf(rule.term).map((term) => ({ ...rule, term }))))
    .filter(({ term }) => positionsIn(term).length > 0 && positionsIn(term).every(isFixed));
  const row = columns.map(({ schema }) => ({ schema, ...repeatCell(schema.value ?? null, 1) }));
  const results = await evaluateTerms(
    parts.map(({ term }) => term),
    { columns: row, rowCount: 1 },
  );
  const broken = parts.find((_, i) => results[i][0] === false);
  if (!broken) return;
  const names = quoteAll(positionsIn(broken.term).map((position) => columns[position].name));
  throw refusal(broken, `is broken by the value that is set for ${names}; set another, or leave the rule out`);
}

/**
 * A table's constraints, with one for each of its fixed `values`, which go by position. Any other constraint that would
 * compute such a column only checks it.
 */
export function withValueConstraints(
  constraints: readonly Constraint[],
  table: string,
  columns: readonly Heading[],
  values: ReadonlyMap<number, Cell> = new Map(),
): Constraint[] {
  return [
    ...[...values].map(([position, value]) => valueConstraint(table, columns[position].name, position, value)),
    ...constraints.map((each) =>
      each.compute && values.has(each.target ?? -1) ? { ...each, compute: undefined } : each,
    ),
  ];
}
