/** Finds the columns whose values must not be reused: identifiers, personal data, free text and rare codes. */
import { countCodes, spread, sum } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import { counted, quote } from "../base/text.js";
import { type Cell, type Column, cellAt, tally } from "./column.js";
import { anyWord, wordsOf } from "./column-name.js";
import { type Inference, inferNulls } from "./infer.js";
import { type Evidence, FAKES, recognisePersonal, shareOf } from "./personal.js";
import type { ColumnSchema } from "./schema.js";
import { nullTest } from "./spelling.js";

export const DEFAULT_MIN_COUNT = 5;
/** The most values of a text column that are kept, which leaves room within a category's limit. */
export const MOST_KEPT = 50_000;
/** A column with more different values than this keeps only its frequent ones. */
const MANY_LEVELS = 100;
/** Fewer values than this may all differ by chance. */
const ENOUGH_VALUES = 20;
const EXAMINED_VALUES = 400;

const ID_NAME =
  /\b(?:id|uuid|guid|uid|pid|pk|identifier|rowid|(?:customer|cust|user|client|order|row|record|item)id)$|^id\b/;
/** These may also name a quantity, so they count only beside values that all differ. */
const NUMBERING_NAME =
  /.\b(?:number|num|no|nr|key|code|ref)$|^(?:no|nr|key|code|ref|reference|serial|sku|index|row|unnamed|)$/;
const TIME_OR_RANK = anyWord(
  "years? age days? weeks? months? hours? minutes? seconds? time t x step period epoch rank",
);
const PROSE_NAME = anyWord("comments? notes? remarks? description text message feedback review summary bio body");
const RANDOM_ID = /^\{?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\}?$|^(?=.*[a-f])[\da-f]{16,128}$/i;
const CODE = /^(?=.*\d)[\p{L}\d][\p{L}\d_/:#.-]*$/u;
const QUANTITY = /^\d+\.\d+\D*$|^\d+\p{Ll}{1,3}$/u;

interface Profile extends Evidence {
  /** The rows of each distinct value. */
  readonly counts: readonly number[];
}

function profileOf(column: Column, schema: ColumnSchema): Profile {
  const isNull = nullTest(schema);
  const [cells, counts]: [Cell[], number[]] = [[], []];
  countCodes(column.codes, column.cells.length).forEach((count, code) => {
    if (count === 0 || isNull(column.cells[code])) return;
    cells.push(column.cells[code]);
    counts.push(count);
  });
  const values = spread(cells, EXAMINED_VALUES).map((cell) => String(cell).slice(0, 300).trim());
  return { words: wordsOf(column.name), values, counts, variety: counts.length / sum(counts) };
}

function countsRows(column: Column): boolean {
  const first = Number(cellAt(column, 0));
  return column.codes.every((code, row) => Number(column.cells[code]) === first + row);
}

/** Whether most values are letters, digits and signs in one order, whatever the length of each run. */
function haveOnePattern(values: readonly string[]): boolean {
  const agree = (pattern: (value: string) => string): boolean =>
    values.slice(0, 5).some((one) => shareOf(values, (value) => pattern(value) === pattern(one)) >= 0.9);
  return (
    agree((value) => value.replace(/\p{L}+/gu, "a").replace(/\d+/g, "0")) ||
    agree((value) => value.replace(/[\p{L}\d]/gu, "a"))
  );
}

type Finding = Pick<Inference, "reason" | "doubt">;

function findIdentifier(column: Column, isInteger: boolean, isFirst: boolean, profile: Profile): Finding | undefined {
  const { words, values, counts, variety } = profile;
  const isMany = counts.length >= ENOUGH_VALUES;
  if (variety > 0.5 && shareOf(values, RANDOM_ID) >= 0.9) return { reason: "UUIDs or hashes" };
  if (ID_NAME.test(words) && shareOf(values, /^\S+$/) >= 0.9) {
    if (variety >= 0.99 && counts.length > 1) return { reason: "named as an id, and its values differ" };
    if (!isInteger && isMany && variety > 0.5) return { reason: "named as an id, and most values differ" };
  }
  if (variety < 1 || !isMany) return undefined;
  if (!isInteger) {
    const areCodes = shareOf(values, (value) => CODE.test(value) && !QUANTITY.test(value)) >= 0.9;
    return areCodes && haveOnePattern(values) ? { reason: "codes in one pattern that all differ" } : undefined;
  }
  if (TIME_OR_RANK.test(words)) return undefined;
  const isNumbering = NUMBERING_NAME.test(words);
  if (isNumbering && haveOnePattern(values)) return { reason: "named as a numbering, and its values differ" };
  if (!isFirst || !countsRows(column)) return undefined;
  return {
    reason: "counts the rows",
    doubt: 'counts the rows, so it is taken for an id; if it is a measurement, declare it as "integer" in a schema',
  };
}

/** Why a column of words is free text or codes rather than a category, if it is. */
function findText({ words, values, counts, variety }: Profile, minCount: number): string | undefined {
  const different = counted(counts.length, "different value");
  if (counts.length > MOST_KEPT) return `${different}, too many to keep`;
  const rare = counts.filter((count) => count < minCount).length;
  if (rare === 0) return undefined;
  const rarity = `${rare.toLocaleString("en-US")} of them seen fewer than ${minCount} times`;
  if (counts.length > MANY_LEVELS) return `${different}, ${rarity}`;
  const meanWords = sum(values.map((value) => value.split(/\s+/).length)) / values.length;
  if (PROSE_NAME.test(words) ? meanWords >= 2.5 : meanWords >= 5 && variety > 0.5) {
    return `free text: ${different}, ${rarity}`;
  }
  const areCodes = counts.length > ENOUGH_VALUES && variety > 0.5 && shareOf(values, /\d/) >= 0.8;
  return areCodes ? `codes: ${different}, ${rarity}` : undefined;
}

export interface Screening {
  readonly declared: Partial<ColumnSchema>;
  /** Whether it is the table's first column. */
  readonly isFirst: boolean;
  /** For a column that declares none. */
  readonly minCount: number;
  /** Names the table in messages. */
  readonly owner: string;
}

/** Turns a column that was inferred by its values into an `id` or `text`, where it is one. A declared type stays. */
export function screenColumn(column: Column, inferred: Inference, screening: Screening): Inference {
  const { declared, isFirst, minCount, owner } = screening;
  const subject = `column ${quote(column.name)}${owner}`;
  const { type, nulls } = inferred.schema;
  const asked = (["fake", "minCount"] as const).find((field) => declared[field] !== undefined);
  if (asked && declared.type !== undefined && declared.type !== "text") {
    throw new RelddpmError(
      "invalid_schema",
      `${subject} is declared as ${declared.type}, and "${asked}" applies to text only; remove it, or declare "text"`,
    );
  }
  const isText = asked !== undefined || declared.type === "text";
  const isSettled = declared.type !== undefined || declared.format !== undefined;
  if (!isText && (isSettled || (type !== "category" && type !== "integer"))) return inferred;

  const profile = profileOf(column, inferred.schema);
  const personal = profile.values.length > 0 ? recognisePersonal(profile) : undefined;
  if (isText) {
    const fake = declared.fake ?? personal?.fake;
    const own = { ...(fake && { fake }), ...(declared.minCount && { minCount: declared.minCount }) };
    return { schema: { type: "text", nulls, ...own }, reason: "declared in the schema" };
  }
  if (profile.values.length === 0) return inferred;
  if (personal) {
    const { fake, by, doubtful } = personal;
    // "Unknown" is no phone number, but "Nil" may be a name.
    const missing = declared.nulls ?? (/name/i.test(fake) ? nulls : inferNulls([...tally(column).keys()], "text"));
    const doubt = `${subject} may hold ${FAKES[fake]}, so it is faked; to keep its values, declare it as "category" in a schema`;
    return {
      schema: { type: "text", nulls: missing, fake },
      reason: `${FAKES[fake]}, by its ${by}`,
      ...(doubtful && { doubt }),
    };
  }
  const id = findIdentifier(column, type === "integer", isFirst, profile);
  if (id)
    return { schema: { type: "id", nulls }, reason: id.reason, ...(id.doubt && { doubt: `${subject} ${id.doubt}` }) };
  if (type === "integer") return inferred;
  const reason = findText(profile, minCount);
  if (reason) return { schema: { type: "text", nulls, minCount }, reason };
  if (minCount === 1 || profile.counts.length <= ENOUGH_VALUES || profile.variety <= 0.5) return inferred;
  const doubt =
    `${subject} differs in most rows, and generated rows and the model will hold its real values; ` +
    'declare it as "text" in a schema if they identify anyone, or else as "category"';
  return { doubt, ...inferred };
}
