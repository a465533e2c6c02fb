/** Columns as variables with a few levels: the categories of a column, or whether it is null. */

import { countCodes } from "../../../base/arrays.js";
import { FEWEST_COUNTED, peopleCounter } from "../../../table/privacy.js";
import { isNumeric, quantityReader } from "../../../table/quantity.js";
import { nullTest, parseBoolean } from "../../../table/spelling.js";
import { sqlString } from "../../../table/sql-quoting.js";
import type { NamedColumn } from "./search.js";

export interface Variable extends NamedColumn {
  /** Each row's level, or -1 if it has none. */
  readonly codes: Int32Array;
  /** Each level as a SQL literal. Undefined if level 0 stands for null, and level 1 for any value. */
  readonly literals?: readonly string[];
  readonly size: number;
  /** For each level: how many people have it. */
  readonly people?: readonly number[];
}

/** The values of a category, truth value or number, if it has from 2 to `most`. Null is no level. */
export function asLevels(subject: NamedColumn, most: number): Required<Variable> | undefined {
  const { cells, codes, schema, privacy } = subject.column;
  const { type } = schema;
  if (type !== "category" && type !== "boolean" && !isNumeric(type)) return undefined;
  const [isNull, read] = [nullTest(schema), quantityReader(schema)];
  const literalOf = (code: number): string | undefined => {
    const cell = cells[code];
    if (isNull(cell)) return undefined;
    if (type === "category") return sqlString(String(cell));
    const value = type === "boolean" ? parseBoolean(cell) : read(cell);
    return value === undefined || Number.isNaN(value) ? undefined : String(value);
  };
  // A dictionary may hold cells that no row has, so its size alone does not tell.
  const literalByCode = new Map<number, string | undefined>();
  const rows = countCodes(codes, cells.length);
  for (let code = 0; code < cells.length; code++) {
    if (rows[code] > 0) literalByCode.set(code, literalOf(code));
    if (literalByCode.size > 2 * most) return undefined;
  }
  // Sorted, so that the text of a fact does not depend on the order of the rows.
  const literals = [...new Set(literalByCode.values())]
    .filter((literal) => literal !== undefined)
    .sort((a, b) => Number(a) - Number(b) || (a < b ? -1 : 1));
  if (literals.length < 2 || literals.length > most || literals.some((each) => each.includes("\0"))) return undefined;
  const levelOf = new Int32Array(cells.length);
  for (const [code, literal] of literalByCode) levelOf[code] = literal === undefined ? -1 : literals.indexOf(literal);
  const peopleWith = peopleCounter((privacy?.holders?.size ?? 0) >= FEWEST_COUNTED ? subject.column : {});
  const people = literals.map(() => 0);
  for (const code of literalByCode.keys())
    if (levelOf[code] >= 0) people[levelOf[code]] += peopleWith(cells[code], rows[code]);
  return {
    ...subject,
    literals,
    people,
    size: literals.length,
    codes: new Int32Array(codes).map((code) => levelOf[code]),
  };
}

/** Whether a column is null, unless that is the same in all rows. */
export function asPresence(subject: NamedColumn): Variable | undefined {
  const { cells, codes, schema } = subject.column;
  const isNull = nullTest(schema);
  const flags = Int32Array.from(cells, (cell) => Number(!isNull(cell)));
  if (!flags.includes(0)) return undefined;
  const present = new Int32Array(codes).map((code) => flags[code]);
  return present.includes(0) && present.includes(1) ? { ...subject, codes: present, size: 2 } : undefined;
}

/** The SQL condition that a variable has one of some levels. */
export function amongSql({ name, literals }: Variable, levels: readonly number[]): string {
  if (!literals) return `${name} IS ${levels[0] === 0 ? "" : "NOT "}NULL`;
  const listed = levels.map((level) => literals[level]);
  return listed.length === 1 ? `${name} = ${listed[0]}` : `${name} IN (${listed.join(", ")})`;
}
