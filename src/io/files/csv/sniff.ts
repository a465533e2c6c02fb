import { invalidData } from "../../../base/error.js";
import { counted, quote } from "../../../base/text.js";
import { type Dialect, type FieldStyle, SEPARATOR, WIDEST_PADDING } from "../../../table/dialect.js";
import { checkSize } from "../../limits.js";
import type { ReadContext } from "../format.js";
import { BodyFilter, findStart, HEAD_ROWS, isBlank, type TableStart } from "../layout.js";
import { openText, type TextFile } from "../text.js";
import { readName, StyleDetector } from "./field-style.js";
import { unescapeFormula } from "./formula.js";
import { type CsvRow, Scanner } from "./scanner.js";
import { detectSeparator } from "./separator.js";

/** The dialect, column names and row count of a valid CSV file. */
export interface SniffedCsv {
  readonly names: readonly string[];
  readonly styles: readonly FieldStyle[];
  readonly rowCount: number;
  readonly dialect: Dialect;
  /** The line below the header, or the first row's if there is none. */
  readonly firstLine: number;
  /** Calls `onRow` for each data row, and yields after each chunk. */
  walk(onRow: (row: CsvRow) => void): AsyncGenerator<void>;
}

const HEAD_CHARACTERS = 2 ** 18;
const SEPARATOR_NAMES: Readonly<Record<string, string>> = { ",": "comma", ";": "semicolon", "\t": "tab", "|": "bar" };

/** How other kinds of text begin, what they are, and the remedy. */
const OTHER_TEXT: readonly (readonly [RegExp, string])[] = [
  [/^\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:/, "JSON; end its name in .json or .jsonl"],
  [/^\s*<(?:!doctype|html|\?xml|table)[\s>]/i, "HTML or XML; export the table as CSV"],
  [/^\s*```/, "wrapped in a Markdown code fence; remove the lines with ```"],
];

async function findSeparator(
  file: TextFile,
  { description, extension, options }: ReadContext,
): Promise<{ separator: string; separatorLine: boolean; skipped: number }> {
  let head = "";
  for await (const chunk of file.chunks()) {
    head += chunk;
    if (head.length >= HEAD_CHARACTERS) break;
  }
  const other = OTHER_TEXT.find(([start]) => start.test(head));
  if (other && options.skipRows === undefined) throw invalidData(`${description} is ${other[1]}`);
  const stated = /^"?sep=(.)"?[,;\t]*(?:[\r\n]|$)/i.exec(head)?.[1];
  const separatorLine = stated !== undefined && SEPARATOR.test(stated);
  const skipped = Math.max(options.skipRows ?? 0, Number(separatorLine));
  const given = /^(?:tab|\\t)$/.test(options.separator ?? "") ? "\t" : options.separator;
  const separator =
    given ??
    (separatorLine ? stated : detectSeparator(head, head.length < HEAD_CHARACTERS, skipped)) ??
    (extension === ".tsv" || extension === ".tab" ? "\t" : ",");
  return { separator, separatorLine, skipped };
}

async function readStart(rows: AsyncIterable<Iterable<CsvRow>>, reading: ReadContext): Promise<TableStart<CsvRow>> {
  const head: CsvRow[] = [];
  scanning: for await (const some of rows) {
    for (const row of some) if (!row.texts.every(isBlank) && head.push(row) === HEAD_ROWS) break scanning;
  }
  const start = findStart(head, reading);
  if (start) return start;
  const where = reading.options.skipRows ? " below the lines that --skip-rows leaves out" : "";
  throw invalidData(`${reading.description} is empty${where}; it needs a line of column names, then the rows`);
}

/** The number of cells per row. A trailing separator may end the header and not the rows, or the other way round. */
function rowWidth({ first, below: [second] }: TableStart<CsvRow>): number {
  const [longer, shorter] = second?.texts.length > first.texts.length ? [second, first] : [first, second];
  const differByEnd = shorter?.texts.length > 1 && longer.texts.length === shorter.texts.length + 1;
  return differByEnd && isBlank(longer.texts[shorter.texts.length]) ? second.texts.length : first.texts.length;
}

function widthFault({ texts }: CsvRow, expected: string, surplus: boolean, separator: string): string {
  const name = SEPARATOR_NAMES[separator] ?? quote(separator);
  const remedy = surplus
    ? `remove the surplus, or put quotes around a cell that holds a ${name}`
    : `add a ${name} for each missing cell, or remove the row`;
  const options = "--skip-rows and --skip-footer leave out lines around the table, and --separator names another";
  return `has ${counted(texts.length, "cell")}, but ${expected}; ${remedy} (${options})`;
}

/** Checks a whole file, so that its first fault is reported before any row is used, and finds its dialect. */
export async function sniffCsv(reading: ReadContext): Promise<SniffedCsv> {
  const { description } = reading;
  const file = await openText(reading);
  const { separator, separatorLine, skipped } = await findSeparator(file, reading);
  /** Yields the rows that each chunk completes. */
  async function* scan(): AsyncGenerator<Iterable<CsvRow>> {
    const scanner = new Scanner(description, separator, skipped);
    for await (const chunk of file.chunks()) yield scanner.push(chunk, false);
    yield scanner.push("", true);
  }
  const start = await readStart(scan(), reading);
  const { first, hasHeader } = start;
  const named = first.texts.length;
  const width = hasHeader ? rowWidth(start) : named;

  async function* walk(onRow: (row: CsvRow) => void): AsyncGenerator<void> {
    const body = new BodyFilter(start, reading, (row) => {
      const { length } = row.texts;
      if (length === width && (width <= named || isBlank(row.texts[named]))) return onRow(row);
      const wanted = length === named ? width : named;
      const model = hasHeader && wanted === named ? "the header" : "the first row";
      const fault = widthFault(row, `${model} has ${wanted}`, length > wanted, separator);
      throw invalidData(`in ${description}, line ${row.line} ${fault}`);
    });
    for await (const rows of scan()) {
      for (const row of rows) body.push(row);
      yield;
    }
    body.finish();
  }

  const detectors = Array.from({ length: width }, () => new StyleDetector());
  let rowCount = 0;
  const measure = ({ texts, quoted }: CsvRow): void => {
    for (let i = 0; i < width; i++) detectors[i].add(texts[i], quoted?.[i]);
    rowCount++;
  };
  for await (const _ of walk(measure)) checkSize(description, width, rowCount, reading.mostHeld);

  // Empty, unnamed columns at the end are trailing separators.
  let count = Math.min(width, named);
  const isSpare = (i: number): boolean => detectors[i].isEmpty && isBlank(first.texts[i]);
  while (count > 1 && rowCount > 0 && hasHeader && named - count < WIDEST_PADDING - 1 && isSpare(count - 1)) count--;
  const heads = Array.from({ length: count }, (_, i) => readName(start, i));
  const styles = heads.map(({ style }, i) => detectors[i].style(style.quotedBut !== undefined));
  const dialect: Dialect = {
    separator,
    lineEnd: first.lineEnd || "\n",
    ...file.spelling,
    fields: heads.map(({ style }, i) => ({ name: style, cells: styles[i] })),
    ...(!hasHeader && { headerless: true }),
    ...(separatorLine && { separatorLine }),
    ...(Math.max(width, named) > count && { trailing: { header: named - count, rows: width - count } }),
  };
  const names = heads.map(({ name }) => unescapeFormula(name));
  return { names, styles, rowCount, dialect, firstLine: first.line + Number(hasHeader), walk };
}
