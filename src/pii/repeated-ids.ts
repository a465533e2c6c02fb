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
const LOGIN_NAME = /\b(?:user|login|handle|author|assignee|owner|reviewer|sender|by)$/;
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

/** A column such as sex or date of birth that never changes within a value of `column`. */
function traitOf(column: Column, columns: readonly Column[]): Column | undefined {
  const isTrait = ({ name }: Column): boolean => TRAIT_NAME.test(wordsOf(name)) || namesBirth(name);
  return isTrait(column) ? undefined : columns.find((other) => isTrait(other) && determines(column, other));
}

/** Why a column whose values may repeat holds ids, if it does. `columns` are all of its table. */
export function findRepeatedId(column: Column, candidate: Candidate, columns: readonly Column[]): FoundId | undefined {
  const { words, counts, isInteger, variety } = candidate;
  const values = candidate.values.map((value) => value.replace(/^(\d+)\.0+$/, "$1"));
  const { subject, mark } = namingOf(column.name);
  const most = (test: RegExp | ((value: string) => boolean)): boolean => shareMatching(values, test) >= 0.9;
  if (subject === "thing" || namesBirth(words) || !most(/^\S+$|^\p{L}+ \d+$|^[\p{Lu}\d ./-]*\d[\p{Lu}\d ./-]*$/u))
    return undefined;
  const isMany = counts.length >= MANY_IDS;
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
    const areLogins = LOGIN_NAME.test(words) && !isInteger && most(/^[\p{Ll}\d._@-]+$/u);
    if ((counts.length >= SOME_IDS && (areCodes || areLogins)) || (areLong && !isInteger))
      return { reason: "named as a person, and its values are codes", isUnclear: isInteger };
  }
  if (mark === "id" && (isMany || areLong || words === "id")) return { reason: "named as an id", isUnclear: true };
  if (mark === "number" && isMany && areLong && haveOnePattern(values) && !MEASURE.test(words))
    return { reason: "named as a numbering", isUnclear: true };

  if (!isMany || shareMatching(values, /\d/) < 0.6 || variety > 2 / 3 || MEASURE.test(words) || !haveOnePattern(values))
    return undefined;
  const isWide = most((value) => value.length >= 7 && value.length === values[0].length && !value.endsWith("00"));
  const trait = (!isInteger || isWide || column.codes === columns[0].codes) && traitOf(column, columns);
  if (trait) return { reason: `codes that each have one ${quote(trait.name)}`, isUnclear: true };
  const areSerial = !isInteger && mark !== "code" && shareMatching(values, isSerial) >= 0.8;
  return areSerial ? { reason: "serial codes that repeat", isUnclear: true } : undefined;
}
