/** A column that has one value in every generated row. The denoiser is given that value, and draws the other cells to fit. */

import { rowsWhere } from "../../base/arrays.js";
import { plainName } from "../../expression/algebra.js";
import type { Heading } from "../../expression/bind.js";
import { type Cell, cellAt } from "../../table/column.js";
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
