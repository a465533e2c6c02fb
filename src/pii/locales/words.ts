/** The word lists of each locale, loaded on first use. Faker's own generators are not used, so that fakes follow the seed. */

import { createRequire } from "node:module";
import type { Faker } from "@faker-js/faker";
import { z } from "zod";
import { getOrInsert } from "../../base/arrays.js";
import { fakerLocaleOf, isEastAsian, languageOfLocale } from "../../base/locales.js";
import { JAPANESE_NAMES, wordsOfLocale } from "./phrases.js";

const require = createRequire(import.meta.url);

export type Sex = "female" | "male";
/** `female` and `male` are first names. Some languages inflect last names too. */
export type WordKind = Sex | "first" | "last" | "femaleLast" | "maleLast" | "street" | "trade" | "product" | "noun";

export const alphabetShape = z.enum(["ascii", "latin1", "latin"]);
/** The letters that a column's values keep to. Without one, words stay in their own script. */
export type Alphabet = z.infer<typeof alphabetShape>;

const OUTSIDE: Readonly<Record<Alphabet, RegExp>> = {
  ascii: /[^\0-\x7f]/u,
  latin1: /[^\0-\xff]/u,
  latin: /(?!\p{Script=Latin})\p{L}/u,
};
/** Fewer values may all lack accents by chance. */
const MANY_VALUES = 50;

/** The smallest alphabet that has the letters of some real values. */
export function alphabetOf(values: readonly string[]): Alphabet | undefined {
  const letters = values.join("").replace(/\P{L}/gu, "");
  return alphabetShape.options.slice(Number(values.length < MANY_VALUES)).find((each) => !OUTSIDE[each].test(letters));
}

export function definitionsOf(locale: string): Faker["definitions"] {
  return (require(`@faker-js/faker/locale/${fakerLocaleOf(locale)}`) as { faker: Faker }).faker.definitions;
}

const pairsIn = (names: string): string[][] => names.split(/\s+/).map((pair) => pair.split(":"));
let readings: ReadonlyMap<string, string> | undefined;

/** A word in an alphabet, transliterated where it has other letters. */
export function inAlphabet(word: string, alphabet: Alphabet | undefined, locale: string): string {
  if (!alphabet || !OUTSIDE[alphabet].test(word)) return word;
  if (locale === "ja") {
    readings ??= new Map(Object.values(JAPANESE_NAMES).flatMap(pairsIn) as [string, string][]);
    if (readings.has(word)) return readings.get(word) as string;
  }
  const toAscii = (require("any-ascii") as { default: (text: string) => string }).default;
  const isGerman = alphabet === "ascii" && languageOfLocale(locale) === "de";
  const spelt = isGerman ? word.replace(/[äöü]/gi, (vowel) => `${toAscii(vowel)}e`) : word;
  const latin = [...spelt]
    .map((each) => (OUTSIDE[alphabet].test(each) ? toAscii(each).replace(/['`]/g, "") : each))
    .join("");
  // Each syllable comes with a capital.
  return isEastAsian(locale) ? latin.replace(/(?<=\p{L})\p{Lu}/gu, (capital) => capital.toLowerCase()) : latin;
}

/** Faker has too few last names for some regions. Those take the ones of a related locale too. */
const MORE_LAST_NAMES: Readonly<Record<string, string>> = { "pt-BR": "pt-PT", "nl-BE": "nl" };

function buildList(locale: string, kind: WordKind): string[] {
  if (kind === "trade" || kind === "product" || kind === "noun") return wordsOfLocale(locale, kind);
  if (kind === "street" && wordsOfLocale(locale, kind).length > 0) return wordsOfLocale(locale, kind);
  const { person, location } = definitionsOf(locale);
  if (kind === "street") {
    const own = languageOfLocale(locale) === "de" ? definitionsOf("de").location : location;
    const parts = "street_name_part" in own ? (own.street_name_part as string[]) : undefined;
    return (parts ?? own.street_name).filter((name) => /^[\p{L}\p{M}][\p{L}\p{M} .-]+$/u.test(name));
  }
  const isLast = /last/i.test(kind);
  const sexes = (["female", "male"] as const).filter(
    (sex) => kind.startsWith(sex) || kind === "first" || kind === "last",
  );
  if (locale === "ja")
    return (isLast ? (["last"] as const) : sexes).flatMap((own) => pairsIn(JAPANESE_NAMES[own]).map(([name]) => name));
  const names = isLast ? person.last_name : person.first_name;
  const own = sexes.flatMap((sex) => names[sex] ?? []);
  const others = new Set(isLast || sexes.length > 1 ? [] : names[kind === "male" ? "female" : "male"]);
  const shared = isLast || sexes.length > 1 || own.length === 0 ? (names.generic ?? []) : [];
  const more = isLast && MORE_LAST_NAMES[locale] ? wordList(MORE_LAST_NAMES[locale], kind) : [];
  // Vietnamese given names have two words.
  const plain = locale === "vi" ? /^[\p{L} ]+$/u : /^(?:[\p{L}\p{M}]{2,}|\p{Lo})$/u;
  return [...own, ...shared, ...more].filter((name) => plain.test(name) && !others.has(name));
}

const lists = new Map<string, readonly string[]>();

/** Different words, of which there is at least one. */
export function wordList(locale: string, kind: WordKind, alphabet?: Alphabet): readonly string[] {
  return getOrInsert(lists, `${locale} ${kind} ${alphabet}`, () => {
    const words = alphabet
      ? wordList(locale, kind).map((word) => inAlphabet(word, alphabet, locale))
      : buildList(locale, kind);
    return [...new Set(words)];
  });
}

/** A word in lower case and without accents, by which lists are searched. */
export const searchKey = (word: string): string =>
  word
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

const indexes = new Map<string, ReadonlySet<string>>();

/** The search keys of a list. */
export function wordIndex(locale: string, kind: WordKind): ReadonlySet<string> {
  return getOrInsert(indexes, `${locale} ${kind}`, () => new Set(wordList(locale, kind).map(searchKey)));
}
