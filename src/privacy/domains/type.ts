/** A column's type and format, by noisy votes. Each row votes by its own cell, so that no row decides for the others. */

import { randomFillSync } from "node:crypto";
import { rowsWhere, sum } from "../../base/arrays.js";
import { quote } from "../../base/text.js";
import { recognisePersonal } from "../../pii/personal.js";
import { type Cell, type Cells, takeCells } from "../../table/column.js";
import { type ColumnSchema, FAKES, type Fake } from "../../table/column-schema.js";
import { parseDatePattern } from "../../table/date-pattern.js";
import { wordsOf } from "../../table/inference/column-name.js";
import { findDateFormats } from "../../table/inference/dates.js";
import { namingOf } from "../../table/inference/id-names.js";
import { inferNulls } from "../../table/inference/infer.js";
import { findNumberFormats } from "../../table/inference/numbers.js";
import { parseNotation } from "../../table/notation.js";
import { isNumeric, isTemporal } from "../../table/quantity.js";
import { parseNumber } from "../../table/spelling.js";
import { frequentKeys, histogramOf, rhoForDeviation, type Survey } from "./domain.js";

/** A `value` is a JavaScript number, a `padded` number ends in a decimal zero, and a `code` starts with a zero. */
const NUMBERS = ["value", "whole", "plain", "padded", "formatted", "code"] as const;
const DATES = ["date", "datetime", "time"] as const;
const WORDS = ["word", "prose", "object", "list"] as const;
const SHAPES = [...NUMBERS, ...DATES, ...WORDS, "uuid", ...(Object.keys(FAKES) as Fake[])] as const;
type Shape = (typeof SHAPES)[number];

/** Reading a cell's shape is slow, so about this many rows vote. */
const VOTERS = 6000;
/** A count is taken for real from this many standard deviations of its noise. */
const SIGNIFICANT = 3.5;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const ID_NAME = /^(?:id|uuid|guid|pk|rowid|index|row|unnamed|)$/;

export interface VotedType {
  readonly schema: ColumnSchema;
  /** Numbers are JavaScript numbers, or are spelt with all their decimals, as in `19.90`. */
  readonly isValue: boolean;
  readonly isPadded: boolean;
  /** Whether most numbers are spelt without a fraction. */
  readonly isWhole?: boolean;
  /** For JSON: the cell that stands in for rare ones. */
  readonly emptyJson?: "{}" | "[]";
  /** What is made up for an id or text, or for a category that turns out to have no frequent values. */
  readonly madeUp?: "uuid" | "prose" | "id";
}

/** Tells by a cell alone whether it means "missing" among numbers, dates or ids. */
export function missingTest({ nulls }: Partial<ColumnSchema>): (cell: Cell) => boolean {
  return (cell) => cell === null || (nulls ? nulls.includes(String(cell)) : inferNulls([cell], "number").length > 0);
}

function shapeOf(cell: Cell, words: string, declared: Partial<ColumnSchema>): Shape {
  const text = String(cell).slice(0, 300);
  const [isPlain, isOpen] = [!Number.isNaN(parseNumber(cell)), (declared.type ?? "text") === "text"];
  if (/^\{\s*["}]/.test(text)) return "object";
  if (/^\[\s*[-\d"[\]{]/.test(text) && String(cell).endsWith("]")) return "list";
  if (isOpen && !(isPlain && text.length < 3)) {
    const fake = recognisePersonal({ words, values: [text, text, text], variety: 1 })?.fake;
    // A day that is drawn from a bin is nobody's birthday.
    if (fake && (fake !== "birthDate" || declared.type)) return fake;
  }
  if (UUID.test(text)) return "uuid";
  if (isOpen && /^https?:\/\/\S+$/.test(text)) return "url";
  const mayBeDate = /\d/.test(text) && !(isPlain && text.length < 8) && !(declared.type && isNumeric(declared.type));
  const [date] = mayBeDate ? findDateFormats([cell], 0) : [];
  if (date) return date.type;
  if (typeof cell === "number") return "value";
  if (isPlain)
    return /^0\d/.test(text) ? "code" : /\.\d*0$/.test(text) ? "padded" : text.includes(".") ? "plain" : "whole";
  if (findNumberFormats([cell], 0).length > 0) return "formatted";
  return text.split(/\s+/).length >= 4 ? "prose" : "word";
}

/** Each row is taken by a coin of its own, so that one more row changes at most one vote. */
function votersOf({ cells, rows }: Survey, wanted: number): { voters: Cells; count: number } {
  if (rows <= wanted) return { voters: cells, count: rows };
  const coins = randomFillSync(new Uint32Array(cells.codes.length));
  const chosen = rowsWhere(coins.length, (row) => coins[row] < (wanted / rows) * 2 ** 32);
  return { voters: takeCells(cells, chosen), count: wanted };
}

/** The noisy rows of each shape, or 0 where noise would explain them. A sparse column gets a second, sharper vote. */
function voteShapes(survey: Survey, declared: Partial<ColumnSchema>) {
  const [words, isMissing] = [wordsOf(survey.name), missingTest(declared)];
  const indexOf = (cell: Cell): number => (isMissing(cell) ? -1 : SHAPES.indexOf(shapeOf(cell, words, declared)));
  const vote = (wanted: number, sharpness: number) => {
    const { voters, count } = votersOf(survey, wanted);
    const rho = rhoForDeviation(survey, count / sharpness, 0.25);
    const { counts, deviation } = survey.meter.count("types", histogramOf(voters, SHAPES.length, indexOf), rho);
    const real = counts.map((rows) => (rows > SIGNIFICANT * deviation ? rows : 0));
    const of = (...shapes: readonly Shape[]): number => sum(shapes.map((shape) => real[SHAPES.indexOf(shape)]));
    return { of, voters, isSparse: sum(real) < 0.3 * count && deviation < count / 20, present: sum(real) };
  };
  const first = vote(VOTERS, 50);
  return first.isSparse ? vote(10 * VOTERS, 500) : first;
}

/** The formats that many cells fit, best first. A cell that fits several, as `01/02/2024` does, votes for them together. */
function voteFormats(survey: Survey, voters: Cells, rows: number, formatsOf: (cell: Cell) => string[]): string[] {
  const keyOf = (cell: Cell): string | undefined => (cell !== null && formatsOf(cell).join("\n")) || undefined;
  const { keys } = frequentKeys(survey, "formats", rhoForDeviation(survey, rows / 70, 0.25), keyOf, voters);
  const scores = new Map<string, number>();
  for (const [key, count] of keys)
    for (const format of key.split("\n")) scores.set(format, (scores.get(format) ?? 0) + count);
  // Where no row settles it, dates with slashes have the month first, as they do without noise.
  const rank = (format: string): number => Number(/^M+\//.test(format));
  const ranked = [...scores].sort((a, b) => b[1] - a[1] || rank(b[0]) - rank(a[0]));
  const [[best, score] = [], [other, second] = []] = ranked;
  if (other !== undefined && score === second && !/^YY\W/.test(other)) {
    const code = parseDatePattern(other) ? "ambiguous_date_order" : "ambiguous_decimal_mark";
    const remedy = `otherwise set its "format" to ${quote(other)} in a schema`;
    survey.warn(code, `is read as ${quote(best)}, which too few rows settle; ${remedy}`);
  }
  return ranked.map(([format]) => format);
}

/** Of the formats that order their fields like the best, the one without padding, since `12` fits `M` as well as `MM`. */
function chooseDateFormat(formats: readonly string[]): string | undefined {
  const fieldsOf = (format: string): string => format.replace(/(?<![A-Za-z])([MDHh])\1(?![A-Za-z])/g, "$1");
  const alike = formats.filter((format) => fieldsOf(format) === fieldsOf(formats[0]));
  return alike.sort((a, b) => a.length - b.length)[0];
}

/** Of the notations with the best one's decimal mark and unit, the fullest, since a small number shows no grouping. */
function chooseNotation(formats: readonly string[]): string | undefined {
  const [best, ...others] = formats.map(parseNotation);
  const isAlike = (i: number): boolean => others[i]?.decimal === best?.decimal && others[i]?.unit === best?.unit;
  return formats.filter((_, i) => i === 0 || isAlike(i - 1)).sort((a, b) => b.length - a.length)[0];
}

export function voteType(survey: Survey, declared: Partial<ColumnSchema>): VotedType {
  const implied = declared.format === undefined ? undefined : (parseDatePattern(declared.format)?.type ?? "number");
  const wanted = declared.type ?? implied ?? (declared.fake || declared.minCount ? "text" : undefined);
  const result = (type: ColumnSchema["type"], rest: Partial<ColumnSchema> = {}): VotedType => ({
    schema: { type, nulls: declared.nulls ?? [], ...rest },
    isValue: false,
    isPadded: false,
  });
  if (wanted === "category" || wanted === "boolean" || wanted === "ignore") return result(wanted);
  if (declared.fake) return result("text", { fake: declared.fake });

  const { of, voters, present } = voteShapes(survey, { ...declared, type: wanted });
  const isMost = (...shapes: readonly Shape[]): boolean => of(...shapes) > present / 2;
  const fake = (Object.keys(FAKES) as Fake[]).find((each) => isMost(each));
  // Noise alone can win a vote, and must not overrule a declared type.
  const isOpen = (wanted ?? "text") === "text";
  if (fake && isOpen) return result("text", { fake });
  if (isMost("object", "list") && isOpen) return { ...result("category"), emptyJson: isMost("list") ? "[]" : "{}" };
  if (wanted === "text") return { ...result("text"), madeUp: "prose" };
  const { subject, mark } = namingOf(survey.name);
  const isNamedId = (mark === "id" && subject !== "thing") || (mark === "number" && subject === "person");
  const isId = isNamedId || ID_NAME.test(wordsOf(survey.name).replace(/^$/, survey.name)) || isMost("uuid");
  const [isValue, madeUp] = [isMost("value"), isMost("uuid") ? "uuid" : "id"] as const;
  if (wanted === "id" || (!wanted && isId && (subject !== "thing" || declared.unique)))
    return { ...result("id"), isValue, madeUp };

  if (wanted ? isTemporal(wanted) : isMost(...DATES)) {
    const type = (wanted ?? (of("datetime") > 0 ? "datetime" : isMost("time") ? "time" : "date")) as (typeof DATES)[0];
    const formatsOf = (cell: Cell): string[] =>
      findDateFormats([cell], 0, wanted && type).flatMap((each) => (each.type === type ? each.format : []));
    const format = declared.format ?? chooseDateFormat(voteFormats(survey, voters, of(type) || present, formatsOf));
    return result(type, format === undefined ? {} : { format });
  }
  if (wanted ? isNumeric(wanted) : isMost(...NUMBERS) && of("code") === 0 && mark !== "id") {
    const formatsOf = (cell: Cell): string[] => findNumberFormats([cell], 0).flatMap(({ format }) => format ?? []);
    const isFormatted = declared.format === undefined && of("formatted") > 0;
    const format = isFormatted
      ? chooseNotation(voteFormats(survey, voters, of("formatted"), formatsOf))
      : declared.format;
    const isPadded = isMost("padded") || /0[.,]0/.test(format ?? "");
    return {
      ...result(wanted ?? "number", format === undefined ? {} : { format }),
      isValue,
      isPadded,
      isWhole: isMost("whole"),
    };
  }
  const otherwise = isMost("prose") ? "prose" : mark === "id" ? madeUp : undefined;
  return { ...result("category"), isValue, madeUp: otherwise };
}
