/** Reading a table of any size for a job, with the types of its columns. */
import { RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import { applySchema, type InferenceOptions } from "../pii/profile.js";
import type { Cell } from "../table/column.js";
import type { Source } from "../table/stream.js";
import { concatTables, type Table } from "../table/table.js";
import type { TrainingSample } from "../table/training-sample.js";
import { presentCells, type TypedColumn, type TypedTable, withSchemas } from "../table/typed.js";
import { type Data, loadRows } from "./data.js";
import type { SchemaOptions, TrainingOptions } from "./options.js";

/** Doubtful guesses become warnings. */
export function inferenceOptions({ minCount, label }: SchemaOptions & { label?: string }, run: Run): InferenceOptions {
  return { minCount, label, onDoubt: (doubt) => run.warn(doubt) };
}

/** Real cells are never changed, so two that differ only in spaces or in how accents are stored stay two categories. */
function warnOfLookalikes(column: TypedColumn, run: Run): void {
  const seen = new Map<string, Cell>();
  for (const cell of presentCells(column)) {
    if (typeof cell !== "string") continue;
    const look = cell.normalize().replace(/\s+/g, " ").trim();
    if (seen.has(look)) {
      const both = `${quote(seen.get(look))} and ${quote(cell)}`;
      run.warn(`column ${quote(column.name)} has both ${both}, which count as two; spell them alike if they are one`);
      return;
    }
    seen.set(look, cell);
  }
}

/** A table, or the excerpt of a large one, with the rules that its schema declares. */
export type DeclaredTable = TypedTable & { readonly rules?: readonly string[]; readonly excerpt?: TrainingSample };

export interface ReadTable extends DeclaredTable {
  /** The rows of the whole table. */
  readonly allRows: number;
  readonly source: Source;
}

/** An error about a cell of an excerpt, with the row that the cell has in the whole table. */
function renumbered(error: unknown, excerpt: TrainingSample | undefined): unknown {
  if (!excerpt || !(error instanceof RelddpmError)) return error;
  const whole = (row: string): string => String(excerpt.rowNumbers[Number(row) - 1] + 1);
  return new RelddpmError(error.code, error.message.replace(/(?<=, but row )\d+(?= holds)/, whole));
}

/** Reads a table, or an excerpt if it is large, and settles the types of its columns. */
export async function readTyped(
  data: Data,
  options: SchemaOptions & Pick<TrainingOptions, "trainRows"> & { label?: string },
  run: Run,
): Promise<ReadTable> {
  const { trainRows: rows, label, minCount } = options;
  const { table: real, declaration, excerpt, source } = await loadRows(data, options, run, { rows, label, minCount });
  let table: TypedTable;
  try {
    table = applySchema(real, declaration, undefined, inferenceOptions(options, run));
  } catch (error) {
    throw renumbered(error, excerpt);
  }
  for (const column of table.columns) if (column.schema.type === "category") warnOfLookalikes(column, run);
  const allRows = excerpt?.rowCount ?? table.rowCount;
  return Object.assign(table, { rules: declaration?.rules, excerpt, source, allRows });
}

/** Rows that pass through a job are gathered into batches of about this many cells. */
const PASSING_CELLS = 2 ** 20;

/** Every row of a table that was read, batch by batch, under the column types of `typed`. */
export async function* passRows(read: ReadTable, typed: TypedTable, run: Run): AsyncGenerator<TypedTable> {
  if (!read.excerpt) return yield typed;
  const schemas = typed.columns.map(({ schema }) => schema);
  const batchRows = Math.min(read.rowCount, Math.ceil(PASSING_CELLS / schemas.length));
  const changed = (): RelddpmError =>
    new RelddpmError(
      "cannot_read",
      `cannot read ${read.source.description}: its rows changed while it was read; try again when nothing writes to it`,
    );
  const held: Table[] = [];
  let [seen, passed] = [0, 0];
  for await (const batch of read.source.batches(run, batchRows)) {
    seen += batch.rowCount;
    if (batch.columns.length !== schemas.length || seen > read.allRows) throw changed();
    held.push(batch);
    if (seen - passed < batchRows) continue;
    passed = seen;
    yield withSchemas(concatTables(held.splice(0)), schemas);
  }
  if (seen < read.allRows) throw changed();
  if (seen > passed) yield withSchemas(concatTables(held), schemas);
}
