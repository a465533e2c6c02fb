/** The tables of a database, and the foreign keys between them. */

import { countCodes } from "../base/arrays.js";
import { indexKeys, indexRows, type KeyIndex, keysOf, NO_KEY } from "../constraints/keys.js";
import type { UniqueSpec } from "../constraints/kinds/unique.js";
import { areAlternatives, findParents, idColumns, type KeyType } from "../constraints/polymorphic.js";
import { conceal } from "../pii/placeholders.js";
import { keyName } from "../schema/foreign-keys.js";
import { concatTables, type Table } from "../table/table.js";
import type { TypedColumn, TypedTable } from "../table/typed.js";
import { Features, fitFeatures, ignoring } from "./features.js";

/** One table of a database. Rows are only ever added to it, after the real ones. */
export class Relation {
  /** The foreign keys of this table, and those that refer to it. */
  readonly toParents: Link[] = [];
  readonly fromChildren: Link[] = [];
  /** Present if the rows that share a parent by `link` are a history, in the order of the column `order` if it has one. */
  history?: { readonly link: Link; readonly order?: number; readonly evidence?: readonly string[] };
  #table: TypedTable;
  #index: KeyIndex;
  #features: Features | undefined;

  /** `primaryKey` holds positions of columns, or none. `unique` are the primary key and the other unique keys. */
  constructor(
    readonly name: string,
    public real: TypedTable,
    readonly primaryKey: readonly number[],
    readonly unique: UniqueSpec[] = [],
  ) {
    this.#table = real;
    this.#index = indexKeys(name, real, primaryKey);
  }

  /** The real rows and those added so far. */
  get table(): TypedTable {
    return this.#table;
  }

  get index(): KeyIndex {
    return this.#index;
  }

  /** The columns of those unique keys that cover all rows. */
  get uniqueSets(): number[][] {
    return this.unique.flatMap(({ columns, where }) => (where === undefined ? [columns] : []));
  }

  get features(): Features {
    if (this.#features) return this.#features;
    // Codecs of the real rows alone keep the layout of the vectors as rows are added.
    this.#features = new Features(fitFeatures(this.attributes(this.real)), this.attributes());
    return this.#features;
  }

  readonly isKey = (position: number): boolean =>
    this.primaryKey.includes(position) || this.toParents.some((link) => link.columns.includes(position));

  /** What rows of this table say about related ones: no keys, and of faked columns only nulls and frequent values. */
  attributes(rows = this.#table): TypedTable {
    return conceal(ignoring(rows, this.isKey));
  }

  /** Puts other cells in the place of the real ones, before any row is added. */
  replaceRows(real: TypedTable): void {
    this.real = real;
    this.#hold(real);
  }

  append(rows: Table): void {
    this.#hold(concatTables([this.#table, rows]) as TypedTable);
  }

  /** Puts other rows in the place of those added so far. */
  replaceAdded(rows: Table): void {
    this.#hold(concatTables([this.real, rows]) as TypedTable);
  }

  #hold(table: TypedTable): void {
    this.#table = table;
    this.#index = indexKeys(this.name, this.#table, this.primaryKey);
    this.#features = undefined;
    for (const link of [...this.toParents, ...this.fromChildren]) link.forget();
  }
}

/** How many children each parent should have: the same number, or what a column of the parent says. */
type Expectation = { readonly count: number } | { readonly column: number };

/** A foreign key, or one alternative of a polymorphic key. */
export class Link {
  #parentOf: Int32Array | undefined;
  #index: KeyIndex | undefined;

  constructor(
    readonly child: Relation,
    /** Positions in the child, in the order of `parentKey`, and then that of any type column. */
    readonly columns: readonly number[],
    readonly parent: Relation,
    readonly expected: Expectation | undefined,
    readonly type?: KeyType,
    /** The positions in the parent that it refers to: the primary key, or other unique columns. */
    readonly parentKey: readonly number[] = parent.primaryKey,
  ) {}

  get isToPrimaryKey(): boolean {
    return this.parentKey === this.parent.primaryKey;
  }

  /** The parent's rows by the key that it refers to. */
  get index(): KeyIndex {
    if (this.isToPrimaryKey) return this.parent.index;
    this.#index ??= indexRows(this.parentKey.map((position) => this.parent.table.columns[position]));
    return this.#index;
  }

  get #cells(): TypedColumn[] {
    return this.columns.map((position) => this.child.table.columns[position]);
  }

  /** The columns that match the parent's key. */
  get keyColumns(): TypedColumn[] {
    return idColumns(this.#cells, this.type);
  }

  /** The links of all types of a polymorphic key, or else this link alone. */
  get alternatives(): Link[] {
    return this.child.toParents.filter((other) => areAlternatives(this, other));
  }

  /** The position of the parent's column that holds the expected count, if one does. */
  get countColumn(): number | undefined {
    return this.expected && "column" in this.expected ? this.expected.column : undefined;
  }

  /** As `--expect` names it: `order.customer_id`. */
  get name(): string {
    const columns = this.#cells.map(({ name }) => name);
    return keyName(this.child.name, { columns, type: this.type && String(this.type.name) });
  }

  /** Each child's key, as the parent's index spells it. */
  keys(): (string | undefined)[] {
    return keysOf(this.keyColumns, this.index.asNumbers);
  }

  /** Each child's row in the parent table, or `NO_KEY` or `ORPHAN`. */
  get parentOf(): Int32Array {
    this.#parentOf ??= findParents(this.index, this.#cells, this.type);
    return this.#parentOf;
  }

  /** Each parent's number of children, among the first so many rows of the child table. */
  childCounts(rows = this.child.table.rowCount): Uint32Array {
    return countCodes(this.parentOf.subarray(0, rows), this.parent.table.rowCount);
  }

  /** 0 for each parent whose key is null, as one other than the primary key may be, so that no child can name it. */
  nameableParents(): Uint8Array {
    const nameable = new Uint8Array(this.parent.table.rowCount);
    for (const row of this.index.rows.values()) nameable[row] = 1;
    return nameable;
  }

  /** Whether the key alone is unique, so that a parent has one child at most. */
  get isOneToOne(): boolean {
    return this.child.uniqueSets.some((set) => set.every((position) => this.columns.includes(position)));
  }

  /** Whether some real row leaves the key null. */
  get isOptional(): boolean {
    return this.parentOf.subarray(0, this.child.real.rowCount).includes(NO_KEY);
  }

  forget(): void {
    this.#parentOf = undefined;
    this.#index = undefined;
  }
}
