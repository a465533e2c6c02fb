/** Tells ids that repeat from row to row from the codes of things, which are categories. */

import { sum } from "../base/arrays.js";
import { holdsSecret } from "../base/secrets.js";
import { quote } from "../base/text.js";
import type { Column } from "../table/column.js";
import { anyWord, namesBirth, wordsOf } from "../table/inference/column-name.js";
import { namingOf } from "../table/inference/id-names.js";
import { type ColumnEvidence, digitsIn, MEASURE, shareMatching } from "./personal.js";
import { determines } from "./repeats.js";

/** With fewer values, a column that may be an id is taken for a category, unless its values are long. */
export const MANY_IDS = 20;
/** Under a bare word such as `patient`, this many values are ids. Fewer may be counts or kinds. */
const SOME_IDS = 8;
/** So many short codes under a name that says nothing may be people. */
const MANY_NUMBERED = 50;
const LARGE_QUANTITY =
  anyWord(`population pop gdp salary wage pay paid budget turnover assets equity debt capital cap profit
  earnings worth premium loan volume quantity qty size weight wgt area length distance duration capacity views followers
  northing easting x y lat lon latitude longitude usd eur gbp cents timestamp epoch at ms hz frequency`);
/** These number their people, so a `hospital_no` or a `study_id` with many values may be a person's. */
const ISSUER = anyWord("hospital clinic study health_plan");
const LOGIN_NAME =
  /\b(?:user|login|handle|pseudonym|gamer ?tag|screen ?name|author|assignee|owner|reviewer|sender|by)$/;
const TRAIT_NAME = anyWord("sex gender age race ethnicity");

/** Whether nine in ten values have one layout of letters, digits and punctuation. */
export function haveOnePattern(values: readonly string[]): boolean {
  const agree = (pattern: (value: string) => string): boolean =>
    values.slice(0, 5).some((one) => shareMatching(values, (value) => pattern(value) === pattern(one)) >= 0.9);
  return (
    agree((value) => value.replace(/\p{L}+/gu, "a").replace(/\d+/g, "0")) ||
    agree((value) => value.replace(/[\p{L}\d]/gu, "a"))
  );
}

/** Whether a code has room for many people, and is no period or range such as "2019-W07" or "1000-1999". */
function isSerial(code: string): boolean {
  if (!/^[\p{L}\d_/ -]+$/u.test(code) || /(?<!\d)(?:19|20)\d\d(?!\d)|^\d+0-\d+[09]$/.test(code)) return false;
  const isMixed = /^(?=.*\d.*\p{L}|.*\p{Ll}\p{Lu})[\p{L}\d]{8,}$/u.test(code);
  return (
    isMixed ||
    /^\p{L}{1,8}[-_]?\d{4,}$/u.test(code) ||
    (code.length >= 7 && digitsIn(code) >= 4 && !/\p{Ll}/u.test(code))
  );
}

export interface FoundId {
  readonly reason: string;
  /** Whether it may as well stand for things. */
  readonly isUnclear?: boolean;
}

interface Candidate extends ColumnEvidence {
  /** The rows of each distinct value. */
  readonly counts: readonly number[];
  readonly isInteger: boolean;
}

/** The columns such as sex or date of birth that never change within a value of `column`. */
function traitsOf(column: Column, columns: readonly Column[]): Column[] {
  const isTrait = ({ name }: Column): boolean => TRAIT_NAME.test(wordsOf(name)) || namesBirth(name);
  return isTrait(column) ? [] : columns.filter((other) => isTrait(other) && determines(column, other));
}

const byTrait = ({ name }: Column): FoundId => ({ reason: `codes that each have one ${quote(name)}`, isUnclear: true });

/** Whether numbers have one length of seven digits or more, and are no round amounts, dates or seconds since 1970. */
function areWide(values: readonly string[]): boolean {
  const isWide = (value: string): boolean =>
    value.length >= 7 &&
    value.length === values[0].length &&
    !/00$|^-|^1\d{9}(?:\d{3})?$|^(?:19|20)\d\d[01]\d[0-3]\d(?:\d\d){0,3}$/.test(value);
  return shareMatching(values, isWide) >= 0.9;
}

/** Whether codes are one prefix and a number, as `E001` and `E002` are. */
function areNumbered(values: readonly string[]): boolean {
  const prefixes = new Set(values.map((value) => /^(\p{L}{1,8}[-_]?)\d+$/u.exec(value)?.[1]));
  return prefixes.size === 1 && !prefixes.has(undefined);
}

/** Why a column whose values may repeat holds ids, if it does. `columns` are all of its table. */
export function findRepeatedId(column: Column, candidate: Candidate, columns: readonly Column[]): FoundId | undefined {
  const { words, counts, isInteger, variety } = candidate;
  const values = candidate.values.map((value) => value.replace(/^(\d+)\.0+$/, "$1"));
  const { subject, mark } = namingOf(column.name);
  const most = (test: RegExp | ((value: string) => boolean)): boolean => shareMatching(values, test) >= 0.9;
  if (namesBirth(words) || !most(/^\S+$|^\p{L}+ \d+$|^[\p{Lu}\d ./-]*\d[\p{Lu}\d ./-]*$/u)) return undefined;
  const isMany = counts.length >= MANY_IDS;
  if (subject === "thing") {
    if (mark && mark !== "code" && counts.length >= MANY_NUMBERED && ISSUER.test(words) && most(/\d{3}/))
      return { reason: "named as a number that people are given", isUnclear: true };
    // A product can have one gender, but has no birth, and no age beside that.
    const traits = mark && isMany && variety <= 2 / 3 ? traitsOf(column, columns) : [];
    const birth = traits.find(({ name }) => namesBirth(name));
    if (birth || traits.filter(({ name }) => !/group|range|band|rating/i.test(name)).length > 1)
      return byTrait(birth ?? traits[0]);
    return undefined;
  }
  const areLong = most(/^(?=.*\d{3}).{5,}$/) || most((value) => holdsSecret(value, 12));
  const haveDigits = most(/\d/);
  // In a column of counts, a small number fills many rows.
  const isFlat = counts.reduce((a, b) => Math.max(a, b)) <= 0.25 * sum(counts);

  if (subject && mark === "id") return { reason: "named as a person's id" };
  if (subject && mark && (areLong || (isMany && (isFlat || !isInteger))))
    return { reason: "named as a person's number" };
  if (subject && !mark) {
    const areCodes = isInteger
      ? isFlat && !MEASURE.test(words) && !/\b(?:n|num|number|per) /.test(words)
      : haveDigits && most(/^\p{L}|^0|^\d+$/u);
    const areLogins = LOGIN_NAME.test(words) && !isInteger && most(/^[\p{Ll}\d._@-]+$|^[\p{Lu}\d._-]{5,}$/u);
    if ((counts.length >= SOME_IDS && (areCodes || areLogins)) || (areLong && !isInteger))
      return { reason: "named as a person, and its values are codes", isUnclear: isInteger };
  }
  if (mark === "id" && (isMany || areLong || words === "id")) return { reason: "named as an id", isUnclear: true };
  if (mark === "number" && isMany && areLong && haveOnePattern(values) && !MEASURE.test(words))
    return { reason: "named as a numbering", isUnclear: true };

  if (!isMany || shareMatching(values, /\d/) < 0.6 || variety > 2 / 3 || MEASURE.test(words) || !haveOnePattern(values))
    return undefined;
  const isWide = areWide(values);
  const [trait] = !isInteger || isWide || mark || column.codes === columns[0].codes ? traitsOf(column, columns) : [];
  if (trait) return byTrait(trait);
  if (mark === "code") return undefined;
  if (isInteger)
    return isWide && !LARGE_QUANTITY.test(words) ? { reason: "long numbers that repeat", isUnclear: true } : undefined;
  const areSerial =
    shareMatching(values, isSerial) >= 0.8 ||
    (counts.length >= (most(/\d{3}/) ? 1 : 2) * MANY_NUMBERED && areNumbered(values));
  return areSerial ? { reason: "serial codes that repeat", isUnclear: true } : undefined;
}
