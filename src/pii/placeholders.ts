/**
 * Columns that get fake values instead of being modelled. The codecs see such a column as a category of its nulls, the
 * frequent values that it keeps, and one placeholder for all others.
 * A placeholder may end in a hint, which is modelled with it: a name's title, a text's cluster or the fields of JSON.
 * Placeholders are replaced after decoding.
 */

import { z } from "zod";
import { unsatisfiable } from "../base/error.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import { positionShape } from "../base/validate.js";
import { type Cell, type Cells, type Column, replaceCells, type Tally } from "../table/column.js";
import { type ColumnSchema, cellShape } from "../table/column-schema.js";
import { capped, FEWEST_COUNTED } from "../table/privacy.js";
import { isPlaceholder, nullTest, PLACEHOLDER } from "../table/spelling.js";
import { Table } from "../table/table.js";
import { isFaked, presentCells, presentCounts, type TypedColumn, type TypedTable } from "../table/typed.js";
import { agreementShapes, fitAgreement } from "./agreement.js";
import { distinctIgnoringCase } from "./caseless.js";
import { fitTextPattern, isPartOfName, textPatternShape, textsByRow, titleOf } from "./fake-text.js";
import { fitIdPattern, type IdOptions, idPatternShape, idsByRow } from "./identifier.js";
import { mayHaveFields } from "./json/fields.js";
import { keptCells, MOST_KEPT } from "./kept.js";
import { holdsJson } from "./nested.js";
import { fitProse } from "./prose/fit.js";
import { proseShape, textClassifier } from "./prose/model.js";
import { levelReader } from "./prose/related.js";
import { proseByRow } from "./prose/write.js";
import { fitRepeats, numberingOf, repeatsShape } from "./repeats.js";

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
    /** For free text, which then needs its pattern only where this gives nothing new. */
    prose: proseShape.optional(),
    repeats: repeatsShape.optional(),
    ...agreementShapes,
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

/** Fits the generator of an id or text column. `rowCount` is that of the whole table, if the column is a sample. Free text goes with the `others`. */
export function fitFakeColumn(
  column: TypedColumn,
  position: number,
  rowCount?: number,
  others: readonly TypedColumn[] = [],
): FakeColumn {
  if (column.schema.type === "id") {
    const cells = presentCells(column);
    const count = rowCount && Math.round((cells.length * rowCount) / column.codes.length);
    return { kind: "id", column: position, pattern: fitIdPattern(cells, count) };
  }
  const kept = keptCells(column);
  const isKept = new Set(kept);
  const replaced = new Map(
    presentCounts(column).filter(([cell]) => !isKept.has(cell) && (column.schema.fake || !holdsJson(cell))),
  );
  const prose = fitProse(column, replaced, others);
  return {
    kind: "text",
    column: position,
    pattern: fitTextPattern(replaced, column.schema.fake, oneEach(column, replaced)),
    kept,
    ...(prose && { prose }),
  };
}

export function fitFakeColumns(table: TypedTable, rowCount?: number): FakeColumn[] {
  const allRepeats = fitRepeats(table.columns, rowCount);
  const fakes = table.columns.flatMap((column, position): FakeColumn[] => {
    if (!isFaked(column.schema)) return [];
    const repeats = allRepeats.get(position);
    const fake = fitFakeColumn(column, position, repeats ? undefined : rowCount, table.columns);
    if (!repeats) return [fake];
    // The id's groups take the place of the text's own pool of values.
    return [
      fake.kind === "id"
        ? { ...fake, repeats }
        : { ...fake, pattern: { ...fake.pattern, distinct: undefined }, repeats },
    ];
  });
  const agreement = fitAgreement(
    table.columns,
    fakes.filter((fake) => fake.kind === "text"),
  );
  return fakes.map((fake) => (fake.kind === "text" ? { ...fake, ...agreement.get(fake.column) } : fake));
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

/** Gives the hint of a real text, unless it has none or that is its title. */
export type Hinter = (text: string) => string | undefined;

export const JSON_HINT = "{}";

export function hinterOf(fake: FakeColumn | undefined): Hinter | undefined {
  const classify = fake?.kind === "text" && fake.prose && textClassifier(fake.prose);
  return classify ? (text) => String(classify(text)) : undefined;
}

/** Replaces every cell that is neither null nor `kept` by a placeholder. With a `hinter`, placeholders keep their hints. */
export function concealCells(cells: Cells, schema: ColumnSchema, kept: readonly Cell[], hinter?: Hinter): Cells {
  const [shown, isNull] = [new Set(kept.map(String)), nullTest(schema)];
  const concealed = (cell: Cell): Cell =>
    isNull(cell) || shown.has(String(cell)) || (hinter && isPlaceholder(cell))
      ? cell
      : PLACEHOLDER + (hinter?.(String(cell)) ?? titleOf(String(cell), schema.fake));
  return replaceCells(cells, concealed);
}

/** A table as the codecs may see it: with placeholders for all values that will be faked, and with extremes capped. Given its `fakes`, they tell JSON and clusters of text apart. */
export function conceal(table: TypedTable, fakes?: readonly FakeColumn[]): TypedTable {
  const columns = table.columns.map((column, position): TypedColumn => {
    if (!isFaked(column.schema)) return capped(column);
    const cluster = hinterOf(fakes?.find((fake) => fake.column === position));
    const hinter: Hinter = (text) => (holdsJson(text) ? JSON_HINT : cluster?.(text));
    const cells = concealCells(
      column,
      column.schema,
      keptCells(column),
      fakes && mayHaveFields(column) ? hinter : undefined,
    );
    return { ...column, ...cells, schema: { type: "category", nulls: column.schema.nulls } };
  });
  return new Table(columns, table.dialect, table.rowCount) as TypedTable;
}

export function warnOfWiderIds(column: string, run: Pick<Run, "warn">, table?: string): void {
  const message = `column ${quote(column)} has run out of values in its pattern, so new ones are longer`;
  run.warn({ code: "pattern_exhausted", message, ...(table && { table }), column });
}

/** Whether fake values must differ from the real ones. First and last names need not, unless they are unique. */
export function avoidsReal({ fake, unique }: ColumnSchema): boolean {
  return unique || !isPartOfName(fake);
}

export type FakeMaker = (row: number, hint?: string) => Cell;

/** The texts that no fake value of a column may be. */
export function avoidedBy(fake: FakeColumn, schema: ColumnSchema, real: readonly Cell[] = []): Set<string> {
  return new Set([...(avoidsReal(schema) ? real : []), ...keptBy(fake), ...schema.nulls].map(String));
}

export function usedUpError(name: string, { maxLength }: ColumnSchema): Error {
  const limit = maxLength === undefined ? "" : ` of at most ${counted(maxLength, "character")}`;
  const remedy = `ask for fewer rows${limit && ", or allow longer values"}`;
  return unsatisfiable(`column ${quote(name)} has run out of unique values${limit}; ${remedy}`);
}

/** Gives each row's fake value, which depends on the key and the row's number alone. */
export function fakesByRow(
  fake: FakeColumn,
  { name, schema }: { name: string; schema: ColumnSchema },
  key: RandomKey,
  { real = [], onWiden }: { real?: readonly Cell[] } & Pick<IdOptions, "onWiden"> = {},
): FakeMaker {
  const { maxLength } = schema;
  const taken = avoidedBy(fake, schema, real);
  const usedUp = (): Error => usedUpError(name, schema);
  if (fake.kind === "text") {
    const exact = textsByRow(fake.pattern, schema, key, { taken, onWiden, usedUp });
    const texts = schema.unique && schema.ignoreCase ? distinctIgnoringCase(exact, taken) : exact;
    const prose = fake.prose && proseByRow(fake.prose, schema, key, taken);
    // Rows that share a number must get the same text, whatever their other cells.
    const levelsIn = (hint?: string): number[] => (hint && !fake.repeats ? hint.split(",").map(Number) : []);
    return prose ? (row, hint) => prose(row, levelsIn(hint)) ?? texts(row) : texts;
  }
  const exact = idsByRow(fake.pattern, key, { taken, onWiden });
  const ids = schema.ignoreCase && fake.pattern.kind !== "sequence" ? distinctIgnoringCase(exact, taken) : exact;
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

export interface FillOptions {
  readonly key: RandomKey;
  readonly real?: readonly Pick<Column, "cells">[];
  /** Keeps fake values clear of the real ones of a table that is too large to hold in `real`. */
  readonly reserved?: {
    skipping(position: number, key: RandomKey, make: FakeMaker): FakeMaker;
    mayBeReal(position: number, cell: Cell): boolean;
  };
  /** Whether the columns that must be unique go unused. */
  readonly mayRepeat?: boolean;
  /** Extends a column's fake values to further hints. */
  extend?(fake: FakeColumn, key: RandomKey, make: FakeMaker): FakeMaker;
}

/** A `FakeMaker` that also takes the other cells of the row, by their position. */
export type RowFaker = (row: number, hint: string, cellOf: (position: number) => Cell) => Cell;

/** Puts the levels of the columns that free text goes with before its cluster. */
function withRelated(fake: FakeColumn, { columns }: FakeSpec, make: FakeMaker): RowFaker {
  const related = (fake.kind === "text" && fake.prose?.related) || [];
  if (related.length === 0) return make;
  const readers = related.map((own) => columns[own.column] && levelReader(own, columns[own.column].schema));
  return (row, hint, cellOf) => {
    const levels = related.map(({ column }, i) => readers[i]?.(cellOf(column)));
    return make(row, hint.startsWith(JSON_HINT) ? hint : [...levels, hint || -1].join());
  };
}

/** The fake values of each faked column, by its position. */
export function fakeMakers(
  spec: FakeSpec,
  { real, key, reserved, extend }: FillOptions,
  run: Pick<Run, "warn">,
): Map<number, RowFaker> {
  return new Map(
    spec.standIns.map((fake): [number, RowFaker] => {
      const column = spec.columns[fake.column];
      const options = { real: real?.[fake.column].cells, onWiden: () => warnOfWiderIds(column.name, run, spec.name) };
      const own = [...key, fake.kind, fake.column];
      const make = fakesByRow(fake, column, own, options);
      const skipping = reserved?.skipping(fake.column, own, make) ?? make;
      const [byNumber, numberOf] = [
        extend?.(fake, own, skipping) ?? skipping,
        numberingOf(spec.standIns, fake.column, key),
      ];
      return [
        fake.column,
        fake.repeats ? (row, hint) => byNumber(numberOf(row), hint) : withRelated(fake, spec, byNumber),
      ];
    }),
  );
}
