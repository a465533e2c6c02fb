/** The key cells of the rows that are being added to a table. */

import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Grouping } from "../constraints/grouping.js";
import { groupTuples, ORPHAN } from "../constraints/keys.js";
import { findParents, idsOf } from "../constraints/polymorphic.js";
import { fitIdPattern, idMaker } from "../pii/identifier.js";
import { warnOfWiderIds } from "../pii/placeholders.js";
import { buildCells, type Cell, cellAt, takeCells } from "../table/column.js";
import { Table } from "../table/table.js";
import { presentCells, type TypedColumn } from "../table/typed.js";
import { fitKeySpelling, fitLinkSpellings, keySpeller } from "./key-spelling.js";
import { type Scopes, scopesBy } from "./pairing.js";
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
  /** The columns that are filled in so far, by position. */
  readonly #columns = new Map<number, TypedColumn>();

  constructor(
    readonly relation: Relation,
    public count: number,
  ) {}

  has(positions: readonly number[]): boolean {
    return positions.every((position) => this.#columns.has(position));
  }

  #columnsAt(positions: readonly number[]): TypedColumn[] {
    return positions.map((position) => this.#columns.get(position) as TypedColumn);
  }

  #fill(position: number, cellOf: (row: number) => Cell): void {
    this.#columns.set(position, { ...this.relation.table.columns[position], ...buildCells(this.count, cellOf) });
  }

  /** Fills in a column with cells of another table's key, unless it is filled already. Undefined stands for null. */
  set(position: number, asNumber: boolean, cellOf: (row: number) => Cell | undefined): void {
    if (this.#columns.has(position)) return;
    const spell = keySpeller(fitKeySpelling(this.relation.table.columns[position], asNumber));
    this.#fill(position, (row) => spell(cellOf(row)));
  }

  /**
   * Points each row at a parent's row. `ORPHAN` points at a parent that is yet to be made, under a fresh key.
   * Each alternative of a polymorphic key adds its rows to those of the others.
   */
  point(link: Link, parents: ArrayLike<number>, key: RandomKey, run: Run): void {
    const [{ table }, { parentKey }] = [link.parent, link];
    const spellings = fitLinkSpellings(link);
    for (const [i, position] of link.columns.entries()) {
      const [before, spell] = [this.#columns.get(position), keySpeller(spellings[i])];
      if (before && !link.type) continue;
      let fresh: (() => Cell) | undefined;
      this.#fill(position, (row) => {
        if (parents[row] < 0 && parents[row] !== ORPHAN) return before ? cellAt(before, row) : spell(undefined);
        if (link.type && i === parentKey.length) return link.type.name;
        if (parents[row] >= 0) return spell(cellAt(table.columns[parentKey[i]], parents[row]));
        fresh ??= freshCells(link.parent, parentKey[i], key, run);
        return spell(fresh());
      });
    }
  }

  /** For a link whose columns are filled in: the parent of each row of the table, and then of each new row. */
  parentsOf(link: Link): Int32Array {
    return Int32Array.from([...link.parentOf, ...findParents(link.index, this.#columnsAt(link.columns), link.type)]);
  }

  /** Groups the rows of the table and then the new rows by their cells in some columns that are filled in. */
  groupBy(positions: readonly number[]): Grouping {
    const sides = [positions.map((at) => this.relation.table.columns[at]), this.#columnsAt(positions)];
    return groupTuples(sides, this.relation.table.rowCount + this.count);
  }

  /** The scopes of the new rows and a link's parents, by those columns of the link that are filled in already. */
  scopesOf(link: Link): Scopes | undefined {
    const [columns, { parent }] = [idsOf(link), link];
    const shared = columns.filter((position) => this.#columns.has(position));
    const theirs = shared.map((position) => parent.table.columns[link.parentKey[columns.indexOf(position)]]);
    return scopesBy(this.#columnsAt(shared), theirs);
  }

  keep(rows: readonly number[]): void {
    for (const [position, column] of this.#columns)
      this.#columns.set(position, { ...column, ...takeCells(column, rows) });
    this.count = rows.length;
  }

  /** Fills in the rest of the primary key: fresh ids, or for a counter within a parent, its first unused values. */
  finishPrimaryKey(key: RandomKey, run: Run): void {
    const { primaryKey, table } = this.relation;
    for (const position of primaryKey.filter((at) => !this.#columns.has(at))) {
      const column = table.columns[position];
      const fresh = freshCells(this.relation, position, [...key, position], run);
      const others = primaryKey.filter((at) => this.#columns.has(at));
      const values = presentCells(column).sort((a, b) => String(a).localeCompare(String(b), "en", { numeric: true }));
      const repeats = primaryKey.length > 1 && values.length < table.rowCount;
      const { groupOf, size } = this.groupBy(others);
      const used = new Set(
        Array.from(repeats ? column.codes : [], (code, row) => `${groupOf[row]} ${column.cells[code]}`),
      );
      const cursors = new Uint32Array(size);
      const firstUnused = (group: number): Cell => {
        for (;;) {
          values[cursors[group]] ??= fresh();
          const value = values[cursors[group]++];
          if (!used.has(`${group} ${value}`)) return value;
        }
      };
      this.#fill(position, (row) => (repeats ? firstUnused(groupOf[table.rowCount + row]) : fresh()));
    }
  }

  /** Generated rows, with the key columns put in. */
  applyTo(rows: Table): Table {
    const columns = rows.columns.map((column, position) => this.#columns.get(position) ?? column);
    return new Table(columns, rows.dialect);
  }
}
