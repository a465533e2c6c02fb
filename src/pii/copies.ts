/** Finds ids and secrets among the cells that a column would keep: a referrer's id, a token in a note or among words. */

import { sum } from "../base/arrays.js";
import { mayHoldToken } from "../base/secrets.js";
import type { Declaration } from "../schema/schema.js";
import { type Cell, type ColumnPrivacy, cellAt } from "../table/column.js";
import { limitsOf } from "../table/column-schema.js";
import { isCodeOfThing, namingOf, subjectOfTable } from "../table/inference/id-names.js";
import type { Inference } from "../table/inference/infer.js";
import { peopleCounter } from "../table/privacy.js";
import { presentCells, presentCounts, type TypedColumn, type TypedTable } from "../table/typed.js";
import { mayHaveFields } from "./json/fields.js";
import { keptCells } from "./kept.js";
import { ReplacedValues } from "./leaks.js";
import { holdsJson } from "./nested.js";
import { secretSettings } from "./secret-settings.js";
import { PARTICLE, TITLE } from "./vocabulary.js";

interface Resolved {
  readonly name?: string;
  /** With the types of the `inferences`. */
  readonly table: TypedTable;
  readonly inferences: readonly Inference[];
  readonly declaration: Declaration;
}

/** A column holds the ids of another if this share of its values, and at least so many, are among those. */
const COPIED = { share: 0.8, values: 3 };
/** Numbers are compared only with ids that fill at most this share of their range. */
const MOST_DENSITY = 0.01;

/** Under a name such as `product`, shorter random text is a code. */
const LONGER_THAN_CODES = 16;

/** The ids that no other kind of value would match by chance. */
function tellingIds(column: TypedColumn): string[] {
  if (column.schema.type !== "id" || namingOf(column.name).subject === "thing") return [];
  const ids = presentCells(column).map(String);
  if (!ids.every((id) => /^\d+$/.test(id))) return ids.filter((id) => id.length >= 4 && /\d/.test(id));
  const most = ids.reduce((largest, id) => Math.max(largest, Number(id)), 0);
  return ids.length <= MOST_DENSITY * most ? ids.filter((id) => id.length >= 6) : [];
}

/** The cells of a category that look random, and that one person has. */
function rareTokens(column: TypedColumn): Set<Cell> {
  if (isCodeOfThing(column.name)) return new Set();
  const least = namingOf(column.name).subject === "thing" ? LONGER_THAN_CODES : 0;
  const isToken = (text: string): boolean => text.length >= least && mayHoldToken(text);
  const peopleWith = peopleCounter(column);
  const own = presentCounts(column).flatMap(([cell, rows]) => (peopleWith(cell, rows) === 1 ? String(cell) : []));
  // A token may look like a word by chance, but then has the length of the others.
  const lengths = new Set(own.filter(isToken).map(({ length }) => length));
  return new Set(own.filter((text) => isToken(text) || (lengths.has(text.length) && !/\s/.test(text))));
}

/** Of a longer name only so many words are paired. */
const MOST_NAME_WORDS = 5;

const wordsOfName = (name: Cell): string[] =>
  String(name ?? "")
    .toLowerCase()
    .match(/[\p{L}\p{M}]+/gu) ?? [];

const columnsFaking = ({ columns }: TypedTable, kind: RegExp): TypedColumn[] =>
  columns.filter(({ schema }) => kind.test(`${schema.fake}`));

/** The full names of a table, in one column or in two. */
function* fullNames(table: TypedTable): Generator<Cell> {
  for (const column of columnsFaking(table, /^name$/)) yield* presentCells(column);
  for (const first of columnsFaking(table, /^firstName$/))
    for (const last of columnsFaking(table, /^lastName$/))
      for (let row = 0; row < table.rowCount; row++) yield `${cellAt(first, row) ?? ""} ${cellAt(last, row) ?? ""}`;
}

/** Any two words of one name, with a space between them. */
function pairsInNames(tables: readonly Resolved[]): Set<string> {
  const pairs = new Set<string>();
  for (const { table } of tables) {
    for (const name of fullNames(table)) {
      const words = wordsOfName(name)
        .filter((word) => word.length > 1 && !PARTICLE.test(word) && !TITLE.test(word))
        .slice(0, MOST_NAME_WORDS);
      for (const [at, word] of words.entries()) for (const later of words.slice(at + 1)) pairs.add(`${word} ${later}`);
    }
  }
  return pairs;
}

/** The replaced values and the names of some tables, which are collected when they are first asked for. */
function replacedIn(tables: readonly Resolved[]): NonNullable<ColumnPrivacy["replaced"]> {
  let values: ReplacedValues | undefined;
  let names: Set<string> | undefined;
  let pairs: Set<string> | undefined;
  const isName = (word: string): boolean => {
    names ??= new Set(
      tables
        .flatMap(({ table }) => columnsFaking(table, /^(?:name|firstName|lastName)$/))
        .flatMap(presentCells)
        .flatMap(wordsOfName),
    );
    return names.has(word);
  };
  return {
    areIn(text) {
      values ??= new ReplacedValues(tables.map(({ table }) => table));
      return !values.within(text).next().done;
    },
    isName,
    isFullName(word, other) {
      if (!isName(word) || !isName(other)) return false;
      pairs ??= pairsInNames(tables);
      return pairs.has(`${word} ${other}`) || pairs.has(`${other} ${word}`);
    },
  };
}

/** The inferences of each table, changed so that no column that the schema leaves open keeps a replaced value. */
export function withholdCopies(tables: readonly Resolved[]): Inference[][] {
  const replaced = replacedIn(tables);
  let ids: Set<string> | undefined;
  const allColumns = tables.flatMap(({ name = "", table }) => (subjectOfTable(name) === "thing" ? [] : table.columns));
  return tables.map(({ table, inferences, declaration: { columns, primaryKey = [], foreignKeys = [] } }) =>
    inferences.map((inferred, position) => {
      const column = table.columns[position];
      const inference = mayHaveFields(column) ? { ...inferred, privacy: { ...inferred.privacy, replaced } } : inferred;
      const { type, nulls } = column.schema;
      const isKey = [primaryKey, ...foreignKeys.map((key) => key.columns)].some((key) => key.includes(column.name));
      if (isKey || column.privacy?.isShown || (type !== "category" && type !== "integer" && type !== "text"))
        return inference;
      const isOpen = columns?.get(column.name)?.type === undefined;
      const settings = type === "integer" ? new Set<Cell>() : secretSettings(column, table.columns);
      const shown = type === "text" ? [...keptCells(column), ...[...settings].filter(holdsJson)] : presentCells(column);
      if (shown.length === 0) return inference;
      ids ??= new Set(allColumns.flatMap(tellingIds));
      const copied = ids.size > 0 && isOpen ? sum(shown.map((cell) => Number(ids?.has(String(cell))))) : 0;
      const kept = { nulls, ...limitsOf(column.schema) };
      if (copied >= Math.max(COPIED.values, COPIED.share * shown.length)) {
        const reason = "holds the ids of another column";
        return { schema: { type: "id", ...kept, unique: false }, reason };
      }
      if (type === "integer") return inference;
      const tokens = type === "category" && isOpen ? rareTokens(column) : new Set<Cell>();
      const isCopy = (cell: Cell): boolean => replaced.areIn(String(cell));
      const withheld = new Set(shown.filter((cell) => settings.has(cell) || tokens.has(cell) || isCopy(cell)));
      if (withheld.size === 0) return inference;
      const privacy = { ...inference.privacy, withheld, replaced };
      if (type === "text") return { ...inference, privacy };
      const found =
        settings.size > 0 ? "secret settings" : tokens.size > 0 ? "random text" : "values of a replaced column";
      const reason = `${found} among its cells`;
      return { schema: { type: "text", ...kept, minCount: 1 }, reason, privacy };
    }),
  );
}
