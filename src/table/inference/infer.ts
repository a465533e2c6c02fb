/** Infers a column's type, format and spellings of null from its cells. */

import { countCodes, subsample } from "../../base/arrays.js";
import { invalidSchema } from "../../base/error.js";
import type { Warning } from "../../base/run.js";
import { counted, quote, quoteAll } from "../../base/text.js";
import { type Cell, type Column, tally, totalCount } from "../column.js";
import type { ColumnSchema, ColumnType } from "../column-schema.js";
import { type DatePattern, matchPattern, parseDatePattern } from "../date-pattern.js";
import { parseNotation, splitNumber } from "../notation.js";
import { isNumeric, isQuantity, isTemporal, plainReader, quantityReader } from "../quantity.js";
import { BOOLEAN_WORDS, nullTest, parseBoolean, parseNumber, survivesAsDouble } from "../spelling.js";
import { quoteCell, wordsOf } from "./column-name.js";
import { type DateCandidate, findDateFormats } from "./dates.js";
import { type FormatHints, formatHintsOf } from "./format-hints.js";
import { findInvalidCells, invalidCellsWarning } from "./invalid-cells.js";
import { findNumberFormats } from "./numbers.js";

/** Spellings that mean "missing" in any column. */
const ALWAYS_NULL = /^(?:|\?|n\/a|n\.a\.|#n\/a|#null!|nan|<na>|<null>|\(null\)|\(blank\)|\\n)$/i;
/** Spellings that mean "missing" among numbers and dates, but may be a category of their own. */
const NULL_AMONG_NUMBERS =
  /^(?:na|nat|null|none|nil|undefined|missing|unknown|[-–—]+|\.\.?|#(?:div\/0|value|num|ref)!|0000-00-00(?:[ T][0:.]+)?)$/i;
/**
 * A column of `MANY_NUMBERS` distinct numbers or dates may hold this many other cells, such as "trace", at any rate.
 */
const MOST_INVALID = 3;
const MANY_NUMBERS = 20;
/** With more distinct invalid cells, most rows must be valid, and at most this share may hold a rare invalid cell. */
const MOST_RARE_INVALID = 1 / 3;
/** The share is lower for plain integers, which may well be codes. */
const MOST_RARE_INVALID_AMONG_INTEGERS = 0.1;
/** Formats are scored on a sample of this many rows, and `PROPOSALS` of those rows each propose their own. */
const SAMPLED_ROWS = 300;
const PROPOSALS = 16;
const LIKE_A_DATE =
  /^(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/])\d\d?\1\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d?\.?[ -](?:de )?\p{L}{3,10}\.?,?[ -](?:de )?\d{4}|\p{L}{3,10}\.? \d\d?, \d{4}|\d+:\d\d(?::\d\d)?)(?:$|[ T]\d)/u;
/** Fewer different numbers of eight digits may all look like dates by chance. */
const MANY_COMPACT_DATES = 3;
const MANY_SHORT_DATES = 50;
/** Long numbers are codes if doubles would merge this share of them with others. It is lower where values repeat. */
const MERGED_SHARES = { repeating: 0.1, distinct: 0.5 };

export interface Inference {
  schema: ColumnSchema;
  /** Why the column has this type, in words for people. */
  reason: string;
  /** Set if the type is a doubtful guess: what was assumed, and how to say otherwise. */
  warning?: Warning;
  privacy?: Column["privacy"];
}

interface Guess extends Pick<Inference, "reason" | "warning">, Pick<ColumnSchema, "type" | "format"> {
  /** Whether some cells are not of the type. */
  hasInvalidCells?: boolean;
}

type CellTest = (cell: Cell) => boolean;

const text = (cell: Cell): string => String(cell).trim();
const beside = (invalid: readonly Cell[]): string =>
  invalid.length > 0 ? `, beside ${quoteAll(invalid, MOST_INVALID)}` : "";

/** The warning for cells that fit two formats equally well. */
function ambiguity(code: string, assumption: string, other: string): Warning {
  const remedy = `otherwise set its "format" to ${quote(other)} in a schema`;
  return { code, message: `${assumption}, which no row settles; ${remedy}` };
}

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

/** A format with only the first two of the names that it lists. */
const abridged = (format: string): string => format.replace(/( with [^|]+\|[^|]+\|).*/, "$1…");

const TEMPORAL_NOUNS = { date: "dates", datetime: "timestamps", time: "times" };

function guessDates(
  present: readonly Cell[],
  mostInvalid: number,
  hints: FormatHints,
  declared?: DatePattern["type"],
): Guess | undefined {
  const candidates = findDateFormats(present, mostInvalid, declared);
  if (candidates.length === 0) return undefined;
  const isMonthFirst = (format: string): boolean => /^[^DY]*M+\W+D/.test(format);
  const isLikely = ({ format }: DateCandidate): boolean => isMonthFirst(format) && !hints.dayFirst(format);
  const { type, format, invalid } =
    candidates.find(({ isMonthly }) => isMonthly) ?? candidates.find(isLikely) ?? candidates[0];
  const reason = `${TEMPORAL_NOUNS[type]} as ${abridged(format)}${beside(invalid)}`;
  const guess = { type, format, reason, hasInvalidCells: invalid.length > 0 };
  const example = quote(present.find((cell) => !invalid.includes(cell)));
  // A two-digit year comes last, unless the dates say otherwise.
  const alternative = candidates.find((other) => other.format !== format && (declared || !/^YY\W/.test(other.format)));
  if (alternative) {
    const order = /^[^DM]*Y/.test(format) ? "year" : isMonthFirst(format) ? "month" : "day";
    const assumption = `dates such as ${example} are read with the ${order} first, as ${format}`;
    return { ...guess, warning: ambiguity("ambiguous_date_order", assumption, alternative.format) };
  }
  if (declared || format !== "YYYYMMDD" || present.length >= MANY_COMPACT_DATES) return guess;
  const message = `numbers such as ${example} are read as dates; otherwise set its "type" to "integer" in a schema`;
  return { ...guess, warning: { code: "digits_read_as_dates", message } };
}

function guessNumbers(present: readonly Cell[], mostInvalid: number, hints: FormatHints): Guess | undefined {
  const candidates = findNumberFormats(present, mostInvalid);
  if (candidates.length === 0) return undefined;
  const isAmbiguous = candidates.length > 1;
  const example = isAmbiguous ? text(present.find((cell) => /\d[.,]\d/.test(text(cell))) ?? "") : "";
  const { mark, isSure } = isAmbiguous ? hints.decimalMark(example) : { mark: candidates[0].decimal, isSure: true };
  const { format, invalid } = candidates.find(({ decimal }) => decimal === mark) ?? candidates[0];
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
  const reason = `${whole ? "whole numbers" : "numbers"}${format ? ` as ${format}` : ""}${beside(invalid)}`;
  const guess: Guess = { type: whole ? "integer" : "number", format, reason, hasInvalidCells: invalid.length > 0 };
  if (isSure) return guess;
  const alternative = candidates.find(({ decimal }) => decimal !== mark)?.format ?? "0.000";
  const assumption = `${quote(example)} is read as ${parseNumber(plain(example))}, with a decimal ${mark === "." ? "point" : "comma"}`;
  return { ...guess, warning: ambiguity("ambiguous_decimal_mark", assumption, alternative) };
}

function guessQuantity(present: readonly Cell[], mostInvalid: number, hints: FormatHints): Guess | undefined {
  return guessDates(present, mostInvalid, hints) ?? guessNumbers(present, mostInvalid, hints);
}

function fitTest({ type, format }: Pick<Guess, "type" | "format">): CellTest {
  const read = quantityReader({ type, format, nulls: [] });
  return (cell) => !Number.isNaN(read(cell));
}

/** The cells of a systematic sample of the rows that have a value. */
function sampleRows({ cells, codes }: Column, isPresent: CellTest): Cell[] {
  const present = cells.map(isPresent);
  const rows: number[] = [];
  for (const code of codes) if (present[code]) rows.push(code);
  return subsample(rows, SAMPLED_ROWS).map((code) => cells[code]);
}

/** The type and format that fit a clear majority of the rows, however many distinct cells the other rows hold. */
function guessMajority(
  column: Column,
  present: readonly Cell[],
  sample: Cell[],
  hints: FormatHints,
): Guess | undefined {
  const proposals = subsample(sample, PROPOSALS).flatMap((cell): Pick<Guess, "type" | "format">[] => [
    ...findDateFormats([cell], 0),
    ...findNumberFormats([cell], 0).map(({ format }) => ({ type: "number" as const, format })),
  ]);
  const scores = proposals.map((proposal) => sample.filter(fitTest(proposal)).length);
  const best = Math.max(0, ...scores);
  if (best <= sample.length / 2) return undefined;

  // A single cell proposed the format, so it is inferred again from all cells that fit it.
  const fits = fitTest(proposals[scores.indexOf(best)]);
  const [fitting, others]: Cell[][] = [[], []];
  for (const cell of present) (fits(cell) ? fitting : others).push(cell);
  if (fitting.length < MANY_NUMBERS) return undefined;
  const guess = guessQuantity(fitting, 0, hints);
  if (!guess || !isQuantity(guess.type)) return undefined;
  // If those leave the order of day and month or the decimal mark ambiguous, the other cells may settle it.
  const settled = guess.warning ? guessQuantity(fitting.concat(others), others.length, hints) : undefined;
  const { type, format, warning } = settled?.type === guess.type ? settled : guess;

  const counts = tally(column);
  const otherCounts = new Map(others.map((cell) => [cell, counts.get(cell) ?? 0]));
  const { frequent, rare } = findInvalidCells(otherCounts, column, { type, format, nulls: [] });
  const rows = present.reduce((total: number, cell) => total + (counts.get(cell) ?? 0), 0);
  if (totalCount(rare) > rows * (type === "integer" && !format ? MOST_RARE_INVALID_AMONG_INTEGERS : MOST_RARE_INVALID))
    return undefined;
  const invalid = [...frequent.keys(), ...rare.keys()];
  const reason = `${isTemporal(type) ? TEMPORAL_NOUNS[type] : "numbers"}${format ? ` as ${abridged(format)}` : ""}${beside(invalid)}`;
  return { type, format, reason, warning, hasInvalidCells: true };
}

/** A warning for a column that fits no format, although most of its rows look like dates or amounts. */
function unreadableFormat(sample: readonly Cell[]): Warning | undefined {
  const isAmount = (cell: Cell): boolean => {
    const unit = splitNumber(cell)?.unit;
    return unit !== undefined && (/[\p{Sc}%]/u.test(unit) || findNumberFormats([cell], 0)[0]?.format !== undefined);
  };
  const dates = sample.filter((cell) => LIKE_A_DATE.test(text(cell)) || findDateFormats([cell], 0).length > 0);
  const amounts = sample.filter((cell) => isAmount(cell) || /^\s*-?\d+\.\d+\s*$/.test(String(cell)));
  const [like, noun, remedy] =
    dates.length >= amounts.length
      ? [dates, "dates or times", 'in one spelling, such as "2024-01-31" or "13:45"']
      : [amounts, "amounts", "in one notation, with any units that differ in a column of their own"];
  if (like.length <= sample.length / 2) return undefined;
  const message =
    `cells such as ${quoteAll([...new Set(like)].slice(0, MOST_INVALID))} look like ${noun}, but no one format reads ` +
    `enough of them, so they are taken for words, and any made-up ones may be impossible; write them ${remedy}, ` +
    'or declare the "type" as "category" in a schema to keep the real ones';
  return { code: "unreadable_format", message };
}

/** Numbers of six digits are dates if there are many, all are days as YYMMDD, and they reach the ends of months. */
function guessShortDates(present: readonly Cell[]): Guess | undefined {
  const guess = { type: "date", format: "YYMMDD", reason: "dates as YYMMDD" } as const;
  if (present.length < MANY_SHORT_DATES || !present.every((cell) => /^\d{6}$/.test(text(cell)))) return undefined;
  const days = new Set(present.map((cell) => text(cell).slice(4)));
  return days.size > 20 && present.every(fitTest(guess)) ? guess : undefined;
}

/** Numbers are modelled as doubles, so those that often differ only in digits that a double lacks are codes. */
function guessLongCodes(present: readonly Cell[], rows: number): Guess | undefined {
  const long = present.filter((cell) => typeof cell === "string" && cell.length > 15 && !survivesAsDouble(cell));
  const merged = long.length - new Set(long.map(parseNumber)).size;
  const share = rows >= 3 * present.length ? MERGED_SHARES.repeating : MERGED_SHARES.distinct;
  if (merged < share * present.length) return undefined;
  return { type: "category", reason: "codes that differ only after their 15th digit" };
}

const DATE_NAME = /\b(?:date|datum|fecha|day|dob|timestamp|datetime)$|^(?:date|datum|fecha)\b| (?:at|on)$/;
/** A spreadsheet's numbers for the days of 1954 to 2064. */
const SERIAL_DAYS = { least: 20_000, most: 60_000 };

/** A warning for dates that a spreadsheet has saved as its serial numbers, since their format was lost. */
function serialDatesWarning(name: string, present: readonly Cell[]): Warning | undefined {
  const isSerial = (cell: Cell): boolean =>
    parseNumber(cell) >= SERIAL_DAYS.least && parseNumber(cell) <= SERIAL_DAYS.most;
  if (!present.every(isSerial) || !DATE_NAME.test(wordsOf(name))) return undefined;
  const message =
    "the cells are read as numbers, but look like a spreadsheet's serial numbers of days; " +
    "if they are dates, give them a date format there and save the file again";
  return { code: "serial_dates", message };
}

/** `present` are the column's distinct cells, without those that mean "missing" among numbers. */
function guessType(column: Column, present: readonly Cell[], isMissing: CellTest, hints: FormatHints): Guess {
  if (present.length === 0) return { type: "category", reason: "no values" };
  const mostInvalid = Math.max(0, Math.min(MOST_INVALID, present.length - MANY_NUMBERS));
  const guess = guessBoolean(present) ?? guessShortDates(present) ?? guessQuantity(present, mostInvalid, hints);
  if (guess && !isNumeric(guess.type)) return guess;
  if (guess) {
    const warning = guess.warning ?? serialDatesWarning(column.name, present);
    return guessLongCodes(present, column.codes.length) ?? { ...guess, warning };
  }
  const category: Guess = { type: "category", reason: counted(present.length, "different value") };
  if (present.length <= MANY_NUMBERS) return category;
  const sample = sampleRows(column, (cell) => !isMissing(cell));
  return guessMajority(column, present, sample, hints) ?? { ...category, warning: unreadableFormat(sample) };
}

/** The type that a declared format implies, if it suits the declared type. */
function typeOfFormat(format: string, declared: ColumnType | undefined, subject: string): ColumnType {
  const implied = parseDatePattern(format)?.type ?? (parseNotation(format) && "number");
  const scaleOf = (type: ColumnType): string => (isNumeric(type) ? "number" : type === "datetime" ? "date" : type);
  if (implied && (!declared || scaleOf(declared) === scaleOf(implied))) return declared ?? implied;
  const fault = implied ? `which does not suit the type ${declared}` : "which is not a pattern";
  throw invalidSchema(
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
  const invalid = column.cells.map((cell) => !isNull(cell) && !fits(cell));
  const row = column.codes.findIndex((code) => invalid[code]);
  if (row < 0) return;
  throw invalidSchema(
    `${subject} is declared as ${type}${format ? ` in the format ${quote(format)}` : ""}, but row ${row + 1} holds ` +
      `${quoteCell(column.name, column.cells[column.codes[row]])}; declare another type${isQuantity(type) ? ' or "format"' : ""}, ` +
      'list the value under "nulls" or clean it',
  );
}

/**
 * The format of a column that is declared as `type`. If none fits all cells, that of the first few, so that the error
 * can name a cell that differs.
 */
function guessFormat(present: readonly Cell[], type: ColumnType, hints: FormatHints): Guess | undefined {
  const guess = (cells: readonly Cell[]): Guess | undefined =>
    isTemporal(type) ? guessDates(cells, 0, hints, type) : guessNumbers(cells, 0, hints);
  if (!isQuantity(type) || present.length === 0) return undefined;
  return guess(present) ?? guess(present.slice(0, MANY_NUMBERS)) ?? guess(present.slice(0, 1));
}

/**
 * Infers what a schema has not `declared` of a column, and checks the rest against its cells. `hints` settle an
 * ambiguous format, and `owner` names the table in messages, as in ` of table "orders"`.
 */
export function inferColumn(
  column: Column,
  hints: FormatHints = formatHintsOf([column]),
  declared: Partial<ColumnSchema> = {},
  owner = "",
): Inference {
  const subject = `column ${quote(column.name)}${owner}`;
  const wanted = declared.format === undefined ? declared.type : typeOfFormat(declared.format, declared.type, subject);
  const counts = countCodes(column.codes, column.cells.length);
  const cells = column.cells.filter((_, code) => counts[code] > 0);
  const missing = inferNulls(cells, "number");
  const isMissing = nullTest({ nulls: [...missing, ...(declared.nulls ?? [])] });
  const present = cells.filter((cell) => !isMissing(cell));
  // Among keys that are words, "NA" or "none" may be one of them.
  const isWhole = wanted === "id" && present.every((cell) => Number.isInteger(parseNumber(cell)));
  const conclude = (type: ColumnType, reason: string, format?: string, ...doubts: (Warning | undefined)[]) => {
    const warnings = doubts.filter((warning) => warning !== undefined);
    const message = `in ${subject}, ${warnings.map((warning) => warning.message).join(". Also, ")}`;
    const nulls =
      declared.nulls ?? (type === "category" || (type === "id" && !isWhole) ? inferNulls(cells, type) : missing);
    const schema = { type, nulls, ...(format && isQuantity(type) && { format }) };
    return { schema, reason, ...(warnings.length > 0 && { warning: { code: warnings[0].code, message } }) };
  };
  if (wanted === "id" || wanted === "text" || wanted === "ignore") return conclude(wanted, "declared in the schema");

  const guess = guessType(column, present, isMissing, hints);
  const type = declared.type ?? (wanted && declared.format !== guess.format ? wanted : guess.type);
  const agrees = type === guess.type || (type === "number" && guess.type === "integer");
  if (agrees && (declared.format ?? guess.format) === guess.format) {
    const reason = type === guess.type ? guess.reason : "declared in the schema";
    const schema = { type, format: guess.format, nulls: [...missing, ...(declared.nulls ?? [])] };
    const isGuessed = declared.format === undefined && declared.type !== "category";
    const invalid = guess.hasInvalidCells ? invalidCellsWarning(column, schema) : undefined;
    return conclude(type, reason, guess.format, isGuessed ? guess.warning : undefined, invalid);
  }
  const found = declared.format === undefined ? guessFormat(present, type, hints) : undefined;
  const inference = conclude(type, "declared in the schema", declared.format ?? found?.format, found?.warning);
  checkCells(column, inference.schema, subject);
  return inference;
}
