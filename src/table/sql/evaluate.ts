/** Evaluating terms on the rows of a table, exactly as their cells are written. */
import type { DuckDBConnection } from "@duckdb/node-api";
import { type Cell, concatCells } from "../column.js";
import { sqlString } from "../duckdb.js";
import { plainReader, quantityReader } from "../quantity.js";
import type { TypedColumn } from "../schema.js";
import { nullTest, parseBoolean, parseNumber } from "../spelling.js";
import type { Formula, Heading, Term, View } from "./bind.js";
import { causeOf, loadColumns, type SqlColumn, withEngine } from "./engine.js";
import { type Literal, nodesOf, refusal } from "./expression.js";
import { NUMERIC } from "./functions.js";

/** Columns by the positions that terms name, with so many rows. */
export interface Rows {
  readonly columns: readonly (Pick<TypedColumn, "cells" | "codes" | "schema"> | undefined)[];
  readonly rowCount: number;
}

const EXACT = /^[+-]?\d{1,18}(?:\.(\d{0,9}))?$/;
const ISO_PARTS = { date: [0, 10], datetime: [0, -1], time: [11, -1] };
const SQL_TYPES = { date: "DATE", datetime: "TIMESTAMP", time: "TIME" };

function isoText(milliseconds: number, view: keyof typeof ISO_PARTS): string | null {
  const whole = new Date(Math.floor(milliseconds)).toJSON()?.slice(...ISO_PARTS[view]) ?? null;
  const micros = Math.min(999, Math.round(1000 * (milliseconds - Math.floor(milliseconds))));
  return whole === null || view === "date" ? whole : whole + String(micros).padStart(3, "0");
}

/** The decimal digits that a number stands for, past the noise of binary arithmetic, unless it has too many. */
function exactDigits(cell: Cell): string | undefined {
  const text = String(cell).trim();
  if (EXACT.test(text)) return text;
  const rounded = Number(Number(text).toPrecision(15));
  return rounded === Number(rounded.toPrecision(12)) && EXACT.test(String(rounded)) ? String(rounded) : undefined;
}

/** Numbers are decimals wherever they fit, so that 19.99 * 3 is 59.97. */
function numberValues(cells: readonly Cell[]): Pick<SqlColumn, "type" | "values"> {
  const digits = cells.map((cell) => (cell === null ? null : exactDigits(cell)));
  if (digits.includes(undefined))
    return { type: "DOUBLE", values: cells.map((cell) => (cell === null ? null : parseNumber(cell))) };
  const scale = digits.reduce((most, text) => Math.max(most, /\.(\d*[1-9])/.exec(text ?? "")?.[1].length ?? 0), 0);
  return { type: scale === 0 ? "BIGINT" : `DECIMAL(38, ${scale})`, values: digits as (string | null)[] };
}

function viewValues(
  { cells, schema }: Pick<TypedColumn, "cells" | "schema">,
  view: View,
): Pick<SqlColumn, "type" | "values"> {
  const isNull = nullTest(schema);
  const convert = <T>(read: (cell: Cell) => T): (T | null)[] => cells.map((cell) => (isNull(cell) ? null : read(cell)));
  if (view === "text") return { type: "VARCHAR", values: convert(String) };
  const plain = plainReader(schema);
  const number = (cell: Cell): Cell => {
    const truth = schema.type === "boolean" ? parseBoolean(cell) : undefined;
    return truth !== undefined ? Number(truth) : Number.isNaN(parseNumber(plain(cell))) ? null : plain(cell);
  };
  if (view === "number") return numberValues(convert(number));
  if (view === "boolean") {
    const truth = (cell: Cell): boolean | null =>
      parseBoolean(cell) ?? (number(cell) === null ? null : Number(number(cell)) !== 0);
    return { type: "BOOLEAN", values: convert(truth) };
  }
  const read = quantityReader(schema);
  return { type: SQL_TYPES[view], values: convert((cell) => isoText(read(cell), view)) };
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
const isCount = (term: Term): boolean =>
  nodesOf(term).every((node) =>
    node.kind === "call" ? NUMERIC.has(node.name) : (node.kind === "column" ? node.view : node.type) === "number",
  );

function toSql(term: Term): string {
  if (term.kind === "literal") return literalSql(term);
  if (term.kind === "column") return `${term.view}_${term.position}`;
  const { name } = term;
  // A date takes its days as a small integer only.
  const isShift = (name === "+" || name === "-") && term.args.some(isDate);
  const args = term.args.map((arg) => (isShift && isCount(arg) ? `${toSql(arg)}::INTEGER` : toSql(arg)));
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

async function load(connection: DuckDBConnection, terms: readonly Term[], { columns, rowCount }: Rows): Promise<void> {
  const loaded = new Map<string, SqlColumn>();
  for (const node of terms.flatMap((term) => nodesOf(term))) {
    const column = node.kind === "column" && !loaded.has(toSql(node)) && columns[node.position];
    if (!column) continue;
    // Cells that no row holds must not decide the type, nor take time.
    const { cells, codes } = concatCells([column]);
    loaded.set(toSql(node), { name: toSql(node), codes, ...viewValues({ ...column, cells }, node.view) });
  }
  const filler = { name: "row", type: "BOOLEAN", values: [null], codes: new Uint32Array(rowCount) };
  await loadColumns(connection, "rows", loaded.size > 0 ? [...loaded.values()] : [filler]);
}

const MS_PER_DAY = 86_400_000;

function toCell(value: unknown, type: string): Cell {
  if (value instanceof Date) return value.getTime();
  if (typeof value === "bigint") return Number(value) / (type === "TIME" ? 1000 : 1);
  if (typeof value !== "object" || value === null) return value as Cell;
  const { months, days, micros } = value as { months: number; days: number; micros: bigint };
  return (30 * months + days) * MS_PER_DAY + Number(micros) / 1000;
}

/**
 * Each term's value in each row. Dates, times and intervals come as milliseconds. Where a value cannot be computed, as
 * with the logarithm of zero, it is null.
 */
export async function evaluateTerms(terms: readonly Term[], rows: Rows): Promise<Cell[][]> {
  if (terms.length === 0 || rows.rowCount === 0) return terms.map(() => []);
  return withEngine(async (connection) => {
    await load(connection, terms, rows);
    const reader = await connection.runAndReadAll(`SELECT ${terms.map((term) => `TRY(${toSql(term)})`)} FROM rows`);
    await connection.run("DROP TABLE rows");
    return reader.getColumnsJS().map((values, i) => {
      const type = String(reader.columnType(i));
      return values.map((value) => toCell(value, type));
    });
  });
}

/** Refuses a formula whose types do not fit together, or that is not true or false. */
export async function checkTypes(formula: Formula, headings: readonly Heading[]): Promise<void> {
  const columns = headings.map(({ schema }) => ({ schema, cells: [null], codes: new Uint32Array(1) }));
  // Each value is computed alone too, since a comparison with null would hide a date that does not exist.
  const constants = nodesOf(formula.term).filter(
    (node) => node.kind === "call" && nodesOf(node).every(({ kind }) => kind !== "column"),
  );
  const type = await withEngine(async (connection) => {
    await load(connection, [formula.term], { columns, rowCount: 1 });
    const reader = await connection.runAndReadAll(`SELECT ${[formula.term, ...constants].map(toSql)} FROM rows`);
    return String(reader.columnType(0));
  }).catch((error: Error) => {
    const cause = causeOf(error).replace(/\.? You might need.*/, "");
    throw refusal(formula, `cannot be computed (${cause}); "relddpm inspect" shows the columns' types`);
  });
  if (type !== "BOOLEAN") throw refusal(formula, "is not true or false; compare it with something");
}
