/**
 * Columns that get fake values instead of being modelled. The codecs see such a column as a category of its nulls, the
 * frequent values that it keeps, and one placeholder for all others. Placeholders are replaced after decoding.
 */

import { z } from "zod";
import { unsatisfiable } from "../base/error.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import { positionShape } from "../base/validate.js";
import { buildCells, type Cell, type Cells, type Column, cellAt, replaceCells, type Tally } from "../table/column.js";
import { type ColumnSchema, cellShape } from "../table/column-schema.js";
import { capped, FEWEST_COUNTED } from "../table/privacy.js";
import { isPlaceholder, nullTest, PLACEHOLDER } from "../table/spelling.js";
import { Table } from "../table/table.js";
import { isFaked, presentCells, presentCounts, type TypedColumn, type TypedTable } from "../table/typed.js";
import { fitTextPattern, isPartOfName, textPatternShape, textsByRow, titleOf } from "./fake-text.js";
import { fitIdPattern, type IdOptions, idPatternShape, idsByRow } from "./identifier.js";
import { keptCells, MOST_KEPT } from "./kept.js";
import { fitRepeats, groupsByNumber, repeatsShape } from "./repeats.js";

export const fakeSpecShape = z.discriminatedUnion("kind", [
  z.strictObject({
    kind: z.literal("id"),
    column: positionShape,
    pattern: idPatternShape,
    repeats: repeatsShape.optional(),
  }),
  z.strictObject({
    kind: z.literal("text"),
    column: positionShape,
    pattern: textPatternShape,
    /** The real values that are frequent enough to be modelled. */
    kept: z.array(cellShape).max(MOST_KEPT),
    repeats: repeatsShape.optional(),
  }),
]);
export type FakeColumn = z.infer<typeof fakeSpecShape>;

/** One of some cells for each person, so that a word in many values of one person is not taken for a part of their pattern. */
function oneEach({ privacy }: TypedColumn, among: Tally): Cell[] | undefined {
  if (!privacy?.holders || privacy.holders.size < FEWEST_COUNTED) return undefined;
  const { cells, codes, personOf, size } = privacy.holders;
  const [chosen, hasOne] = [new Set<Cell>(), new Uint8Array(size)];
  codes.forEach((code, row) => {
    if (hasOne[personOf[row]] || chosen.has(cells[code]) || !among.has(cells[code])) return;
    chosen.add(cells[code]);
    hasOne[personOf[row]] = 1;
  });
  return chosen.size > 0 ? [...chosen] : undefined;
}

/** Fits the generator of an id or text column. `rowCount` is that of the whole table, if the column is a sample. */
export function fitFakeColumn(column: TypedColumn, position: number, rowCount?: number): FakeColumn {
  if (column.schema.type === "id") {
    const cells = presentCells(column);
    const count = rowCount && Math.round((cells.length * rowCount) / column.codes.length);
    return { kind: "id", column: position, pattern: fitIdPattern(cells, count) };
  }
  const kept = keptCells(column);
  const isKept = new Set(kept);
  const replaced = new Map(presentCounts(column).filter(([cell]) => !isKept.has(cell)));
  return {
    kind: "text",
    column: position,
    pattern: fitTextPattern(replaced, column.schema.fake, oneEach(column, replaced)),
    kept,
  };
}

export function fitFakeColumns(table: TypedTable, rowCount?: number): FakeColumn[] {
  const allRepeats = fitRepeats(table.columns, rowCount);
  return table.columns.flatMap((column, position): FakeColumn[] => {
    if (!isFaked(column.schema)) return [];
    const repeats = allRepeats.get(position);
    const fake = fitFakeColumn(column, position, repeats ? undefined : rowCount);
    if (!repeats) return [fake];
    // The id's groups take the place of the text's own pool of values.
    return [
      fake.kind === "id"
        ? { ...fake, repeats }
        : { ...fake, pattern: { ...fake.pattern, distinct: undefined }, repeats },
    ];
  });
}

/** Whether each column that repeats with an id leads to one that repeats by itself, as a model file must. */
export function haveSoundRepeats(fakes: readonly FakeColumn[]): boolean {
  const byColumn = new Map(fakes.map(({ column, repeats }) => [column, repeats]));
  return fakes.every(({ repeats }) => {
    let [steps, last] = [0, repeats];
    while (last?.of !== undefined && steps++ < fakes.length) last = byColumn.get(last.of);
    return !repeats || (last !== undefined && last.of === undefined);
  });
}

export function keptBy(fake: FakeColumn): readonly Cell[] {
  return fake.kind === "text" ? fake.kept : [];
}

/** Replaces every cell that is neither null nor `kept` by a placeholder. */
export function concealCells(cells: Cells, schema: ColumnSchema, kept: readonly Cell[]): Cells {
  const [shown, isNull] = [new Set(kept.map(String)), nullTest(schema)];
  const concealed = (cell: Cell): Cell =>
    isNull(cell) || shown.has(String(cell)) ? cell : PLACEHOLDER + titleOf(String(cell), schema.fake);
  return replaceCells(cells, concealed);
}

/** A table as the codecs may see it: with placeholders for all values that will be faked, and with extremes capped. */
export function conceal(table: TypedTable): TypedTable {
  const columns = table.columns.map((column): TypedColumn => {
    if (!isFaked(column.schema)) return capped(column);
    const cells = concealCells(column, column.schema, keptCells(column));
    return { ...column, ...cells, schema: { type: "category", nulls: column.schema.nulls } };
  });
  return new Table(columns, table.dialect, table.rowCount) as TypedTable;
}

export function warnOfWiderIds(column: string, run: Run, table?: string): void {
  const message = `column ${quote(column)} has run out of values in its pattern, so new ones are longer`;
  run.warn({ code: "pattern_exhausted", message, ...(table && { table }), column });
}

/** Whether fake values must differ from the real ones. First and last names need not, unless they are unique. */
export function avoidsReal({ fake, unique }: ColumnSchema): boolean {
  return unique || !isPartOfName(fake);
}

export type FakeMaker = (row: number, title?: string) => Cell;

/** Gives each row's fake value, which depends on the key and the row's number alone. */
export function fakesByRow(
  fake: FakeColumn,
  { name, schema }: { name: string; schema: ColumnSchema },
  key: RandomKey,
  { real = [], onWiden }: { real?: readonly Cell[] } & Pick<IdOptions, "onWiden"> = {},
): FakeMaker {
  const { maxLength } = schema;
  const avoided = avoidsReal(schema) ? real : [];
  const taken = new Set([...avoided, ...keptBy(fake), ...schema.nulls].map(String));
  const limit = maxLength === undefined ? "" : ` of at most ${counted(maxLength, "character")}`;
  const remedy = `ask for fewer rows${limit && ", or allow longer values"}`;
  const usedUp = (): Error => unsatisfiable(`column ${quote(name)} has run out of unique values${limit}; ${remedy}`);
  if (fake.kind === "text") return textsByRow(fake.pattern, schema, key, { taken, onWiden, usedUp });
  const ids = idsByRow(fake.pattern, key, { taken, onWiden });
  if (maxLength === undefined) return ids;
  return (row) => {
    const id = ids(row);
    if (String(id).length > maxLength && [...String(id)].length > maxLength) throw usedUp();
    return id;
  };
}

export interface FakeSpec {
  readonly standIns: readonly FakeColumn[];
  readonly columns: readonly { name: string; schema: ColumnSchema }[];
  readonly name?: string;
}

interface FillOptions {
  readonly key: RandomKey;
  readonly real?: readonly Pick<Column, "cells">[];
  /** Keeps fake values clear of the real ones of a table that is too large to hold in `real`. */
  readonly reserved?: { skipping(position: number, key: RandomKey, make: FakeMaker): FakeMaker };
}

/** Fills in the placeholders of a batch, given the number of its first row in the output. Batches may come in any order. */
export function placeholderFiller(
  spec: FakeSpec,
  { real, key, reserved }: FillOptions,
  run: Run,
): (batch: Table, firstRow: number) => Table {
  /** The number of a row's fake value, which rows share where the real values repeat. */
  const numbering = (position: number | undefined): ((row: number) => number) => {
    const repeats = spec.standIns.find(({ column }) => column === position)?.repeats;
    if (!repeats) return (row) => row;
    const [inner, groupOf] = [numbering(repeats.of), groupsByNumber(repeats, [...key, "repeats", position as number])];
    return (row) => groupOf(inner(row));
  };
  const makers = new Map(
    spec.standIns.map((fake): [number, FakeMaker] => {
      const column = spec.columns[fake.column];
      const options = { real: real?.[fake.column].cells, onWiden: () => warnOfWiderIds(column.name, run, spec.name) };
      const own = [...key, fake.kind, fake.column];
      const make = fakesByRow(fake, column, own, options);
      const [byNumber, numberOf] = [reserved?.skipping(fake.column, own, make) ?? make, numbering(fake.column)];
      return [fake.column, fake.repeats ? (row, title) => byNumber(numberOf(row), title) : byNumber];
    }),
  );
  return (batch, firstRow) => {
    const columns = batch.columns.map((column, position) => {
      const make = makers.get(position);
      if (!make) return column;
      const titles = column.cells.map((cell) => (isPlaceholder(cell) ? cell.slice(PLACEHOLDER.length) : undefined));
      const fill = (row: number): Cell => {
        const title = titles[column.codes[row]];
        return title === undefined ? cellAt(column, row) : make(firstRow + row, title);
      };
      return { ...column, ...buildCells(batch.rowCount, fill) };
    });
    return new Table(columns, batch.dialect, batch.rowCount);
  };
}
