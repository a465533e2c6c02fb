/** Columns that are made up rather than modelled. */
import { z } from "zod";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import { positionShape } from "../codec/codec.js";
import { buildCells, type Column } from "../table/column.js";
import { fitIdPattern, idMaker, idPatternShape } from "../table/identifier.js";
import { presentCells, type TypedTable } from "../table/schema.js";
import { Table } from "../table/table.js";

export const standInShape = z.strictObject({ kind: z.literal("id"), column: positionShape, pattern: idPatternShape });
export type StandIn = z.infer<typeof standInShape>;

export function fitStandIns(table: TypedTable): StandIn[] {
  return table.columns.flatMap((column, position): StandIn[] =>
    column.schema.type === "id" ? [{ kind: "id", column: position, pattern: fitIdPattern(presentCells(column)) }] : [],
  );
}

export function warnOfWiderIds(column: string, run: Run): void {
  run.warn(`column ${quote(column)} has run out of identifiers in its pattern, so new ones are longer`);
}

/** Fills in the made-up columns of one batch after another. No identifier repeats one in the `real` columns. */
export function standInFiller(
  standIns: readonly StandIn[],
  { names, real, key }: { names: readonly string[]; real?: readonly Pick<Column, "cells">[]; key: RandomKey },
  run: Run,
): (batch: Table) => Table {
  const makers = new Map(
    standIns.map(({ column, pattern }) => {
      const taken = new Set(real?.[column].cells.map(String));
      return [
        column,
        idMaker(pattern, [...key, "id", column], { taken, onWiden: () => warnOfWiderIds(names[column], run) }),
      ];
    }),
  );
  return (batch) => {
    const columns = batch.columns.map((column, position) => {
      const make = makers.get(position);
      return make ? { ...column, ...buildCells(batch.rowCount, make) } : column;
    });
    return new Table(columns, batch.dialect, batch.rowCount);
  };
}
