/** What a column's values say about its being a key. */
import { countCodes, subsample } from "../../base/arrays.js";
import { wholeSpelling } from "../../constraints/keys.js";
import type { Declaration } from "../../schema/schema.js";
import type { Column } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { inferNulls } from "../../table/inference/infer.js";
import { nullTest, parseNumber } from "../../table/spelling.js";
import type { Table } from "../../table/table.js";
import { columnNames, type Name, tableNames } from "./names.js";

/** So many of a column's different values are looked up in a parent. */
const SAMPLED_VALUES = 1000;
const LONGEST_KEY = 100;
const LIKE_A_DATE = /^(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:$|[ T]\d)/;

export interface ColumnProfile {
  readonly table: TableProfile;
  readonly column: Column;
  readonly position: number;
  readonly name: Name;
  readonly declared: Partial<ColumnSchema>;
  /** "other" is what no key holds: fractions, truth values, prose. */
  readonly kind: "whole" | "text" | "date" | "empty" | "other";
  /** The key that each of the column's cells spells; undefined for a null. */
  readonly spellings: readonly (string | undefined)[];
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
): Omit<ColumnProfile, "table" | "column" | "position" | "name" | "declared"> {
  const rows = countCodes(column.codes, column.cells.length);
  const cells = column.cells.filter((_, code) => rows[code] > 0);
  const isGap = nullTest({ nulls: declared.nulls ?? inferNulls(cells, "number") });
  const values = cells.filter((cell) => !isGap(cell));
  const isWhole = values.every((cell) => wholeSpelling(cell) !== undefined);
  const isNull = isWhole ? isGap : nullTest({ nulls: declared.nulls ?? inferNulls(cells, "id") });
  const spellings = column.cells.map((cell) =>
    isNull(cell) ? undefined : (isWhole && wholeSpelling(cell)) || String(cell),
  );
  const counts = new Map<string, number>();
  let [nulls, low, high] = [0, Infinity, -Infinity];
  for (const [code, key] of spellings.entries()) {
    if (rows[code] === 0) continue;
    if (key === undefined) nulls += rows[code];
    else counts.set(key, (counts.get(key) ?? 0) + rows[code]);
    if (key !== undefined && isWhole) [low, high] = [Math.min(low, Number(key)), Math.max(high, Number(key))];
  }
  const sample = subsample([...counts.keys()], SAMPLED_VALUES);
  const kindOf = (): ColumnProfile["kind"] => {
    if (declared.type !== undefined && !["id", "integer", "category", "text"].includes(declared.type)) return "other";
    if (values.length === 0) return "empty";
    if (isWhole) return "whole";
    if (sample.every((key) => LIKE_A_DATE.test(key))) return "date";
    const isMeasure = sample.every((key) => !Number.isNaN(parseNumber(key)) || /^(?:true|false)$/i.test(key));
    return isMeasure || sample.some((key) => key.length > LONGEST_KEY) ? "other" : "text";
  };
  return { kind: kindOf(), spellings, counts, sample, nulls, low, high };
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
      table.columns.push({
        table,
        column,
        position,
        name: names[position],
        declared,
        ...profileValues(column, declared),
      });
    }
    return table;
  });
}

/** Whether every row has a value of its own. */
export const isUnique = ({ counts, table }: ColumnProfile): boolean => counts.size === table.rowCount;

export const keyAt = ({ spellings, column }: ColumnProfile, row: number): string | undefined =>
  spellings[column.codes[row]];

/** Each row's values in some columns as one string; undefined where any is null. */
export function tuplesOf(columns: readonly ColumnProfile[]): (string | undefined)[] {
  return Array.from({ length: columns[0].table.rowCount }, (_, row) => {
    const keys = columns.map((column) => keyAt(column, row));
    return keys.includes(undefined) ? undefined : keys.join("\0");
  });
}
