/**
 * A form is a template that describes text without holding it. `{A3}` stands for three capitals, `{a3}` for small
 * letters, `{d3}` for digits, `{n3}` for a number, `{t3}` for one that starts with 2 or more, `{x3}` and `{X3}` for
 * hexadecimal digits, `{l3}`, `{L3}` and `{m3}` for digits with small, capital or mixed letters, `{Z3}` for Base32,
 * `{C1}`, `{c1}` and `{v1}` for the consonants and vowels of a word that can be read aloud,
 * `{Words40}` for 40 characters of filler, `{First}` and `{Last}` for names, `{First1}` for an initial, `{Street}`,
 * `{Trade}`, `{Product}` and `{Noun}` for other words of the locale, and `{domain}` for a domain that is reserved for
 * examples. `{01-12}` is a number in that range, padded like its start, and `{Month3}` the
 * first letters of a month, or all of them without a number. A word is written in the case of its symbol. Anything else
 * stands for itself.
 */

import { getOrInsert } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import { MONTHS } from "../table/date-pattern.js";
import { type Alphabet, type WordKind, wordList } from "./locales/words.js";
import { DIGITS, LETTERS, lengthOf, literal, oneOf, type TextSlot } from "./slots.js";
import { sexOfTitle, TITLE, vocabulary } from "./vocabulary.js";

const CONSONANTS = "bcdfghlmnprstv";
const ALPHABETS: Readonly<Record<string, readonly [first: string, others?: string]>> = {
  A: [LETTERS.toUpperCase()],
  a: [LETTERS],
  C: [CONSONANTS.toUpperCase()],
  c: [CONSONANTS],
  v: ["aeiou"],
  d: [DIGITS],
  n: [DIGITS.slice(1), DIGITS],
  t: [DIGITS.slice(2), DIGITS],
  x: [`${DIGITS}abcdef`],
  X: [`${DIGITS}ABCDEF`],
  l: [DIGITS + LETTERS],
  L: [DIGITS + LETTERS.toUpperCase()],
  m: [DIGITS + LETTERS.toUpperCase() + LETTERS],
  Z: [`${LETTERS.toUpperCase()}234567`],
};
const DOMAINS = ["com", "org", "net"];
const SYMBOL =
  /\{(?:([AaCcvdntxXlLmZ])(\d{1,3})|(first|last|street|trade|product|noun|domain|words|month)(\d{0,4}))\}/gi;
const RANGE = /\{(\d{1,5})-(\d{1,5})\}/g;
const PART = new RegExp(`${RANGE.source}|${SYMBOL.source}`, "gi");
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

/** The form of a word as syllables, unless it is short or no word by its case or its lack of vowels. */
export function syllablesForm(word: string): string {
  if (!/^(?=.*[aeiou])\p{LC}\p{Ll}{3,}$/u.test(word)) return lettersForm(word);
  return [...word].map((letter, i) => (i % 2 === 1 ? "{v1}" : /\p{Lu}/u.test(letter) ? "{C1}" : "{c1}")).join("");
}

/** Turns text into a form by replacing each run of letters and of digits. ASCII punctuation and line breaks stay. */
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

/** Whether a form cannot be made longer and stay valid: JSON, or numbers within bounds. */
export function hasFixedShape(form: string): boolean {
  return /^(?:\[.*\]|\{(?:".*)?\})$/s.test(form) || form.search(RANGE) >= 0;
}

/** Filler that must be unique starts with this many characters of random syllables. */
const SYLLABLES = { length: 15, word: 8, consonants: "clmnprst", vowels: "aeiou" };
const [SHORTEST_NAME, LONGEST_NAME] = [3, 30];

/** A cache of slots, since those of names take a while to build. It stays small. */
const sharedSlots = new Map<string, TextSlot>();

function shared(name: string, choices: () => readonly string[]): TextSlot {
  return getOrInsert(sharedSlots, name, () => oneOf([...new Set(choices())]));
}

const character = (alphabet: string): TextSlot => shared(`[${alphabet}]`, () => [...alphabet]);

function rangeSlot(low: string, high: string): TextSlot {
  const size = Math.max(1, Number(high) - Number(low) + 1);
  const spell = (choice: number): string => String(Number(low) + choice).padStart(low.length, "0");
  const [first, last] = [spell(0), spell(size - 1)];
  const [least, most] = [low.length, last.length];
  if (least !== most || least === 1) return { size, spell, shape: [{ characters: DIGITS, least, most }] };
  // The first digit tells `{10-19}` from `{20-29}`, so that unique texts can be drawn from both.
  const lead = { characters: DIGITS.slice(Number(first[0]), Number(last[0]) + 1), least: 1, most: 1 };
  return { size, spell, shape: [lead, { characters: DIGITS, least: least - 1, most: most - 1 }] };
}

function fillerSlot(model: string, length: number): TextSlot {
  const { filler } = vocabulary();
  const spell = (_: number, random: Random): string => {
    let text = "";
    while (text.length < length) text += `${filler[random.below(filler.length)]} `;
    return inCaseOf(model, text[length - 1] === " " ? `${text.slice(0, length - 1)}a` : text.slice(0, length));
  };
  const characters = `${LETTERS}${LETTERS.toUpperCase()} `;
  return { size: 1, spell, shape: [{ characters, least: length, most: length }] };
}

function distinctFillerSlots(model: string, length: number): TextSlot[] {
  const rest = /\p{Ll}/u.test(model) ? "words" : "WORDS";
  const head = Array.from({ length: length > SYLLABLES.length + 1 ? SYLLABLES.length : length }, (_, i) => {
    if ((i + 1) % SYLLABLES.word === 0 && i < length - 1) return literal(" ");
    const letters = i % 2 === 0 ? SYLLABLES.consonants : SYLLABLES.vowels;
    return character([...letters].map((letter) => inCaseOf(i === 0 ? model : rest, letter)).join(""));
  });
  return head.length === length ? head : [...head, literal(" "), fillerSlot(rest, length - head.length - 1)];
}

interface FormOptions {
  /** Names and filler are shortened to fit. */
  readonly maxLength?: number;
  /** Whether filler must be unique from row to row. */
  readonly distinct?: boolean;
  /** Of names and other words. Default: English. */
  readonly locale?: string;
  readonly alphabet?: Alphabet;
}

/** Compiles a form into its slots, or gives undefined if its texts would exceed `maxLength`. */
export function slotsOf(form: string, options: FormOptions = {}): TextSlot[] | undefined {
  const { maxLength = Infinity, distinct, locale = "en" } = options;
  const sex = sexOfTitle(form);
  const isAddress = /@|:\/\/|^www\./.test(form);
  /** The parts that can be shortened, given the most characters that each may have. */
  const flexible = new Map<number, (most: number) => TextSlot[] | undefined>();
  const slotsOfSymbol = (match: RegExpMatchArray, place: number): TextSlot[] => {
    const [whole, low, high, symbol, length, word = "", size] = match;
    if (low !== undefined) return [rangeSlot(low, high)];
    if (symbol !== undefined) {
      if (!ALPHABETS[symbol]) return [literal(whole)];
      const [first, others = first] = ALPHABETS[symbol];
      return Array.from({ length: Number(length) }, (_, i) => character(i === 0 ? first : others));
    }
    const kind = word.toLowerCase();
    const cased = (words: readonly string[]): string[] => words.map((each) => inCaseOf(word, each));
    if (kind === "domain") return [literal(inCaseOf(word, "example.")), oneOf(cased(DOMAINS))];
    const months = (): string[] => MONTHS.map((month) => month.toLowerCase().slice(0, Number(size) || undefined));
    if (kind === "month") return [shared(whole, () => cased(months()))];
    flexible.set(place, (most) => {
      if (kind === "words") {
        const kept = Math.min(most, Number(size));
        return distinct ? distinctFillerSlots(word, kept) : [fillerSlot(word, kept)];
      }
      if (most < SHORTEST_NAME) return undefined;
      const list = (kind === "first" ? (sex ?? kind) : kind === "last" && sex ? `${sex}Last` : kind) as WordKind;
      const [longest, alphabet] = [
        Math.min(most, LONGEST_NAME),
        isAddress && word === kind ? "ascii" : options.alphabet,
      ];
      const words = (): string[] =>
        wordList(locale, list, alphabet)
          .map((each) => (isAddress ? each.replaceAll(" ", "") : each).slice(0, Number(size) || undefined))
          .filter((each) => each.length <= longest && !TITLE.test(each));
      const slot = shared(`${whole} ${list} ${longest} ${locale} ${alphabet} ${isAddress}`, () => cased(words()));
      return slot.size > 0 ? [slot] : undefined;
    });
    return [];
  };
  const parts: TextSlot[][] = [];
  let end = 0;
  for (const match of form.matchAll(PART)) {
    if (match.index > end) parts.push([literal(form.slice(end, match.index))]);
    parts.push(slotsOfSymbol(match, parts.length));
    end = match.index + match[0].length;
  }
  if (end < form.length) parts.push([literal(form.slice(end))]);

  let [room, left] = [maxLength - lengthOf(parts.flat(), "most"), flexible.size];
  if (room < left) return undefined;
  for (const [place, shorten] of flexible) {
    const slots = shorten(Math.floor(room / left--));
    if (!slots) return undefined;
    parts[place] = slots;
    room -= lengthOf(slots, "most");
  }
  return parts.flat();
}
