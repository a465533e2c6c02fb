/** Fits the forms of a column to a locale: the one that its values show, the one that is asked for, or a country's. */

import { subsample } from "../../base/arrays.js";
import { isEastAsian } from "../../base/locales.js";
import type { Fake } from "../../table/column-schema.js";
import { splitName } from "../identity/name-parts.js";
import { shareMatching } from "../personal.js";
import type { WeightedForm } from "../unique-text.js";
import { ADDRESS_PART } from "../vocabulary.js";
import { commonestLocale, localesOfNames } from "./infer-locale.js";
import { formsOfLocale } from "./phrases.js";
import { type Alphabet, alphabetOf, inAlphabet } from "./words.js";

/** The part of a text pattern that depends on its locale. */
export interface Localised {
  forms: WeightedForm[];
  locale?: string;
  alphabet?: Alphabet;
  street?: "numbered" | "bare";
}

const HAS_WORDS = /\{(?:first|last|street|trade|product|noun)/i;
/** Most names of companies lack the legal form that tells their language. */
const FEW_LEGAL_FORMS = 0.1;
const EXAMINED_VALUES = 400;

/** Whether values of a kind are written in ASCII in every language. */
export const isHandle = (fake: Fake | undefined): boolean => fake === "email" || fake === "username" || fake === "url";

/** Whether a locale's words can be read in an alphabet. Some scripts leave out the vowels. */
export const fitsAlphabet = (locale: string, alphabet: Alphabet | undefined): boolean =>
  !alphabet || !/^(?:ar|fa|he|th)$/.test(locale);

/** The form of a full name in the order of a locale: in Chinese script the family name leads, with no space and no title. */
export function inNameOrder(form: string, locale: string, alphabet: Alphabet | undefined): string {
  const isUnspaced = /^\{Last\}\{First\}$/.test(form);
  if (!isEastAsian(locale) || alphabet) return isUnspaced ? "{First} {Last}" : form;
  return isUnspaced || form === "{Last} {First}" || !/\{last\}/i.test(form) ? form : "{Last}{First}";
}

/** A locale's own forms for a kind of value, if it has any that can stand in for those of the pattern. */
function ownForms(
  { locale = "en", alphabet, street, forms }: Localised,
  fake: Fake | undefined,
): WeightedForm[] | undefined {
  const kind = street ? "streets" : fake === "company" ? "companies" : fake === "product" ? "products" : undefined;
  if (!kind) return undefined;
  const isUpper = forms.every(({ form }) => !/\{(?:First|Last|Street|Trade|Product)\}/.test(form));
  return formsOfLocale(alphabet && isEastAsian(locale) ? "en" : locale, kind).map((whole, i, all) => {
    const named = street === "bare" ? whole.replace(/^\{n\d\} |(?:,? (?:д\.|No[:.]))?,? ?\{n\d\}.*$/, "") : whole;
    const form = named.replace(/\P{ASCII}+/gu, (letters) => inAlphabet(letters, alphabet, locale));
    return { form: isUpper ? form.replace(/\{\w\d\}|[^{]+|\{\p{L}+\}/gu, upperCase) : form, count: all.length - i };
  });
}

/** A part of a form in capitals. The case of a symbol for digits is a part of its name. */
const upperCase = (part: string): string => (/^\{\w\d\}$/.test(part) ? part : part.toUpperCase());

/** A pattern in another locale. Its alphabet stays unless `isChosen`, since whoever asks for Chinese wants its script. */
export function inLocale<Pattern extends Localised>(
  pattern: Pattern,
  fake: Fake | undefined,
  locale: string,
  isChosen = false,
): Pattern {
  const moved = { ...pattern, locale, ...(isChosen && !isHandle(fake) && { alphabet: undefined }) };
  const names = moved.forms.map((each) => ({ ...each, form: inNameOrder(each.form, locale, moved.alphabet) }));
  return { ...moved, forms: fake === "name" ? names : (ownForms(moved, fake) ?? moved.forms) };
}

/** A pattern in the locale that a user chose, if any. Streets that are in its language already keep their real forms. */
export function withLocale<Pattern extends Localised>(
  pattern: Pattern,
  fake: Fake | undefined,
  chosen: string | undefined,
): Pattern {
  if (chosen === undefined) return pattern;
  const staysAsItIs = pattern.street && chosen === (pattern.locale ?? "en");
  return staysAsItIs ? pattern : inLocale(pattern, fake, chosen, true);
}

/** Second lines such as "Apt 4" are no streets. */
function streetStyle(values: readonly string[]): Localised["street"] {
  const isNamed = (value: string): boolean =>
    (value.match(/[\p{L}\p{M}]{4,}|\p{sc=Han}{2}/gu) ?? []).some((word) => !ADDRESS_PART.test(word));
  if (shareMatching(values, isNamed) < 0.6) return undefined;
  return shareMatching(values, /\d/) < 0.2 ? "bare" : "numbered";
}

/** Adds the locale and the alphabet that some real values show to the pattern of their forms. */
export function localise(pattern: Localised, all: readonly string[], fake: Fake | undefined): Localised {
  if (!pattern.forms.some(({ form }) => HAS_WORDS.test(form))) return pattern;
  const values = subsample(all, EXAMINED_VALUES);
  const alphabet = isHandle(fake) ? "ascii" : alphabetOf(all);
  const spelling = alphabet && { alphabet };
  if (fake === "name" || fake === "firstName" || fake === "lastName") {
    const people = values.map((value) => splitName(value, fake));
    const [{ locale }] = localesOfNames(people);
    return inLocale({ ...pattern, ...spelling }, fake, locale);
  }
  const shown = isHandle(fake) ? undefined : commonestLocale(values, fake === "company" ? FEW_LEGAL_FORMS : undefined);
  const locale = shown?.locale ?? "en";
  const street = fake === "address" ? streetStyle(values) : undefined;
  const own = { ...pattern, ...spelling, ...(street && { street }), locale };
  if (fake !== "address") return inLocale(own, fake, locale);
  // Real forms keep a town and a postal code. But in most languages they do not read as streets once their words are replaced.
  const isPlain = isEastAsian(locale) || shareMatching(values, /\d\D+\d{4}|\d{4}\D+\d/) < 0.5;
  const isForeign = shown !== undefined && shown.share >= 0.7 && shown.locale !== "en";
  return isForeign && isPlain ? inLocale(own, fake, locale) : own;
}
