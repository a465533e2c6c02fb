/** The key cells of the rows that are being added to a table. */

import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Grouping } from "../constraints/grouping.js";
import { groupTuples, lookUp, ORPHAN } from "../constraints/keys.js";
import { fitIdPattern, idMaker } from "../pii/identifier.js";
import { warnOfWiderIds } from "../pii/placeholders.js";
import { buildCells, type Cell, cellAt } from "../table/column.js";
import { Table } from "../table/table.js";
import { presentCells, type TypedColumn } from "../table/typed.js";
import { fitKeySpelling, keySpeller } from "./key-spelling.js";
import type { Link, Relation } from "./relation.js";

/** Makes values that a column does not hold yet, and that no key into it names either. */
function freshCells(relation: Relation, position: number, key: RandomKey, run: Run): () => Cell {
  const column = relation.table.columns[position];
  const place = relation.primaryKey.indexOf(position);
  const spell = keySpeller(fitKeySpelling(column, relation.index.asNumbers[place]));
  const named = relation.fromChildren.flatMap((link) => presentCells(link.keyColumns[place]).map(spell));
  const cells = presentCells(column);
  const taken = new Set([...cells, ...named].map(String));
  return idMaker(fitIdPattern(cells), key, { taken, onWiden: () => warnOfWiderIds(column.name, run) });
}

export class NewKeys {
  readonly relation: Relation;
  #count: number;
  /** The cells of the columns that are settled, by position. */
  readonly #cells = new Map<number, Cell[]>();

  constructor(relation: Relation, count: number) {
    this.relation = relation;
    this.#count = count;
  }

  get count(): number {
    return this.#count;
  }

  has(position: number): boolean {
    return this.#cells.has(position);
  }

  #column(position: number): TypedColumn {
    const cells = this.#cells.get(position) ?? [];
    return { ...this.relation.table.columns[position], ...buildCells(this.#count, (row) => cells[row]) };
  }

  /** Settles a column, unless it is settled, to cells from another table's key. Undefined stands for null. */
  set(position: number, asNumber: boolean, cellOf: (row: number) => Cell | undefined): void {
    if (this.has(position)) return;
    const spell = keySpeller(fitKeySpelling(this.relation.table.columns[position], asNumber));
    this.#cells.set(
      position,
      Array.from({ length: this.#count }, (_, row) => spell(cellOf(row))),
    );
  }

  /** Points each row at a parent's row. `ORPHAN` points at a parent that is yet to be made, under a fresh key. */
  point(link: Link, parents: ArrayLike<number>, key: RandomKey, run: Run): void {
    const { primaryKey, table, index } = link.parent;
    for (const [i, position] of link.columns.entries()) {
      let fresh: (() => Cell) | undefined;
      this.set(position, index.asNumbers[i], (row) => {
        if (parents[row] !== ORPHAN)
          return parents[row] < 0 ? undefined : cellAt(table.columns[primaryKey[i]], parents[row]);
        fresh ??= freshCells(link.parent, primaryKey[i], key, run);
        return fresh();
      });
    }
  }

  /** For a link whose columns are settled: the parent of each row of the table, and then of each new row. */
  parentsOf(link: Link): Int32Array {
    const columns = link.columns.map((position) => this.#column(position));
    return Int32Array.from([...link.parentOf, ...lookUp(link.parent.index, columns)]);
  }

  /** Groups the rows of the table and then the new rows by their cells in some settled columns. */
  groupBy(positions: readonly number[]): Grouping {
    const sides = [positions.map((at) => this.relation.table.columns[at]), positions.map((at) => this.#column(at))];
    return groupTuples(sides, this.relation.table.rowCount + this.#count);
  }

  /** Numbers the new rows and a link's parents by their cells in those columns of the link that are settled. */
  scopesOf(link: Link): { ofRow: Int32Array; ofParent: Int32Array } | undefined {
    const shared = [...link.columns.keys()].filter((i) => this.has(link.columns[i]));
    if (shared.length === 0) return undefined;
    const { table, primaryKey } = link.parent;
    const sides = [shared.map((i) => this.#column(link.columns[i])), shared.map((i) => table.columns[primaryKey[i]])];
    const { groupOf } = groupTuples(sides, this.#count + table.rowCount);
    return { ofRow: groupOf.subarray(0, this.#count), ofParent: groupOf.subarray(this.#count) };
  }

  keep(rows: readonly number[]): void {
    for (const [position, cells] of this.#cells)
      this.#cells.set(
        position,
        rows.map((row) => cells[row]),
      );
    this.#count = rows.length;
  }

  /** Settles the rest of the primary key: fresh ids, or for a counter within a parent, its first unused values. */
  finishPrimaryKey(key: RandomKey, run: Run): void {
    const { primaryKey, table } = this.relation;
    for (const position of primaryKey.filter((at) => !this.has(at))) {
      const column = table.columns[position];
      const fresh = freshCells(this.relation, position, [...key, position], run);
      const others = primaryKey.filter((at) => this.has(at));
      const values = presentCells(column).sort((a, b) => String(a).localeCompare(String(b), "en", { numeric: true }));
      const repeats = primaryKey.length > 1 && values.length < table.rowCount;
      const { groupOf, size } = this.groupBy(others);
      const used = new Set(
        Array.from(column.codes, (code, row) => (repeats ? `${groupOf[row]} ${column.cells[code]}` : "")),
      );
      const cursors = new Uint32Array(size);
      const firstUnused = (group: number): Cell => {
        for (;;) {
          values[cursors[group]] ??= fresh();
          const value = values[cursors[group]++];
          if (!used.has(`${group} ${value}`)) return value;
        }
      };
      const cells = Array.from({ length: this.#count }, (_, row) =>
        repeats ? firstUnused(groupOf[table.rowCount + row]) : fresh(),
      );
      this.#cells.set(position, cells);
    }
  }

  /** Generated rows, with the settled columns put in. */
  applyTo(rows: Table): Table {
    return new Table(
      rows.columns.map((column, position) => (this.has(position) ? this.#column(position) : column)),
      rows.dialect,
    );
  }
}
