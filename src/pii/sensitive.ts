/** Finds the columns whose values must not be reused: identifiers, personal data, free text and rare codes. */

import { subsample, sum } from "../base/arrays.js";
import { invalidSchema } from "../base/error.js";
import { holdsSecret } from "../base/secrets.js";
import { counted, quote } from "../base/text.js";
import { UNREAD_KEY } from "../schema/unread-key.js";
import { type Cell, type Column, cellAt, tally } from "../table/column.js";
import { type ColumnSchema, FAKES } from "../table/column-schema.js";
import { anyWord, namesBirth, wordsOf } from "../table/inference/column-name.js";
import { isCodeOfThing, namingOf, subjectOfTable } from "../table/inference/id-names.js";
import { type Inference, inferNulls } from "../table/inference/infer.js";
import { placeNaming } from "../table/inference/place-names.js";
import { peopleCounter } from "../table/privacy.js";
import { presentCounts } from "../table/typed.js";
import { DURATION, IPV4 } from "./identifier.js";
import { findPersonalField } from "./json/personal-field.js";
import { MOST_KEPT } from "./kept.js";
import { mayKeep, mentionIn } from "./mentions.js";
import { holdsJson } from "./nested.js";
import { type ColumnEvidence, holdsBirthDates, recognisePersonal, resemblesNames, shareMatching } from "./personal.js";
import { countWords } from "./prose/tokens.js";
import { type FoundId, findRepeatedId, haveOnePattern } from "./repeated-ids.js";
import { recogniseThing } from "./things.js";

export const DEFAULT_MIN_COUNT = 5;
/** A column with more different values than this keeps only its frequent ones. */
const MANY_LEVELS = 100;
/** Fewer values than this may all differ by chance. */
const ENOUGH_VALUES = 20;
const EXAMINED_VALUES = 400;
/** Where most values of a column are random, they are secrets from this length on. */
const RANDOM_COLUMN_LENGTH = 16;

const ID_NAME =
  /\b(?:id|uuid|guid|uid|pid|pk|identifier|rowid|(?:customer|cust|user|client|order|row|record|item)id)$|^id\b/;
/** Names that may also belong to a quantity, and so mark an id only if all values differ. */
const NUMBERING_NAME =
  /.\b(?:number|num|no|nr|key|code|ref)$|^(?:no|nr|key|code|ref|reference|serial|sku|index|row|unnamed|)$/;
const TIME_OR_RANK = anyWord(
  "years? age days? weeks? months? hours? minutes? seconds? time t x step period epoch rank",
);
const PROSE_NAME = anyWord("comments? notes? remarks? description text message feedback review summary bio body");
const RANDOM_ID = /^\{?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\}?$|^(?=.*[a-f])[\da-f]{16,128}$/i;
const CODE = /^(?=.*\d)[\p{L}\d][\p{L}\d_/:#.-]*$/u;
const QUANTITY = /^\d+\.\d+\D*$|^\d+\p{Ll}{1,3}$/u;

interface Profile extends ColumnEvidence {
  readonly cells: readonly Cell[];
  /** The rows of each of those distinct cells. */
  readonly counts: readonly number[];
  /** The people who have each. */
  readonly people: readonly number[];
}

function profileOf(column: Column, schema: ColumnSchema, accepts = (_: Cell) => true): Profile {
  const peopleWith = peopleCounter(column);
  const present = presentCounts({ ...column, schema }).filter(([cell]) => accepts(cell));
  const cells = present.map(([cell]) => cell);
  const counts = present.map(([, count]) => count);
  const values = subsample(cells, EXAMINED_VALUES).map((cell) => String(cell).slice(0, 300).trim());
  const people = present.map(([cell, rows]) => peopleWith(cell, rows));
  return { words: wordsOf(column.name), values, cells, counts, people, variety: counts.length / sum(counts) };
}

function countsRows(column: Column): boolean {
  const first = Number(cellAt(column, 0));
  return column.codes.every((code, row) => Number(column.cells[code]) === first + row);
}

const COUNTS_ROWS = "counts the rows";

/** Why a column whose values mostly differ holds identifiers, if it does. */
function findUniqueId(column: Column, isInteger: boolean, isFirst: boolean, profile: Profile): string | undefined {
  const { words, values, counts, variety } = profile;
  const isMany = counts.length >= ENOUGH_VALUES;
  if (variety > 0.5 && shareMatching(values, RANDOM_ID) >= 0.9) return "UUIDs or hashes";
  if (ID_NAME.test(words) && shareMatching(values, /^\S+$/) >= 0.9) {
    if (variety >= 0.99 && counts.length > 1) return "named as an id, and its values differ";
    if (!isInteger && isMany && variety > 0.5) return "named as an id, and most values differ";
  }
  if (variety < 1 || !isMany) return undefined;
  if (!isInteger) {
    const isCode = (value: string): boolean =>
      CODE.test(value) && ![QUANTITY, DURATION, IPV4].some((other) => other.test(value));
    const areCodes = shareMatching(values, isCode) >= 0.9;
    return areCodes && haveOnePattern(values) ? "codes in one pattern that all differ" : undefined;
  }
  // A column that is named for a year holds that year's figures.
  if (TIME_OR_RANK.test(words) || /^(?:19|20)\d\d\b/.test(column.name)) return undefined;
  const isNumbering = NUMBERING_NAME.test(words);
  if (isNumbering && haveOnePattern(values)) return "named as a numbering, and its values differ";
  return isFirst && countsRows(column) ? COUNTS_ROWS : undefined;
}

const UUID = /^\{?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\}?$/i;

function findIdentifier(
  column: Column,
  isInteger: boolean,
  profile: Profile,
  columns: readonly Column[],
): FoundId | undefined {
  const { values, people, variety } = profile;
  const { subject } = namingOf(column.name);
  const reason = findUniqueId(column, isInteger, column.codes === columns[0].codes, profile);
  if (reason) return { reason, isUnclear: variety < 1 && subject !== "person" && subject !== "staff" };
  const found = findRepeatedId(column, { ...profile, isInteger }, columns);
  if (found || subject === "thing") return found;
  if (shareMatching(values, UUID) >= 0.9) return { reason: "UUIDs", isUnclear: true };
  const isOwn = variety < 1 && people.every((count) => count === 1);
  const own = isOwn && findUniqueId(column, isInteger, false, { ...profile, variety: 1 });
  return own ? { reason: "codes that each belong to one person" } : undefined;
}

/** Why a column of words is free text or codes rather than a category, if it is. */
function findText({ words, values, people: counts }: Profile, minCount: number): string | undefined {
  const variety = counts.length / sum(counts);
  const different = counted(counts.length, "different value");
  if (counts.length > MOST_KEPT) return `${different}, too many to keep`;
  const rare = counts.filter((count) => count < minCount).length;
  if (rare === 0) return undefined;
  const rarity = `${rare.toLocaleString("en-US")} of them seen fewer than ${minCount} times`;
  if (counts.length > MANY_LEVELS) return `${different}, ${rarity}`;
  const meanWords = sum(values.map(countWords)) / values.length;
  if (PROSE_NAME.test(words) ? meanWords >= 2.5 : meanWords >= 5 && variety > 0.5) {
    return `free text: ${different}, ${rarity}`;
  }
  // A postal code may be one building's, however few rows the table has.
  const areCodes =
    (counts.length > ENOUGH_VALUES || placeNaming(words)?.role === "postalCode") &&
    variety > 0.5 &&
    shareMatching(values, /\d/) >= 0.8;
  return areCodes ? `codes: ${different}, ${rarity}` : undefined;
}

/** Postal codes of so few digits are areas of thousands of people. A longer one may be one building's. pandas adds `.0`. */
const AREA_CODE = /^\d{3,5}(?:\.0)?$/;
const POSTAL_CODE = /^(?=.*\d)[\p{L}\d][\p{L}\d -]{2,9}$/u;
/** `48.137, 11.575`, also in brackets or as well-known text. */
const POINT_TEXT = /^(?:(?:SRID=\d+;)?POINT ?)?\(? ?-?\d{1,3}\.\d{3,}[,; ] ?-?\d{1,3}\.\d{3,} ?\)?$/i;
const PLACE = /^\P{Nd}{1,40}$/u;

/** Why a column holds public places, which are categories however few of its rows have one, if it does. */
function findPlaces(name: string, { values, cells, people }: Profile): string | undefined {
  const { role, isNoun } = placeNaming(name) ?? {};
  if (!isNoun || cells.length > MOST_KEPT || cells.some((cell) => mentionIn(cell, name))) return undefined;
  if (role === "postalCode") {
    const areShared = people.length <= sum(people) / 2 && shareMatching(values, POSTAL_CODE) >= 0.9;
    return areShared || cells.every((cell) => AREA_CODE.test(String(cell).trim())) ? "postal codes" : undefined;
  }
  const areMany = cells.length > MANY_LEVELS && shareMatching(values, PLACE) >= 0.9;
  return areMany ? `places: ${counted(cells.length, "different value")}` : undefined;
}

/** The `minCount` that keeps the harmless values of a column beside its personal ones, if it has any to keep. */
function keepHarmless(column: Column, schema: ColumnSchema, minCount: number): Pick<ColumnSchema, "minCount"> {
  const rest = profileOf(column, schema, (cell) => mayKeep(cell, schema.fake, column.name));
  if (rest.values.length === 0 || recognisePersonal(rest) || resemblesNames(rest)) return {};
  // On their own these values would be a category, which keeps them all. But one that occurs once may be personal.
  const areLevels = rest.counts.length <= ENOUGH_VALUES && rest.variety <= 0.5 && !findText(rest, minCount);
  const least = areLevels ? Math.min(2, minCount) : minCount;
  return rest.people.some((count) => count >= least) ? { minCount: least } : {};
}

/** Why the JSON in a column is modelled field by field rather than kept as categories, if it is. */
function findJson({ cells, people }: Profile, name: string, minCount: number): string | undefined {
  const field = findPersonalField(cells, name);
  if (field) return `JSON with ${FAKES[field]}`;
  const some = subsample(cells, EXAMINED_VALUES);
  if (2 * some.filter(holdsJson).length <= some.length) return undefined;
  const mentioned = mentionIn(cells.find((cell) => mentionIn(cell, name)) ?? null, name);
  if (mentioned) return `JSON with ${FAKES[mentioned]}`;
  const isVaried = cells.length >= ENOUGH_VALUES / 2 && people.some((count) => count < minCount);
  return isVaried ? `JSON: ${counted(cells.length, "different value")}` : undefined;
}

/** Why the values of a category may identify someone, if they may. */
function findRisk(profile: Profile, tableName = ""): string | undefined {
  const { counts, variety } = profile;
  if (profile.words === "name" && subjectOfTable(tableName) === "thing") return undefined;
  const differs = counts.length > ENOUGH_VALUES ? variety > 0.5 : counts.length >= ENOUGH_VALUES / 2 && variety > 0.75;
  if (differs) return "differs in most rows";
  return resemblesNames(profile) ? `may hold ${FAKES.name}` : undefined;
}

interface Screening {
  readonly declared: Partial<ColumnSchema>;
  /** All columns of its table. */
  readonly columns: readonly Column[];
  /** The default for a column that declares no `minCount`. */
  readonly minCount: number;
  /** Names the table in messages. */
  readonly owner: string;
  /** In a database. It tells whether a column called `name` holds the names of people. */
  readonly tableName?: string;
}

/** Turns a column that was inferred by its values into an `id` or `text`, where it is one. A declared type stays. */
export function screenColumn(column: Column, inferred: Inference, screening: Screening): Inference {
  const { declared, columns, minCount, owner, tableName } = screening;
  const subject = `column ${quote(column.name)}${owner}`;
  const { type, nulls } = inferred.schema;
  const warn = (code: string, text: string) => ({ warning: { code, message: `${subject} ${text}` } });
  const asked = (["fake", "minCount"] as const).find((field) => declared[field] !== undefined);
  if (asked && declared.type !== undefined && declared.type !== "text") {
    throw invalidSchema(
      `${subject} is declared as ${declared.type}, and "${asked}" applies to text only; remove it, or declare "text"`,
    );
  }
  if (declared === UNREAD_KEY && ["person", "staff"].includes(namingOf(column.name).subject ?? "")) {
    const doubt =
      "refers to a table that is not read, so generated rows and the model will hold its real ids; " +
      'read that table too, or declare it as "id" in a schema to replace them, or else as "category"';
    return { ...inferred, ...warn("identifying_values_kept", doubt) };
  }
  const isText = asked !== undefined || declared.type === "text";
  const isSettled = declared.type !== undefined || declared.format !== undefined;
  const isBirthNumber =
    type === "number" && namesBirth(column.name) && holdsBirthDates(profileOf(column, inferred.schema));
  if (!isText && (isSettled || (type !== "category" && type !== "integer" && !isBirthNumber))) return inferred;

  const profile = profileOf(column, inferred.schema);
  const isNested = shareMatching(profile.values, /^(?:\{\s*"|\[\s*["{[])/) > 0.5;
  const personal =
    profile.values.length > 0 && !isNested
      ? recognisePersonal(
          profile,
          tableName,
          columns.map(({ name }) => name),
        )
      : undefined;
  if (isText) {
    const fake =
      declared.fake ?? personal?.fake ?? (profile.values.length > 0 ? recogniseThing(profile, tableName) : undefined);
    const own = { ...(fake && { fake }), ...(declared.minCount && { minCount: declared.minCount }) };
    return { schema: { type: "text", nulls, ...own }, reason: "declared in the schema" };
  }
  if (profile.values.length === 0) return inferred;
  // Companies are often named after people, so none of these names is kept.
  if (personal?.fake === "name" && recogniseThing(profile, tableName) === "company")
    return { schema: { type: "text", nulls, fake: "company" }, reason: FAKES.company };
  if (personal) {
    const { fake, by, doubtful } = personal;
    // "Unknown" is no phone number, but "Nil" may be a name.
    const missing = declared.nulls ?? (/name/i.test(fake) ? nulls : inferNulls([...tally(column).keys()], "text"));
    const doubt = `may hold ${FAKES[fake]}, so it is faked; to keep its values, declare it as "category" in a schema`;
    const schema: ColumnSchema = { type: "text", nulls: missing, fake };
    // Any word may be a name, or an address in a column that is named as one, so such columns keep no values.
    const isOpen = /name|birth|secret/i.test(fake) || (fake === "address" && by !== "values");
    return {
      schema: { ...schema, ...(!isOpen && keepHarmless(column, schema, minCount)) },
      reason: `${FAKES[fake]}, by its ${by}`,
      ...(doubtful && warn("possible_personal_data", doubt)),
    };
  }
  const places = findPlaces(column.name, profile);
  if (places) return { schema: { type: "category", nulls }, reason: places };
  const id = findIdentifier(column, type === "integer", profile, columns);
  const named = id && type !== "integer" && !id.isUnclear ? recogniseThing(profile) : undefined;
  if (named === "file" || named === "url")
    return { schema: { type: "text", nulls, fake: named }, reason: FAKES[named] };
  if (id) {
    const repeats =
      'repeats values that may be ids of people, so they are replaced; if they are codes of things, declare it as "category" in a schema to keep them';
    const counter =
      'counts the rows, so it is taken for an id; if it is a measurement, declare it as "integer" in a schema';
    const doubt =
      id.isUnclear && profile.variety < 1
        ? warn("repeated_ids", repeats)
        : id.reason === COUNTS_ROWS && warn("counter_as_id", counter);
    return { schema: { type: "id", nulls }, reason: id.reason, ...doubt };
  }
  if (type === "integer") return inferred;
  const json = findJson(profile, column.name, minCount);
  if (json) return { schema: { type: "text", nulls, minCount }, reason: json };
  const isRandom = (value: string): boolean => !/\s/.test(value) && holdsSecret(value, RANDOM_COLUMN_LENGTH);
  if (!isNested && !isCodeOfThing(column.name) && shareMatching(profile.values, isRandom) >= 0.6)
    return { schema: { type: "text", nulls, fake: "secret" }, reason: "long random text" };
  const reason = findText(profile, minCount);
  const risk = minCount > 1 && findRisk(profile, tableName);
  const thing = reason || risk ? recogniseThing(profile, tableName) : undefined;
  // A few products are a catalogue, but a company or a file that one row has may tell whose row it is.
  if (thing && (reason || thing !== "product"))
    return { schema: { type: "text", nulls, fake: thing, minCount }, reason: `${FAKES[thing]}: ${reason ?? risk}` };
  const scattered =
    "holds coordinates within one cell, so generated ones are random digits that lie anywhere; " +
    'to get points where the real ones are, split it into two columns named "latitude" and "longitude"';
  const arePoints = reason && shareMatching(profile.values, POINT_TEXT) >= 0.9;
  if (reason)
    return {
      schema: { type: "text", nulls, minCount },
      reason,
      ...(arePoints && warn("coordinates_in_text", scattered)),
    };
  const mentioned = mentionIn(profile.cells.find((cell) => mentionIn(cell, column.name)) ?? null, column.name);
  if (mentioned) {
    const schema: ColumnSchema = { type: "text", nulls };
    const reason = `${FAKES[mentioned]} within its cells`;
    return { schema: { ...schema, ...keepHarmless(column, schema, minCount) }, reason };
  }
  if (!risk) return inferred;
  const doubt =
    `${risk}, and generated rows and the model will hold its real values; ` +
    'declare it as "text" in a schema if they identify anyone, or else as "category"';
  return { ...warn("identifying_values_kept", doubt), ...inferred };
}
