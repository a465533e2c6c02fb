import { extname } from "node:path";
import { quote, quotePath } from "../base/text.js";
import type { Sink, Source } from "../table/stream.js";
import { csv } from "./csv.js";
import { describeOutput, findDestination } from "./destination.js";
import { cannotRead, cannotWrite, writing } from "./faults.js";
import { openPendingFile } from "./files.js";
import type { Format } from "./format.js";
import { openInput } from "./input.js";

const FORMATS: readonly Format[] = [csv];

/** Names that promise something other than CSV. Any other name that no format claims is taken for CSV. */
const OTHER_FORMATS =
  /^\.(?:parquet|pq|arrow|feather|avro|orc|json|jsonl|ndjson|xml|html?|ya?ml|xls[xmb]?|ods|sql|sqlite3?|db|duckdb|gz|bz2|xz|zst|zip|7z|tar|tgz|pdf|pkl|relddpm)$/;

const extensionOf = (path: string): string => extname(path).toLowerCase();

function formatOf(extension: string): Format | undefined {
  const claimant = FORMATS.find((format) => format.extensions.includes(extension));
  return claimant ?? (OTHER_FORMATS.test(extension) ? undefined : csv);
}

/** Whether a format claims a file's name. */
export function namesTable(path: string): boolean {
  return FORMATS.some((format) => format.extensions.includes(extensionOf(path)));
}

/** Opens a table's file in the format that its name gives. "-" is standard input, as CSV. */
export async function openSource(path: string): Promise<Source> {
  const input = await openInput(path);
  const extension = extensionOf(path);
  const format = formatOf(extension);
  if (format === undefined) {
    throw cannotRead(quotePath(path), `tables are not read from ${quote(extension)} files; give the table as CSV`);
  }
  return format.source(input, extension);
}

/** Opens an output in the format that its name gives, and refuses one of the `inputs`. "-" is standard output, as CSV. */
export async function openSink(path: string, inputs: readonly string[]): Promise<Sink> {
  const description = describeOutput(path);
  const extension = extensionOf(path);
  const format = formatOf(extension);
  if (format === undefined) {
    throw cannotWrite(description, `tables are not written as ${quote(extension)} files; end the name in .csv or .tsv`);
  }
  if (extension === "" && (await writing(description, () => findDestination(path, inputs))).kind === "file") {
    throw cannotWrite(description, "a name without an extension stands for a folder; end the name in .csv or .tsv");
  }
  return format.sink(await openPendingFile(path, inputs), extension);
}
