/** Evaluating terms on the rows of a table, exactly as their cells are written. */

import type { DuckDBConnection, DuckDBTimestampValue } from "@duckdb/node-api";
import { getOrInsert } from "../base/arrays.js";
import { invalidOption } from "../base/error.js";
import { MS_PER_DAY } from "../table/calendar.js";
import { type Cell, concatCells } from "../table/column.js";
import { dayReader, plainReader, quantityReader } from "../table/quantity.js";
import { nullTest, parseBoolean, parseNumber, withoutFloatError } from "../table/spelling.js";
import { sqlString } from "../table/sql-quoting.js";
import type { TypedColumn } from "../table/typed.js";
import { isArithmetic } from "./algebra.js";
import type { Formula, Heading, Term, View } from "./bind.js";
import { type ColumnReader, type Comparable, compileComparison, microsecondsOf, shortDecimal } from "./compare.js";
import { causeOf, type EncodedSqlColumn, loadColumns, withEngine } from "./engine.js";
import { type Literal, nodesOf, refusal } from "./expression.js";

/** The rows to evaluate on. Columns that no term uses may be absent. */
export interface Rows {
  readonly columns: readonly (Pick<TypedColumn, "cells" | "codes" | "schema"> | undefined)[];
  readonly rowCount: number;
}

type SqlValues = Pick<EncodedSqlColumn, "type" | "values">;

const EXACT = /^[+-]?\d{1,18}(?:\.(\d{0,9}))?$/;
const ISO_PARTS = { date: [0, 10], datetime: [0, -1], time: [11, -1] };
const SQL_TYPES = { date: "DATE", datetime: "TIMESTAMP", time: "TIME" };

function isoText(milliseconds: number, view: keyof typeof ISO_PARTS): string | null {
  const whole = new Date(Math.floor(milliseconds)).toJSON()?.slice(...ISO_PARTS[view]) ?? null;
  const micros = Math.min(999, Math.round(1000 * (milliseconds - Math.floor(milliseconds))));
  return whole === null || view === "date" ? whole : whole + String(micros).padStart(3, "0");
}

/** A number as an exact decimal, without floating-point error. Undefined if it has too many digits. */
function exactDigits(cell: Cell): string | undefined {
  const text = String(cell).trim();
  if (EXACT.test(text)) return text;
  const rounded = String(withoutFloatError(Number(text)));
  return EXACT.test(rounded) ? rounded : undefined;
}

/** The digits that DuckDB's types hold. */
const BIGINT_DIGITS = 18;
const DECIMAL_DIGITS = 38;

/** Chooses an exact SQL type wherever a product of so many `factors` fits it, so that 19.99 * 3 is 59.97. */
function numberValues(cells: readonly Cell[], mayBeWhole: boolean, factors: number): SqlValues {
  const digits = cells.map((cell) => (cell === null ? null : exactDigits(cell)));
  const longest = (part: RegExp): number =>
    digits.reduce((most, text) => Math.max(most, part.exec(text ?? "")?.[1].length ?? 0), 0);
  const scale = longest(/\.(\d*[1-9])/);
  const needed = factors * (longest(/(\d+)/) + scale);
  if (digits.includes(undefined) || needed > DECIMAL_DIGITS)
    return { type: "DOUBLE", values: cells.map((cell) => (cell === null ? null : parseNumber(cell))) };
  const whole = needed <= BIGINT_DIGITS ? "BIGINT" : "HUGEINT";
  const type = scale === 0 && mayBeWhole ? whole : `DECIMAL(${DECIMAL_DIGITS}, ${scale})`;
  return { type, values: digits as (string | null)[] };
}

function viewValues({ cells, schema }: Pick<TypedColumn, "cells" | "schema">, view: View, factors: number): SqlValues {
  const isNull = nullTest(schema);
  const convert = <T>(read: (cell: Cell) => T): (T | null)[] => cells.map((cell) => (isNull(cell) ? null : read(cell)));
  if (view === "text") return { type: "VARCHAR", values: convert(String) };
  const plain = plainReader(schema);
  const number = (cell: Cell): Cell => {
    const truth = schema.type === "boolean" ? parseBoolean(cell) : undefined;
    return truth !== undefined ? Number(truth) : Number.isNaN(parseNumber(plain(cell))) ? null : plain(cell);
  };
  if (view === "number") return numberValues(convert(number), schema.type !== "number", factors);
  if (view === "boolean") {
    const truth = (cell: Cell): boolean | null =>
      parseBoolean(cell) ?? (number(cell) === null ? null : Number(number(cell)) !== 0);
    return { type: "BOOLEAN", values: convert(truth) };
  }
  const read = view === "date" ? dayReader(schema) : quantityReader(schema);
  return { type: SQL_TYPES[view], values: convert((cell) => isoText(read(cell), view)) };
}

/** The values of some cells as `viewValues` has them, in JavaScript's types. Undefined for one that is not exact there. */
function comparableValues(column: Pick<TypedColumn, "cells" | "schema">, view: View): (Comparable | undefined)[] {
  if (view === "date" || view === "datetime") {
    const read = view === "date" ? dayReader(column.schema) : quantityReader(column.schema);
    return column.cells.map(read).map((instant) => (Number.isNaN(instant) ? null : microsecondsOf(instant)));
  }
  const { type, values } = viewValues(column, view, 1);
  if (view !== "number") return values as Comparable[];
  return values.map((digits) =>
    digits === null ? null : type === "DOUBLE" ? undefined : shortDecimal(String(digits)),
  );
}

function comparableReader({ columns }: Rows): ColumnReader {
  const readers = new Map<string, ReturnType<ColumnReader>>();
  return (position, view) =>
    getOrInsert(readers, `${view} ${position}`, () => {
      const column = columns[position];
      if (!column) return undefined;
      const { cells, codes } = concatCells([column]);
      const values = comparableValues({ ...column, cells }, view);
      return values.includes(undefined) ? undefined : (row) => values[codes[row]] as Comparable;
    });
}

function literalSql({ type, text }: Literal): string {
  if (type === "text") return sqlString(text);
  if (type === "boolean") return text === "true" ? "true" : "false";
  if (type === "datetime" || type === "time") return `${SQL_TYPES[type]} '${isoText(Number(text), type)}'`;
  const plain = text.replaceAll("_", "");
  const value = parseNumber(plain);
  return Number.isNaN(value) || type === "null" ? "NULL" : `(${exactDigits(plain) ?? `'${value}'::DOUBLE`})`;
}

const KEYWORDS: Readonly<Record<string, string>> = { is: "IS NOT DISTINCT FROM", "is not": "IS DISTINCT FROM" };
const isDate = (term: Term): boolean => term.kind === "column" && term.view === "date";

function toSql(term: Term): string {
  if (term.kind === "literal") return literalSql(term);
  if (term.kind === "column") return `${term.view}_${term.position}`;
  const { name } = term;
  // DuckDB adds days to a date only as an INTEGER.
  const isShift = (name === "+" || name === "-") && term.args.some(isDate);
  const args = term.args.map((arg) => (isShift && isArithmetic(arg) ? `${toSql(arg)}::INTEGER` : toSql(arg)));
  if (term.type) return `${name}(${args[0]} AS ${term.type})`;
  if (name.endsWith(" null")) return `(${args[0]} ${name})`;
  if (name === "in") return `(${args[0]} IN (${args.slice(1).join(", ")}))`;
  if (name === "case") {
    const branches = args.map((arg, i) => `${i === args.length - 1 ? "ELSE" : i % 2 ? "THEN" : "WHEN"} ${arg}`);
    return `(CASE ${branches.join(" ")} END)`;
  }
  const isOperator = /^(?:\W+|and|or|not|is|is not)$/.test(name);
  if (!isOperator) return `${name === "coalesce" || name === "ifnull" ? "coalesce" : `"${name}"`}(${args.join(", ")})`;
  return args.length === 1 ? `(${name} ${args[0]})` : `(${args.join(` ${KEYWORDS[name] ?? name} `)})`;
}

/** How many numbers a term multiplies with each other, at most. */
function factorsOf(term: Term): number {
  if (term.kind !== "call") return 1;
  return term.args.map(factorsOf).reduce((a, b) => (term.name === "*" ? a + b : Math.max(a, b)), 0);
}

async function load(connection: DuckDBConnection, terms: readonly Term[], { columns, rowCount }: Rows): Promise<void> {
  const loaded = new Map<string, EncodedSqlColumn>();
  const nodes = terms.flatMap((term) => nodesOf(term));
  const factors = new Map<string, number>();
  for (const product of nodes.filter((node) => node.kind === "call" && node.name === "*")) {
    const count = factorsOf(product);
    for (const node of nodesOf(product))
      if (node.kind === "column") factors.set(toSql(node), Math.max(count, factors.get(toSql(node)) ?? 1));
  }
  for (const node of nodes) {
    const column = node.kind === "column" && !loaded.has(toSql(node)) && columns[node.position];
    if (!column) continue;
    // Cells that no row holds must not decide the type, nor take time.
    const { cells, codes } = concatCells([column]);
    const name = toSql(node);
    loaded.set(name, { name, codes, ...viewValues({ ...column, cells }, node.view, factors.get(name) ?? 1) });
  }
  const filler = { name: "row", type: "BOOLEAN", values: [null], codes: new Uint32Array(rowCount) };
  await loadColumns(connection, "rows", loaded.size > 0 ? [...loaded.values()] : [filler]);
}

function toCell(value: unknown, type: string): Cell {
  if (value instanceof Date) return value.getTime();
  if (typeof value === "bigint") return Number(value) / (type === "TIME" ? 1000 : 1);
  if (typeof value !== "object" || value === null) return value as Cell;
  const { months, days, micros } = value as { months: number; days: number; micros: bigint };
  return (30 * months + days) * MS_PER_DAY + Number(micros) / 1000;
}

function cannotCompute(error: Error): string {
  const cause = causeOf(error).replace(/\.? You might need.*/, "");
  return `cannot be computed (${cause}); "relddpm inspect" shows the columns' types`;
}

/**
 * Each term's value in each row. Dates, times and intervals come as milliseconds. Where a value cannot be computed, as
 * with the logarithm of zero, it is null.
 */
export async function evaluateTerms(terms: readonly Term[], rows: Rows): Promise<Cell[][]> {
  if (terms.length === 0 || rows.rowCount === 0) return terms.map(() => []);
  const read = comparableReader(rows);
  const tests = terms.map((term) => compileComparison(term, read));
  const others = await queryTerms(
    terms.filter((_, i) => !tests[i]),
    rows,
  );
  return tests.map((test) => {
    if (!test) return others.shift() as Cell[];
    const values = new Array<Cell>(rows.rowCount);
    for (let row = 0; row < values.length; row++) values[row] = test(row);
    return values;
  });
}

/** `evaluateTerms` by DuckDB alone, on one row or more. */
export async function queryTerms(terms: readonly Term[], rows: Rows): Promise<Cell[][]> {
  if (terms.length === 0) return [];
  return withEngine(async (connection) => {
    await load(connection, terms, rows);
    const query = `SELECT ${terms.map((term) => `TRY(${toSql(term)})`)} FROM rows`;
    // `checkTypes` sees no values, and the real ones may need a SQL type that does not bind.
    const reader = await connection.runAndReadAll(query).catch((error: Error) => {
      if (!error.message.includes("Binder Error")) throw error;
      throw invalidOption(`a rule or condition ${cannotCompute(error)}`);
    });
    await connection.run("DROP TABLE rows");
    // Each call of `getColumns` reads all columns anew.
    let native: unknown[][] | undefined;
    return reader.getColumnsJS().map((values, i) => {
      const type = String(reader.columnType(i));
      // A `Date` has no microseconds.
      if (type !== "TIMESTAMP") return values.map((value) => toCell(value, type));
      native ??= reader.getColumns();
      const stamps = native[i] as (DuckDBTimestampValue | null)[];
      return stamps.map((stamp) => stamp && Number(stamp.micros) / 1000);
    });
  });
}

/** Refuses a formula whose types do not fit together, or that is not true or false. */
export async function checkTypes(formula: Formula, headings: readonly Heading[]): Promise<void> {
  const columns = headings.map(({ schema }) => ({ schema, cells: [null], codes: new Uint32Array(1) }));
  if (compileComparison(formula.term, comparableReader({ columns, rowCount: 1 }))) return;
  // Each value is computed alone too, since a comparison with null would hide a date that does not exist.
  const constants = nodesOf(formula.term).filter(
    (node) => node.kind === "call" && nodesOf(node).every(({ kind }) => kind !== "column"),
  );
  const type = await withEngine(async (connection) => {
    await load(connection, [formula.term], { columns, rowCount: 1 });
    const reader = await connection.runAndReadAll(`SELECT ${[formula.term, ...constants].map(toSql)} FROM rows`);
    return String(reader.columnType(0));
  }).catch((error: Error) => {
    throw refusal(formula, cannotCompute(error));
  });
  if (type !== "BOOLEAN") throw refusal(formula, "is not true or false; compare it with something");
}
