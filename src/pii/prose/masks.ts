/** Masks the names, numbers, personal values and rare words of texts before anything is learned from them. */

import { addCount, getOrInsert } from "../../base/arrays.js";
import type { ColumnPrivacy } from "../../table/column.js";
import type { Fake } from "../../table/column-schema.js";
import { anyWord } from "../../table/inference/column-name.js";
import { searchKey, wordIndex } from "../locales/words.js";
import { findMentions } from "../mentions.js";
import { isNameAnywhere, TITLE, vocabulary } from "../vocabulary.js";
import { gapOf, isUnspaced, LONGEST_TEXT, splitTokens } from "./tokens.js";

/** Starts the tokens that are no text. It is a Unicode noncharacter. */
export const MASK = "\ufdd0";
/** Stand for a word that too few people wrote, in small letters and capitalised. */
export const RARE_WORDS = [`${MASK}word`, `${MASK}Word`] as const;

/** Starts the masks of whole numbers of up to four digits. There is one for each range, since a day is no amount. */
export const SMALL_NUMBER = `${MASK}number`;
const NUMBER_RANGES = [10, 32, 100, 1000, 1900, 2100, 10_000];

export interface AuthoredText {
  readonly text: string;
  readonly author: number;
}

/** The values that one mask hides, from which the forms of its fakes are learned. There is one for each person at most. */
export interface MaskedValues {
  readonly fake?: Fake;
  readonly byAuthor: Map<number, string>;
}

const LINK = /(?:\b[a-z]{2,10}:\/\/|\bwww\.)\S{0,500}[^\s.,;:!?)]|(?<!\S)@\w{2,40}/gi;
/** English names that often start a sentence as words. */
const ALSO_WORD = anyWord("will may mark bill hope love best good great fast happy rich sunny grant pat chase long");
const CAPITALISED = /^\p{Lu}/u;
const SENTENCE_END = /[.!?:…"“„«(•*-]$/;
/** A language that capitalises more of the words within its sentences does so for all nouns. */
const CAPITALISED_NOUNS = 0.2;
/** A name in a script without spaces may be split into so many tokens. */
const MOST_NAME_TOKENS = 4;
const CHINESE_TITLE = /^(?:先生|女士|小姐)/;
/** After these "M." is a size, and not "monsieur". */
const SIZE = anyWord("size taille talla tamanho taglia größe gr in en an?");
const GERMAN_WORDS = ["und", "ist", "nicht", "sehr", "für"];
/** After these, two German nouns in a row are seldom anything but a name. */
const BEFORE_GERMAN_NAME = anyWord("mit von an bei durch für dank danke hallo liebe lieber gruß grüße");
/** Joins the words of a name such as "Jean-Luc" or "O'Brien". */
const JOINER = /['’_-]/;

const bodyOf = (token: string): string => token.slice(gapOf(token).length);

function startsSentence(tokens: readonly string[], at: number): boolean {
  return at === 0 || tokens[at][0] === "\n" || (SENTENCE_END.test(tokens[at - 1]) && !followsTitle(tokens, at));
}

function followsTitle(tokens: readonly string[], at: number): boolean {
  const previous = tokens[at - (tokens[at - 1] === "." ? 2 : 1)] ?? "";
  if (bodyOf(previous) === "M" && tokens[at - 1] === ".") return !SIZE.test(tokens[at - 3] ?? "");
  return CAPITALISED.test(bodyOf(previous)) && TITLE.test(previous);
}

/** The people who wrote each token or sequence of tokens. The texts of a person are consecutive. */
export function countAuthors<Token>(
  texts: readonly AuthoredText[],
  tokens: readonly Iterable<Token>[],
): Map<Token, number> {
  const [people, last] = [new Map<Token, number>(), new Map<Token, number>()];
  for (const [i, { author }] of texts.entries()) {
    for (const token of tokens[i]) {
      if (last.get(token) !== author) addCount(people, token);
      last.set(token, author);
    }
  }
  return people;
}

/** How words are written in some texts: how often in small letters, and how often capitalised within a sentence. */
function studyCase(texts: readonly (readonly string[])[]) {
  const [small, within] = [new Map<string, number>(), new Map<string, number>()];
  let [words, capitalised] = [0, 0];
  for (const tokens of texts) {
    for (const [at, token] of tokens.entries()) {
      const body = bodyOf(token);
      if (/^\p{Ll}/u.test(body)) addCount(small, body);
      if (!/^\p{LC}/u.test(body) || startsSentence(tokens, at)) continue;
      words++;
      if (!CAPITALISED.test(body)) continue;
      capitalised++;
      addCount(within, body.toLowerCase());
    }
  }
  const capitalisesNouns = capitalised > CAPITALISED_NOUNS * words;
  const isGerman = capitalisesNouns && GERMAN_WORDS.some((word) => small.has(word));
  return {
    capitalisesNouns,
    /** These take a word in small letters. Other languages' names would match too many German nouns. */
    isForeignName: (word: string): boolean =>
      isGerman ? wordIndex("de", "first").has(searchKey(word)) : isNameAnywhere(word, "first"),
    isProperNoun: (word: string): boolean => (within.get(word) ?? 0) > (small.get(word) ?? 0),
    mayBeName: (word: string): boolean =>
      (within.get(word) ?? 0) > (small.get(word) ?? 0) || (!small.has(word) && !ALSO_WORD.test(word)),
  };
}

/**
 * The words, in small letters, that are names by their place: after a title, or as two capitalised words of which one is
 * a known name, that stand beside a personal value, or that stand within a sentence.
 */
function findNames(
  texts: readonly (readonly string[])[],
  { mayBeName, isForeignName, capitalisesNouns }: ReturnType<typeof studyCase>,
): Set<string> {
  const names = new Set<string>();
  const isCapitalised = (token = ""): boolean => /^ \p{Lu}\p{Ll}/u.test(token) && !TITLE.test(token);
  const predecessors = new Map<string, Set<string>>();
  for (const tokens of capitalisesNouns ? texts : [])
    for (const [at, token] of tokens.entries())
      if (isCapitalised(token)) getOrInsert(predecessors, token, () => new Set()).add(tokens[at - 1]);
  for (const tokens of texts) {
    for (const [at, token] of tokens.entries()) {
      if (!isCapitalised(token)) continue;
      const [word, next] = [token, tokens[at + 1] ?? ""].map((each) => bodyOf(each).toLowerCase());
      if (followsTitle(tokens, at)) names.add(word);
      if (!isCapitalised(tokens[at + 1]) || !mayBeName(word) || !mayBeName(next)) continue;
      const { isFirstName, isLastName, isTown } = vocabulary();
      const isBesideValue = tokens.slice(Math.max(0, at - 2), at + 4).some((other) => other.includes(MASK));
      const isFixedPair = BEFORE_GERMAN_NAME.test(tokens[at - 1] ?? "") && predecessors.get(tokens[at + 1])?.size === 1;
      const isProper = (isLastName(next) || !capitalisesNouns || isFixedPair) && !isTown(`${word} ${next}`);
      if (
        isFirstName(word) ||
        (startsSentence(tokens, at)
          ? isBesideValue && !/^ \p{L}/u.test(tokens[at + 2] ?? "")
          : isBesideValue || isProper) ||
        word.split(JOINER).every(isForeignName)
      )
        names.add(word).add(next);
    }
  }
  return names;
}

/** Takes texts in the order of their authors. A token that is left is one that `least` people wrote, or else a mask. */
export function maskTexts(
  texts: readonly AuthoredText[],
  least: number,
  replaced: ColumnPrivacy["replaced"],
): { tokens: string[][]; masks: Map<string, MaskedValues> } {
  const masks = new Map<string, MaskedValues>();
  const mask = (name: string, value: string, author: number, fake?: Fake): string => {
    getOrInsert(masks, MASK + name, (): MaskedValues => ({ fake, byAuthor: new Map() })).byAuthor.set(author, value);
    return MASK + name;
  };
  const split = texts.map(({ text: whole, author }) => {
    const text = whole.slice(0, LONGEST_TEXT).replaceAll(MASK, "");
    const links = [...text.matchAll(LINK)].map((match) => ({ start: match.index, text: match[0], fake: undefined }));
    const tokens: string[] = [];
    let end = 0;
    for (const span of [...findMentions(text), ...links].sort(
      (a, b) => a.start - b.start || b.text.length - a.text.length,
    )) {
      if (span.start >= end) {
        tokens.push(...splitTokens(text.slice(end, span.start), end === 0));
        const gap = span.start === 0 || /\s/.test(text[span.start - 1]) ? " " : "";
        tokens.push(gap + mask(span.fake ?? "link", span.text, author, span.fake));
      }
      end = Math.max(end, span.start + span.text.length);
    }
    return [...tokens, ...splitTokens(text.slice(end), end === 0)];
  });
  const [people, cases] = [countAuthors(texts, split), studyCase(split)];
  const { capitalisesNouns, mayBeName, isProperNoun, isForeignName } = cases;
  const names = findNames(split, cases);
  const isReplaced = new Map<string, boolean>();

  /** The tokens from `at` on that spell a name in a script without spaces. */
  const unspacedName = (tokens: readonly string[], at: number): number => {
    for (let count = MOST_NAME_TOKENS; count > 0; count--) {
      const text = bodyOf(tokens.slice(at, at + count).join(""));
      if (text.length < 2) continue;
      if (replaced?.isName(text)) return count;
      if (text.length > 3 || !/^\p{sc=Han}+$/u.test(text) || !isNameAnywhere(text[0], "last")) continue;
      if (CHINESE_TITLE.test(tokens[at + count] ?? "") || (text.length === 3 && isNameAnywhere(text.slice(1), "first")))
        return count;
    }
    return 0;
  };
  /** Whether two tokens are the names of someone in a column of names, in whatever case. */
  const isFullName = (token = "", next = ""): boolean => {
    if (!replaced || !/^ \p{L}/u.test(next)) return false;
    const [word, other] = [token, next].map((each) => bodyOf(each).toLowerCase().split(JOINER));
    return word.some((one) => other.some((part) => replaced.isFullName(one, part)));
  };
  const isKnownName = (word: string): boolean =>
    word.length > 1 && (vocabulary().isFirstName(word) || replaced?.isName(word) === true || names.has(word));
  /** Takes a capitalised word in small letters. A name abroad, such as "Parfait", may be a word that starts sentences. */
  const isName = (word: string): boolean =>
    !TITLE.test(word) && mayBeName(word) && (isKnownName(word) || (isProperNoun(word) && isForeignName(word)));
  const hasName = (word: string): boolean =>
    isName(word) ||
    (mayBeName(word) && word.split(JOINER).some((part) => part.length > 2 && replaced?.isName(part) && isName(part)));
  const tokens = split.map((own, i) => {
    const { author } = texts[i];
    const masked: string[] = [];
    for (let at = 0; at < own.length; at++) {
      const [gap, body] = [gapOf(own[at]), bodyOf(own[at])];
      const add = (name: string, fake?: Fake, value = body) => masked.push(gap + mask(name, value, author, fake));
      const isRare = (people.get(own[at]) as number) < least;
      const nameTokens = isUnspaced(body) ? unspacedName(own, at) : 0;
      if (body[0] === MASK) masked.push(own[at]);
      else if (nameTokens > 0) {
        add("name", "name", bodyOf(own.slice(at, at + nameTokens).join("")));
        at += nameTokens - 1;
      } else if (/^(?:0|[1-9]\d{0,3})$/.test(body)) add(`number${NUMBER_RANGES.find((end) => Number(body) < end)}`);
      else if (/^\d+$/.test(body)) add(body.length <= 3 ? `digits${body.length}` : "digits");
      else if (/\p{N}/u.test(body) || (isRare && /\p{Ll}\p{Lu}|^\p{Lu}{2,}\p{Ll}{2}/u.test(body))) add("code");
      else if (!/^\p{L}/u.test(body)) masked.push(...(isRare ? [] : [own[at]]));
      else if (!isRare && getOrInsert(isReplaced, body, () => replaced?.areIn(body) === true)) add("code");
      else if (isFullName(own[at - 1], own[at])) add("lastName", "lastName");
      else if (isFullName(own[at], own[at + 1])) add("firstName", "firstName");
      else if (!CAPITALISED.test(body)) masked.push(isRare ? gap + RARE_WORDS[0] : own[at]);
      else {
        const [stem, ending = ""] = body.split(/(?=['’]s$)/);
        const word = stem.toLowerCase();
        const isSecond = gap === " " && (masked.at(-1)?.endsWith(`${MASK}firstName`) || followsTitle(own, at));
        const isProper = isRare && !capitalisesNouns && !startsSentence(own, at);
        if ((isSecond && word.length > 1 && !TITLE.test(word)) || (isProper && !isKnownName(word)))
          add("lastName", "lastName", stem);
        else if (hasName(word)) add("firstName", "firstName", stem);
        else masked.push(isRare ? gap + RARE_WORDS[1] : own[at]);
        if (ending && masked.at(-1)?.endsWith("Name")) masked.push(ending);
      }
    }
    return masked;
  });
  return { tokens, masks };
}
