import { DEFAULT_DIALECT, type Dialect } from "../table/dialect.js";
import { csvSource } from "./csv/read.js";
import { csvSink } from "./csv/write.js";
import type { Format } from "./format.js";

/** The input's spelling, except for a separator that the output's name rules out. */
function outputDialect(extension: string, dialect: Dialect = DEFAULT_DIALECT): Dialect {
  if (extension === ".tsv") return { ...dialect, separator: "\t" };
  return extension === ".csv" && dialect.separator === "\t" ? { ...dialect, separator: "," } : dialect;
}

/** Delimited UTF-8 text with a header. An empty field is null, and a quoted empty one is the empty string. */
export const csv: Format = {
  extensions: [".csv", ".tsv", ".txt"],
  source: (input, extension) => csvSource(input, extension === ".tsv" ? "\t" : ","),
  sink: (file, extension) => csvSink(file, (dialect) => outputDialect(extension, dialect)),
};
