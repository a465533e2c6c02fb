/** Finding the table among the rows of a CSV file or sheet: titles above it, its header, empty rows and totals. */
import { counted, quote } from "../base/text.js";
import type { Reading } from "./format.js";

export interface GridRow {
  /** Where it starts, from 1. */
  readonly line: number;
  /** "" where there is nothing. */
  readonly texts: readonly string[];
}

type Place = Pick<Reading, "description" | "options" | "run">;

/** How many of the first rows `findStart` should see. */
export const HEAD_ROWS = 200;
const TALLEST_TITLE = 40;

/** Numbers, amounts, dates and times, in any spelling: what a column is hardly ever called. */
const FIGURE = /^[-+(\p{Sc} ]{0,4}\.?\d[\d\s.,:/'+\-TZeE]{0,40}[%)\p{Sc}]?$|^(?:true|false)$/iu;
const MISSING = /^(?:|\?|-+|\.|n\/?a|#n\/a|nan|null|none|\\n)$/i;
const TOTAL = /^(?:(?:grand )?totals?|sum|summe|gesamt|totaal|totale):?$/i;

export const isBlank = (text: string): boolean => text.trim() === "";
const isFigure = (text: string): boolean => FIGURE.test(text.trim());
const isWord = (text: string): boolean => !MISSING.test(text.trim()) && !isFigure(text);
const filled = ({ texts }: GridRow): string[] => texts.filter((text) => !isBlank(text));

/** The columns that hold figures, but for a few cells. */
function figureColumns(width: number, rows: readonly GridRow[]): number[] {
  return Array.from({ length: width }, (_, position) => position).filter((position) => {
    const texts = rows.map((row) => row.texts[position] ?? "");
    return texts.filter(isFigure).length > 3 * texts.filter(isWord).length;
  });
}

/** Whether a row has a word above a column of figures. */
function standsOut({ texts }: GridRow, below: readonly GridRow[]): boolean {
  return figureColumns(texts.length, below).some((position) => isWord(texts[position]));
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
  if (areDetails && filled(rows[gap]).length > 2 && standsOut(rows[gap], rows.slice(gap + 1))) return gap;
  if (count === 0 || rows[count] === undefined) return 0;
  if (standsOut(rows[count], rows.slice(count + 1))) return count;
  const setApart = rows[count].line > rows[count - 1].line + 1 || rows[count - 1].texts[0].startsWith("#");
  const alone = filled(rows[count - 1]).length === 1 && filled(rows[count]).length > 2;
  return (setApart || alone) && !filled(rows[count]).some(isFigure) ? count : 0;
}

function detectHeader([first, ...below]: readonly GridRow[], { description, run }: Place): boolean {
  if (standsOut(first, below)) return true;
  const names = first.texts.map((text) => text.trim());
  const figures = names.filter(isFigure);
  const recurring = names.filter(
    (name, i) => isWord(name) && below.some(({ texts }) => texts[i]?.trim() === name),
  ).length;
  if (figures.length === 0 && (recurring <= names.length / 2 || below.length < 10)) return true;

  // Years, dates or positions may name columns.
  const steps = figures.slice(1).map((figure, i) => Number(figure) - Number(figures[i]));
  const areYears = figures.length > 1 && figures.every((figure) => /^(?:19|20)\d\d(?:$|[-/]\d)/.test(figure));
  const areCounted = figures[0] === "0" && figures.length === names.length && steps.length > 1;
  const unlikeBelow = names.some((name, i) => {
    const lengths = below.map(({ texts }) => texts[i]?.trim().length);
    return isFigure(name) && lengths.filter((length) => length !== name.length).length > below.length / 2;
  });
  const overWords = names.every((name, i) => !isFigure(name) || below.some(({ texts }) => isWord(texts[i] ?? "")));
  const header =
    recurring === 0 && ((areYears && unlikeBelow) || (areCounted && steps.every((step) => step === 1)) || overWords);
  run.warn(
    header
      ? `in ${description}, line ${first.line} is taken for column names, though some are numbers; ` +
          "if it is a row, pass --no-header"
      : `${description} seems to have no header, so its columns are called column1, column2 and so on; ` +
          `if line ${first.line} holds their names, pass --header`,
  );
  return header;
}

export interface Start<Row> {
  /** The table's first row, which may be its header. */
  readonly first: Row;
  readonly hasHeader: boolean;
  /** The rows of the head that follow it and are not empty. */
  readonly below: readonly Row[];
}

/** Takes the first rows below any that `skipRows` leaves out. Undefined if they are all empty. */
export function findStart<Row extends GridRow>(head: readonly Row[], place: Place): Start<Row> | undefined {
  const { description, options, run } = place;
  const all = head.filter((row) => filled(row).length > 0);
  if (all.length === 0) return undefined;
  const titles = options.skipRows === undefined ? countTitles(all) : 0;
  const rows = all.slice(titles);
  const [first, ...below] = rows;
  if (titles > 0) {
    run.warn(
      `in ${description}, the table starts on line ${first.line}, and ${quote(filled(all[0])[0], 40)} above it ` +
        "is left out as a title; --skip-rows sets where it starts",
    );
  }
  const hasHeader = options.header ?? (titles > 0 || detectHeader(rows, place));
  if (hasHeader && below.length > 2 && filled(below[0]).every(isWord) && standsOut(below[0], below.slice(1))) {
    run.warn(
      `in ${description}, line ${below[0].line} is read as a row, but looks like units or a second header; if so, ` +
        `remove it, or take it for the header with --skip-rows ${below[0].line - 1}`,
    );
  }
  return { first, hasHeader, below };
}

export function defaultName(position: number): string {
  return `column${position + 1}`;
}

/** Passes on the rows of a table's body, and tells of those that it leaves out. */
export class Body<Row extends GridRow> {
  readonly #start: Start<Row>;
  readonly #place: Place;
  readonly #onRow: (row: Row) => void;
  /** The last rows wait here until it is known that they are not the footer. */
  #held: Row[] = [];
  #next = 0;
  #emptyRows = 0;
  #lastLine = Infinity;
  /** The rows of one cell each that have come since an empty line. */
  #notes = 0;

  constructor(start: Start<Row>, place: Place, onRow: (row: Row) => void) {
    this.#start = start;
    this.#place = place;
    this.#onRow = onRow;
  }

  push(row: Row): void {
    const { first, hasHeader } = this.#start;
    const { keepEmptyRows, skipFooter = 1 } = this.#place.options;
    if (row.line < first.line + Number(hasHeader)) return;
    // In a table of one column, an empty line is the only way to spell a null.
    if (first.texts.length > 1 && row.texts.every(isBlank)) {
      if (row.texts.length === 1) return;
      if (!keepEmptyRows) return void this.#emptyRows++;
    }
    const mayBeNote = (this.#notes > 0 || row.line > this.#lastLine + 1) && row.texts.length > 2;
    this.#notes = mayBeNote && filled(row).length === 1 ? this.#notes + 1 : 0;
    this.#lastLine = row.line;
    this.#held.push(row);
    if (this.#held.length - this.#next > skipFooter) this.#onRow(this.#held[this.#next++]);
    if (this.#next > 1024 + skipFooter) [this.#held, this.#next] = [this.#held.slice(this.#next), 0];
  }

  finish(): void {
    const { description, options, run } = this.#place;
    const last = this.#held[this.#next];
    if (last && options.skipFooter === undefined) {
      if (!this.#isTotal(last)) this.#onRow(last);
      else run.warn(`in ${description}, line ${last.line} is left out as a row of totals; --skip-footer 0 keeps it`);
    }
    if (this.#notes > 0 && options.skipFooter === undefined) {
      run.warn(
        `${description} ends in ${counted(this.#notes, "row")} with a single value, read as data; ` +
          `--skip-footer ${this.#notes} leaves out such notes`,
      );
    }
    if (this.#emptyRows > 0) {
      run.warn(
        `${description} has ${counted(this.#emptyRows, "row")} with no value at all, left out; ` +
          "--keep-empty-rows reads such rows as nulls",
      );
    }
  }

  #isTotal(row: Row): boolean {
    const [label = "", ...rest] = filled(row);
    if (!TOTAL.test(label.trim()) || rest.length === 0 || !rest.every(isFigure)) return false;
    const above = this.#start.below.filter(({ line }) => line < row.line);
    return above.length > 1 && !above.some(({ texts }) => texts.includes(label));
  }
}
