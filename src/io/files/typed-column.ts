/** Builds columns from values that each have their own type, as in JSON, Excel and SQLite. */

import { quote } from "../../base/text.js";
import { type Cell, type Column, Dictionary } from "../../table/column.js";
import type { Kind, Origin } from "../../table/origin.js";
import type { Table } from "../../table/table.js";
import { CELLS_PER_BATCH } from "../limits.js";
import { type Subject, warnAbout } from "./format.js";
import { asKind, fitsDouble, type TypedValue } from "./typed-value.js";

/** Numbers are stored as text, so that no digit is lost. Other kinds are stored as values. */
export function storageOf(kind: Origin["kind"]): Column["storage"] {
  return kind === "number" ? "text" : "value";
}

/** Pads the seconds of a time to this many decimals, so that a column has one format. */
function withDecimals(text: string, decimals: number): string {
  if (decimals === 0) return text;
  return text.replace(/(\d\d:\d\d:\d\d)(?:\.(\d+))?/, (_, time, own = "") => `${time}.${own.padEnd(decimals, "0")}`);
}

/** A time as SQL engines print it, with its zone in full and the milli-, micro- or nanoseconds that `digits` need. */
export function padSqlTime(text: string, digits: number): string {
  return withDecimals(text, 3 * Math.ceil(digits / 3)).replace(/\+00$/, "+00:00");
}

/** The column's kind. Text such as "n/a" among dates is allowed, unless it could be mistaken for that kind. */
function commonKind(values: readonly TypedValue[]): Origin["kind"] {
  const kinds = new Set(values.map(({ kind }) => kind));
  kinds.delete("text");
  if (kinds.has("timestamp")) kinds.delete("date");
  const [common = "text"] = kinds;
  const isAmbiguous = common !== "text" && values.some(({ kind, text }) => kind === "text" && asKind(text, common));
  return kinds.size > 1 || isAmbiguous ? "mixed" : common;
}

export class ColumnBuilder {
  /** A row's code is one more than its value's index, and 0 for null. */
  #values: TypedValue[] = [];
  readonly #known = new Map<Kind, Map<string, number>>();
  #codes = new Uint32Array(16);

  /** Takes the kind that the source declares, if it does. */
  constructor(private readonly declared?: Kind) {}

  /** Starts a new batch. Keeps one example of each kind and precision, so that all batches get the same type. */
  restart(): void {
    const kinds = [...new Set([...this.#known.keys(), this.declared ?? "text"])].filter((kind) => kind !== "text");
    const hasTime = kinds.some((kind) => kind.startsWith("time"));
    const examples = new Map<string, TypedValue>();
    for (const value of this.#values) {
      const decimals = hasTime ? /\.(\d{1,9})/.exec(value.text)?.[1].length : 0;
      const passesFor = value.kind === "text" ? kinds.filter((kind) => asKind(value.text, kind)) : "";
      examples.set(`${value.kind} ${decimals} ${passesFor}`, value);
    }
    [this.#values, this.#codes] = [[], new Uint32Array(16)];
    this.#known.clear();
    for (const value of examples.values()) this.#codeOf(value);
  }

  #codeOf(value: TypedValue): number {
    const known = this.#known.get(value.kind) ?? new Map<string, number>();
    let code = known.get(value.text);
    if (code === undefined) {
      code = this.#values.push(value);
      this.#known.set(value.kind, known.set(value.text, code));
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

  finish(name: string, rowCount: number, context: Subject): Column {
    const common = commonKind(this.#values);
    const hasDecimals = this.#values.some(({ kind, text }) => kind.startsWith("time") && text.includes("."));
    const cellOf = ({ kind, text }: TypedValue): Cell => {
      if (kind === "boolean") return text === "true";
      if (kind === "date" && common === "timestamp") return withDecimals(`${text} 00:00:00`, hasDecimals ? 3 : 0);
      if (common !== "mixed") return kind.startsWith("time") && hasDecimals ? withDecimals(text, 3) : text;
      if (kind === "number" && fitsDouble(text)) return Number(text);
      if (kind === "text") return text;
      const fault = "mixes types, so its dates, lists and longest numbers are read as text";
      const message = `in ${context.description}, column ${quote(name)} ${fault}; give the column one type to keep them`;
      warnAbout(context, "mixed_types", message, name);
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

/** A source of rows that fills column builders. */
export interface TypedRows {
  /** Adds all rows to the builders, from the first. Yields regularly, so that the caller can take a batch. */
  fill(): AsyncGenerator<void>;
  builders(): ColumnBuilder[];
  /** The number of rows that the builders hold. */
  count: number;
  finish(): Table;
}

/** Yields one batch, or several if there are more than `mostHeld` rows. Then a first pass finds the columns' types. */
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
