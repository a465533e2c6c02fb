/**
 * Forms describe text without holding it. In a form, `{A3}` stands for three capitals, `{a3}` for small letters,
 * `{d3}` for digits, `{n3}` for a number, `{t3}` for one that starts with 2 or more, `{x3}` and `{X3}` for hexadecimal
 * digits, `{Words40}` for 40 characters of filler, `{First}` and `{Last}` for names, and `{domain}` for a domain that
 * is reserved for examples. `{01-12}` is a number in that range, as wide as its start at least, and `{Month3}` the
 * first letters of a month, or all of them without a number. A word is written in the case of its symbol. Anything else stands for itself.
 */
import type { Random } from "../base/random.js";
import { FEMALE_TITLE, MALE_TITLE, vocabulary } from "../table/vocabulary.js";

const DIGITS = "0123456789";
const LETTERS = "abcdefghijklmnopqrstuvwxyz";
const ALPHABETS: Readonly<Record<string, readonly [first: string, others?: string]>> = {
  A: [LETTERS.toUpperCase()],
  a: [LETTERS],
  d: [DIGITS],
  n: [DIGITS.slice(1), DIGITS],
  t: [DIGITS.slice(2), DIGITS],
  x: [`${DIGITS}abcdef`],
  X: [`${DIGITS}ABCDEF`],
};
const DOMAINS = ["example.com", "example.org", "example.net"];
const SYMBOL = /\{(?:([AadntxX])(\d{1,3})|(first|last|domain|words|month)(\d{0,4}))\}/gi;
const RANGE = /\{(\d{1,5})-(\d{1,5})\}/g;
const MONTHS = "january february march april may june july august september october november december".split(" ");
export const LONGEST_FORM = 20_000;
export const LONGEST_PROSE = 9999;

/** `word` in capitals, capitalised or as it is, whichever `model` is. */
export function inCaseOf(model: string, word: string): string {
  if (!/^\p{Lu}/u.test(model)) return /^\p{Ll}/u.test(model) ? word.toLowerCase() : word;
  return /\p{Ll}/u.test(model) ? word.charAt(0).toUpperCase() + word.slice(1) : word.toUpperCase();
}

/** The form of a run of digits, which keeps a leading zero. */
export function digitsForm(digits: string): string {
  if (digits.length === 1) return digits === "0" ? "{d1}" : "{n1}";
  return digits.startsWith("0") ? `0{d${digits.length - 1}}` : `{n${digits.length}}`;
}

export function lettersForm(letters: string): string {
  return letters.replace(/(\p{Lu}+)|\P{Lu}+/gu, (run, capitals) => `{${capitals ? "A" : "a"}${[...run].length}}`);
}

/** Replaces each run of letters and of digits. Of the rest, ASCII signs and line breaks stay. */
export function maskRuns(text: string, letters = lettersForm, digits = digitsForm): string {
  return text.replace(/([\p{L}\p{M}]+)|(\p{N}+)|[^ -~\n]/gu, (sign, word?: string, number?: string) => {
    if (word !== undefined) return letters(word);
    if (number !== undefined) return digits(number);
    return /[\p{Z}\p{C}]/u.test(sign) ? " " : /\p{P}/u.test(sign) ? sign : "*";
  });
}

/** How many texts a form of letters and digits stands for. */
export function capacityOf(form: string): number {
  let capacity = 1;
  for (const [, symbol, length] of form.matchAll(SYMBOL)) {
    const [first, others = first] = ALPHABETS[symbol] ?? [LETTERS];
    capacity *= first.length * others.length ** (Number(length ?? 2) - 1);
  }
  return capacity;
}

/** Whether a form would no longer be of its kind if it grew: JSON, or numbers within bounds. */
export function isRigid(form: string): boolean {
  return /^(?:\[.*\]|\{(?:".*)?\})$/s.test(form) || form.search(RANGE) >= 0;
}

const pick = (choices: ArrayLike<string>, random: Random): string => choices[random.below(choices.length)];

function filler(length: number, random: Random): string {
  let text = "";
  while (text.length < length) text += `${pick(vocabulary().filler, random)} `;
  return text.slice(0, length).replace(/ $/, "a");
}

function firstNames(form: string): readonly string[] {
  const { female, male, first } = vocabulary();
  return FEMALE_TITLE.test(form) ? female : MALE_TITLE.test(form) ? male : first;
}

/** Draws a text of a form. */
export function fillForm(form: string, random: Random): string {
  const numbered = form.replace(RANGE, (_, low: string, high: string) =>
    String(Number(low) + random.below(Math.max(1, Number(high) - Number(low) + 1))).padStart(low.length, "0"),
  );
  return numbered.replace(SYMBOL, (whole, symbol?: string, length?: string, word = "", size = "") => {
    if (symbol !== undefined) {
      if (!ALPHABETS[symbol]) return whole;
      const [first, others = first] = ALPHABETS[symbol];
      let text = "";
      while (text.length < Number(length)) text += pick(text === "" ? first : others, random);
      return text;
    }
    const kind = word.toLowerCase();
    if (kind === "month") return inCaseOf(word, pick(MONTHS, random).slice(0, Number(size) || undefined));
    if (kind === "words") return inCaseOf(word, filler(Number(size), random));
    return inCaseOf(
      word,
      pick(kind === "domain" ? DOMAINS : kind === "last" ? vocabulary().last : firstNames(form), random),
    );
  });
}
