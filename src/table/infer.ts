/** Works out a column's type, its format and its spellings of null from its cells. */
import { countCodes } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import { counted, quote, quoteAll } from "../base/text.js";
import type { Cell, Column } from "./column.js";
import { type DateReading, findDateReadings } from "./date-inference.js";
import { type DatePattern, matchPattern, parseDatePattern } from "./date-pattern.js";
import { type Habits, habitsOf } from "./habits.js";
import { parseNotation } from "./notation.js";
import { findNumberReadings } from "./notation-inference.js";
import { isNumeric, isQuantity, isTemporal, plainReader, quantityReader } from "./quantity.js";
import type { ColumnSchema, ColumnType } from "./schema.js";
import { BOOLEAN_WORDS, nullTest, parseBoolean, parseNumber } from "./spelling.js";

/** Spellings that mean "missing" in any column. */
const ALWAYS_NULL = /^(?:|\?|n\/a|n\.a\.|#n\/a|#null!|nan|<na>|<null>|\(null\)|\(blank\)|\\n)$/i;
/** Spellings that mean "missing" among numbers and dates, but may be a category of their own. */
const NULL_AMONG_NUMBERS =
  /^(?:na|nat|null|none|nil|undefined|missing|unknown|[-–—]+|\.\.?|#(?:div\/0|value|num|ref)!|0000-00-00(?:[ T][0:.]+)?)$/i;
/** A column of many numbers or dates may hold this many different words, such as "trace" or "open", and keep its type. */
const MOST_WORDS = 3;
const MANY_NUMBERS = 20;
/** Fewer different numbers of eight digits may all look like dates by chance. */
const MANY_COMPACT_DATES = 3;

export interface Inference {
  schema: ColumnSchema;
  /** Why the column has this type, in words for people. */
  reason: string;
  /** Set if the type is a doubtful guess: what was assumed, and how to say otherwise. */
  doubt?: string;
}

type Guess = Omit<Inference, "schema"> & Pick<ColumnSchema, "type" | "format">;

const text = (cell: Cell): string => String(cell).trim();
const beside = (words: readonly Cell[]): string => (words.length > 0 ? `, beside ${quoteAll(words)}` : "");
const remedy = (format: string): string => `otherwise set its "format" to ${quote(format)} in a schema`;

/** "NA" is Namibia or North America where the other values are two capitals as well. */
function holdsTwoCapitals(cells: readonly Cell[]): boolean {
  const others = cells.filter((cell) => cell !== null && text(cell) !== "NA" && !ALWAYS_NULL.test(text(cell)));
  return others.filter((cell) => /^[A-Z]{2}$/.test(text(cell))).length > others.length / 2;
}

/** The spellings of null that occur among the cells of a column of the given type. */
export function inferNulls(cells: readonly Cell[], type: ColumnType): string[] {
  const isNull = (spelling: string): boolean =>
    ALWAYS_NULL.test(spelling) ||
    (type === "category" || type === "id"
      ? spelling === "NULL" || (spelling === "NA" && !holdsTwoCapitals(cells))
      : NULL_AMONG_NUMBERS.test(spelling));
  return cells.filter((cell): cell is string => typeof cell === "string" && isNull(cell.trim())).sort();
}

function guessBoolean(present: readonly Cell[]): Guess | undefined {
  const pair = BOOLEAN_WORDS.find((words) => present.every((cell) => words.includes(text(cell).toLowerCase())));
  if (!pair) return undefined;
  // "F" or "N" alone may stand for anything.
  const isClear = pair[0] === "true" || new Set(present.map(parseBoolean)).size === 2;
  return isClear ? { type: "boolean", reason: pair.join(" or ") } : undefined;
}

const TEMPORAL_NOUNS = { date: "dates", datetime: "timestamps", time: "times" };

function guessDates(
  present: readonly Cell[],
  mostWords: number,
  habits: Habits,
  declared?: DatePattern["type"],
): Guess | undefined {
  const readings = findDateReadings(present, mostWords, declared);
  if (readings.length === 0) return undefined;
  const isMonthFirst = (format: string): boolean => /^[^DY]*M+\W+D/.test(format);
  const isLikely = ({ format }: DateReading): boolean => isMonthFirst(format) && !habits.dayFirst(format);
  const { type, format, words } = readings.find(({ isMonthly }) => isMonthly) ?? readings.find(isLikely) ?? readings[0];
  const guess = { type, format, reason: `${TEMPORAL_NOUNS[type]} as ${format}${beside(words)}` };
  const example = quote(present.find((cell) => !words.includes(cell)));
  // A two-digit year comes last, unless the dates say otherwise.
  const rival = readings.find((other) => other.format !== format && (declared || !/^YY\W/.test(other.format)));
  if (rival) {
    const order = /^[^DM]*Y/.test(format) ? "year" : isMonthFirst(format) ? "month" : "day";
    const assumption = `dates such as ${example} are read with the ${order} first, as ${format}`;
    return { ...guess, doubt: `${assumption}, which no row settles; ${remedy(rival.format)}` };
  }
  if (declared || format !== "YYYYMMDD" || present.length >= MANY_COMPACT_DATES) return guess;
  return {
    ...guess,
    doubt: `numbers such as ${example} are read as dates; otherwise set its "type" to "integer" in a schema`,
  };
}

function guessNumbers(present: readonly Cell[], mostWords: number, habits: Habits): Guess | undefined {
  const readings = findNumberReadings(present, mostWords);
  if (readings.length === 0) return undefined;
  const isAmbiguous = readings.length > 1;
  const example = isAmbiguous ? text(present.find((cell) => /\d[.,]\d/.test(text(cell))) ?? "") : "";
  const { mark, isSure } = isAmbiguous ? habits.decimalMark(example) : { mark: readings[0].decimal, isSure: true };
  const { format, words } = readings.find(({ decimal }) => decimal === mark) ?? readings[0];
  const plain = plainReader({ type: "number", nulls: [], format });
  let whole = true;
  for (const cell of present) {
    const number = plain(cell);
    const value = parseNumber(number);
    if (Number.isNaN(value)) continue;
    if (typeof number === "string" && /^\s*0\d/.test(number)) {
      return { type: "category", format, reason: `codes with leading zeros, such as ${quote(cell)}` };
    }
    whole &&= Number.isInteger(value);
  }
  const reason = `${whole ? "whole numbers" : "numbers"}${format ? ` as ${format}` : ""}${beside(words)}`;
  const guess: Guess = { type: whole ? "integer" : "number", format, reason };
  if (isSure) return guess;
  const rival = readings.find(({ decimal }) => decimal !== mark)?.format ?? "0.000";
  const assumption = `${quote(example)} is read as ${parseNumber(plain(example))}, with a decimal ${mark === "." ? "point" : "comma"}`;
  return { ...guess, doubt: `${assumption}, which no row settles; ${remedy(rival)}` };
}

/** Takes the distinct cells that would not be null among numbers. */
function guessType(present: readonly Cell[], habits: Habits): Guess {
  if (present.length === 0) return { type: "category", reason: "no values" };
  const mostWords = Math.max(0, Math.min(MOST_WORDS, present.length - MANY_NUMBERS));
  return (
    guessBoolean(present) ??
    guessDates(present, mostWords, habits) ??
    guessNumbers(present, mostWords, habits) ?? { type: "category", reason: counted(present.length, "different value") }
  );
}

/** The type that a declared format implies, if it suits the declared type. */
function typeOfFormat(format: string, declared: ColumnType | undefined, subject: string): ColumnType {
  const implied = parseDatePattern(format)?.type ?? (parseNotation(format) && "number");
  const scaleOf = (type: ColumnType): string => (isNumeric(type) ? "number" : type === "datetime" ? "date" : type);
  if (implied && (!declared || scaleOf(declared) === scaleOf(implied))) return declared ?? implied;
  const fault = implied ? `which does not suit the type ${declared}` : "which is not a pattern";
  throw new RelddpmError(
    "invalid_schema",
    `${subject} has the format ${quote(format)}, ${fault}; write it like "DD/MM/YYYY" for dates, ` +
      '"YYYY-MM-DD HH:mm:ss" for timestamps, "h:mm A" for times or "#.##0,00 €" for numbers, or leave it out',
  );
}

/** Throws unless every cell is null or of the declared type. */
function checkCells(column: Column, schema: ColumnSchema, subject: string): void {
  const { type, format } = schema;
  if (type !== "boolean" && !isQuantity(type)) return;
  const isNull = nullTest(schema);
  const read = quantityReader(schema);
  const pattern = isTemporal(type) && format ? parseDatePattern(format) : undefined;
  const isInUse = !pattern || column.cells.some((cell) => matchPattern(cell, pattern));
  const fits = (cell: Cell): boolean =>
    type === "boolean"
      ? parseBoolean(cell) !== undefined
      : isInUse && (type === "integer" ? Number.isInteger : Number.isFinite)(read(cell));
  const misfits = column.cells.map((cell) => !isNull(cell) && !fits(cell));
  const row = column.codes.findIndex((code) => misfits[code]);
  if (row < 0) return;
  throw new RelddpmError(
    "invalid_schema",
    `${subject} is declared as ${type}${format ? ` in the format ${quote(format)}` : ""}, but row ${row + 1} holds ` +
      `${quote(column.cells[column.codes[row]])}; declare another type${isQuantity(type) ? ' or "format"' : ""}, ` +
      'list the value under "nulls" or clean it',
  );
}

/** The format of a column that is declared as `type`. Failing all its cells, that of the first few, to name a misfit. */
function guessFormat(present: readonly Cell[], type: ColumnType, habits: Habits): Guess | undefined {
  const guess = (cells: readonly Cell[]): Guess | undefined =>
    isTemporal(type) ? guessDates(cells, 0, habits, type) : guessNumbers(cells, 0, habits);
  if (!isQuantity(type) || present.length === 0) return undefined;
  return guess(present) ?? guess(present.slice(0, MANY_NUMBERS)) ?? guess(present.slice(0, 1));
}

/**
 * A column's type by its values, within what a schema declares. `owner` names its table in messages, and `habits`
 * settle what the column's own cells leave open.
 */
export function inferValues(
  column: Column,
  declared: Partial<ColumnSchema>,
  owner: string,
  habits: Habits = habitsOf([column]),
): Inference {
  const subject = `column ${quote(column.name)}${owner}`;
  const wanted = declared.format === undefined ? declared.type : typeOfFormat(declared.format, declared.type, subject);
  const counts = countCodes(column.codes, column.cells.length);
  const cells = column.cells.filter((_, code) => counts[code] > 0);
  const gaps = inferNulls(cells, "number");
  const isGap = nullTest({ nulls: [...gaps, ...(declared.nulls ?? [])] });
  const present = cells.filter((cell) => !isGap(cell));
  // Among keys that are words, "NA" or "none" may be one of them.
  const isWhole = wanted === "id" && present.every((cell) => Number.isInteger(parseNumber(cell)));
  const conclude = (type: ColumnType, reason: string, format?: string, doubt?: string): Inference => {
    const nulls =
      declared.nulls ?? (type === "category" || (type === "id" && !isWhole) ? inferNulls(cells, type) : gaps);
    return {
      schema: { type, nulls, ...(format && isQuantity(type) && { format }) },
      reason,
      ...(doubt && { doubt: `in ${subject}, ${doubt}` }),
    };
  };
  if (wanted === "id" || wanted === "text" || wanted === "ignore") return conclude(wanted, "declared in the schema");

  const guess = guessType(present, habits);
  const type = declared.type ?? (wanted && declared.format !== guess.format ? wanted : guess.type);
  const agrees = type === guess.type || (type === "number" && guess.type === "integer");
  if (agrees && (declared.format ?? guess.format) === guess.format) {
    const reason = type === guess.type ? guess.reason : "declared in the schema";
    return conclude(type, reason, guess.format, declared.format === undefined ? guess.doubt : undefined);
  }
  const found = declared.format === undefined ? guessFormat(present, type, habits) : undefined;
  const inference = conclude(type, "declared in the schema", declared.format ?? found?.format, found?.doubt);
  checkCells(column, inference.schema, subject);
  return inference;
}

/** The same, with nothing declared. */
export function inferColumn(column: Column, habits?: Habits): Inference {
  return inferValues(column, {}, "", habits);
}
