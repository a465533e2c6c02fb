/** Reads and writes a Parquet file's footer. DuckDB passes on neither all of its types nor why it cannot read a file. */
import { createReadStream } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import {
  type ColumnMetaData,
  type FileMetaData,
  parquetMetadata,
  parquetSchema,
  type SchemaElement,
  type SchemaTree,
} from "hyparquet";
import { ByteWriter } from "hyparquet-writer";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import { invalidData, type RelddpmError } from "../../../base/error.js";
import { DEEPEST_NESTING } from "../../limits.js";
import { createCopy, type Temporary } from "../../temporary.js";

const TAIL_BYTES = 8;

export interface Footer {
  readonly path: string;
  /** What messages call the file. */
  readonly description: string;
  readonly size: number;
  readonly metadata: FileMetaData;
  readonly columns: readonly SchemaTree[];
  /** Each column of each row group. */
  readonly chunks: readonly ColumnMetaData[];
}

export function damagedParquet(description: string, detail: string, cause?: unknown): RelddpmError {
  return invalidData(`${description} is damaged (${detail}); copy or export it again`, cause);
}

export async function readBytes(handle: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

function checkNesting({ schema: [, ...elements] }: FileMetaData, description: string): void {
  const unmet: number[] = [];
  for (const { num_children: children = 0 } of elements) {
    if (unmet.length > 0) unmet[unmet.length - 1]--;
    unmet.push(children);
    while (unmet.at(-1) === 0) unmet.pop();
    if (unmet.length > DEEPEST_NESTING)
      throw invalidData(`${description} nests more than ${DEEPEST_NESTING} levels, which is the limit; flatten it`);
  }
}

function parseFooter(bytes: Buffer, description: string): Pick<Footer, "metadata" | "columns" | "chunks"> {
  const parsed = <T>(parse: () => T): T => {
    try {
      return parse();
    } catch (error) {
      throw damagedParquet(description, "its footer cannot be parsed", error);
    }
  };
  const metadata = parsed(() => parquetMetadata(bytes, { geoparquet: false }));
  checkNesting(metadata, description);
  const columns = parsed(() => parquetSchema(metadata).children);
  const all = metadata.row_groups.flatMap((group) => group.columns);
  if (all.some((chunk) => chunk.crypto_metadata || chunk.encrypted_column_metadata))
    throw invalidData(`${description} has encrypted columns; export it without encryption`);
  if (all.some((chunk) => chunk.file_path))
    throw invalidData(`${description} holds no rows, but only lists those of other files; name their folder`);
  if (columns.length === 0) throw invalidData(`${description} has no columns; export a table that has some`);
  const chunks = all.flatMap(({ meta_data }) => meta_data ?? []);
  if (chunks.length < all.length || metadata.schema.some(({ name }) => typeof name !== "string"))
    throw damagedParquet(description, "its footer is incomplete");
  return { metadata, columns, chunks };
}

export async function readFooter(path: string, description: string): Promise<Footer> {
  const handle = await open(path);
  try {
    const { size } = await handle.stat();
    const tail = await readBytes(handle, Math.max(0, size - TAIL_BYTES), TAIL_BYTES);
    const magic = tail.toString("latin1", 4);
    if (magic === "PARE") throw invalidData(`${description} is encrypted; export it without encryption`);
    if (magic !== "PAR1")
      throw invalidData(
        `${description} is cut short, or still being written: it has no footer; copy or export it again`,
      );
    const length = tail.readUInt32LE() + TAIL_BYTES;
    if (length > Math.min(size, 2 ** 30)) throw damagedParquet(description, "its footer has an impossible length");
    return { path, description, size, ...parseFooter(await readBytes(handle, size - length, length), description) };
  } finally {
    await handle.close();
  }
}

export function writeFooter(bytes: ByteWriter, metadata: Omit<FileMetaData, "version" | "metadata_length">): void {
  // The library looks up a column's type by its name to encode its statistics, which fails where a name repeats.
  const names = parquetSchema(metadata).children.map(({ element }) => element.name);
  if (new Set(names).size < names.length)
    for (const { meta_data } of metadata.row_groups.flatMap(({ columns }) => columns)) delete meta_data?.statistics;
  // It also encodes the logical type of integers wrongly. Their older annotation says the same.
  const schema = metadata.schema.map((element): SchemaElement => {
    const { logical_type: logical, ...rest } = element;
    if (logical?.type !== "INTEGER") return element;
    return { ...rest, converted_type: `${logical.isSigned ? "" : "U"}INT_${logical.bitWidth as 8}` };
  });
  writeMetadata(bytes, { ...metadata, schema, version: 2, metadata_length: 0 });
  bytes.appendBytes(Buffer.from("PAR1"));
}

/** A temporary copy of a file, with a second footer in which the columns at some positions are plain bytes. */
export function copyWithRawColumns(footer: Footer, positions: readonly number[]): Promise<Temporary> {
  const { path, description, metadata, columns } = footer;
  const raw = new Set(positions.map((position) => columns[position].element));
  const bytes = new ByteWriter();
  if (raw.size > 0) {
    writeFooter(bytes, {
      num_rows: metadata.num_rows,
      schema: metadata.schema.map((element) =>
        raw.has(element) ? { ...element, converted_type: undefined, logical_type: undefined } : element,
      ),
      row_groups: metadata.row_groups.map((group) => ({
        ...group,
        columns: group.columns.map(({ file_offset, meta_data }) => {
          return { file_offset, meta_data: meta_data && { ...meta_data, statistics: undefined } };
        }),
      })),
    });
  }
  async function* contents(): AsyncGenerator<Uint8Array> {
    yield* createReadStream(path);
    yield bytes.getBytes();
  }
  return createCopy(contents(), description);
}
