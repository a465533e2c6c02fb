/**
 * Types the fields of JSON as columns are typed, but more strictly: no model holds a string, or an extreme, that fewer
 * than `minCount` people have.
 */

import { evenlySpread, rowsWhere, sum } from "../../base/arrays.js";
import { buildCells, type Cell, type Column, cellAt, tally } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { inferColumn } from "../../table/inference/infer.js";
import { peopleCounter } from "../../table/privacy.js";
import { isNumeric, isQuantity } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";
import { isFaked, presentCounts, type TypedColumn } from "../../table/typed.js";
import { MOST_KEPT } from "../kept.js";
import { mayKeep } from "../mentions.js";
import { countWords, FEWEST_WORDS } from "../prose/tokens.js";
import { hideRare } from "../rare.js";
import { DEFAULT_MIN_COUNT, screenColumn } from "../sensitive.js";

export interface FieldContext {
  readonly isNumber: boolean;
  /** The key of the object that the field is in, or the column's name. */
  readonly parent: string;
  readonly siblings: readonly Column[];
  /** Without it every value is faked. */
  readonly minCount: number | undefined;
}

function inferField(column: Column, { isNumber, parent, siblings, minCount }: FieldContext): ColumnSchema {
  let inferred = inferColumn(column);
  // In a number of JSON a point is always the decimal mark.
  if (isNumber && isNumeric(inferred.schema.type)) {
    const type = column.cells.every((cell) => Number.isInteger(Number(cell))) ? "integer" : "number";
    inferred = { ...inferred, schema: { type, nulls: [] } };
  }
  const screening = { declared: {}, columns: siblings, owner: "", tableName: parent };
  const screen = (name: string): ColumnSchema =>
    screenColumn({ ...column, name, privacy: { holders: column.privacy?.holders } }, inferred, {
      ...screening,
      minCount: minCount ?? DEFAULT_MIN_COUNT,
    }).schema;
  const own = screen(column.name);
  if (own.fake || own.type === "id") return own;
  // A key may say little without its parent's, as in {"password": {"value": …}} or {"patient": {"no": …}}.
  const qualified = screen(`${parent} ${column.name}`);
  return qualified.fake || qualified.type === "id" ? qualified : own;
}

/** The people who have any value of a column. */
function countHolders({ cells, codes, schema, privacy }: TypedColumn): number {
  const isNull = nullTest(schema);
  const rows = rowsWhere(
    codes.length,
    (row) => !isNull(cells[codes[row]]) && !privacy?.withheld?.has(cells[codes[row]]),
  );
  return new Set(rows.map((row) => privacy?.holders?.personOf[row] ?? row)).size;
}

/** A column of numbers or dates whose extremes are those that `least` people reach. Undefined if it has fewer people. */
export function withSharedExtremes(column: TypedColumn, least: number): TypedColumn | undefined {
  return countHolders(column) < least ? undefined : hideRare(column, { least, isConstrained: true, owner: "" });
}

/** Strings repeat, as settings do, if at most this share of them is one person's alone. */
const MOST_SINGLE = 1 / 3;

/** A category with common values in place of its rare ones, so that all stay valid. Undefined if its values hardly repeat. */
export function withCommonValues(column: TypedColumn, least: number): TypedColumn | undefined {
  const [peopleWith, present] = [peopleCounter(column), presentCounts(column)];
  const rare = new Map(present.filter(([cell, rows]) => peopleWith(cell, rows) < least));
  if (rare.size === 0) return column;
  const single = [...rare].flatMap(([cell, rows]) => (peopleWith(cell, rows) <= 1 ? rows : []));
  if (rare.size === present.length || sum(single) > MOST_SINGLE * sum(present.map(([, rows]) => rows)))
    return undefined;
  const isNull = nullTest(column.schema);
  const isCommon = (cell: Cell): boolean => !rare.has(cell) && !isNull(cell);
  const common = rowsWhere(column.codes.length, (row) => isCommon(cellAt(column, row)));
  const source = (row: number): number =>
    rare.has(cellAt(column, row)) ? common[Math.floor(evenlySpread(row) * common.length)] : row;
  return { ...column, ...buildCells(column.codes.length, (row) => cellAt(column, source(row))) };
}

/** Takes the strings or the numbers under one key. */
export function typeField(column: Column, context: FieldContext): TypedColumn {
  const { minCount } = context;
  const { minCount: asked, ...schema } = inferField(column, context);
  const { nulls } = schema;
  // The fakes of births are the ones that are valid dates.
  const faked: ColumnSchema = { type: "text", nulls, ...(/^date/.test(schema.type) && { fake: "birthDate" }) };
  if (minCount === undefined) return { ...column, schema: isFaked(schema) ? schema : faked };
  if (schema.type === "id") {
    const repeats = presentCounts({ ...column, schema }).some(([, rows]) => rows > 1);
    return { ...column, schema: repeats ? { ...schema, unique: false } : schema };
  }
  if (schema.type === "text") {
    if (asked === undefined) return { ...column, schema };
    // Settings may have more values than a column's category, as time zones do.
    const areSettings =
      !schema.fake &&
      column.cells.length <= MOST_KEPT &&
      column.cells.every((cell) => countWords(String(cell)) < FEWEST_WORDS && mayKeep(cell));
    const common = areSettings && withCommonValues({ ...column, schema: { type: "category", nulls } }, minCount);
    return common || { ...column, schema: { ...schema, minCount } };
  }
  const [typed, withheld] = [{ ...column, schema }, column.privacy?.withheld];
  const mayModel = !isQuantity(schema.type) || ![...tally(column).keys()].some((cell) => withheld?.has(cell));
  const modelled = mayModel && (isQuantity(schema.type) ? withSharedExtremes : withCommonValues)(typed, minCount);
  return modelled || { ...column, schema: faked.fake ? faked : { ...faked, minCount } };
}
