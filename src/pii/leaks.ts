/** A last check that no real value of a replaced column is in a model, an output or a report. */

import { invalidData } from "../base/error.js";
import { holdsSecret } from "../base/secrets.js";
import { quote } from "../base/text.js";
import type { Cell } from "../table/column.js";
import { isQuantity } from "../table/quantity.js";
import type { Table } from "../table/table.js";
import { isFaked, presentCells, type TypedColumn } from "../table/typed.js";
import { keptCells } from "./kept.js";
import { findMentions } from "./mentions.js";

/** A value is too short to tell from chance with fewer characters than this. A digit in a code counts twice. */
const LONG = 10;
/** Plain digits also spell amounts and times. */
const LONG_NUMBER = 14;
const LONGEST_VALUE = 300;
const WORD = /[\p{L}\p{N}]/u;

function isLong(text: string): boolean {
  if (!/\p{L}/u.test(text)) return text.length >= LONG_NUMBER || /^(?:\d{1,3}\.){3}\d+$|^\+\d{9}/.test(text);
  return text.length >= LONG || text.length + text.replace(/\D/g, "").length >= LONG;
}

/** The real values of a column that are replaced because they identify someone, where they are long enough to tell. */
export function replacedValues(column: TypedColumn): string[] {
  const { type, fake } = column.schema;
  if (!isFaked(column.schema) || fake === "firstName" || fake === "lastName" || fake === "birthDate") return [];
  const kept = new Set(keptCells(column));
  const texts = presentCells(column).flatMap((cell) => (kept.has(cell) ? [] : String(cell).trim()));
  // A key such as "United Kingdom", or a rare phrase, may well be a common value of another column.
  if (type === "id") return texts.filter((text) => /[\d@]/.test(text) && isLong(text));
  if (fake) return texts.filter((text) => isLong(text) && (fake !== "secret" || /\P{Ll}/u.test(text.slice(1))));
  const within = texts.flatMap((text) => findMentions(text.slice(0, 10 * LONGEST_VALUE), column.name));
  return within.flatMap(({ fake, text }) => (fake !== "address" && isLong(text) ? text : []));
}

export interface NamedColumns {
  /** Absent for a table on its own. */
  readonly name?: string;
  readonly columns: readonly TypedColumn[];
  /** Whether its rows are copied on purpose. */
  readonly isKept?: boolean;
}

/** The replaced values of some tables, and where each is from. */
export class ReplacedValues {
  protected readonly sources = new Map<string, string>();
  readonly #lengths: number[];

  constructor(tables: readonly NamedColumns[]) {
    const lengths = new Set<number>();
    for (const { name, columns, isKept } of tables) {
      for (const column of isKept ? [] : columns) {
        const source = `column ${quote(column.name)}${name === undefined ? "" : ` of table ${quote(name)}`}`;
        for (const value of replacedValues(column)) {
          this.sources.set(value, source);
          if (value.length <= LONGEST_VALUE) lengths.add(value.length);
        }
      }
    }
    this.#lengths = [...lengths];
  }

  /** The replaced values that a text is, or holds as whole words. */
  *within(text: string): Generator<string> {
    if (this.sources.size === 0) return;
    if (this.sources.has(text)) yield text;
    const isWord = Array.from({ length: text.length + 1 }, (_, i) => i < text.length && WORD.test(text[i]));
    for (let start = 0; start < text.length; start++) {
      if (isWord[start - 1] && isWord[start]) continue;
      for (const length of this.#lengths) {
        const end = start + length;
        if (end > text.length || (isWord[end - 1] && isWord[end])) continue;
        if (this.sources.has(text.slice(start, end))) yield text.slice(start, end);
      }
    }
  }
}

const CATEGORY_REMEDY = 'declare that column as "category" in a schema if its values may be shown';

/** Its errors name the column that a value is from, and never the value. */
export class LeakCheck extends ReplacedValues {
  /** The cells of categories that have passed, which recur in every block. */
  readonly #passed = new Set<Cell>();

  /** Values that a kept table, a declared category or a column's name also has are shown on purpose. */
  constructor(tables: readonly NamedColumns[]) {
    super(tables);
    for (const { name = "", columns, isKept } of this.sources.size > 0 ? tables : []) {
      const shown = columns.filter(({ privacy }) => isKept || privacy?.isShown);
      this.allow([name, ...columns.map((column) => column.name), ...shown.flatMap(presentCells)]);
    }
  }

  /** Exempts the values that some cells hold. */
  allow(cells: Iterable<Cell>): void {
    for (const cell of cells) for (const value of [...this.within(String(cell))]) this.sources.delete(value);
  }

  #fail(value: string, place: string, remedy: string): never {
    throw invalidData(`${place} would hold a real value of ${this.sources.get(value)}, which is replaced; ${remedy}`);
  }

  checkText(text: string, place: string, remedy = CATEGORY_REMEDY): void {
    for (const value of this.within(text)) this.#fail(value, place, remedy);
  }

  /** Checks every string within plain data, such as what a model file stores. */
  checkData(data: unknown, place: string): void {
    const remedy = `remove it from any rule, default or other column that has it, or ${CATEGORY_REMEDY}`;
    if (typeof data === "string") this.checkText(data, place, remedy);
    if (typeof data !== "object" || data === null || ArrayBuffer.isView(data) || this.sources.size === 0) return;
    for (const each of data instanceof Map ? data.values() : Object.values(data)) this.checkData(each, place);
  }

  /**
   * Checks the generated cells of a table. A fake may equal a real name or code by chance, so among fakes only random
   * text counts.
   */
  checkRows({ columns }: Table, name: string, isGenerated: (row: number, position: number) => boolean): void {
    for (const [position, { cells, codes, schema, ...column }] of columns.entries()) {
      if (this.sources.size === 0 || !schema || isQuantity(schema.type)) continue;
      const leakIn = (cell: Cell): string | undefined => {
        if (typeof cell !== "string" || this.#passed.has(cell)) return undefined;
        if (isFaked(schema)) return this.sources.has(cell) && holdsSecret(cell) ? cell : undefined;
        const [value] = this.within(cell);
        if (value === undefined) this.#passed.add(cell);
        return value;
      };
      const leaks = cells.map(leakIn);
      if (leaks.every((leak) => leak === undefined)) continue;
      const row = codes.findIndex((code, row) => leaks[code] !== undefined && isGenerated(row, position));
      const place = `column ${quote(column.name)} of the generated table ${quote(name)}`;
      if (row >= 0) this.#fail(leaks[codes[row]] as string, place, `declare the former as "text" in a schema`);
    }
  }
}
