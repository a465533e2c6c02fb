import { quote, quoteAll } from "../../base/text.js";
import { DEFAULT_DIALECT } from "../../table/dialect.js";
import { Table } from "../../table/table.js";
import { invalidData } from "../faults.js";
import type { Reading } from "../format.js";
import { checkSize } from "../limits.js";
import { openText } from "../text.js";
import { ColumnBuilder } from "../typed-column.js";
import { Parser } from "./parser.js";

const ROWS_PER_PAUSE = 4096;
const LIST_OF_ROWS = /\[\s*\{/y;
const ROW_PER_LINE = /\{[^\r\n]*\}[ \t]*[\r\n]\s*\{/y;

/** The columns are the union of the rows' keys, so the whole file is one batch. */
class Rows {
  readonly #parser: Parser;
  readonly #reading: Reading;
  readonly #columns = new Map<string, { builder: ColumnBuilder; lastRow: number }>();
  #count = 0;

  constructor(parser: Parser, reading: Reading) {
    this.#parser = parser;
    this.#reading = reading;
  }

  async readList(): Promise<void> {
    const parser = this.#parser;
    for (let more = parser.open("[", "]"); more; more = parser.next("]")) await this.#readRow();
  }

  async readLines(): Promise<void> {
    while (this.#parser.peek() !== "") await this.#readRow();
  }

  /** Reads the one list of rows within an object, and returns its key. */
  async readWrapped(): Promise<string> {
    const parser = this.#parser;
    const { description, run } = this.#reading;
    const others: string[] = [];
    let rowsKey: string | undefined;
    for (let more = parser.open("{", "}"); more; more = parser.next("}")) {
      const key = parser.key();
      if (!parser.sees(LIST_OF_ROWS)) {
        parser.value();
        checkSize(description, others.push(key), 0);
      } else if (rowsKey === undefined) {
        rowsKey = key;
        await this.readList();
      } else throw parser.fault(`starts a second table, ${quote(key)}; put each table in a file of its own`);
    }
    if (rowsKey === undefined) {
      throw invalidData(
        `${description} is an object with no list of rows in it; give a list such as [{"age": 30}], ` +
          'which pandas writes with orient="records"',
      );
    }
    if (others.length > 0) run.warn(`in ${description}, only ${quote(rowsKey)} is read, and not ${quoteAll(others)}`);
    return rowsKey;
  }

  async #readRow(): Promise<void> {
    const parser = this.#parser;
    const row = this.#count++;
    for (let more = parser.open("{", "}"); more; more = parser.next("}")) {
      const key = parser.key();
      let column = this.#columns.get(key);
      if (column === undefined) {
        column = { builder: new ColumnBuilder(), lastRow: -1 };
        checkSize(this.#reading.description, this.#columns.set(key, column).size, row);
      }
      if (column.lastRow === row) throw parser.fault(`has the key ${quote(key)} twice in one row; rename one`);
      column.lastRow = row;
      const value = parser.value();
      if (value) column.builder.set(row, value);
    }
    checkSize(this.#reading.description, this.#columns.size, this.#count);
    if (parser.isLow) await parser.refill();
    if (row % ROWS_PER_PAUSE === 0) await this.#reading.run.pause();
  }

  finish(rowsKey: string | undefined): Table {
    const { description } = this.#reading;
    if (this.#count > 0 && this.#columns.size === 0) throw invalidData(`${description} has only empty rows; fill them`);
    const columns = [...this.#columns].map(([name, { builder }]) => builder.finish(name, this.#count, this.#reading));
    return new Table(columns, rowsKey === undefined ? undefined : { ...DEFAULT_DIALECT, rowsKey });
  }
}

/** Takes a list of objects, an object around such a list, or an object per line. */
export async function* readJson(reading: Reading): AsyncGenerator<Table> {
  const chunks = (await openText(reading)).chunks();
  try {
    const parser = new Parser(reading.description, chunks);
    await parser.refill();
    const rows = new Rows(parser, reading);
    const first = parser.peek();
    let rowsKey: string | undefined;
    if (first === "") throw invalidData(`${reading.description} is empty; it needs rows such as {"age": 30}`);
    if (first === "[") await rows.readList();
    else if (reading.extension !== ".json" || parser.sees(ROW_PER_LINE)) await rows.readLines();
    else rowsKey = await rows.readWrapped();
    if (parser.peek() !== "") throw parser.unexpected("nothing more");
    yield rows.finish(rowsKey);
  } finally {
    await chunks.return(undefined);
  }
}
