import { invalidData, type RelddpmError } from "../../../base/error.js";

import type { Dialect } from "../../../table/dialect.js";
import { cellTooLong, checkSize, LONGEST_CELL, LONGEST_ROW, MOST_COLUMNS, overLimit } from "../../limits.js";
import type { GridRow } from "../layout.js";

const QUOTE = 0x22;
const SPACE = 0x20;
const LINE_FEED = 0x0a;
const RETURN = 0x0d;

export interface CsvRow extends GridRow {
  /** "" at the end of the file. */
  readonly lineEnd: Dialect["lineEnd"] | "";
}

function countLineEnds(text: string): number {
  return text.includes("\n") || text.includes("\r") ? text.split(/\r\n?|\n/).length - 1 : 0;
}

/** Splits text into rows of cells. Spaces may surround a quoted cell, and a quote within a plain one is a character. */
export class Scanner {
  readonly #separator: number;

  #line = 1;
  #text = "";
  #offset = 0;
  /** An incomplete row is parsed again only once the text has doubled, so that long rows take linear time. */
  #retryAt = 0;

  /** The first `skipped` lines are passed over, whatever they hold. */
  constructor(
    private readonly description: string,
    separator: string,
    private readonly skipped: number,
  ) {
    this.#separator = separator.charCodeAt(0);
  }

  /** Yields the rows that this chunk completes. */
  *push(chunk: string, isLast: boolean): Generator<CsvRow> {
    this.#text += chunk;
    if (!isLast && this.#text.length < this.#retryAt) return;
    while (this.#offset < this.#text.length) {
      const row = this.#nextRow(isLast);
      if (row === undefined) break;
      if (row.line > this.skipped) yield row;
    }
    this.#text = this.#text.slice(this.#offset);
    this.#offset = 0;
    this.#retryAt = 2 * this.#text.length;
    // The text may end in a line end of two characters.
    this.#checkRow(this.#text.length - 2);
  }

  /** Undefined if the text ends before the row does. */
  #nextRow(isLast: boolean): CsvRow | undefined {
    const text = this.#text;
    const { length } = text;
    const isSkipped = this.#line <= this.skipped;
    const separator = isSkipped ? -1 : this.#separator;
    const texts: string[] = [];
    let quoted: (number | undefined)[] | undefined;
    let line = this.#line;
    let i = this.#offset;
    for (; ; i++) {
      const start = i;
      while (i < length && text.charCodeAt(i) === SPACE && separator !== SPACE) i++;
      if (i < length && text.charCodeAt(i) === QUOTE && !isSkipped) {
        let close = text.indexOf('"', i + 1);
        while (close >= 0 && text.charCodeAt(close + 1) === QUOTE) close = text.indexOf('"', close + 2);
        this.#checkLength((close < 0 ? length : close) - i - 1, line);
        if (close < 0 && !isLast) return undefined;
        if (close < 0) throw this.#quoteFault(line, "is not closed");
        const inner = text.slice(i + 1, close);
        quoted ??= [];
        quoted[texts.length] = i - start;
        texts.push(inner.includes('"') ? inner.replaceAll('""', '"') : inner);
        for (i = close + 1; text.charCodeAt(i) === SPACE && separator !== SPACE; ) i++;
        const [next, breaks] = [text.charCodeAt(i), countLineEnds(inner)];
        if (i < length && next !== separator && next !== LINE_FEED && next !== RETURN) {
          throw this.#quoteFault(line, breaks > 0 ? "is not closed" : "has text after its closing quote");
        }
        line += breaks;
      } else {
        for (; i < length; i++) {
          const code = text.charCodeAt(i);
          if (code === separator || code === LINE_FEED || code === RETURN) break;
        }
        this.#checkLength(i - start, line);
        texts.push(text.slice(start, i));
      }
      if (texts.length > MOST_COLUMNS) checkSize(this.description, texts.length, 0);
      if (i === length || text.charCodeAt(i) !== separator) break;
    }
    // A carriage return at the end of the text may be half of a line end.
    if (i >= length - 1 && !isLast) return undefined;
    this.#checkRow(i - this.#offset);
    const lineEnd = i === length ? "" : text[i] === "\n" ? "\n" : text[i + 1] === "\n" ? "\r\n" : "\r";
    const row = { line: this.#line, texts, quoted, lineEnd } as const;
    this.#offset = i + lineEnd.length;
    this.#line = line + 1;
    return row;
  }

  #checkRow(length: number): void {
    if (length <= LONGEST_ROW) return;
    throw overLimit(`in ${this.description}, line ${this.#line}`, LONGEST_ROW, "character", "check its line ends");
  }

  #checkLength(length: number, line: number): void {
    if (length > LONGEST_CELL) throw cellTooLong(`in ${this.description}, line ${line}`);
  }

  #quoteFault(line: number, text: string): RelddpmError {
    const remedy = 'end the cell with a quote, and write each quote inside it as ""';
    return invalidData(`in ${this.description}, line ${line} opens a quoted cell that ${text}; ${remedy}`);
  }
}
