import { RelddpmError } from "../../base/error.js";
import { counted } from "../../base/text.js";
import type { Dialect, Separator } from "../../table/dialect.js";

const QUOTE = 0x22;
const SPACE = 0x20;
const LINE_FEED = 0x0a;
const RETURN = 0x0d;

// Where in a row the scanner stands. As in DuckDB, one space may precede an opening quote, and any follow a closing one.
const ROW_START = 0;
const CELL_START = 1;
const AFTER_FIRST_SPACE = 2;
const IN_PLAIN_CELL = 3;
const IN_QUOTES = 4;
const AFTER_QUOTE = 5;
const IN_PADDING = 6;

const SEPARATOR_NAMES: Record<Separator, string> = { ",": "comma", ";": "semicolon", "\t": "tab", "|": "bar" };

/**
 * Checks the structure of CSV bytes and measures them, without building any cell. DuckDB cannot be left to do so: it
 * accepts surplus cells if they are empty, and counts a row that spans several lines as one line.
 */
export class Scanner {
  /** The physical line that the scanner has reached, from 1. */
  line = 1;
  /** The cells of the header; 0 until that has ended. */
  width = 0;
  /** Rows below the header. An empty line is a row only in a table of one column. */
  rowCount = 0;
  /** In bytes. */
  longestRow = 0;
  /** The line ends met outside quotes, in the order of their first appearance. */
  readonly lineEnds = new Set<Dialect["lineEnd"]>();

  readonly #description: string;
  readonly #separator: Separator;
  #state = ROW_START;
  #previous = 0;
  #offset = 0;
  #cells = 1;
  #rowOffset = 0;
  #rowLine = 1;
  #quoteLine = 1;

  constructor(description: string, separator: Separator) {
    this.#description = description;
    this.#separator = separator;
  }

  /** `onLineEnd` is told of each CR and LF outside quotes, and whether that is the second byte of a CR LF. */
  push(bytes: Uint8Array, onLineEnd?: (index: number, endsPair: boolean) => void): void {
    const separator = this.#separator.charCodeAt(0);
    let state = this.#state;
    let previous = this.#previous;
    for (let i = 0; i < bytes.length; previous = bytes[i++]) {
      const byte = bytes[i];
      const breaksLine = byte === LINE_FEED || byte === RETURN;
      const endsPair = byte === LINE_FEED && previous === RETURN;
      if (state === ROW_START && previous === RETURN) this.lineEnds.add(endsPair ? "\r\n" : "\r");

      if (state === IN_QUOTES) {
        if (byte === QUOTE) state = AFTER_QUOTE;
        else if (breaksLine && !endsPair) this.line++;
      } else if (byte === separator) {
        this.#cells++;
        state = CELL_START;
      } else if (breaksLine) {
        onLineEnd?.(i, endsPair);
        if (endsPair) continue;
        if (byte === LINE_FEED) this.lineEnds.add("\n");
        this.#endRow(state === ROW_START, this.#offset + i);
        state = ROW_START;
      } else if (state === IN_PLAIN_CELL) {
        // A quote inside a plain cell, as in `5" nail`, is an ordinary character.
      } else if (state <= AFTER_FIRST_SPACE) {
        if (byte === QUOTE) {
          this.#quoteLine = this.line;
          state = IN_QUOTES;
        } else state = byte === SPACE && state !== AFTER_FIRST_SPACE ? AFTER_FIRST_SPACE : IN_PLAIN_CELL;
      } else if (byte === QUOTE && state === AFTER_QUOTE) state = IN_QUOTES;
      else if (byte === SPACE) state = IN_PADDING;
      else throw this.#quoteFault(this.line === this.#quoteLine ? "has text after its closing quote" : "is not closed");
    }
    this.#state = state;
    this.#previous = previous;
    this.#offset += bytes.length;
  }

  finish(): void {
    if (this.#state === IN_QUOTES) throw this.#quoteFault("is not closed");
    if (this.#state !== ROW_START) this.#endRow(false, this.#offset);
    else if (this.#previous === RETURN) this.lineEnds.add("\r");
  }

  /** An error about a line of the file. */
  fault(line: number, text: string): RelddpmError {
    return new RelddpmError("invalid_data", `in ${this.#description}, line ${line} ${text}`);
  }

  #quoteFault(text: string): RelddpmError {
    const remedy = 'end the cell with a quote, and write each quote inside it as ""';
    return this.fault(this.#quoteLine, `opens a quoted cell that ${text}; ${remedy}`);
  }

  #endRow(empty: boolean, offset: number): void {
    if (empty) this.rowCount += this.width === 1 ? 1 : 0;
    else if (this.width === 0) this.width = this.#cells;
    else if (this.#cells === this.width) this.rowCount++;
    else {
      const name = SEPARATOR_NAMES[this.#separator];
      const remedy =
        this.#cells > this.width
          ? `remove the surplus, or put quotes around a cell that holds a ${name}`
          : `add a ${name} for each missing cell, or remove the row`;
      throw this.fault(
        this.#rowLine,
        `has ${counted(this.#cells, "cell")}, but the header has ${this.width}; ${remedy}`,
      );
    }
    this.longestRow = Math.max(this.longestRow, offset - this.#rowOffset);
    this.#rowOffset = offset;
    this.#rowLine = ++this.line;
    this.#cells = 1;
  }
}
