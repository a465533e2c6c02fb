import { invalidData } from "../base/error.js";
import { quote } from "../base/text.js";
import { buildCells, type Cell, type Column, concatCells, type Storage } from "./column.js";
import type { Dialect } from "./dialect.js";
import { type FormatHints, formatHintsOf } from "./inference/format-hints.js";
import { inferColumn } from "./inference/infer.js";
import { markOptionalKey } from "./optional-keys.js";
import { isNumeric, plainReader, quantityReader } from "./quantity.js";
import { nullTest, parseBoolean, parseNumber, survivesAsDouble } from "./spelling.js";

type Value = string | number | boolean | bigint | Date | null;
export type Row = Record<string, Value>;

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
export type ParsedRow = Record<string, Value | Json>;

export interface ObjectOptions {
  /** Gives JSON as objects and lists, and dates and timestamps as `Date`s. Those without a zone count as UTC. */
  readonly parse?: boolean;
}

function storageOf(value: unknown): Storage | undefined {
  if (typeof value === "bigint") return "bigint";
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? undefined : "date";
  return ["string", "number", "boolean"].includes(typeof value) ? "value" : undefined;
}

function columnFromObjects(rows: readonly object[], name: string): Column {
  let storage: Storage | undefined;
  const cells = buildCells(rows.length, (row): Cell => {
    const value: unknown = Object.hasOwn(rows[row], name) ? Reflect.get(rows[row], name) : null;
    if (value === null || value === undefined || Number.isNaN(value)) return null;
    const found = storageOf(value);
    storage ??= found;
    if (found === undefined || found !== storage) {
      const fault = found
        ? "mixes bigints or dates with other values; give the column one type"
        : "holds something other than a string, number, boolean, bigint, valid Date or null; convert or remove it";
      throw invalidData(`in row ${row + 1}, column ${quote(name)} ${fault}`);
    }
    if (value instanceof Date) return value.toISOString();
    return typeof value === "bigint" || value === Infinity || value === -Infinity ? String(value) : (value as Cell);
  });
  return { name, storage: storage ?? "value", ...cells };
}

export function columnsFromObjects(rows: readonly object[]): Column[] {
  const holders = new Map<string, number>();
  for (const [index, row] of rows.entries()) {
    if (typeof row !== "object" || row === null || Array.isArray(row)) {
      throw invalidData(`row ${index + 1} is not an object; pass rows such as { age: 30 }`);
    }
    for (const name of Object.keys(row)) holders.set(name, (holders.get(name) ?? 0) + 1);
  }
  return [...holders].map(([name, count]) => markOptionalKey(columnFromObjects(rows, name), count < rows.length));
}

/** Returns a function that turns a cell of the column into the JavaScript value that `toObjects` gives. */
function valueReader(column: Column, hints?: FormatHints): (cell: Exclude<Cell, null>) => Value {
  if (column.storage === "bigint") return (cell) => (/^-?\d+$/.test(String(cell)) ? BigInt(cell) : cell);
  if (column.storage === "date") return (cell) => new Date(String(cell));
  if (column.storage === "value") {
    // Infinities are kept as text, since a model file's JSON cannot hold them.
    const hasNumbers = column.cells.some((cell) => typeof cell === "number");
    return (cell) => (hasNumbers && (cell === "Infinity" || cell === "-Infinity") ? Number(cell) : cell);
  }
  const settled = column.schema ?? inferColumn(column, hints).schema;
  // Ids that are whole numbers are numbers, as they are in a table that was only read.
  const isNull = nullTest(settled);
  const isNumbered =
    settled.type === "id" && column.cells.every((cell) => isNull(cell) || /^(?:0|-?[1-9]\d*)$/.test(String(cell)));
  const schema = isNumbered ? { ...settled, type: "integer" as const } : settled;
  const plain = plainReader(schema);
  const numeric = isNumeric(schema.type) && column.cells.every((cell) => survivesAsDouble(plain(cell)));
  return (cell) => {
    if (isNull(cell)) return null;
    if (schema.type === "boolean") return parseBoolean(cell) ?? cell;
    const value = numeric ? parseNumber(plain(cell)) : Number.NaN;
    return Number.isNaN(value) ? cell : value;
  };
}

function parsedJson(cell: Cell): Json | undefined {
  try {
    return JSON.parse(String(cell));
  } catch {
    return undefined;
  }
}

/** Returns a function that parses a column's JSON or dates, if it holds some. It gives undefined for any other cell. */
function cellParser(column: Column, hints?: FormatHints): ((cell: Cell) => Json | Date | undefined) | undefined {
  const { cells, origin, storage } = column;
  if (storage === "date") return (cell) => new Date(String(cell));
  // A database's fake dates of birth are text by their schema.
  const isFakedDate = column.schema?.fake === "birthDate" || /^(?:date|timestamp)/.test(origin?.kind ?? "");
  const own =
    column.schema?.type === "date" || column.schema?.type === "datetime" || !isFakedDate ? column.schema : undefined;
  const schema = own ?? inferColumn(column, hints).schema;
  const isNull = nullTest(schema);
  const isNested = (cell: Cell): boolean =>
    isNull(cell) || (/^\s*[[{]/.test(String(cell)) && parsedJson(cell) !== undefined);
  if (origin?.kind === "json" || (cells.every(isNested) && !cells.every(isNull))) return parsedJson;
  if (schema.type !== "date" && schema.type !== "datetime") return undefined;
  const read = quantityReader(schema);
  return (cell) => (Number.isNaN(read(cell)) ? undefined : new Date(Math.floor(read(cell))));
}

/** Returns a function that gives the value of the cell with some code. Parsed objects are new each time, so rows share none. */
function codeReader(column: Column, { parse }: ObjectOptions, hints?: FormatHints): (code: number) => Value | Json {
  const { cells } = column;
  const [read, parser] = [valueReader(column, hints), parse ? cellParser(column, hints) : undefined];
  const values = cells.map((cell) => (cell === null ? null : read(cell)));
  if (!parser) return (code) => values[code];
  return (code) => {
    const parsed = values[code] === null ? null : parser(cells[code]);
    return parsed === undefined ? values[code] : parsed;
  };
}

/** What `toObjects` gives for each of a column's distinct cells. */
export function valuesOf(column: Column, options: ObjectOptions): (Value | Json)[] {
  return [...column.cells.keys()].map(codeReader(column, options));
}

/** An object cannot hold one key twice, so a repeated name gets a number that makes it no other column's. */
export function distinctNames(names: readonly string[]): string[] {
  const given = new Set(names);
  const taken = new Set<string>();
  return names.map((name) => {
    let key = name;
    for (let copy = 2; taken.has(key) || (copy > 2 && given.has(key)); copy++) key = `${name}_${copy}`;
    taken.add(key);
    return key;
  });
}

export function columnsToObjects(
  columns: readonly Column[],
  rowCount: number,
  dialect?: Dialect,
  options: ObjectOptions = {},
): ParsedRow[] {
  const hints = formatHintsOf(columns, dialect);
  const keys = distinctNames(columns.map(({ name }) => name));
  const readers = columns.map((column) => codeReader(column, options, hints));
  return Array.from({ length: rowCount }, (_, row) =>
    Object.fromEntries(columns.map(({ codes }, at) => [keys[at], readers[at](codes[row])])),
  );
}

/** Converts generated cells to the storage of `real`, as when a model of a file is used on objects. */
export function storedLike(generated: Column, real: Column): Column {
  if (generated.storage !== "text" || real.storage !== "value")
    return { ...generated, storage: real.storage, origin: real.origin };
  const bySpelling = new Map(real.cells.map((cell) => [String(cell), cell]));
  const hasText = real.cells.some((cell) => typeof cell === "string");
  const read = valueReader(generated);
  const cells = generated.cells.map((cell) =>
    cell === null ? null : (bySpelling.get(String(cell)) ?? (hasText ? cell : (read(cell) as Cell))),
  );
  return { ...generated, storage: "value", origin: real.origin, ...concatCells([{ cells, codes: generated.codes }]) };
}
