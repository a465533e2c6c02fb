/** Matching data to a model that was fitted before. */

import { RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { quote, quoteAll } from "../base/text.js";
import type { Encoded } from "../codec/codec.js";
import type { TableModel } from "../synthesizer/table-model.js";
import { isQuantity, quantityReader } from "../table/quantity.js";
import type { Table } from "../table/table.js";
import { presentCells, withSchemas } from "../table/typed.js";
import type { DeclaredTable } from "./read-typed.js";

/** For each of a model's columns, its position in a table. The table may have one more column, called `spare`. */
export function matchColumns(model: TableModel, table: Table, spare?: string): number[] {
  const unmatched: (string | undefined)[] = table.columnNames;
  const positions = model.spec.columns.map(({ name }) => {
    const position = unmatched.indexOf(name);
    if (position >= 0) unmatched[position] = undefined;
    return position;
  });
  const missing = model.spec.columns.filter((_, i) => positions[i] < 0).map(({ name }) => name);
  const extra = unmatched.filter((name) => name !== undefined && name !== spare);
  if (missing.length + extra.length === 0) return positions;
  const faults = [
    ...(missing.length > 0 ? [`the data lacks ${quoteAll(missing)}`] : []),
    ...(extra.length > 0 ? [`the model lacks ${quoteAll(extra)}`] : []),
  ];
  throw new RelddpmError(
    "invalid_data",
    `the model and the data have different columns: ${faults.join(", and ")}; fit a model on this data`,
  );
}

/** More rows than this share with unknown levels or outlying values are no sample of what the model learned. */
const MOST_STRANGERS = 0.25;
const TELLING_ROWS = 40;

function shareOfStrangers(part: Encoded): number {
  if (part.kind === "code") return part.codes.filter((code) => code < 0).length / part.codes.length;
  return part.low.filter((low, row) => low > 0.95 || part.high[row] < 0.05).length / part.low.length;
}

/** The table under the column types that the model was fitted with. It may have the `label` as one more column. */
export function typedForModel(
  model: TableModel,
  table: DeclaredTable,
  label: string | undefined,
  run: Run,
): DeclaredTable {
  const positions = matchColumns(model, table, label);
  const schemas = table.columns.map(({ schema }) => schema);
  for (const [i, position] of positions.entries()) {
    const [fitted, column] = [model.spec.columns[i].schema, table.columns[position]];
    if (column.name === label && model.isMadeUp(i)) continue;
    schemas[position] = { ...fitted, nulls: [...new Set([...fitted.nulls, ...column.schema.nulls])] };
    const read = quantityReader(fitted);
    const cells = isQuantity(fitted.type) ? presentCells({ ...column, schema: schemas[position] }) : [];
    if (cells.length > 0 && cells.every((cell) => Number.isNaN(read(cell)))) {
      throw new RelddpmError(
        "invalid_data",
        `the model has column ${quote(column.name)} as ${fitted.type}, but the data holds ${quote(cells[0])}; fit a model on this data`,
      );
    }
  }
  const parts = model.encode(positions.map((position) => table.columns[position]));
  const strange = model.spec.columns.filter(
    ({ name }, i) => name !== label && model.partsOf(i).some((part) => shareOfStrangers(parts[part]) > MOST_STRANGERS),
  );
  if (strange.length > 0 && table.rowCount >= TELLING_ROWS) {
    run.warn(
      `in ${quoteAll(strange.map(({ name }) => name))}, many values lie outside what the model learned, and new rows ` +
        "follow the model; fit one on this data if they should follow the data",
    );
  }
  return Object.assign(withSchemas(table, schemas), { excerpt: table.excerpt });
}
