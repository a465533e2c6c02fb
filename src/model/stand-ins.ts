/**
 * Columns that are made up rather than modelled. The codecs see such a column concealed, as a category of its nulls,
 * the frequent values that it keeps and one placeholder for all others. Placeholders are filled in after decoding.
 */
import { z } from "zod";
import { countCodes } from "../base/arrays.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import { cellShape, commonestFirst, positionShape } from "../codec/codec.js";
import { buildCells, type Cell, type Cells, type Column, cellAt, Dictionary, tally } from "../table/column.js";
import { fitIdPattern, type IdOptions, idMaker, idPatternShape } from "../table/identifier.js";
import { mayKeep } from "../table/mentions.js";
import { type ColumnSchema, isMadeUp, presentCells, type TypedColumn, type TypedTable } from "../table/schema.js";
import { MOST_KEPT } from "../table/sensitive.js";
import { isPlaceholder, nullTest, PLACEHOLDER } from "../table/spelling.js";
import { Table } from "../table/table.js";
import { fitTextPattern, isPartOfName, textMaker, textPatternShape, titleOf } from "./made-up-text.js";

export const standInShape = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("id"), column: positionShape, pattern: idPatternShape }),
  z.strictObject({
    kind: z.literal("text"),
    column: positionShape,
    pattern: textPatternShape,
    /** The real values that are frequent enough to be modelled. */
    kept: z.array(cellShape).max(MOST_KEPT),
  }),
]);
export type StandIn = z.infer<typeof standInShape>;

function keptCells(column: TypedColumn): Cell[] {
  const { minCount, fake } = column.schema;
  if (minCount === undefined) return [];
  const isNull = nullTest(column.schema);
  const frequent = new Map<Cell, number>();
  countCodes(column.codes, column.cells.length).forEach((count, code) => {
    const cell = column.cells[code];
    if (count >= minCount && !isNull(cell) && mayKeep(cell, fake)) frequent.set(cell, count);
  });
  return commonestFirst(frequent)
    .slice(0, MOST_KEPT)
    .map(([cell]) => cell);
}

export function fitStandIn(column: TypedColumn, position: number): StandIn {
  if (column.schema.type === "id") return { kind: "id", column: position, pattern: fitIdPattern(presentCells(column)) };
  const kept = keptCells(column);
  const [isKept, isNull] = [new Set(kept), nullTest(column.schema)];
  const replaced = new Map<Cell, number>();
  for (const [cell, count] of tally(column)) if (!isNull(cell) && !isKept.has(cell)) replaced.set(cell, count);
  return { kind: "text", column: position, pattern: fitTextPattern(replaced, column.schema.fake), kept };
}

export function fitStandIns(table: TypedTable): StandIn[] {
  return table.columns.flatMap((column, position) => (isMadeUp(column.schema) ? [fitStandIn(column, position)] : []));
}

export function keptBy(standIn: StandIn): readonly Cell[] {
  return standIn.kind === "text" ? standIn.kept : [];
}

export function concealCells({ cells, codes }: Cells, schema: ColumnSchema, kept: readonly Cell[]): Cells {
  const [shown, isNull] = [new Set(kept.map(String)), nullTest(schema)];
  const dictionary = new Dictionary();
  const renumbered = cells.map((cell) =>
    dictionary.codeOf(
      isNull(cell) || shown.has(String(cell)) ? cell : PLACEHOLDER + titleOf(String(cell), schema.fake),
    ),
  );
  return { cells: dictionary.cells, codes: codes.map((code) => renumbered[code]) };
}

/** A table as the codecs may see it. */
export function conceal(table: TypedTable): TypedTable {
  const columns = table.columns.map((column): TypedColumn => {
    if (!isMadeUp(column.schema)) return column;
    const cells = concealCells(column, column.schema, keptCells(column));
    return { ...column, ...cells, schema: { type: "category", nulls: column.schema.nulls } };
  });
  return new Table(columns, table.dialect, table.rowCount) as TypedTable;
}

export function warnOfWiderIds(column: string, run: Run): void {
  run.warn(`column ${quote(column)} has run out of values in its pattern, so new ones are longer`);
}

/** Makes one value after another. It avoids the `real` ones, unless they are first or last names alone. */
export function standInMaker(
  standIn: StandIn,
  schema: ColumnSchema,
  key: RandomKey,
  { real = [], onWiden }: { real?: readonly Cell[] } & Pick<IdOptions, "onWiden"> = {},
): (title?: string) => Cell {
  const avoided = isPartOfName(schema.fake) ? [] : real;
  const taken = new Set([...avoided, ...keptBy(standIn), ...schema.nulls].map(String));
  return standIn.kind === "id"
    ? idMaker(standIn.pattern, key, { taken, onWiden })
    : textMaker(standIn.pattern, schema.fake, key, { taken, onWiden });
}

/** Fills in the placeholders of one batch after another. */
export function standInFiller(
  spec: { standIns: readonly StandIn[]; columns: readonly { name: string; schema: ColumnSchema }[] },
  { real, key }: { real?: readonly Pick<Column, "cells">[]; key: RandomKey },
  run: Run,
): (batch: Table) => Table {
  const makers = new Map(
    spec.standIns.map((standIn) => {
      const { name, schema } = spec.columns[standIn.column];
      const options = { real: real?.[standIn.column].cells, onWiden: () => warnOfWiderIds(name, run) };
      return [standIn.column, standInMaker(standIn, schema, [...key, standIn.kind, standIn.column], options)];
    }),
  );
  return (batch) => {
    const columns = batch.columns.map((column, position) => {
      const make = makers.get(position);
      if (!make) return column;
      const fill = (cell: Cell): Cell => (isPlaceholder(cell) ? make(cell.slice(PLACEHOLDER.length)) : cell);
      return { ...column, ...buildCells(batch.rowCount, (row) => fill(cellAt(column, row))) };
    });
    return new Table(columns, batch.dialect, batch.rowCount);
  };
}
