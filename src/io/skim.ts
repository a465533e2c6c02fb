/** Lets DuckDB parse and hash a large file, so that only the rows of its excerpt become JavaScript values. */
import { availableParallelism } from "node:os";
import type { DuckDBConnection, DuckDBDataChunk } from "@duckdb/node-api";
import type { Run } from "../base/run.js";
import type { Cell } from "../table/column.js";
import { openDuckDb } from "../table/duckdb.js";
import type { Measure } from "../table/excerpt/measure.js";
import type { Stretch } from "../table/excerpt/stretch.js";
import { selectRows } from "./duckdb.js";
import { invalidData } from "./faults.js";

export interface SkimmedField {
  /** SQL for the value in its own type, and as text. */
  readonly value: string;
  readonly text: string;
  cellOf(text: string | null): Cell;
}

/** Each thread holds buffers of its own, and more would outrun the one thread that counts. */
const MOST_THREADS = 4;
const MOST_REMEMBERED = 2 ** 16;
/** DuckDB's strings are 16 bytes: a length, then the bytes themselves or a prefix and a pointer. */
const STRING_BYTES = 16;
const LONGEST_INLINE = 12;

type Bindings = typeof import("@duckdb/node-bindings");

function numberSql({ value, text }: SkimmedField, plain: NonNullable<Measure["plain"]>): string {
  const number =
    plain === "moment"
      ? `epoch_us(try_cast(${value} AS TIMESTAMP)) / 1000`
      : `try_cast(${plain === 0 ? value : `substring(${text}, ${plain + 1})`} AS DOUBLE)`;
  return `coalesce(${number}, 'NaN'::DOUBLE)`;
}

/** The texts of one column of a chunk. The client's own reader is several times slower, and drops a leading U+FEFF. */
function textReader(native: Bindings, chunk: DuckDBDataChunk, index: number): (row: number) => string | null {
  const vector = native.data_chunk_get_vector(chunk.chunk, index);
  const data = native.vector_get_data(vector, STRING_BYTES * chunk.rowCount);
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  const valid: Uint8Array | null = native.vector_get_validity(vector, 8 * Math.ceil(chunk.rowCount / 64));
  return (row) => {
    if (valid && !((valid[row >> 3] >> (row & 7)) & 1)) return null;
    const at = STRING_BYTES * row;
    const length = bytes.readUInt32LE(at);
    if (length <= LONGEST_INLINE) return bytes.toString("utf8", at + 4, at + 4 + length);
    const far = native.get_data_from_pointer(data.buffer as ArrayBuffer, data.byteOffset + at + 8, length);
    return Buffer.from(far.buffer, far.byteOffset, length).toString();
  };
}

async function* scan(
  connection: DuckDBConnection,
  from: string,
  fields: readonly SkimmedField[],
  measures: readonly (Measure | undefined)[],
): AsyncGenerator<Stretch> {
  const native = (await import("@duckdb/node-bindings")).default;
  const selected = [...fields.map(({ text }) => text), ...fields.map(({ value }) => `hash(${value})`)];
  const numberAt = fields.map((field, i) => {
    const plain = measures[i]?.plain;
    return plain === undefined ? -1 : selected.push(numberSql(field, plain)) - 1;
  });
  const [[nullHash]] = await selectRows(connection, "SELECT hash(NULL::VARCHAR)");
  const nullKey = new Int32Array(BigUint64Array.of(nullHash as bigint).buffer);
  const remembered = fields.map(() => new Map<Cell, number>());
  const result = await connection.stream(`SELECT ${selected} FROM ${from}`);
  try {
    for await (const chunk of result) {
      const { rowCount } = chunk;
      const eightBytesEach = (index: number): [ArrayBufferLike, number] => {
        const data = native.vector_get_data(native.data_chunk_get_vector(chunk.chunk, index), 8 * rowCount);
        return [data.buffer, data.byteOffset];
      };
      const readers: ReturnType<typeof textReader>[] = [];
      const cell = (position: number, row: number): Cell => {
        readers[position] ??= textReader(native, chunk, position);
        return fields[position].cellOf(readers[position](row));
      };
      yield {
        rowCount,
        nullKey,
        cell,
        keys: (position) => new Int32Array(...eightBytesEach(fields.length + position), 2 * rowCount),
        numbers(position, { plain, read }) {
          if (plain !== undefined && plain === measures[position]?.plain)
            return new Float64Array(...eightBytesEach(numberAt[position]), rowCount);
          const known = remembered[position];
          return new Float64Array(rowCount).map((_, row) => {
            const own = cell(position, row);
            const number = known.get(own) ?? read(own);
            if (known.size < MOST_REMEMBERED) known.set(own, number);
            return number;
          });
        },
      };
    }
  } finally {
    result.closeSync();
  }
}

/** The rows of `from`, in their order. A stretch is valid until the next is asked for. Any fault is "invalid_data". */
export async function* skimRows(
  from: string,
  fields: readonly SkimmedField[],
  measures: readonly (Measure | undefined)[],
  run: Run,
): AsyncGenerator<Stretch> {
  const threads = Math.min(MOST_THREADS, run.threads ?? availableParallelism());
  const { connection, close } = await openDuckDb(threads, { enable_external_file_cache: "false" });
  try {
    await connection.run("SET TimeZone = 'UTC'");
    yield* scan(connection, from, fields, measures);
  } catch (error) {
    if (error instanceof TypeError || error instanceof RangeError) throw error;
    throw invalidData("DuckDB could not read the file", error);
  } finally {
    close();
  }
}
