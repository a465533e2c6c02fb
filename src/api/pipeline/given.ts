/** Rows that a user supplies to a table's model, with some of its columns. */

import { invalidData, invalidOption, unsatisfiable } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { counted, nearestNames, quote } from "../../base/text.js";
import { findViolations } from "../../constraints/kinds/rule.js";
import { RuleSet } from "../../constraints/rules/rule-set.js";
import { conjunctsOf } from "../../expression/algebra.js";
import { type Formula, positionsIn } from "../../expression/bind.js";
import { checkWhere } from "../../synthesizer/conditions/read.js";
import type { Request } from "../../synthesizer/generate.js";
import { GivenCells } from "../../synthesizer/given.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import { type Cell, type Cells, type Column, cellAt, concatCells, repeatCell } from "../../table/column.js";
import { isQuantity, quantityReader } from "../../table/quantity.js";
import { nullTest, parseBoolean } from "../../table/spelling.js";
import { Table } from "../../table/table.js";
import type { TypedTable } from "../../table/typed.js";
import { readTable } from "./read.js";

/** Converts cells to the form that the model's column has, since one side may come from text and the other from values. */
function storedAs(model: TableModel, position: number, { cells, codes, storage }: Column): Cells {
  const own = model.spec.columns[position];
  const codec = model.codecOf(position);
  const levels = codec?.scale ? [] : model.cellsOf(position);
  const meaning = (cell: Cell): unknown => (own.schema.type === "boolean" ? parseBoolean(cell) : String(cell));
  const byMeaning = new Map(levels.map((level) => [meaning(level), level]));
  const read = quantityReader(own.schema);
  const convert = (cell: Cell): Cell => {
    if (cell === null || cell === "") return null;
    if (levels.includes(cell) || (storage === "text" && own.storage === "text")) return cell;
    if (codec?.scale && !Number.isNaN(read(cell)) && own.storage !== "bigint")
      return codec.scale.spell(read(cell), cell);
    return byMeaning.get(meaning(cell)) ?? (own.storage === "text" ? String(cell) : cell);
  };
  return concatCells([{ cells: cells.map(convert), codes }]);
}

/** Reads rows to give to a model. A row may be empty, and none is taken for a row of totals. */
export function readRowsFor({ spec }: TableModel, data: unknown, run: Run): Promise<Table> {
  const header = spec.dialect?.headerless ? undefined : true;
  return readTable(data, { keepEmptyRows: true, header, skipFooter: 0 }, run);
}

/** A table's columns by their position in the model. `what` is what messages call the rows. */
export function alignToModel(model: TableModel, table: Table, what: string): (Cells | undefined)[] {
  const names = model.spec.columns.map(({ name }) => name);
  const columns = names.map((): Cells | undefined => undefined);
  for (const column of table.columns) {
    const position = names.findIndex((name, at) => name === column.name && !columns[at]);
    if (position < 0) {
      throw invalidData(
        `the model has no column ${quote(column.name)}, which ${what} have; ${nearestNames(column.name, names)}`,
      );
    }
    columns[position] = storedAs(model, position, column);
  }
  return columns;
}

/** Refuses what is no value of its column's type, and warns of values that the model has not seen. */
function checkCells(model: TableModel, position: number, column: Cells, run: Run): void {
  const { name, schema } = model.spec.columns[position];
  if (!model.codecOf(position) || model.isFaked(position)) return;
  const [isNull, read] = [nullTest(schema), quantityReader(schema)];
  const levels = model.cellsOf(position).filter((cell) => !isNull(cell));
  const seen = new Set(levels.map(String));
  const quantities = levels.map(read).filter(Number.isFinite);
  const [low, high] = [Math.min, Math.max].map((pick) => quantities.reduce((a, b) => pick(a, b), quantities[0]));
  const isUnseen = (cell: Cell): boolean =>
    !isNull(cell) && !seen.has(String(cell)) && !(isQuantity(schema.type) && read(cell) >= low && read(cell) <= high);
  const unseen = column.cells.map(isUnseen);
  const rows = [...column.codes.keys()].filter((row) => unseen[column.codes[row]]);
  const unreadable = isQuantity(schema.type) ? rows.find((row) => Number.isNaN(read(cellAt(column, row)))) : undefined;
  if (unreadable !== undefined) {
    throw invalidData(
      `given row ${unreadable + 1} holds ${quote(cellAt(column, unreadable))} in ${quote(name)}, which is no ${schema.type}; correct it, or leave the cell empty`,
    );
  }
  if (rows.length === 0) return;
  const first = String(cellAt(column, rows[0]));
  const hint = isQuantity(schema.type)
    ? "the nearest value that it knows guides the rest"
    : nearestNames(first, [...seen]);
  const message = `in ${counted(rows.length, "given row")}, ${quote(name)} has a value that the model has not seen, such as ${quote(first)}; it is kept, and ${hint}`;
  run.warn({ code: "unseen_given_value", message, column: name });
}

/** Refuses a row whose given cells already break a declared rule or the condition. */
async function refuseViolations(
  model: TableModel,
  table: TypedTable,
  where: string | undefined,
  run: Run,
): Promise<void> {
  const condition = where === undefined ? [] : [await checkWhere(model, where, run)];
  const { rules } = await RuleSet.of(model);
  const terms = [...rules.filter(({ found }) => !found), ...condition].flatMap((formula: Formula) =>
    conjunctsOf(formula.term).map((term) => ({ ...formula, term })),
  );
  const nullTests = table.columns.map(({ schema }) => nullTest(schema));
  for (const [i, rows] of (await findViolations(terms, table)).entries()) {
    const { term, what, sql } = terms[i];
    const row = rows.find((each) => positionsIn(term).every((at) => !nullTests[at](cellAt(table.columns[at], each))));
    if (row !== undefined)
      throw unsatisfiable(
        `given row ${row + 1} breaks ${what} ${quote(sql, 200)}; correct the row, or leave one of its cells empty`,
      );
  }
}

export function refuseWithoutKnownCells({ spec, diffusion }: TableModel, job: string): void {
  if (diffusion.takesKnownCells) return;
  throw invalidOption(
    `${job} needs a model that takes known cells, which --preset ${spec.preset} does not; fit with another preset`,
  );
}

/** Checks given rows, and returns the request for one output row for each, in which its empty cells are generated. */
export async function checkGivenRows(
  model: TableModel,
  table: Table,
  where: string | undefined,
  run: Run,
): Promise<Omit<Request, "key">> {
  const [columns, rowCount] = [alignToModel(model, table, "the given rows"), table.rowCount];
  for (const [position, column] of columns.entries()) if (column) checkCells(model, position, column, run);
  const empty = repeatCell(null, rowCount);
  const all = model.spec.columns.map((column, position) => ({ ...column, ...(columns[position] ?? empty) }));
  await refuseViolations(model, new Table(all) as TypedTable, where, run);
  const given = new GivenCells(model, all, { open: new Set(all.keys()) });
  return {
    count: rowCount,
    caseOf: (row) => row,
    reveal: (which, known, row, random) => given.reveal(which, known, row, random),
    isGiven: (which, position) => given.cell(which, position) !== undefined,
    nameOf: (which) => `given row ${which + 1}`,
    beside: all,
  };
}
