/**
 * Compresses a column chunk's pages and gives its data pages version 1, as Arrow, Spark and DuckDB do. The library writes
 * only version 2, which some readers, such as fastparquet, fail on.
 */
import type { ColumnChunk } from "hyparquet";
import { Encodings } from "hyparquet/src/constants.js";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import { type Writer as Bytes, ByteWriter } from "hyparquet-writer";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { snappyCompress } from "hyparquet-writer/src/snappy.js";

/** In version 1 the repetition and the definition levels each follow their length, and are compressed with the values. */
function withLengths(body: Uint8Array, levelLengths: readonly number[]): Uint8Array {
  const page = new ByteWriter(body.length + 4 * levelLengths.length);
  let start = 0;
  for (const length of levelLengths.filter((each) => each > 0)) {
    page.appendUint32(length);
    page.appendBytes(body.subarray(start, start + length));
    start += length;
  }
  page.appendBytes(body.subarray(start));
  return page.getBytes();
}

/** `pages` are uncompressed, and `chunk` describes them. Returns the description of what is written. */
export function writePages(writer: Bytes, pages: Uint8Array, chunk: ColumnChunk): ColumnChunk {
  const reader = { view: new DataView(pages.buffer, pages.byteOffset, pages.length), offset: 0 };
  const start = writer.offset;
  let [dataStart, expandedSize] = [start, 0];
  while (reader.offset < pages.length) {
    // The fields are numbered as in PageHeader of parquet.thrift.
    const { field_3: length, field_7: dictionary, field_8: data } = deserializeTCompactProtocol(reader);
    const body = pages.subarray(reader.offset, reader.offset + length);
    reader.offset += length;
    const expanded = dictionary ? body : withLengths(body, [data.field_6, data.field_5]);
    const compressed = snappyCompress(expanded);
    const sizes = { uncompressed_page_size: expanded.length, compressed_page_size: compressed.length };
    const headerStart = writer.offset;
    if (dictionary) {
      const header = { num_values: dictionary.field_1, encoding: "PLAIN" } as const;
      writePageHeader(writer, { type: "DICTIONARY_PAGE", ...sizes, dictionary_page_header: header });
    } else {
      const levels = { definition_level_encoding: "RLE", repetition_level_encoding: "RLE" } as const;
      const header = { num_values: data.field_1, encoding: Encodings[data.field_4], ...levels };
      writePageHeader(writer, { type: "DATA_PAGE", ...sizes, data_page_header: header });
    }
    expandedSize += writer.offset - headerStart + expanded.length;
    writer.appendBytes(compressed);
    if (dictionary) dataStart = writer.offset;
  }
  return {
    file_offset: BigInt(start),
    meta_data: chunk.meta_data && {
      ...chunk.meta_data,
      codec: "SNAPPY",
      encodings: [...chunk.meta_data.encodings, "RLE"],
      encoding_stats: undefined,
      total_compressed_size: BigInt(writer.offset - start),
      total_uncompressed_size: BigInt(expandedSize),
      dictionary_page_offset: dataStart > start ? BigInt(start) : undefined,
      data_page_offset: BigInt(dataStart),
    },
  };
}
