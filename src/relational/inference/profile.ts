/** What a column's name and values say about its being a key. */

import { countBy, subsample } from "../../base/arrays.js";
import { keysOf, wholeSpelling } from "../../constraints/keys.js";
import type { Declaration } from "../../schema/schema.js";
import { type Column, tally, totalCount } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { inferNulls } from "../../table/inference/infer.js";
import { nullTest, parseNumber } from "../../table/spelling.js";
import type { Table } from "../../table/table.js";
import type { TypedColumn } from "../../table/typed.js";
import { abbreviates, areSame, columnNames, endsWith, type Name, tableNames } from "./names.js";

/** So many of a column's different values are looked up in a parent. */
const SAMPLED_VALUES = 1000;
const LONGEST_KEY = 100;
const LIKE_A_DATE = /^(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:$|[ T]\d)/;

export interface ColumnProfile {
  readonly table: TableProfile;
  /** Its schema says only which cells are null. */
  readonly column: TypedColumn;
  readonly position: number;
  readonly name: Name;
  readonly declared: Partial<ColumnSchema>;
  /** "other" is what no key holds: fractions, truth values, prose. */
  readonly kind: "whole" | "text" | "date" | "empty" | "other";
  /** Whether its cells are compared as whole numbers. */
  readonly isWhole: boolean;
  /** The rows of each key. */
  readonly counts: ReadonlyMap<string, number>;
  readonly sample: readonly string[];
  readonly nulls: number;
  /** The different whole numbers in ascending order, and their range. */
  readonly ascending: Float64Array;
  readonly low: number;
  readonly high: number;
}

export interface TableProfile {
  readonly name: string;
  readonly words: readonly string[];
  readonly rowCount: number;
  readonly declaration: Declaration;
  readonly columns: ColumnProfile[];
}

function profileValues(
  column: Column,
  declared: Partial<ColumnSchema>,
): Omit<ColumnProfile, "table" | "position" | "name"> {
  const tallied = tally(column);
  const cells = [...tallied.keys()];
  const numberNulls = declared.nulls ?? inferNulls(cells, "number");
  const isGap = nullTest({ nulls: numberNulls });
  const values = cells.filter((cell) => !isGap(cell));
  const isWhole = values.every((cell) => wholeSpelling(cell) !== undefined);
  const nullSpellings = isWhole ? numberNulls : (declared.nulls ?? inferNulls(cells, "id"));
  const schema: ColumnSchema = { type: "id", nulls: nullSpellings };
  const isNull = nullTest(schema);
  const present = [...tallied].filter(([cell]) => !isNull(cell));
  const counts = countBy(present, ([cell, rows]) => [(isWhole && wholeSpelling(cell)) || String(cell), rows]);
  const ascending = Float64Array.from(isWhole ? [...counts.keys()] : [], Number).sort();
  const range = { ascending, low: ascending[0] ?? Infinity, high: ascending.at(-1) ?? -Infinity };
  const nulls = column.codes.length - totalCount(counts);
  const sample = subsample([...counts.keys()], SAMPLED_VALUES);
  const kindOf = (): ColumnProfile["kind"] => {
    if (declared.type !== undefined && !["id", "integer", "category", "text"].includes(declared.type)) return "other";
    if (values.length === 0) return "empty";
    if (isWhole) return "whole";
    if (sample.every((key) => LIKE_A_DATE.test(key))) return "date";
    const isMeasure = sample.every((key) => !Number.isNaN(parseNumber(key)) || /^(?:true|false)$/i.test(key));
    return isMeasure || sample.some((key) => key.length > LONGEST_KEY) ? "other" : "text";
  };
  return { column: { ...column, schema }, declared, kind: kindOf(), isWhole, counts, sample, nulls, ...range };
}

export function profileTables(
  tables: ReadonlyMap<string, Table>,
  declarations: ReadonlyMap<string, Declaration>,
): TableProfile[] {
  const words = tableNames([...tables.keys()]);
  return [...tables].map(([name, { columns, columnNames: headers, rowCount }], i) => {
    const declaration = declarations.get(name) ?? {};
    const table: TableProfile = { name, words: words[i], rowCount, declaration, columns: [] };
    const names = columnNames(headers);
    for (const [position, column] of columns.entries()) {
      // A name that several columns share cannot address one of them.
      if (headers.indexOf(column.name) !== headers.lastIndexOf(column.name)) continue;
      const declared = declaration.columns?.get(column.name) ?? {};
      table.columns.push({ table, position, name: names[position], ...profileValues(column, declared) });
    }
    return table;
  });
}

/** Whether every row has a value of its own. */
export const isUnique = ({ counts, table }: ColumnProfile): boolean => counts.size === table.rowCount;

/** Each row's values in some columns as one string, or undefined where any is null. */
export function tuplesOf(profiles: readonly ColumnProfile[]): (string | undefined)[] {
  const columns = profiles.map(({ column }) => column);
  const asNumbers = profiles.map(({ isWhole }) => isWhole);
  return keysOf(columns, asNumbers);
}

/** A key with a few repeats or gaps is still the key, and a fault in the data. */
const NEARLY_UNIQUE = 0.95;
const MEASURE = /^(?:year|month|day|week|hour|age|date|time|rank|count|amount|total)$/;

/** Whether a column is named as the key of its own table: `id`, or `customer_id` or `cust_no` in `customers`. */
export function isOwnKey({ name: { subject, marker }, table: { words } }: ColumnProfile): boolean {
  if (marker === undefined) return false;
  const joined = subject.join("");
  const initials = words.map((word) => word[0]).join("");
  return joined === "" || joined === initials || areSame(subject, words) || abbreviates(joined, words);
}

function isNearlyUnique({ counts, table }: ColumnProfile): boolean {
  return counts.size > 1 && counts.size >= Math.min(table.rowCount - 1, table.rowCount * NEARLY_UNIQUE);
}

/** The columns that may be a table's primary key by themselves, the likeliest first. */
export function candidateKeys(table: TableProfile): ColumnProfile[] {
  const { primaryKey } = table.declaration;
  if (primaryKey) return table.columns.filter(({ column }) => primaryKey.length === 1 && column.name === primaryKey[0]);
  const usable = table.columns.filter(
    ({ kind, name, declared }) =>
      (declared.type ?? "id") === "id" &&
      !declared.fake &&
      kind !== "other" &&
      (name.marker !== undefined || (kind !== "date" && !MEASURE.test(name.subject.at(-1) ?? ""))),
  );
  const isId = ({ name }: ColumnProfile): number => Number(/id$|key|^[ps]k$/.test(name.marker ?? ""));
  const own = usable
    .filter((column) => isOwnKey(column) && (isUnique(column) || isNearlyUnique(column)))
    .sort((a, b) => Number(isUnique(b)) - Number(isUnique(a)) || isId(b) - isId(a));
  if (own.some((column) => isUnique(column) && (isId(column) || column.position === 0))) return own;
  const others = usable.filter(
    (column) =>
      isUnique(column) &&
      !own.includes(column) &&
      (column.position === 0 || column.name.marker !== undefined || column.kind === "text"),
  );
  const rank = ({ name, position }: ColumnProfile): number =>
    position === 0 && name.marker ? 2 : Number(name.subject.length === 0 || endsWith(table.words, name.subject));
  return [...own, ...others].sort((a, b) => rank(b) - rank(a));
}
