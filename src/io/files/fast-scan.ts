/** Lets DuckDB parse a large file, so that only the rows of the training sample become JavaScript values. */

import type { DuckDBDataChunk, DuckDBResult } from "@duckdb/node-api";
import native from "@duckdb/node-bindings";
import { invalidData } from "../../base/error.js";
import { MOST_QUANTITIES } from "../../synthesizer/training-sample/column-counter.js";
import type { CodedBatch, Ordering } from "../../table/coded-batch.js";
import type { Cell } from "../../table/column.js";
import type { Table } from "../../table/table.js";
import { openInUtc } from "../duckdb.js";
import { TextVector } from "./text-vector.js";

export interface ScannedField {
  /** SQL for the value in its own type, and as text. */
  readonly value: string;
  readonly text: string;
  cellOf(text: string | null): Cell;
}

const MOST_CACHED = 2 ** 16;
/** With fewer distinct values in the first rows a column is probably categorical, and is not cast to numbers. */
const FEW_VALUES = 250;

/** A file's FROM clause, its columns, and its first rows. */
interface Scanned {
  readonly from: string;
  readonly fields: readonly ScannedField[];
  readonly head: Table;
}

function numberSql({ value, text }: ScannedField, plain: NonNullable<Ordering["plain"]>): string {
  const number =
    plain === "moment"
      ? `epoch_us(try_cast(${value} AS TIMESTAMP)) / 1000`
      : `try_cast(${plain === 0 ? value : `substring(${text}, ${plain + 1})`} AS DOUBLE)`;
  return `coalesce(${number}, 'NaN'::DOUBLE)`;
}

/** DuckDB parses the next chunk while the caller counts this one. An error surfaces when its chunk is awaited. */
async function* prefetched(result: DuckDBResult): AsyncGenerator<DuckDBDataChunk> {
  let coming = result.fetchChunk();
  try {
    for (let chunk = await coming; chunk?.rowCount; chunk = await coming) {
      coming = result.fetchChunk();
      coming.catch(() => undefined);
      yield chunk;
    }
  } finally {
    await coming.catch(() => undefined);
    result.closeSync();
  }
}

/** Yields the rows in the file's order. Any error of DuckDB's becomes "invalid_data". */
export async function* scanRows(
  { from, fields, head }: Scanned,
  measures: readonly (Ordering | undefined)[],
): AsyncGenerator<CodedBatch> {
  const selected = fields.map(({ text }) => text);
  const extras = fields.map((field, position) => {
    const [{ cells }, measure] = [head.columns[position], measures[position]];
    const plain = cells.length >= (measure?.isQuantity ? FEW_VALUES : head.rowCount / 2) ? measure?.plain : undefined;
    const isMeasured = plain !== undefined && measure?.isQuantity && cells.length > MOST_QUANTITIES;
    const needsHash = !isMeasured && cells.some((cell) => !TextVector.isInline(String(cell)));
    return {
      plain,
      numberAt: plain === undefined ? undefined : selected.push(numberSql(field, plain)) - 1,
      hashAt: needsHash ? selected.push(`hash(${field.value})`) - 1 : undefined,
      cache: new Map<Cell, number>(),
    };
  });
  // More threads mostly wait for each other, since the rows must come in order.
  const { connection, close } = await openInUtc(1, { enable_external_file_cache: "false" });
  try {
    for await (const { chunk, rowCount } of prefetched(await connection.stream(`SELECT ${selected} FROM ${from}`))) {
      const vectorAt = (index: number): native.Vector => native.data_chunk_get_vector(chunk, index);
      const eightBytesEach = (index: number): [ArrayBufferLike, number] => {
        const data = native.vector_get_data(vectorAt(index), 8 * rowCount);
        return [data.buffer, data.byteOffset];
      };
      const texts = fields.map((_, position) => new TextVector(vectorAt(position), rowCount));
      const cell = (position: number, row: number): Cell => fields[position].cellOf(texts[position].at(row));
      yield {
        rowCount,
        cell,
        keys(position, numbers) {
          const { hashAt } = extras[position];
          const hashes = hashAt === undefined ? undefined : new Int32Array(...eightBytesEach(hashAt), 2 * rowCount);
          return texts[position].keys(hashes, numbers);
        },
        numbers(position, { plain, read }) {
          const { numberAt, plain: selectedAs, cache: known } = extras[position];
          if (numberAt !== undefined && plain === selectedAs)
            return new Float64Array(...eightBytesEach(numberAt), rowCount);
          return new Float64Array(rowCount).map((_, row) => {
            const own = cell(position, row);
            const number = known.get(own) ?? read(own);
            if (known.size < MOST_CACHED) known.set(own, number);
            return number;
          });
        },
      };
    }
  } catch (error) {
    if (error instanceof TypeError || error instanceof RangeError) throw error;
    throw invalidData("DuckDB could not read the file", error);
  } finally {
    close();
  }
}
