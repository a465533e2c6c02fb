import { z } from "zod";

/** The separators that are detected. An option may name another. */
export const SEPARATORS = [",", ";", "\t", "|"] as const;
export const SEPARATOR = /^[^"\r\n\p{Cs}\u{10000}-\u{10ffff}]$/u;

export const ENCODINGS = ["utf-8", "utf-16le", "utf-16be", "windows-1252"] as const;
export type Encoding = (typeof ENCODINGS)[number];

export const WIDEST_PADDING = 1000;
const spacesShape = z.int().min(0).max(WIDEST_PADDING).optional();

/** The quotes and padding around the fields of one column. */
const fieldStyleShape = z.strictObject({
  /** Set if all cells are quoted whether they need it or not. Lists the spellings of null that stay unquoted. */
  quotedBut: z.array(z.string().regex(/^[\w\\]*$/)).optional(),
  /** Spaces before and after every cell. */
  before: spacesShape,
  after: spacesShape,
  /** Cells are filled up to this width with spaces: on the left if `flushRight`. */
  width: spacesShape,
  flushRight: z.boolean().optional(),
  /** Whether formulas had an apostrophe before them, which real cells then get back. */
  escapesFormulas: z.boolean().optional(),
});
export type FieldStyle = z.infer<typeof fieldStyleShape>;

/** A file's formatting. A table and its model carry this along, so that output is written like the input. */
export const dialectShape = z.strictObject({
  separator: z.string().regex(SEPARATOR),
  lineEnd: z.enum(["\n", "\r\n", "\r"]),
  byteOrderMark: z.boolean(),
  /** Default: UTF-8. */
  encoding: z.enum(ENCODINGS).optional(),
  headerless: z.boolean().optional(),
  /** Whether a first line such as `sep=;` names the separator. */
  separatorLine: z.boolean().optional(),
  /** The quotes and padding of each column's name and cells, by position. */
  fields: z.array(z.strictObject({ name: fieldStyleShape, cells: fieldStyleShape })).optional(),
  /** The separators that follow the last column. */
  trailing: z.strictObject({ header: spacesShape, rows: spacesShape }).optional(),
  /** In JSON, the key that holds the rows. */
  rowsKey: z.string().optional(),
  /** In a workbook, the sheet's name. */
  sheet: z.string().optional(),
  /** In a database, the table's name and, as JSON, what a SQL catalogue says of it. */
  table: z.strictObject({ name: z.string(), catalogue: z.string().optional() }).optional(),
  /** In Parquet, Arrow's description of the columns, which alone names their time zones, durations and categories. */
  arrow: z.strictObject({ columns: z.int(), schema: z.base64() }).optional(),
  /** In Parquet, pandas' description of the columns and the index, as JSON. */
  pandas: z.string().optional(),
});

export type Dialect = z.infer<typeof dialectShape>;

/** The dialect of a table that did not come from a text file. */
export const DEFAULT_DIALECT: Dialect = { separator: ",", lineEnd: "\n", byteOrderMark: false };
