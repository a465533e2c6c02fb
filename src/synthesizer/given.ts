/** Rows of which some cells are given, and the others are to be generated to fit. */

import { getOrInsert, indices } from "../base/arrays.js";
import { type Random, WeightedChoice } from "../base/random.js";
import type { Codec, Encoded } from "../codec/codec.js";
import { drawConditions } from "../codec/conditions.js";
import type { KnownCells } from "../diffusion/known.js";
import { type Cell, type Cells, cellAt, repeatCell } from "../table/column.js";
import { isPlaceholder, nullTest } from "../table/spelling.js";
import { fixedValuesOf } from "./fixed-values.js";
import { listValues, type TableModel } from "./table-model.js";

/** The exact cells that a row must have, by position. They replace the decoded ones, which are only close. */
export type GivenRow = (position: number) => Cell | undefined;

/** Sets the known cells of a case in a row of `known`, and may return the exact cells. */
// biome-ignore lint/suspicious/noConfusingVoidType: most callers have nothing to return
export type RevealCase = (which: number, known: KnownCells, row: number, random: Random) => GivenRow | void;

/** Combines several `reveal` functions. Where two give the same cell, the later one counts. */
export function revealAll(reveals: readonly (RevealCase | undefined)[]): RevealCase {
  return (...args) => {
    const rows = reveals.map((reveal) => reveal?.(...args) || undefined);
    return (position) => rows.findLast((given) => given?.(position) !== undefined)?.(position);
  };
}

/** Returns a function that adds a model's fixed values to a row's known cells, wherever `given` has none. */
export function fixedValueRevealer(model: TableModel) {
  const values = fixedValuesOf(model.spec.columns, model);
  if (values.size === 0) return undefined;
  const columns = model.spec.columns.map((_, at) =>
    values.has(at) ? repeatCell(values.get(at) as Cell, 1) : undefined,
  );
  let current: GivenRow | undefined;
  const fixed = new GivenCells(model, columns, { isOpen: (_, position) => current?.(position) !== undefined });
  return (given: GivenRow | undefined, known: KnownCells, row: number, random: Random): GivenRow => {
    current = given;
    if (model.diffusion.takesKnownCells) fixed.reveal(0, known, row, random);
    return (position) => (given?.(position) === undefined ? values.get(position) : given(position));
  };
}

interface Openings {
  /** The columns whose nulls are to be generated. In the others, null is given like any value. */
  readonly open?: ReadonlySet<number>;
  /** Whether what is generated in those columns must not be null again. */
  readonly mustFill?: boolean;
  /** Whether a null in one of those columns is given all the same. */
  isKept?(row: number, position: number): boolean;
  /** Further cells to be generated, whatever they hold now. */
  isOpen?(row: number, position: number): boolean;
}

type Reveal = (known: KnownCells, row: number, random: Random) => void;

export class GivenCells {
  readonly #parts: readonly (Encoded | undefined)[];
  /** For each column, 1 at the cells of its dictionary that are open. */
  readonly #isOpen: readonly (Uint8Array | undefined)[];
  /** For a column that a given one is relative to, as a latitude is to its town: 1 where it was drawn to fit. */
  readonly #isDrawn: readonly (Uint8Array | undefined)[];
  /** For each codec, the columns that it is encoded from. */
  readonly #sources: readonly (readonly number[])[];
  readonly #narrowed = new Map<string, Reveal>();

  /** Takes columns by their position in the model. One that is undefined is generated in every row. */
  constructor(
    private readonly model: TableModel,
    private readonly columns: readonly (Cells | undefined)[],
    private readonly openings: Openings = {},
  ) {
    const { spec } = model;
    const nullTests = spec.columns.map(({ schema }) => nullTest(schema));
    this.#isOpen = nullTests.map((isNull, position) => {
      const cells = columns[position]?.cells;
      return cells && Uint8Array.from(cells, (cell) => Number(openings.open?.has(position) === true && isNull(cell)));
    });
    const completed = drawConditions(
      model.codecs,
      columns,
      (row, position) => this.cell(row, position) === undefined,
      (position, cell) => !(this.#mustFill(position) && nullTests[position](cell)),
    );
    this.#parts = model.encode(completed.columns);
    this.#isDrawn = completed.isDrawn;
    this.#sources = model.codecs.map(({ columns: own }) => {
      const gap = spec.gaps?.[own[0] - spec.columns.length];
      return gap ? [gap.base, gap.derived] : own;
    });
  }

  cell(source: number, position: number): Cell | undefined {
    const column = this.columns[position];
    if (!column) return undefined;
    if (this.#isOpen[position]?.[column.codes[source]] && !this.openings.isKept?.(source, position)) return undefined;
    return this.openings.isOpen?.(source, position) ? undefined : cellAt(column, source);
  }

  /** Sets the cells that row `source` gives as known in a row of `known`. */
  readonly reveal = (source: number, known: KnownCells, row: number, random: Random): GivenRow => {
    const { codecs, diffusion } = this.model;
    for (const [unit, parts] of diffusion.layout.units.entries()) {
      const cells = this.#sources[unit].map((position) => this.cell(source, position));
      const { columns } = codecs[unit];
      const isDrawn = columns.some((position) => this.#isDrawn[position]?.[source]);
      if (!cells.includes(undefined)) {
        for (const part of parts) known.copy(row, part, this.#parts[part] as Encoded, source, random);
      } else if (columns.length > 1 && !(isDrawn && parts.length > 1)) {
        const key = JSON.stringify([unit, cells.map((cell) => cell !== undefined && [cell])]);
        getOrInsert(this.#narrowed, key, () => this.#narrow(codecs[unit], parts, cells))(known, row, random);
      } else if (this.#mustFill(columns[0])) {
        for (const part of parts) if (known.mayBePresent(row, part)) known.ruleOutNull(row, part);
      }
      for (const part of isDrawn ? parts : []) known.suggest(row, part, this.#parts[part] as Encoded, source, random);
    }
    return (position) => this.cell(source, position);
  };

  #mustFill(position: number): boolean {
    return this.openings.mustFill === true && this.openings.open?.has(position) === true;
  }

  /** For columns that share a codec: allows only the levels that agree with the given cells. */
  #narrow(codec: Codec, parts: readonly number[], cells: readonly (Cell | undefined)[]): Reveal {
    const { columns, weights } = listValues(codec);
    const tests = codec.columns.map((position, i) => {
      const isNull = nullTest(this.model.spec.columns[position].schema);
      const given = cells[i];
      if (given === undefined) return (cell: Cell) => !(this.#mustFill(position) && isNull(cell));
      return (cell: Cell) => (isNull(given) ? isNull(cell) : isPlaceholder(cell) || String(cell) === String(given));
    });
    const levels = indices(weights.length).filter((level) =>
      tests.every((agrees, i) => agrees(cellAt(columns[i], level))),
    );
    if (levels.length === 0 || levels.length === weights.length) return () => undefined;
    const encoded = codec.encode(columns);
    const [first] = encoded;
    if (parts.length === 1 && first.kind === "code") {
      const present = new Uint8Array(weights.length);
      for (const level of levels) present[first.codes[level]] = 1;
      return (known, row) => known.restrict(row, parts[0], present);
    }
    // Two parts cannot be limited one by one, so a level is picked by its share alone.
    const weighted = new WeightedChoice(Array.from(levels, (level) => weights[level]));
    return (known, row, random) => {
      const level = levels[weighted.draw(random)];
      for (const [i, part] of parts.entries()) known.copy(row, part, encoded[i], level, random);
    };
  }
}
