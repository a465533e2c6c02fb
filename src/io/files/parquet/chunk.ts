/** Encodes one column of one row group. */
import type { ColumnChunk, SchemaElement, SchemaTree } from "hyparquet";
import { parquetSchema } from "hyparquet";
import type { Writer as Bytes } from "hyparquet-writer";
import { writeColumn } from "hyparquet-writer/src/column.js";
import { writeDataPageV2 } from "hyparquet-writer/src/datapage.js";
import { writeDictionaryPage } from "hyparquet-writer/src/dictionary.js";
import { encodeNestedValues } from "hyparquet-writer/src/dremel.js";
import { snappyCompress } from "hyparquet-writer/src/snappy.js";
import type { ParquetField } from "../../../table/origin.js";
import { elementsOfField } from "./types.js";

type Encoder = Parameters<typeof writeColumn>[0]["column"];
type Page = ReturnType<typeof encodeNestedValues>;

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
    codec: "SNAPPY",
    compressors: { SNAPPY: snappyCompress },
    // The bytes of intervals and INT96 do not sort as their values do.
    stats: element.type !== "FIXED_LEN_BYTE_ARRAY" || element.logical_type !== undefined,
    pageSize: 2 ** 20,
    columnIndex: false,
    offsetIndex: false,
    // Older versions of Spark do not read booleans in any other encoding.
    encoding: element.type === "BOOLEAN" ? "PLAIN" : undefined,
  };
}

/** Arrow takes a column's categories and their order from the dictionary page, which the library would fill as they occur. */
function writeCategorical(writer: Bytes, column: Encoder, page: Page, categories: readonly string[]): ColumnChunk {
  const codes = new Map(categories.map((category, code) => [category, code]));
  const pageData = { ...page, values: Array.from(page.values as string[], (value) => codes.get(value)) };
  const start = writer.offset;
  let size = writeDictionaryPage(writer, column, [...categories]);
  const dataStart = writer.offset;
  size += writeDataPageV2({ writer, column, encoding: "RLE_DICTIONARY", pageData });
  return {
    file_offset: BigInt(start),
    meta_data: {
      type: "BYTE_ARRAY",
      encodings: ["PLAIN", "RLE_DICTIONARY"],
      path_in_schema: [column.element.name],
      codec: column.codec,
      num_values: BigInt(page.values.length),
      total_compressed_size: BigInt(writer.offset - start),
      total_uncompressed_size: BigInt(size),
      dictionary_page_offset: BigInt(start),
      data_page_offset: BigInt(dataStart),
    },
  };
}

/** Writes a chunk for each leaf of a field. `categories` holds every value of a column of strings. */
export function writeChunks(
  writer: Bytes,
  field: ParquetField,
  values: unknown[],
  categories?: readonly string[],
): ColumnChunk[] {
  const root = parquetSchema({ schema: [{ name: "schema", num_children: 1 }, ...elementsOfField(field)] });
  return leafPaths(root).map((path) => {
    const [column, pageData] = [encoderOf(path), encodeNestedValues(path, values)];
    if (categories?.length) return writeCategorical(writer, column, pageData, categories);
    const { chunk } = writeColumn({ writer, column, pageData });
    if (chunk.meta_data && path[path.length - 1].element.type === "INT96") chunk.meta_data.type = "INT96";
    return chunk;
  });
}
