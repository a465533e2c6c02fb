/** Encodes one column of one row group. */
import type { ColumnChunk, SchemaElement, SchemaTree } from "hyparquet";
import { parquetSchema } from "hyparquet";
import { type Writer as Bytes, ByteWriter } from "hyparquet-writer";
import { writeColumn } from "hyparquet-writer/src/column.js";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { writeDictionaryPage } from "hyparquet-writer/src/dictionary.js";
import { encodeNestedValues } from "hyparquet-writer/src/dremel.js";
import { writeRleBitPackedHybrid } from "hyparquet-writer/src/encoding.js";
import { unconvert } from "hyparquet-writer/src/unconvert.js";
import type { ParquetField } from "../../../table/origin.js";
import { writePages } from "./page-writer.js";
import { elementsOfField } from "./types.js";

type Encoder = Parameters<typeof writeColumn>[0]["column"];

/** Row `i` holds `values[codes[i]]`, which may be null. */
export interface CodedValues {
  readonly values: readonly unknown[];
  readonly codes: Uint32Array;
}

/** A dictionary pays if its values fill this many rows each on average. */
const ROWS_PER_ENTRY = 2;

/** The paths from a node to each of its leaves. */
function leafPaths(node: SchemaTree): SchemaTree[][] {
  return node.children.length === 0 ? [[node]] : node.children.flatMap(leafPaths).map((path) => [node, ...path]);
}

/** The library would encode JSON a second time, and does not know INT96 or enums. Their bytes are those of other types. */
function storedAs(element: SchemaElement): SchemaElement {
  if (element.type === "INT96") return { ...element, type: "FIXED_LEN_BYTE_ARRAY", type_length: 12 };
  const isText = element.converted_type === "JSON" || element.converted_type === "ENUM";
  return isText ? { ...element, converted_type: "UTF8" } : element;
}

function encoderOf(path: readonly SchemaTree[]): Encoder {
  const schemaPath = path.map(({ element }) => element);
  const element = storedAs(schemaPath[schemaPath.length - 1]);
  return {
    columnName: element.name,
    element,
    schemaPath,
    codec: "UNCOMPRESSED",
    compressors: {},
    // The bytes of intervals and INT96 do not sort as their values do.
    stats: element.type !== "FIXED_LEN_BYTE_ARRAY" || element.logical_type !== undefined,
    pageSize: 2 ** 20,
    columnIndex: false,
    offsetIndex: false,
    // Older versions of Spark do not read booleans in any other encoding.
    encoding: element.type === "BOOLEAN" ? "PLAIN" : undefined,
  };
}

/**
 * Writes a column without children as a dictionary and its codes. The library would take longer to find the values
 * that repeat, and would list them as they occur, whereas Arrow takes the order of categories from the dictionary.
 * The chunk's sizes and offsets are left to `writePages`.
 */
function writeCoded(
  writer: Bytes,
  path: SchemaTree[],
  { values, codes }: CodedValues,
  entries: unknown[],
): ColumnChunk {
  const column = encoderOf(path);
  // A map would take -0 for 0.
  const keyOf = (value: unknown): unknown => (Object.is(value, -0) ? "-0" : value);
  const positions = new Map(entries.map((entry, position) => [keyOf(entry), position]));
  const recoded = Int32Array.from(values, (value) => positions.get(keyOf(value)) ?? -1);
  const [isPresent, indexes] = [new Uint8Array(codes.length), new Int32Array(codes.length)];
  let [present, largest] = [0, 0];
  for (let row = 0; row < codes.length; row++) {
    const index = recoded[codes[row]];
    if (index < 0) continue;
    isPresent[row] = 1;
    indexes[present++] = index;
    if (index > largest) largest = index;
  }
  const nulls = codes.length - present;
  // The distinct values have the same least and greatest as all rows.
  const distinct = {
    writer: new ByteWriter(),
    column: { ...column, encoding: "PLAIN" },
  } as const;
  const found = writeColumn({ ...distinct, pageData: encodeNestedValues(path, [...values]) }).chunk;
  const { min_value, max_value } = found.meta_data?.statistics ?? {};
  writeDictionaryPage(writer, column, unconvert(column.element, entries));
  const page = new ByteWriter();
  const levelBytes = column.element.repetition_type === "REQUIRED" ? 0 : writeRleBitPackedHybrid(page, isPresent, 1);
  const bits = 32 - Math.clz32(largest);
  page.appendUint8(bits);
  writeRleBitPackedHybrid(page, indexes.subarray(0, present), bits);
  writePageHeader(writer, {
    type: "DATA_PAGE_V2",
    uncompressed_page_size: page.offset,
    compressed_page_size: page.offset,
    data_page_header_v2: {
      ...{ num_values: codes.length, num_nulls: nulls, num_rows: codes.length, encoding: "RLE_DICTIONARY" },
      ...{ definition_levels_byte_length: levelBytes, repetition_levels_byte_length: 0 },
    },
  });
  writer.appendBytes(page.getBytes());
  return {
    ...found,
    meta_data: found.meta_data && {
      ...found.meta_data,
      statistics: found.meta_data.statistics && { min_value, max_value, null_count: BigInt(nulls) },
      encodings: ["PLAIN", "RLE_DICTIONARY"],
      num_values: BigInt(codes.length),
    },
  };
}

/** Writes a chunk for each leaf of a field. `categories` holds every value of a column of strings. */
export function writeChunks(
  writer: Bytes,
  field: ParquetField,
  coded: CodedValues,
  categories?: string[],
): ColumnChunk[] {
  const { values, codes } = coded;
  const root = parquetSchema({ schema: [{ name: "schema", num_children: 1 }, ...elementsOfField(field)] });
  const repeats = !field.children && field.type !== "BOOLEAN" && ROWS_PER_ENTRY * values.length <= codes.length;
  const entries = categories ?? (repeats ? values.filter((value) => value !== null) : []);
  const rows = entries.length > 0 ? [] : Array.from(codes, (code) => values[code]);
  return leafPaths(root).map((path) => {
    const pages = new ByteWriter();
    const chunk =
      entries.length > 0
        ? writeCoded(pages, path, coded, entries)
        : writeColumn({ writer: pages, column: encoderOf(path), pageData: encodeNestedValues(path, rows) }).chunk;
    if (chunk.meta_data && path[path.length - 1].element.type === "INT96") chunk.meta_data.type = "INT96";
    return writePages(writer, pages.getBytes(), chunk);
  });
}
