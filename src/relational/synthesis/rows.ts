/** The rows of one table, real or generated, with their hidden columns and their parents. */
import { countCodes } from "../../base/arrays.js";
import type { Grouping } from "../../constraints/grouping.js";
import { buildCells, type Cell, type Cells, type Storage } from "../../table/column.js";
import { Table, takeRows } from "../../table/table.js";
import type { TypedColumn, TypedTable } from "../../table/typed.js";
import { Traits } from "../attributes.js";
import type { RelationSpec } from "./spec.js";

const BAND_COUNTS = [6, 32];

/** A grouping by a part of a column. The last group holds the values that real rows do not have. */
export interface TraitGrouping extends Grouping {
  readonly column: number;
  readonly isBand: boolean;
}

export class TableRows {
  /** For each key that is filled in so far: each row's parent, or `NO_KEY`, or in real rows `ORPHAN`. */
  parents: Int32Array[] = [];
  /** Each row's place among its siblings, from 0. */
  places: Uint32Array = new Uint32Array();
  /** The columns whose cells the user gave, which stay as they are. */
  given: ReadonlySet<number> = new Set();
  #table: TypedTable;
  #traits: Traits | undefined;
  #groupings: TraitGrouping[] | undefined;

  /** `index` is the table's position in the order of generation. */
  constructor(
    readonly spec: RelationSpec,
    readonly index: number,
    table: Table,
  ) {
    this.#table = table as TypedTable;
  }

  /** Rows whose cells are all null. */
  static blank(spec: RelationSpec, index: number, count: number): TableRows {
    const nulls = { cells: [null], codes: new Uint32Array(count) };
    const columns = spec.columns.map((column) => ({ ...column, ...nulls }));
    return new TableRows(spec, index, new Table(columns, spec.dialect, count));
  }

  get count(): number {
    return this.#table.rowCount;
  }

  get table(): TypedTable {
    return this.#table;
  }

  get columns(): readonly TypedColumn[] {
    return this.#table.columns;
  }

  get traits(): Traits {
    this.#traits ??= new Traits(this.spec.traits, this.#table);
    return this.#traits;
  }

  get groupings(): readonly TraitGrouping[] {
    this.#groupings ??= this.traits.parts.flatMap(({ encoded, size, column }): TraitGrouping[] => {
      if (encoded.kind === "code") {
        return [
          { column, isBand: false, size: size + 1, groupOf: encoded.codes.map((code) => (code < 0 ? size : code)) },
        ];
      }
      return BAND_COUNTS.map((bands) => {
        const bandOf = (low: number, row: number): number =>
          Math.min(bands - 1, Math.floor((bands * (low + encoded.high[row])) / 2));
        return { column, isBand: true, size: bands, groupOf: Int32Array.from(encoded.low, bandOf) };
      });
    });
    return this.#groupings;
  }

  /** The positions of the keys whose parents come before the table. They come before the others, too. */
  get earlyLinks(): number[] {
    return [...this.spec.links.keys()].filter((link) => this.spec.links[link].parent < this.index);
  }

  replace(table: Table): void {
    this.#table = table as TypedTable;
    this.#traits = this.#groupings = undefined;
  }

  setCells(position: number, { cells, codes, storage }: Cells & { storage?: Storage }): void {
    const own = this.columns[position];
    const columns = this.columns.with(position, { ...own, cells, codes, storage: storage ?? own.storage });
    this.replace(new Table(columns, this.#table.dialect, this.count));
  }

  fill(position: number, cellOf: (row: number) => Cell): void {
    this.setCells(position, buildCells(this.count, cellOf));
  }

  /** Only rows that have no children yet can be left out. */
  keep(rows: ArrayLike<number>): void {
    this.parents = this.parents.map((parentOf) => Int32Array.from(rows, (row) => parentOf[row]));
    this.places = Uint32Array.from(rows, (row) => this.places[row]);
    this.replace(takeRows(this.#table, rows));
  }

  /** Each row's number of siblings, itself included. */
  familySizes(): Uint32Array {
    const [family] = this.parents;
    const sizes = countCodes(family, family.reduce((most, parent) => Math.max(most, parent), 0) + 1);
    return Uint32Array.from(family, (parent) => sizes[parent] ?? 1);
  }
}

/** The tables of a database in their order of generation, as far as they exist. */
export type Tables = readonly TableRows[];

/** Numbers the children of each parent from 0, taking rows in some order. */
export function placesAmong(parentOf: Int32Array, order: Iterable<number> = parentOf.keys()): Uint32Array {
  const taken = new Uint32Array(parentOf.reduce((most, parent) => Math.max(most, parent), 0) + 1);
  const places = new Uint32Array(parentOf.length);
  for (const row of order) if (parentOf[row] >= 0) places[row] = taken[parentOf[row]]++;
  return places;
}
