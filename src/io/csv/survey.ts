import { isUtf8 } from "node:buffer";
import { RelddpmError } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { DEFAULT_DIALECT, type Dialect, type Separator } from "../../table/dialect.js";
import { markLength, readChunks } from "./chunks.js";
import { Scanner } from "./scanner.js";
import { detectSeparator } from "./separator.js";

/** What one pass over a well-formed CSV file finds. */
export interface Survey extends Pick<Scanner, "width" | "rowCount" | "longestRow"> {
  dialect: Dialect;
  mixedLineEnds: boolean;
}

const SAVE_AS_CSV = "save the table as CSV in UTF-8";

/** How files begin that are not UTF-8 text, in hexadecimal. */
const SIGNATURES: readonly (readonly [RegExp, string])[] = [
  [/^(?:fffe|feff)/, "UTF-16 text"],
  [/^1f8b/, "compressed with gzip"],
  [/^504b0304/, "a workbook or ZIP archive"],
  [/^5041523115/, "a Parquet file"],
  [/^53514c69746520666f726d6174203300/, "a SQLite database"],
  [/^(?:..)*00/, "a binary file"],
];

function refuseBinary(head: Buffer, description: string): void {
  const start = head.toString("hex", 0, 1024);
  const kind = SIGNATURES.find(([signature]) => signature.test(start))?.[1];
  if (kind !== undefined) throw new RelddpmError("invalid_data", `${description} is ${kind}; ${SAVE_AS_CSV}`);
}

function scanText(scanner: Scanner, bytes: Buffer): void {
  if (!isUtf8(bytes)) {
    const mended = Buffer.from(bytes.toString());
    const differs = bytes.findIndex((byte, i) => byte !== mended[i]);
    scanner.push(differs < 0 ? bytes : bytes.subarray(0, differs));
    throw scanner.fault(scanner.line, `is not valid UTF-8; ${SAVE_AS_CSV}`);
  }
  scanner.push(bytes);
}

/** Checks a whole file, so that its first fault is reported before any row is used, and finds its dialect. */
export async function surveyCsv(path: string, description: string, usual: Separator, run: Run): Promise<Survey> {
  let scanner: Scanner | undefined;
  let separator = usual;
  let byteOrderMark = false;
  for await (let bytes of readChunks(path)) {
    if (scanner === undefined) {
      refuseBinary(bytes, description);
      byteOrderMark = markLength(bytes) > 0;
      bytes = bytes.subarray(markLength(bytes));
      separator = detectSeparator(bytes, usual);
      scanner = new Scanner(description, separator);
    }
    scanText(scanner, bytes);
    await run.pause();
  }
  scanner?.finish();
  if (scanner === undefined || scanner.width === 0) {
    throw new RelddpmError("invalid_data", `${description} is empty; it needs a line of column names, then the rows`);
  }
  const { width, rowCount, longestRow, lineEnds } = scanner;
  const [lineEnd = DEFAULT_DIALECT.lineEnd] = lineEnds;
  const dialect = { separator, lineEnd, byteOrderMark };
  return { width, rowCount, longestRow, dialect, mixedLineEnds: lineEnds.size > 1 };
}
