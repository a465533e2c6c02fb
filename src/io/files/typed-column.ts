/** Making a column of values that each have a type of their own, as in JSON and Excel. */

import { quote } from "../../base/text.js";
import { type Cell, type Column, Dictionary } from "../../table/column.js";
import type { Kind, Origin } from "../../table/origin.js";
import type { Table } from "../../table/table.js";
import { CELLS_PER_BATCH } from "../limits.js";
import type { Reading } from "./format.js";
import { asKind, fitsDouble, type TypedValue } from "./typed-value.js";

/** Numbers are kept as digits, which the schema then reads. Anything else is what it seems to be. */
export function storageOf(kind: Origin["kind"]): Column["storage"] {
  return kind === "number" ? "text" : "value";
}

/** Gives the seconds of a time this many decimals, so that a column is spelt alike throughout. */
function withDecimals(text: string, decimals: number): string {
  return decimals === 0
    ? text
    : text.replace(/(\d\d:\d\d:\d\d)(?:\.(\d+))?/, (_, time, own = "") => `${time}.${own.padEnd(decimals, "0")}`);
}

/** A time as SQL engines print it, with its zone in full and the milli-, micro- or nanoseconds that `digits` need. */
export function padSqlTime(text: string, digits: number): string {
  return withDecimals(text, 3 * Math.ceil(digits / 3)).replace(/\+00$/, "+00:00");
}

/** One kind beside text, such as dates and "n/a", is the column's kind, unless some of the text would pass for it. */
function commonKind(values: readonly TypedValue[]): Origin["kind"] {
  const kinds = new Set(values.map(({ kind }) => kind));
  kinds.delete("text");
  if (kinds.has("timestamp")) kinds.delete("date");
  const [common = "text"] = kinds;
  const deceives = common !== "text" && values.some(({ kind, text }) => kind === "text" && asKind(text, common));
  return kinds.size > 1 || deceives ? "mixed" : common;
}

export class ColumnBuilder {
  /** A row's code is one more than its value's index, and 0 for null. */
  #values: TypedValue[] = [];
  readonly #known = new Map<Kind, Map<string, number>>();
  #codes = new Uint32Array(16);

  /** Takes the kind that the source declares, if it does. */
  constructor(private readonly declared?: Kind) {}

  /** Forgets its rows, and all values but the few that settle its kind and spelling, so that batches come out alike. */
  restart(): void {
    const kinds = [...new Set([...this.#known.keys(), this.declared ?? "text"])].filter((kind) => kind !== "text");
    const hasClock = kinds.some((kind) => kind.startsWith("time"));
    const precedents = new Map<string, TypedValue>();
    for (const value of this.#values) {
      const decimals = hasClock ? /\.(\d{1,9})/.exec(value.text)?.[1].length : 0;
      const passesFor = value.kind === "text" ? kinds.filter((kind) => asKind(value.text, kind)) : "";
      precedents.set(`${value.kind} ${decimals} ${passesFor}`, value);
    }
    [this.#values, this.#codes] = [[], new Uint32Array(16)];
    this.#known.clear();
    for (const value of precedents.values()) this.#codeOf(value);
  }

  #codeOf(value: TypedValue): number {
    let known = this.#known.get(value.kind);
    if (known === undefined) {
      known = new Map();
      this.#known.set(value.kind, known);
    }
    let code = known.get(value.text);
    if (code === undefined) {
      code = this.#values.push(value);
      known.set(value.text, code);
    }
    return code;
  }

  set(row: number, value: TypedValue): void {
    if (row >= this.#codes.length) {
      const grown = new Uint32Array(2 * row);
      grown.set(this.#codes);
      this.#codes = grown;
    }
    this.#codes[row] = this.#codeOf(value);
  }

  finish(name: string, rowCount: number, { description, run }: Pick<Reading, "description" | "run">): Column {
    const common = commonKind(this.#values);
    const hasDecimals = this.#values.some(({ kind, text }) => kind.startsWith("time") && text.includes("."));
    const cellOf = ({ kind, text }: TypedValue): Cell => {
      if (kind === "boolean") return text === "true";
      if (kind === "date" && common === "timestamp") return withDecimals(`${text} 00:00:00`, hasDecimals ? 3 : 0);
      if (common !== "mixed") return kind.startsWith("time") && hasDecimals ? withDecimals(text, 3) : text;
      if (kind === "number" && fitsDouble(text)) return Number(text);
      if (kind !== "text") {
        run.warn(
          `in ${description}, column ${quote(name)} mixes types, so its dates, lists and longest numbers are read ` +
            "as text; give the column one type to keep them",
        );
      }
      return text;
    };
    const dictionary = new Dictionary();
    const renumbered = [null, ...this.#values.map(cellOf)].map((cell) => dictionary.codeOf(cell));
    const codes = new Uint32Array(rowCount);
    this.#codes.subarray(0, rowCount).forEach((code, row) => {
      if (code > 0) codes[row] = renumbered[code];
    });
    return { name, storage: storageOf(common), origin: { kind: common }, cells: dictionary.cells, codes };
  }
}

/** Rows on their way into columns. */
export interface TypedRows {
  /** Goes through all rows from the first, and yields now and then. */
  fill(): AsyncGenerator<void>;
  builders(): ColumnBuilder[];
  /** The rows that the builders hold. */
  count: number;
  finish(): Table;
}

/** One batch, or several if there are more than `mostHeld` rows. Those take two passes, of which the first settles the columns. */
export async function* typedBatches(rows: TypedRows, mostHeld = Infinity): AsyncGenerator<Table> {
  const restart = (): void => {
    for (const builder of rows.builders()) builder.restart();
    rows.count = 0;
  };
  const isFull = (): boolean => rows.count >= Math.min(mostHeld, CELLS_PER_BATCH / rows.builders().length);
  let isWhole = true;
  for await (const _ of rows.fill()) {
    isWhole &&= rows.count <= mostHeld;
    if (!isWhole && isFull()) restart();
  }
  if (!isWhole) {
    restart();
    for await (const _ of rows.fill()) {
      if (!isFull()) continue;
      yield rows.finish();
      restart();
    }
  }
  if (isWhole || rows.count > 0) yield rows.finish();
}
