/** Splits real names, and finds their parts again in full names, e-mail addresses and user names. */

import type { Fake } from "../../table/column-schema.js";
import { inCaseOf, lettersForm, maskRuns } from "../forms.js";
import type { NameParts } from "../locales/infer-locale.js";
import { inAlphabet, searchKey } from "../locales/words.js";
import { isNameAnywhere, PARTICLE, TITLE } from "../vocabulary.js";

const LONGEST_NAME = 130;
export const EAST_ASIAN_NAME =
  /^([\p{sc=Han}\p{sc=Hangul}]{1,3}?)(\s?)([\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}]{1,2}|(?<=\s)\p{Lo}{3,4})$/u;

const wordsOfName = (text: string): string[] =>
  (text.match(/[\p{L}\p{M}'’-]+/gu) ?? []).filter(
    (word) => !TITLE.test(word) && !PARTICLE.test(word) && word.length > 1,
  );

/** The first and last name within a value of some kind. */
export function splitName(value: string, fake: Fake): NameParts {
  const text = value.trim().slice(0, LONGEST_NAME);
  if (fake !== "name") return { first: fake === "firstName" ? text : "", last: fake === "lastName" ? text : "" };
  const [, family, , given] = EAST_ASIAN_NAME.exec(text) ?? [];
  if (family) return { first: given, last: family };
  const [before, after = []] = text.split("(")[0].split(",").map(wordsOfName);
  if (after.length > 0) return { first: after[0], last: before.join(" ") };
  if (before.length < 2) return { first: before[0] ?? "", last: "" };
  const [start, end] = [before[0], before[before.length - 1]];
  const isUpper = (word: string): boolean => word !== word.toLowerCase() && word === word.toUpperCase();
  // "DUPONT Marie" and "Müller Anna"
  const isInverted =
    (isUpper(start) && !isUpper(end)) ||
    (!isNameAnywhere(start, "first") && isNameAnywhere(start, "last") && isNameAnywhere(end, "first"));
  if (isInverted) return { first: end, last: start };
  // Of two last names, as in Spanish, the first is the one that is used alone.
  const hasTwo =
    before.length > 2 &&
    isNameAnywhere(before.at(-2) as string, "last") &&
    !isNameAnywhere(before.at(-2) as string, "first");
  return { first: start, last: hasTwo ? (before.at(-2) as string) : end };
}

/** The ways in which an address may spell a name: whole or by one word, and with "ü" as "u" or as "ue". */
function spellingsOf(name: string): string[] {
  const spellings = [name, ...name.split(/[ -]/)].flatMap((part) =>
    ["en", "de", "ja"].map((locale) =>
      inAlphabet(part, "ascii", locale)
        .toLowerCase()
        .replace(/[^a-z]/g, ""),
    ),
  );
  return [...new Set(spellings)].filter((spelling) => spelling.length > 1);
}

/** Whether a value holds a person's first or last name. */
export function holdsNameOf(value: string, { first, last }: NameParts): boolean {
  const letters = inAlphabet(value.split("@")[0], "ascii", "en").toLowerCase();
  return [first, last]
    .flatMap(spellingsOf)
    .some((name) => letters.includes(name) && (name.length > 2 || letters.startsWith(name)));
}

/** Whether a value holds a name whole, whatever stands between its words. */
export function holdsWhole(value: string, name: string): boolean {
  const letters = value.toLowerCase().replace(/[^a-z]/g, "");
  return ["en", "de"].some((locale) =>
    letters.includes(
      inAlphabet(name, "ascii", locale)
        .toLowerCase()
        .replace(/[^a-z]/g, ""),
    ),
  );
}

/** Where a text has a name as whole words and in any case, or -1. */
function findWords(text: string, name: string): number {
  const [lower, wanted] = [text.toLowerCase(), name.toLowerCase()];
  let at = name ? lower.indexOf(wanted) : -1;
  while (at >= 0 && /\p{LC}/u.test((lower[at - 1] ?? "") + (lower[at + wanted.length] ?? "")))
    at = lower.indexOf(wanted, at + 1);
  return at;
}

/** The form of a full name, in which `{First}` and `{Last}` first stand for the given parts. Undefined if it lacks one. */
export function fullNameForm(text: string, parts: NameParts): string | undefined {
  let marked = text;
  const symbols = (["last", "first"] as const).map((kind, i) => {
    const found = findWords(marked, parts[kind]);
    if (found < 0) return null;
    const name = marked.slice(found, found + parts[kind].length);
    // Characters from a private use area hold the places.
    marked = marked.slice(0, found) + String.fromCharCode(0xe000 + i) + marked.slice(found + name.length);
    return `{${inCaseOf(name.replace(/^(?:\p{Ll}+ )+(?=\p{Lu})/u, ""), kind === "last" ? "Last" : "First")}}`;
  });
  if (symbols.includes(null)) return undefined;
  let isAfterLast = false;
  const other = (word: string, isInverted: boolean): string => {
    if (TITLE.test(word) || PARTICLE.test(word) || (word === "M" && text.startsWith("M. "))) return word;
    return word.length === 1 ? lettersForm(word) : `{${inCaseOf(word, isAfterLast && !isInverted ? "Last" : "First")}}`;
  };
  const isInverted = marked.indexOf("\ue000") < marked.indexOf("\ue001");
  const pieces = marked.split(/([\ue000\ue001])/).map((piece, i) => {
    if (i % 2 === 0) return maskRuns(piece, (word) => other(word, isInverted));
    isAfterLast ||= piece === "\ue000";
    return symbols[piece.charCodeAt(0) - 0xe000];
  });
  return pieces.join("");
}

/** The symbols for a run of letters that is made of a person's names and initials, such as "jsmith". */
function alignWord(word: string, parts: NameParts): string[] | undefined {
  const pieces = (["last", "first"] as const).flatMap((kind) => {
    const spellings = spellingsOf(parts[kind]);
    return [
      ...spellings.map((text) => ({ kind, text, symbol: kind as string })),
      ...spellings.slice(0, 1).map((text) => ({ kind, text: text[0], symbol: `${kind}1` })),
    ];
  });
  const whole = pieces.find(({ text }) => text === word);
  if (whole) return [whole.symbol];
  for (const head of pieces) {
    const rest = word.startsWith(head.text) ? word.slice(head.text.length) : undefined;
    const tail = pieces.find(({ kind, text }) => kind !== head.kind && text === rest);
    if (tail) return [head.symbol, tail.symbol];
  }
  return undefined;
}

/**
 * The form of a user name, or of an e-mail address before its "@". Words that are not the person's names become names
 * all the same, so no real word stays.
 */
export function handleForm(text: string, parts: NameParts): string {
  const words = text.match(/[\p{L}\p{M}]+/gu) ?? [];
  const used = new Set<string>();
  const guess = ({ length }: string): string[] => {
    if (words.length === 1) return length >= 9 ? ["first", "last"] : length >= 7 ? ["first1", "last"] : ["first"];
    return [`${used.has("first") ? "last" : "first"}${length === 1 ? 1 : ""}`];
  };
  const letters = (word: string): string => {
    const symbols = alignWord(searchKey(word), parts) ?? guess(word);
    for (const symbol of symbols) used.add(symbol.replace("1", ""));
    const isCamel = /\p{Ll}\p{Lu}/u.test(word);
    return symbols
      .map(
        (symbol, i) =>
          `{${i === 0 ? inCaseOf(word.length === 1 && /\p{Ll}/u.test(text) ? `${word}a` : word, symbol) : inCaseOf(isCamel ? "Aa" : word.slice(-1), symbol)}}`,
      )
      .join("");
  };
  const digits = (run: string): string =>
    /^(?:19[5-9]|20[0-2])\d$/.test(run) ? "{1960-2005}" : `{${run[0] === "0" ? "d" : "n"}${run.length}}`;
  return maskRuns(text, letters, digits);
}
