/** The rows of histories that are drawn so far, as columns, with the unique keys that they have taken. */

import { indices } from "../../base/arrays.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import { buildCells, cellAt, Dictionary, takeCells } from "../../table/column.js";
import { Table } from "../../table/table.js";
import type { TableRows } from "../synthesis/rows.js";
import { type HistoryRow, type Memory, originOf } from "./memory.js";
import { type HistorySpec, linkedColumns } from "./spec.js";

export class FinishedRows {
  count = 0;
  readonly #dictionaries: Dictionary[];
  readonly #codes: Uint32Array[];
  /** For each faked column that repeats, the row whose fake value each row has. */
  readonly #origins = new Map<number, Uint32Array>();
  /** The unique keys that could not be mended by moving a cell afterwards. */
  readonly #keys: { readonly columns: readonly number[]; readonly taken: Set<string> }[];

  /** The rows below `realRows` stay as they are, and keep their keys. No cell of the rows after them moves afterwards. */
  constructor(
    private readonly rows: TableRows,
    private readonly model: TableModel,
    memory: Memory,
    realRows: number,
  ) {
    const { unique, filled } = rows.spec;
    const history = rows.spec.history as HistorySpec;
    this.#dictionaries = rows.columns.map(() => new Dictionary());
    this.#codes = rows.columns.map((column, at) =>
      column.codes.map((code, row) => (row < realRows ? this.#dictionaries[at].codeOf(column.cells[code]) : 0)),
    );
    for (const { column } of history.repeats) if (model.isFaked(column)) this.#origins.set(column, indices(rows.count));
    const linked = linkedColumns(history);
    const isKnown = (at: number): boolean => filled.includes(at) || !model.isFaked(at);
    const isFinal = (at: number): boolean => linked.includes(at) || (realRows > 0 && !filled.includes(at));
    this.#keys = unique
      .filter((columns) => columns.some(isFinal) && columns.every(isKnown))
      .map((columns) => ({ columns, taken: new Set() }));
    for (let row = 0; row < (this.#keys.length > 0 ? realRows : 0); row++)
      for (const [taken, key] of this.#keysOf(memory.rowOf(rows.columns.map((column) => cellAt(column, row)))))
        taken.add(key);
  }

  /** Whether the rows of different histories could have the same key. */
  get hasSharedKeys(): boolean {
    const entity = this.rows.spec.links[0].columns;
    return this.#keys.some(({ columns }) => !entity.every((at) => columns.includes(at)));
  }

  #keysOf({ meanings }: HistoryRow): [Set<string>, string][] {
    return this.#keys.flatMap(({ columns, taken }): [Set<string>, string][] =>
      columns.some((at) => meanings[at] === null) ? [] : [[taken, columns.map((at) => meanings[at]).join("\0")]],
    );
  }

  repeatsKey(row: HistoryRow): boolean {
    return this.#keysOf(row).some(([taken, key]) => taken.has(key));
  }

  add(number: number, row: HistoryRow): void {
    for (let at = 0; at < row.cells.length; at++)
      this.#codes[at][number] = this.#dictionaries[at].codeOf(row.cells[at]);
    for (const [at, origins] of this.#origins) origins[number] = originOf(row.meanings[at]) ?? number;
    for (const [taken, key] of this.#keysOf(row)) taken.add(key);
    this.count++;
  }

  /** Takes back a row that will be drawn again. */
  remove(row: HistoryRow): void {
    for (const [taken, key] of this.#keysOf(row)) taken.delete(key);
    this.count--;
  }

  /** All rows. `fake` replaces their placeholders, and a row that repeats one then gets the same value. */
  async table(fake: (table: Table) => Promise<Table>): Promise<Table> {
    const { columns, dialect } = this.model.spec;
    const { count } = this.rows;
    const drawn = columns.map((column, at) => {
      const own = { cells: this.#dictionaries[at].cells, codes: this.#codes[at] };
      return { ...column, ...buildCells(count, (row) => cellAt(own, row)) };
    });
    const faked = (await fake(new Table(drawn, dialect, count))).columns;
    const repeated = faked.map((column, at) => {
      const origins = this.#origins.get(at);
      return origins ? { ...column, ...takeCells(column, origins) } : column;
    });
    return new Table(repeated, dialect, count);
  }
}
