/** A last check that no real value of a replaced column is in a model, an output or a report. */

import { subsample } from "../base/arrays.js";
import { invalidData } from "../base/error.js";
import { holdsSecret } from "../base/secrets.js";
import { quote } from "../base/text.js";
import type { Cell } from "../table/column.js";
import { isPersonalFake } from "../table/column-schema.js";
import type { Table } from "../table/table.js";
import { isFaked, presentCells, type TypedColumn } from "../table/typed.js";
import { fieldGroupsOf } from "./json/fields.js";
import { keptCells } from "./kept.js";
import { findMentions } from "./mentions.js";
import { parseNested, textsInJson } from "./nested.js";

/** A value is too short to tell from chance with fewer characters than this. A digit in a code counts twice. */
const LONG = 10;
/** Plain digits also spell amounts and times. */
const LONG_NUMBER = 14;
const LONGEST_VALUE = 300;
/** Such as "Not provided", which stands among names and is nobody's. */
const PHRASE = /^\p{Lu}\p{Ll}*(?: \p{Ll}+)+$/u;
/** A user name such as "background" or "font-size" is also a word of any page or model. */
const PLAIN_WORDS = /^\p{L}\p{Ll}*(?:[ ,-]+\p{Ll}+)*$/u;
const WORD = /[\p{L}\p{N}]/u;

function isLong(text: string): boolean {
  if (!/\p{L}/u.test(text)) return text.length >= LONG_NUMBER || /^(?:\d{1,3}\.){3}\d+$|^\+\d{9}/.test(text);
  return text.length >= LONG || text.length + text.replace(/\D/g, "").length >= LONG;
}

/** The real values of a column that are replaced because they identify someone, where they are long enough to tell. */
function replacedValues(column: TypedColumn): string[] {
  const { type, fake } = column.schema;
  if (!isFaked(column.schema) || fake === "firstName" || fake === "lastName" || fake === "birthDate") return [];
  const kept = new Set(keptCells(column));
  const texts = presentCells(column).flatMap((cell) => (kept.has(cell) ? [] : String(cell).trim()));
  // A key such as "United Kingdom", or a rare phrase, may well be a common value of another column.
  if (type === "id") return texts.filter((text) => /[\d@]/.test(text) && isLong(text));
  if (isPersonalFake(fake))
    return texts.filter(
      (text) => isLong(text) && !PHRASE.test(text) && (fake !== "secret" || /\P{Ll}/u.test(text.slice(1))),
    );
  // The fields of JSON are columns of their own.
  const within = texts
    .filter((text) => !parseNested(text))
    .flatMap((text) => findMentions(text.slice(0, 10 * LONGEST_VALUE), column.name));
  return within.flatMap(({ fake, text }) => (fake !== "address" && isLong(text) ? text : []));
}

/** A column, and the fields of its JSON. */
const withItsFields = (column: TypedColumn): TypedColumn[] => [
  column,
  ...fieldGroupsOf(column).flatMap(({ columns }) => columns),
];

export interface NamedColumns {
  /** Absent for a table on its own. */
  readonly name?: string;
  readonly columns: readonly TypedColumn[];
  /** Whether its rows are copied on purpose. */
  readonly isKept?: boolean;
  /** The positions of its foreign keys, and of other columns that are filled from another table. */
  readonly keys?: readonly number[];
}

/** The replaced values of some tables, and where each is from. */
export class ReplacedValues {
  protected readonly sources = new Map<string, { readonly text: string; readonly isBeyondChance: boolean }>();
  readonly #lengths: number[];

  constructor(tables: readonly NamedColumns[]) {
    const lengths = new Set<number>();
    for (const { name, columns, isKept } of tables) {
      const all = isKept ? [] : columns.flatMap((whole) => withItsFields(whole).map((column) => ({ column, whole })));
      for (const { column, whole } of all) {
        const values = replacedValues(column);
        const text = `column ${quote(whole.name)}${name === undefined ? "" : ` of table ${quote(name)}`}`;
        const source = { text, isBeyondChance: values.length > 0 && isBeyondChance(column) };
        for (const value of values) {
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
/** No fake id hits a real one by chance if the real ones differ in this many places. */
const RANDOM_PLACES = 16;
const EXAMINED_VALUES = 100;
/** The fields of an id's pattern that bound its numbers, and so may equal one by chance. */
const BOUNDS = ["next", "low", "size"];

/** Whether a column's fakes are too random ever to equal a real value by chance. */
function isBeyondChance(column: TypedColumn): boolean {
  if (column.schema.type !== "id") return true;
  const [first = "", ...others] = subsample(presentCells(column), EXAMINED_VALUES).map(String);
  return [...first].filter((character, i) => others.some((id) => id[i] !== character)).length >= RANDOM_PLACES;
}

/** Its errors name the column that a value is from, and never the value. */
export class LeakCheck extends ReplacedValues {
  /** The names of the columns whose cells all come from the real rows. */
  readonly #categories = new Set<string>();
  /** Their cells that have passed, which recur in every block. */
  readonly #passed = new Set<Cell>();

  /** Values that a kept table, a declared category, a fixed value or a name also has are shown on purpose. */
  constructor(tables: readonly NamedColumns[]) {
    super(tables);
    for (const value of this.sources.keys())
      if (PLAIN_WORDS.test(value) && !holdsSecret(value)) this.sources.delete(value);
    const others: string[] = [];
    for (const { name = "", columns, isKept, keys = [] } of this.sources.size > 0 ? tables : []) {
      const shown = columns.filter(({ privacy }, at) => isKept || (privacy?.isShown && !keys.includes(at)));
      for (const cell of [
        name,
        ...columns.flatMap((column) => [column.name, column.schema.value ?? ""]),
        ...shown.flatMap(presentCells),
      ])
        for (const value of [...this.within(String(cell))]) this.sources.delete(value);
      for (const [at, { name, schema }] of columns.entries()) {
        if (schema.type === "category" && !keys.includes(at)) this.#categories.add(name);
        else others.push(name);
      }
    }
    for (const name of others) this.#categories.delete(name);
  }

  #fail(value: string, place: string, remedy = CATEGORY_REMEDY): never {
    throw invalidData(
      `${place} would hold a real value of ${this.sources.get(value)?.text}, which is replaced; ${remedy}`,
    );
  }

  /** Checks every string within plain data, such as what a model file stores or a report shows. */
  checkData(data: unknown, place: string): void {
    if (this.sources.size === 0) return;
    const remedy = `remove it from any rule, default or other column that has it, or ${CATEGORY_REMEDY}`;
    if (typeof data === "string") for (const value of this.within(data)) this.#fail(value, place, remedy);
    if (typeof data !== "object" || data === null || ArrayBuffer.isView(data)) return;
    const isIdPattern = "kind" in data && (data.kind === "sequence" || data.kind === "range");
    for (const [key, each] of data instanceof Map ? data : Object.entries(data))
      if (!isIdPattern || !BOUNDS.includes(key)) this.checkData(each, place);
  }

  /** A fake may equal a real name or code by chance, so outside of categories only random text counts. */
  #leakIn(cell: Cell, isCategory: boolean): string | undefined {
    if (typeof cell !== "string") return undefined;
    if (!isCategory)
      return [cell, ...textsInJson(cell)].find((text) => this.sources.get(text)?.isBeyondChance && holdsSecret(text));
    const [value] = this.#passed.has(cell) ? [] : this.within(cell);
    if (value === undefined) this.#passed.add(cell);
    return value;
  }

  /** Checks the generated cells of some tables. They may repeat another column's cell that is not generated, as a foreign key does. */
  checkRows(
    tables: ReadonlyMap<string, Table>,
    isGenerated: (table: string, row: number, position: number) => boolean,
  ): void {
    const all = [...tables].flatMap(([table, { columns }]) =>
      columns.map((column, position) => ({ table, column, position })),
    );
    for (const { table, column, position } of this.sources.size > 0 ? all : []) {
      const isCategory = this.#categories.has(column.name);
      const leaks = column.cells.map((cell) => this.#leakIn(cell, isCategory));
      if (leaks.every((leak) => leak === undefined)) continue;
      const open = new Map<Cell, string>();
      column.codes.forEach((code, row) => {
        if (leaks[code] !== undefined && isGenerated(table, row, position)) open.set(column.cells[code], leaks[code]);
      });
      for (const other of open.size > 0 ? all.filter((each) => each.column !== column) : []) {
        other.column.codes.forEach((code, row) => {
          const cell = other.column.cells[code];
          if (open.has(cell) && !isGenerated(other.table, row, other.position)) open.delete(cell);
        });
      }
      for (const value of open.values()) this.#fail(value, `the generated column ${quote(column.name)}`);
    }
  }
}
