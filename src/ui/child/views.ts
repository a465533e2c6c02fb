/** Tables as the page shows them: their first rows, and a chart of each column beside that of the source. */

import { readFile } from "node:fs/promises";
import { deserialize, serialize } from "node:v8";
import { writeResult } from "../../api/pipeline/write.js";
import { getOrInsert, indices, rowsWhere } from "../../base/arrays.js";
import { Random } from "../../base/random.js";
import { applySchema } from "../../pii/profile.js";
import { type Column, cellAt, repeatCell, takeCells } from "../../table/column.js";
import { nullTest } from "../../table/spelling.js";
import { concatTables, copyRows, Table } from "../../table/table.js";
import type { TypedColumn, TypedTable } from "../../table/typed.js";
import { charter } from "../charts.js";
import type { ColumnView, ShownCell, TableView } from "../protocol.js";

export const SHOWN_ROWS = 50;
const LONGEST_CELL = 300;
/** What the charts of one table count at most. */
const [CHARTED_ROWS, CHARTED_CELLS] = [50_000, 1_000_000];

/** A uniform random sample of the rows of a table's batches, in their order, and small enough to chart. */
export class ChartSample {
  readonly #random = new Random("charts");
  #share = 1;
  #batches: Table[] = [];
  #held = 0;

  add(batch: Table): void {
    const most = Math.min(CHARTED_ROWS, CHARTED_CELLS / batch.columns.length);
    const thin = (table: Table, share: number): Table =>
      share === 1
        ? table
        : copyRows(
            table,
            indices(table.rowCount).filter(() => this.#random.uniform() < share),
          );
    const kept = thin(batch, this.#share);
    this.#batches.push(kept);
    this.#held += kept.rowCount;
    if (this.#held <= most) return;
    const share = most / 2 / this.#held;
    this.#batches = this.#batches.map((each) => thin(each, share));
    this.#held *= share;
    this.#share *= share;
  }

  get table(): Table {
    return concatTables(this.#batches);
  }
}

function shownCell(column: Column, row: number): ShownCell {
  const cell = cellAt(column, row);
  if (typeof cell === "number" && !Number.isFinite(cell)) return String(cell);
  return typeof cell === "string" && cell.length > LONGEST_CELL ? `${cell.slice(0, LONGEST_CELL)}…` : cell;
}

export function firstRows({ columns, rowCount }: Table, most = SHOWN_ROWS): ShownCell[][] {
  return Array.from({ length: Math.min(most, rowCount) }, (_, row) => columns.map((column) => shownCell(column, row)));
}

/** What is shown and stored in place of a secret. */
const MASK = "***";

export function masked<Each extends Column>(column: Each): Each {
  return { ...column, ...repeatCell(MASK, column.codes.length) };
}

interface StoredBaseline {
  origin: "real" | "model";
  tables: Map<string, readonly TypedColumn[]>;
}

/** The rows of a source that generated rows are charted beside. */
export class Baseline {
  readonly #charters = new Map<TypedColumn, ReturnType<typeof charter>>();

  private constructor(private readonly stored: StoredBaseline) {}

  static of(origin: StoredBaseline["origin"], tables: ReadonlyMap<string, TypedTable>): Baseline {
    const sampled = [...tables].map(([name, table]) => {
      const sample = new ChartSample();
      sample.add(table);
      const columns = (sample.table as TypedTable).columns.map(({ privacy, ...column }) => column);
      return [name, columns] as const;
    });
    return new Baseline({ origin, tables: new Map(sampled) });
  }

  static async read(path: string): Promise<Baseline> {
    return new Baseline(deserialize(await readFile(path)) as StoredBaseline);
  }

  async write(path: string): Promise<void> {
    await writeResult(path, [], async () => this.stored, serialize);
  }

  get origin(): StoredBaseline["origin"] {
    return this.stored.origin;
  }

  /** The cells that are not null, which filled cells are to be compared with. */
  get known(): Baseline {
    const knownOf = (column: TypedColumn): TypedColumn => {
      const isNull = nullTest(column.schema);
      const rows = rowsWhere(column.codes.length, (row) => !isNull(cellAt(column, row)));
      return { ...column, ...takeCells(column, rows) };
    };
    const tables = [...this.stored.tables].map(([name, columns]) => [name, columns.map(knownOf)] as const);
    return new Baseline({ ...this.stored, tables: new Map(tables) });
  }

  #viewOf(real: TypedColumn, generated?: Column): ColumnView {
    const chart = getOrInsert(this.#charters, real, () => charter(real));
    return { name: real.name, type: real.schema.type, chart: chart(generated) };
  }

  /** A single table may go by any name. */
  #columnsOf(name: string): readonly TypedColumn[] {
    const { tables } = this.stored;
    return tables.get(name) ?? (tables.size === 1 ? [...tables.values()][0] : []);
  }

  ownCharts(name: string): ColumnView[] {
    return this.#columnsOf(name).map((column) => this.#viewOf(column));
  }

  /** A column that the source lacks, such as that of `--mark`, is charted beside itself. */
  charts(name: string, generated: readonly Column[]): ColumnView[] {
    const unmatched = [...this.#columnsOf(name)];
    return generated.map((column) => {
      const at = unmatched.findIndex((real) => real.name === column.name);
      if (at >= 0) return this.#viewOf(unmatched.splice(at, 1)[0], column);
      const [own] = applySchema(new Table([column])).columns;
      return { name: own.name, type: own.schema.type, chart: charter(own)(column) };
    });
  }

  view(name: string, table: Table): TableView {
    return { name, rowCount: table.rowCount, columns: this.charts(name, table.columns), rows: firstRows(table) };
  }
}

export async function writeDetails(path: string, details: object): Promise<void> {
  await writeResult(path, [], async () => details, JSON.stringify);
}
