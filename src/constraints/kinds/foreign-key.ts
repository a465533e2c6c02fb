/** Columns that name a row of another table. `relational/` enforces a foreign key by writing it from the chosen parent. */

import { rowsWhere } from "../../base/arrays.js";
import type { Heading } from "../../expression/bind.js";
import { plainName, sqlString } from "../../table/sql-quoting.js";
import type { TypedColumn } from "../../table/typed.js";
import type { Block, Constraint } from "../constraint.js";
import { cacheByColumns, tableIn } from "../constraint.js";
import { indexRows, ORPHAN } from "../keys.js";
import { findParents, type KeyType } from "../polymorphic.js";

/** A table's name, and the positions of some of its columns. */
export interface KeyColumns {
  readonly table: string;
  readonly columns: readonly number[];
}

export class ForeignKey implements Constraint {
  readonly kind = "foreign key";
  readonly found = false;
  readonly isPerRow = false;
  readonly table: string;
  readonly columns: readonly number[];
  readonly text: string;
  readonly #index = cacheByColumns(indexRows);
  readonly #parents = cacheByColumns((both) =>
    findParents(this.#index(both.slice(this.columns.length)), both.slice(0, this.columns.length), this.type),
  );

  constructor(
    { table, columns }: KeyColumns,
    readonly parent: KeyColumns,
    headings: readonly Heading[],
    readonly type?: KeyType,
  ) {
    this.table = table;
    this.columns = columns;
    const names = columns.map((position) => plainName(headings[position].name));
    const where = type ? ` WHERE ${names.pop()} = ${sqlString(String(type.name))}` : "";
    this.text = `FOREIGN KEY (${names.join(", ")}) REFERENCES ${plainName(parent.table)}${where}`;
  }

  /** Each row's row in the parent table by the cells as they are written, or `NO_KEY` or `ORPHAN`. */
  parentsIn(block: Block): Int32Array {
    return this.#parents(
      [this, this.parent].flatMap(({ table, columns }) => columns.map((at) => tableIn(block, table).columns[at])),
    );
  }

  async violations(block: Block): Promise<number[]> {
    const parentOf = this.parentsIn(block);
    return [...rowsWhere(parentOf.length, (row) => parentOf[row] === ORPHAN)];
  }
}

/** A column of the parent or grandparent that one or two foreign keys lead to. */
export interface AncestorColumn {
  readonly path: readonly ForeignKey[];
  readonly column: number;
}

/** A column of another table, with each row's row in that table, which is negative where a key is null. */
export interface Joined {
  readonly column: TypedColumn;
  readonly rowOf: Int32Array;
}

/** Each row's row at the end of some keys, or a negative number. */
export function followKeys(path: readonly Int32Array[]): Int32Array {
  return path.reduce((rows, parentOf) => rows.map((row) => parentOf[row] ?? -1));
}

export function joinAncestor(block: Block, { path, column }: AncestorColumn): Joined {
  return {
    column: tableIn(block, path[path.length - 1].parent.table).columns[column],
    rowOf: followKeys(path.map((key) => key.parentsIn(block))),
  };
}
