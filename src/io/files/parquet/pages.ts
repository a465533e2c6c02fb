/** What DuckDB does not read of a Parquet file's pages: their checksums, and the order of a dictionary. */
import { type FileHandle, open } from "node:fs/promises";
import { crc32 } from "node:zlib";
import type { ColumnMetaData } from "hyparquet";
import { decompressPage } from "hyparquet/src/datapage.js";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import type { Run } from "../../../base/run.js";
import { quote } from "../../../base/text.js";
import { damagedParquet, type Footer, readBytes } from "./footer.js";

/** A header is usually short, but may hold long statistics. */
const HEADER_BYTES = [2 ** 10, 2 ** 16, 2 ** 25];
const LARGEST_DICTIONARY = 2 ** 22;

interface Page {
  /** Where its body starts, and its length in the file. */
  readonly start: number;
  readonly length: number;
  readonly expandedLength: number;
  readonly checksum: number | undefined;
  readonly isDictionary: boolean;
}

/** Undefined if no page starts at the position. */
async function pageAt(handle: FileHandle, position: number, size: number): Promise<Page | undefined> {
  if (!(position >= 0 && position < size)) return undefined;
  for (const most of HEADER_BYTES) {
    const bytes = await readBytes(handle, position, Math.min(most, size - position));
    const reader = { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
    try {
      // The fields are numbered as in PageHeader of parquet.thrift.
      const { field_2: expandedLength, field_3: length, field_4, field_7 } = deserializeTCompactProtocol(reader);
      const start = position + reader.offset;
      const isSound = Number.isInteger(length) && length >= 0 && start + length <= size;
      return isSound ? { start, length, expandedLength, checksum: field_4, isDictionary: Boolean(field_7) } : undefined;
    } catch {
      // The header may be longer.
    }
  }
  return undefined;
}

const startOf = (chunk: ColumnMetaData): number => Number(chunk.dictionary_page_offset || chunk.data_page_offset);

/** Refuses a file in which a page differs from its checksum. A writer gives all pages one, or none. */
export async function verifyChecksums({ path, description, size, chunks }: Footer, run: Run): Promise<void> {
  const handle = await open(path);
  try {
    for (const chunk of chunks.filter(({ num_values }) => num_values > 0)) {
      const end = startOf(chunk) + Number(chunk.total_compressed_size);
      for (let position = startOf(chunk); position < end; ) {
        const page = await pageAt(handle, position, size);
        if (page?.checksum === undefined) {
          if (chunk === chunks[0] && !page?.isDictionary) return;
          if (!page) break;
        } else if ((crc32(await readBytes(handle, page.start, page.length)) | 0) !== page.checksum) {
          const column = quote(chunk.path_in_schema.join("."));
          throw damagedParquet(description, `a page of column ${column} does not match its checksum`);
        }
        position = page.start + page.length;
        await run.pause();
      }
    }
  } finally {
    await handle.close();
  }
}

/** The strings in the first dictionary of a column, which is where Arrow stores its categories. Empty if it has none. */
export async function readCategories({ path, size, chunks }: Footer, name: string): Promise<string[]> {
  const chunk = chunks.find(({ path_in_schema: [own] }) => own === name);
  const handle = await open(path);
  try {
    const page = chunk && (await pageAt(handle, startOf(chunk), size));
    if (!chunk || !page?.isDictionary || !(page.expandedLength <= LARGEST_DICTIONARY)) return [];
    const { compressors } = await import("hyparquet-compressors");
    const packed = await readBytes(handle, page.start, page.length);
    const bytes = Buffer.from(decompressPage(packed, page.expandedLength, chunk.codec, compressors));
    const categories: string[] = [];
    for (let at = 4; at <= bytes.length; at += 4 + bytes.readUInt32LE(at - 4))
      categories.push(bytes.toString("utf8", at, at + bytes.readUInt32LE(at - 4)));
    return categories;
  } catch {
    // DuckDB reports a damaged page when it reads the rows.
    return [];
  } finally {
    await handle.close();
  }
}
