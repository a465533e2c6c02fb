/** Encodes one column of one row group. */
import type { ColumnChunk, SchemaElement, SchemaTree } from "hyparquet";
import { parquetSchema } from "hyparquet";
import { type Writer as Bytes, ByteWriter } from "hyparquet-writer";
import { writeColumn } from "hyparquet-writer/src/column.js";
import { writeDataPageV2 } from "hyparquet-writer/src/datapage.js";
import { writeDictionaryPage } from "hyparquet-writer/src/dictionary.js";
import { encodeNestedValues } from "hyparquet-writer/src/dremel.js";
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
  const recoded = values.map((value) => positions.get(keyOf(value)) ?? null);
  const indexes = new Array<number | null>(codes.length);
  let nulls = 0;
  for (let row = 0; row < codes.length; row++) {
    indexes[row] = recoded[codes[row]];
    if (indexes[row] === null) nulls++;
  }
  // The distinct values have the same least and greatest as all rows.
  const distinct = {
    writer: new ByteWriter(),
    column: { ...column, encoding: "PLAIN" },
  } as const;
  const found = writeColumn({ ...distinct, pageData: encodeNestedValues(path, [...values]) }).chunk;
  const { min_value, max_value } = found.meta_data?.statistics ?? {};
  writeDictionaryPage(writer, column, unconvert(column.element, entries));
  writeDataPageV2({ writer, column, encoding: "RLE_DICTIONARY", pageData: encodeNestedValues(path, indexes) });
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
