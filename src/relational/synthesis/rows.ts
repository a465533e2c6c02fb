/** The rows of one table, real or generated, with their hidden columns and their parents. */
import { countCodes } from "../../base/arrays.js";
import { buildCells, type Cell, type Cells, type Storage } from "../../table/column.js";
import { Table, takeRows } from "../../table/table.js";
import type { TypedColumn, TypedTable } from "../../table/typed.js";
import { Features } from "../features.js";
import type { RelationSpec } from "./spec.js";

export class TableRows {
  /** For each key that is filled in so far: each row's parent, or `NO_KEY`, or in real rows `ORPHAN`. */
  parents: Int32Array[] = [];
  /** Each row's place among its siblings, from 0. Siblings are the rows that share the parent of the first key. */
  places: Uint32Array = new Uint32Array();
  /** The columns whose cells the user gave, which stay as they are. */
  given: ReadonlySet<number> = new Set();
  #table: TypedTable;
  #features: Features | undefined;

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

  get features(): Features {
    this.#features ??= new Features(this.spec.traits, this.#table);
    return this.#features;
  }

  /** The positions of the early keys, whose parent tables are generated before this one. They precede the late keys. */
  get earlyLinks(): number[] {
    return [...this.spec.links.keys()].filter((link) => this.spec.links[link].parent < this.index);
  }

  replace(table: Table): void {
    this.#table = table as TypedTable;
    this.#features = undefined;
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
