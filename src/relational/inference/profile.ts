/** What a column's values say about its being a key. */

import { countBy, subsample } from "../../base/arrays.js";
import { keysOf, wholeSpelling } from "../../constraints/keys.js";
import type { Declaration } from "../../schema/schema.js";
import { type Column, tally, totalCount } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { inferNulls } from "../../table/inference/infer.js";
import { nullTest, parseNumber } from "../../table/spelling.js";
import type { Table } from "../../table/table.js";
import type { TypedColumn } from "../../table/typed.js";
import { columnNames, type Name, tableNames } from "./names.js";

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
  /** The range of whole numbers. */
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
  let [low, high] = [Infinity, -Infinity];
  for (const key of isWhole ? counts.keys() : [])
    [low, high] = [Math.min(low, Number(key)), Math.max(high, Number(key))];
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
  return { column: { ...column, schema }, declared, kind: kindOf(), isWhole, counts, sample, nulls, low, high };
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
