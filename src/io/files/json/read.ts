import { invalidData } from "../../../base/error.js";
import { quote, quoteAll } from "../../../base/text.js";
import { DEFAULT_DIALECT } from "../../../table/dialect.js";
import { markOptionalKey } from "../../../table/optional-keys.js";
import { Table } from "../../../table/table.js";
import { checkSize } from "../../limits.js";
import { type ReadContext, warnAbout } from "../format.js";
import { openText, type TextFile } from "../text.js";
import { ColumnBuilder, type TypedRows, typedBatches } from "../typed-column.js";
import { Parser } from "./parser.js";

const ROWS_PER_PAUSE = 4096;
const LIST_OF_ROWS = /\[\s*\{/y;
const ROW_PER_LINE = /\{[^\r\n]*\}[ \t]*[\r\n]\s*\{/y;

/** The columns are the union of the rows' keys. */
class Rows implements TypedRows {
  count = 0;
  readonly #columns = new Map<string, { builder: ColumnBuilder; lastRow: number; rows: number }>();
  /** Counts the rows of all passes, to detect a key that a row has twice. */
  #serial = 0;
  #rowsKey: string | undefined;

  constructor(
    private readonly file: TextFile,
    private readonly reading: ReadContext,
  ) {}

  builders(): ColumnBuilder[] {
    return [...this.#columns.values()].map(({ builder }) => builder);
  }

  async *fill(): AsyncGenerator<void> {
    const { description, extension } = this.reading;
    const chunks = this.file.chunks();
    try {
      const parser = new Parser(description, chunks);
      await parser.refill();
      const first = parser.peek();
      if (first === "") throw invalidData(`${description} is empty; it needs rows such as {"age": 30}`);
      if (first === "[") yield* this.#readList(parser);
      else if (extension === ".json" && !parser.sees(ROW_PER_LINE)) yield* this.#readWrapped(parser);
      else while (parser.peek() !== "") if (await this.#readRow(parser)) yield;
      if (parser.peek() !== "") throw parser.unexpected("nothing more");
    } finally {
      await chunks.return(undefined);
    }
  }

  async *#readList(parser: Parser): AsyncGenerator<void> {
    for (let more = parser.open("[", "]"); more; more = parser.next("]")) if (await this.#readRow(parser)) yield;
  }

  /** Reads the one list of rows within an object. */
  async *#readWrapped(parser: Parser): AsyncGenerator<void> {
    const { description } = this.reading;
    const others: string[] = [];
    this.#rowsKey = undefined;
    for (let more = parser.open("{", "}"); more; more = parser.next("}")) {
      const key = parser.key();
      if (!parser.sees(LIST_OF_ROWS)) {
        parser.value();
        checkSize(description, others.push(key), 0);
      } else if (this.#rowsKey === undefined) {
        this.#rowsKey = key;
        yield* this.#readList(parser);
      } else throw parser.fault(`starts a second table, ${quote(key)}; put each table in a file of its own`);
    }
    if (this.#rowsKey === undefined) {
      throw invalidData(
        `${description} is an object with no list of rows in it; give a list such as [{"age": 30}], ` +
          'which pandas writes with orient="records"',
      );
    }
    if (others.length === 0) return;
    const message = `in ${description}, only ${quote(this.#rowsKey)} is read, and not ${quoteAll(others)}`;
    warnAbout(this.reading, "keys_skipped", message);
  }

  #readCells(parser: Parser): void {
    const [row, serial] = [this.count++, this.#serial++];
    for (let more = parser.open("{", "}"); more; more = parser.next("}")) {
      const key = parser.key();
      let column = this.#columns.get(key);
      if (column === undefined) {
        column = { builder: new ColumnBuilder(), lastRow: -1, rows: 0 };
        checkSize(this.reading.description, this.#columns.set(key, column).size, row);
      }
      if (column.lastRow === serial) throw parser.fault(`has the key ${quote(key)} twice in one row; rename one`);
      column.lastRow = serial;
      column.rows++;
      const value = parser.value();
      if (value) column.builder.set(row, value);
    }
  }

  /** Returns whether it has paused. */
  async #readRow(parser: Parser): Promise<boolean> {
    parser.row(() => this.#readCells(parser));
    checkSize(this.reading.description, this.#columns.size, this.count);
    if (parser.isLow) await parser.refill();
    if (this.count % ROWS_PER_PAUSE > 0) return false;
    await this.reading.run.pause();
    return true;
  }

  finish(): Table {
    const [{ description }, rowsKey] = [this.reading, this.#rowsKey];
    if (this.count > 0 && this.#columns.size === 0) throw invalidData(`${description} has only empty rows; fill them`);
    const columns = [...this.#columns].map(([name, { builder, rows }]) =>
      markOptionalKey(builder.finish(name, this.count, this.reading), rows < this.#serial),
    );
    return new Table(columns, rowsKey === undefined ? undefined : { ...DEFAULT_DIALECT, rowsKey });
  }
}

/** Takes a list of objects, an object around such a list, or an object per line. */
export async function* readJson(reading: ReadContext): AsyncGenerator<Table> {
  yield* typedBatches(new Rows(await openText(reading), reading), reading.mostHeld);
}
