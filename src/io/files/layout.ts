/** Finds the table in a CSV file or sheet: the titles above it, its header, empty rows and totals. */

import { countBy } from "../../base/arrays.js";
import { interruptible } from "../../base/interrupt.js";
import { counted, quote } from "../../base/text.js";
import { type ReadContext, warnAbout } from "./format.js";

export interface GridRow {
  /** The number of its first line, from 1. */
  readonly line: number;
  /** "" for an empty cell. */
  readonly texts: readonly string[];
  /** In CSV, for each quoted cell by position: the spaces before its opening quote. */
  readonly quoted?: readonly (number | undefined)[];
}

/** How many of the first rows `findStart` should see. */
export const HEAD_ROWS = 200;
const TALLEST_TITLE = 40;

/** Numbers, amounts, dates, times and booleans in any format. These are rarely column names. */
const NUMBER_LIKE = /^[-+(\p{Sc} ]{0,4}\.?\d[\d\s.,:/'+\-TZeE]{0,40}[%)\p{Sc}]?$|^(?:true|false)$/iu;
const MISSING = /^(?:|\?|-+|\.|n\/?a|#n\/a|nan|null|none|\\n)$/i;
const TOTAL = /^(?:(?:grand )?totals?|sum|summe|gesamt|totaal|totale):?$/i;
const ADDRESS = /^[^\s@]+@[^\s@.]+\.[^\s@]+$|^https?:\/\/\S+$/i;
const YEAR = /^(?:19|20)\d\d(?:$|[-/]\d)/;
const LONGEST_PATTERN = 200;

export const isBlank = (text: string): boolean => text.trim() === "";
const isNumberLike = (text: string): boolean => NUMBER_LIKE.test(text.trim());
const isWord = (text: string): boolean => !MISSING.test(text.trim()) && !isNumberLike(text);
const filled = ({ texts }: GridRow): string[] => texts.filter((text) => !isBlank(text));

/** Whether a row holds just these names. Where files were joined, a byte order mark may stand before the first. */
function repeats({ texts }: GridRow, names: readonly string[]): boolean {
  const first = texts[0]?.replace(/^\ufeff"(.*)"$/s, "$1").trim();
  if (first !== names[0]) return false;
  const isSame = names.every((name, i) => i === 0 || (texts[i] ?? "").trim() === name);
  return isSame && texts.slice(names.length).every(isBlank);
}

/** Whether a row has a word above a column whose cells are mostly number-like, as a header does. */
function headsNumbers({ texts }: GridRow, below: readonly GridRow[]): boolean {
  return texts.some((text, position) => {
    const cells = isWord(text) ? below.map((row) => row.texts[position] ?? "") : [];
    return cells.filter(isNumberLike).length > 3 * cells.filter(isWord).length;
  });
}

/** The pattern of an address, a code or a date in words. Undefined for a possible column name, such as `item 12`. */
function patternOf(text: string): string | undefined {
  const trimmed = text.trim();
  if (trimmed.length > LONGEST_PATTERN || isNumberLike(trimmed)) return undefined;
  if (ADDRESS.test(trimmed)) return "@";
  if (/^[\da-f]{8}[\da-f-]{8,}$/i.test(trimmed)) return "#";
  return /^\d|\d\D*\d\D*\d/.test(trimmed) ? trimmed.replace(/\p{L}+/gu, "a").replace(/\d+/g, "0") : undefined;
}

/** For each column in which most cells share a pattern: that pattern, and the row's cell above them. */
function abovePatterns({ texts }: GridRow, below: readonly GridRow[]): { pattern: string; text: string }[] {
  return texts.flatMap((text, position) => {
    const cells = below.map((row) => row.texts[position] ?? "").filter((cell) => !MISSING.test(cell.trim()));
    const patterns = cells.map((cell) => patternOf(cell) ?? "").sort();
    const pattern = patterns[patterns.length >> 1];
    const isShared = patterns.filter((other) => other === pattern).length > patterns.length / 2;
    return pattern && isShared ? [{ pattern, text }] : [];
  });
}

/** Whether a row is too narrow or too empty to be the header of those below it. */
function isTitle(row: GridRow, below: readonly GridRow[]): boolean {
  const usual = below.map(({ texts }) => texts.length).sort((a, b) => a - b)[below.length >> 1];
  const used = new Set(below.flatMap(({ texts }) => texts.flatMap((text, i) => (isBlank(text) ? [] : [i]))));
  if (used.size < 2) return false;
  if (Math.abs(row.texts.length - usual) > 1 || row.texts.length <= Math.max(...used)) return true;
  if (row.texts.length > usual && !isBlank(row.texts[usual])) return true;
  // The first column is often an index without a name.
  const unnamed = [...used].filter((position) => isBlank(row.texts[position]));
  return unnamed.length >= used.size / 2 && unnamed.some((position) => position > Math.min(...used));
}

/** How many of the rows, none of which is empty, stand above the header. */
function countTitles(rows: readonly GridRow[]): number {
  const most = Math.min(TALLEST_TITLE, rows.length - 1);
  let count = 0;
  while (count < most && isTitle(rows[count], rows.slice(count + 1))) count++;
  // Details such as "Exported,2024-01-31" can be as wide as a narrow table, but then an empty line follows them.
  const gap = rows.findIndex((row, i) => i > count && row.line > rows[i - 1].line + 1);
  const areDetails = gap > 0 && gap <= most && rows.slice(count, gap).every((row) => filled(row).length <= 2);
  if (areDetails && filled(rows[gap]).length > 2 && headsNumbers(rows[gap], rows.slice(gap + 1))) return gap;
  if (count === 0 || rows[count] === undefined) return 0;
  if (headsNumbers(rows[count], rows.slice(count + 1))) return count;
  const setApart = rows[count].line > rows[count - 1].line + 1 || rows[count - 1].texts[0].startsWith("#");
  const alone = filled(rows[count - 1]).length === 1 && filled(rows[count]).length > 2;
  return (setApart || alone) && !filled(rows[count]).some(isNumberLike) ? count : 0;
}

/** Words that name columns far more often than they are values. */
const USUAL_NAME =
  /(?:^|[\s_.-])(?:id|key|code|names?|title|label|text|words?|values?|type|category|status|description|comments?|city|country|e?mail)$/i;
/** Fewer rows are too few to tell what the cells of a column look like. */
const FEWEST_ALIKE = 5;

/** The case of a text's letters and its kinds of other characters, such as `Aa` for any capitalised words. */
function letteringOf(text: string): string {
  const lettering = /^\p{Lu}.*\p{Ll}/u.test(text) ? "Aa" : /\p{Lu}/u.test(text) ? "A" : "a";
  return lettering + (text.includes("_") ? "_" : "") + (/\d/.test(text) ? "0" : "");
}

/** Whether nothing sets a word apart from the cells below it: they are written alike, and many occur once, as it does. */
function blendsIn(name: string, cells: readonly string[]): boolean {
  const words = cells.filter(isWord);
  if (words.length < FEWEST_ALIKE || !isWord(name) || USUAL_NAME.test(name)) return false;
  const singletons = [...countBy(words, (word) => [word, 1]).values()].filter((count) => count === 1).length;
  const alike = words.filter((word) => letteringOf(word) === letteringOf(name)).length;
  return singletons >= 0.1 * words.length && alike >= 0.25 * words.length;
}

function detectHeader([first, ...below]: readonly GridRow[], context: ReadContext): boolean {
  const { description } = context;
  const conclude = (header: boolean, oddity: string): boolean => {
    const message = header
      ? `in ${description}, line ${first.line} is taken for column names, though ${oddity}; if it is a row, pass --no-header`
      : `${description} seems to have no header, so its columns are called column1, column2 and so on; ` +
        `if line ${first.line} holds their names, pass --header`;
    warnAbout(context, header ? "doubtful_header" : "no_header", message);
    return header;
  };
  const patterned = abovePatterns(first, below);
  const alike = patterned.filter(({ pattern, text }) => patternOf(text) === pattern);
  const isNamed = headsNumbers(first, below) || patterned.some(({ text }) => isWord(text) && !/[\d@]/.test(text));
  if (alike.length > 0) {
    const isHeader = isNamed && !alike.some(({ pattern }) => pattern === "@");
    return conclude(isHeader, `${quote(alike[0].text)} looks like the cells below it`);
  }
  if (headsNumbers(first, below)) return true;
  const names = first.texts.map((text) => text.trim());
  const numbers = names.filter(isNumberLike);
  const rows = isNamed ? below.filter((row) => !repeats(row, names)) : below;
  const recurring = names.filter((name, i) => isWord(name) && rows.some(({ texts }) => texts[i]?.trim() === name));
  if (numbers.length === 0 && (recurring.length <= names.length / 2 || below.length < 10)) {
    if (recurring.length > 0) return conclude(true, `${quote(recurring[0])} is also a value below it`);
    const cellsAt = (position: number): string[] => below.map(({ texts }) => texts[position]?.trim() ?? "");
    const isUnclear = !isNamed && names.every((name, i) => blendsIn(name, cellsAt(i)));
    return !isUnclear || conclude(true, `${quote(names[0])} looks like the cells below it`);
  }

  // Years, dates or positions may name columns.
  const steps = numbers.slice(1).map((number, i) => Number(number) - Number(numbers[i]));
  const areYears = numbers.length > 1 && numbers.every((number) => YEAR.test(number));
  const areEven = steps.every((step) => step === steps[0] && Math.abs(step) > 0);
  const areCounted = numbers[0] === "0" && numbers.length === names.length && steps.length > 1;
  const unlikeBelow = names.some((name, i) => {
    const cells = below.map(({ texts }) => texts[i]?.trim() ?? "");
    const unlike = cells.filter((cell) => cell.length !== name.length || (areEven && !YEAR.test(cell)));
    return isNumberLike(name) && unlike.length > below.length / 2;
  });
  const overWords = names.every((name, i) => !isNumberLike(name) || below.some(({ texts }) => isWord(texts[i] ?? "")));
  const header =
    recurring.length === 0 &&
    ((areYears && unlikeBelow) || (areCounted && steps.every((step) => step === 1)) || overWords);
  return conclude(header, "some are numbers");
}

export interface TableStart<Row> {
  /** The table's first row, which may be its header. */
  readonly first: Row;
  readonly hasHeader: boolean;
  /** The rows of the head that follow it and are not empty. */
  readonly below: readonly Row[];
}

/** Finds the first row, and whether it is a header. `head` starts below `skipRows`. Undefined if it is all empty. */
export function findStart<Row extends GridRow>(
  head: readonly Row[],
  context: ReadContext,
): TableStart<Row> | undefined {
  const { description, options } = context;
  const all = head.filter((row) => filled(row).length > 0);
  if (all.length === 0) return undefined;
  const titles = options.skipRows === undefined ? countTitles(all) : 0;
  const rows = all.slice(titles);
  const [first, ...below] = rows;
  if (titles > 0) {
    const title = `${quote(filled(all[0])[0], 40)} above it is left out as a title; --skip-rows sets where it starts`;
    warnAbout(context, "title_skipped", `in ${description}, the table starts on line ${first.line}, and ${title}`);
  }
  const hasHeader = options.header ?? (titles > 0 || interruptible(() => detectHeader(rows, context)));
  if (hasHeader && below.length > 2 && !filled(below[0]).some(isNumberLike) && headsNumbers(below[0], below.slice(1))) {
    const doubt = `line ${below[0].line} is read as a row, but looks like units or a second header`;
    const remedy = `if so, remove it, or take it for the header with --skip-rows ${below[0].line - 1}`;
    warnAbout(context, "second_header", `in ${description}, ${doubt}; ${remedy}`);
  }
  return { first, hasHeader, below };
}

/** Whether a row is a word such as "Total" followed by numbers. */
export function mayBeTotal(texts: readonly string[]): boolean {
  const [label = "", ...rest] = texts.filter((text) => !isBlank(text));
  return TOTAL.test(label.trim()) && rest.length > 0 && rest.every(isNumberLike);
}

/** Passes on the data rows. Drops empty rows, repeated headers and the footer, and warns of them. */
export class BodyFilter<Row extends GridRow> {
  /** The last rows wait here until it is known that they are not the footer. */
  #held: Row[] = [];
  #next = 0;
  #emptyRows = 0;
  #lastLine = Infinity;
  /** The number of one-cell rows since the last empty line, which may be notes. */
  #notes = 0;
  /** The column names, to recognise a repeated header. Undefined if a data row could equal them. */
  readonly #names?: readonly string[];
  #headers = 0;
  #firstRepeat = 0;

  constructor(
    private readonly start: TableStart<Row>,
    private readonly context: ReadContext,
    private readonly onRow: (row: Row) => void,
  ) {
    const { first, hasHeader, below } = start;
    const names = first.texts.map((text) => text.trim());
    const isDistinctive = names.some(isWord) && (new Set(filled(first)).size > 1 || headsNumbers(first, below));
    if (hasHeader && isDistinctive) this.#names = names;
  }

  push(row: Row): void {
    const { first, hasHeader } = this.start;
    const { keepEmptyRows, skipFooter = 1 } = this.context.options;
    if (row.line < first.line + Number(hasHeader)) return;
    if (this.#names && repeats(row, this.#names)) {
      this.#firstRepeat ||= row.line;
      return void this.#headers++;
    }
    // In a table of one column, an empty line is the only way to spell a null.
    if (first.texts.length > 1 && row.texts.every(isBlank)) {
      if (row.texts.length === 1) return;
      if (!keepEmptyRows) return void this.#emptyRows++;
    }
    const mayBeNote = (this.#notes > 0 || row.line > this.#lastLine + 1) && row.texts.length > 2;
    this.#notes = mayBeNote && filled(row).length === 1 ? this.#notes + 1 : 0;
    this.#lastLine = row.line;
    this.#held.push(row);
    if (this.#held.length - this.#next > skipFooter) this.onRow(this.#held[this.#next++]);
    if (this.#next > 1024 + skipFooter) [this.#held, this.#next] = [this.#held.slice(this.#next), 0];
  }

  finish(): void {
    const { description, options } = this.context;
    const warn = (code: string, message: string): void => warnAbout(this.context, code, message);
    const last = this.#held[this.#next];
    if (last && options.skipFooter === undefined) {
      const leftOut = "is left out as a row of totals; --skip-footer 0 keeps it";
      if (this.#isTotal(last)) warn("totals_skipped", `in ${description}, line ${last.line} ${leftOut}`);
      else this.onRow(last);
    }
    if (this.#notes > 0 && options.skipFooter === undefined) {
      const ending = `${counted(this.#notes, "row")} with a single value, read as data`;
      warn(
        "footer_read_as_rows",
        `${description} ends in ${ending}; --skip-footer ${this.#notes} leaves out such notes`,
      );
    }
    if (this.#headers > 0) {
      const rows = `${counted(this.#headers, "row")}, first on line ${this.#firstRepeat}`;
      const remedy = "if the header is itself a row, pass --no-header";
      warn("repeated_header", `${description} repeats its header in ${rows}, left out; ${remedy}`);
    }
    if (this.#emptyRows > 0) {
      const rows = `${counted(this.#emptyRows, "row")} with no value at all`;
      warn("empty_rows_skipped", `${description} has ${rows}, left out; --keep-empty-rows reads such rows as nulls`);
    }
  }

  #isTotal(row: Row): boolean {
    if (!mayBeTotal(row.texts)) return false;
    const [label] = filled(row);
    const above = this.start.below.filter(({ line }) => line < row.line);
    return above.length > 1 && !above.some(({ texts }) => texts.includes(label));
  }
}
