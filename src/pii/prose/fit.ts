/** Learns free text from the sequences of tokens that enough people wrote. */

import {
  addCount,
  clamp,
  countBy,
  countCodes,
  getOrInsert,
  indices,
  rowsWhere,
  subsample,
  sum,
} from "../../base/arrays.js";
import { type Cell, cellAt, type Tally } from "../../table/column.js";
import type { TypedColumn } from "../../table/typed.js";
import { authorsOf } from "../authors.js";
import { isPlainDate } from "../date-forms.js";
import { fitTextPattern } from "../fake-text.js";
import { DEFAULT_MIN_COUNT } from "../sensitive.js";
import { type AuthoredText, countAuthors, MASK, maskTexts, SMALL_NUMBER } from "./masks.js";
import { EDGES, END_TOKEN, NGRAM_ORDER, Ngrams, type Prose, START_TOKEN } from "./model.js";
import { findRelated } from "./related.js";
import { countWords, FEWEST_WORDS, LONGEST_TEXT } from "./tokens.js";

/** A sample of the texts is learned where there are more. */
const MOST = { texts: 20_000, characters: 2_000_000 };
/** With fewer common words, or a smaller share of them among all words, too little of the language can be learned. */
const LEAST_COMMON = { words: 5, share: 0.25 };
const MOST_CLUSTERS = 8;
const TEXTS_PER_CLUSTER = 100;
const ROUNDS = 5;
const LENGTH_QUANTILES = 20;

/** Texts in the order of their authors, as the numbers of their tokens from the start to the end. */
interface Corpus {
  readonly texts: readonly AuthoredText[];
  readonly tokens: readonly Int32Array[];
  readonly least: number;
  /** Whether some texts have enough authors to be a level. */
  areEnough(texts: readonly number[]): boolean;
}

/** N-grams as in a model, but without levels, and for each length and text the n-gram that ends at each token, or -1. */
interface Found {
  readonly grams: readonly (readonly number[])[];
  readonly endingAt: readonly (readonly Int32Array[])[];
}

/** The uses of each key that `least` people have. They are sorted by key, so that their order tells nothing of the rows. */
function sharedUses<Key>(
  { texts, least }: Pick<Corpus, "texts" | "least">,
  keys: readonly (ArrayLike<Key> & Iterable<Key>)[],
): Map<Key, number> {
  const [people, uses] = [countAuthors(texts, keys), new Map<Key, number>()];
  for (const own of keys) for (const key of own) addCount(uses, key);
  return new Map(
    [...uses].filter(([key]) => (people.get(key) as number) >= least).sort(([a], [b]) => (a < b ? -1 : 1)),
  );
}

/** Only an n-gram that enough people wrote is extended, since none that holds it has more people. */
function findGrams(corpus: Corpus, vocabulary: number): Found {
  const uses = countCodes(
    corpus.tokens.flatMap((own) => [...own]),
    vocabulary,
  );
  const grams = Array.from(uses, (count, token) => [-1, token, count]);
  const endingAt = [corpus.tokens];
  for (let order = 1; order < NGRAM_ORDER; order++) {
    const keys = endingAt[order - 1].map((shorter, i) =>
      Array.from(corpus.tokens[i], (token, at) => (shorter[at - 1] >= 0 ? shorter[at - 1] * vocabulary + token : -1)),
    );
    const numbers = new Map<number, number>();
    for (const [key, count] of sharedUses(corpus, keys))
      if (key >= 0) numbers.set(key, grams.push([Math.floor(key / vocabulary), key % vocabulary, count]) - 1);
    endingAt.push(keys.map((own) => Int32Array.from(own, (key) => numbers.get(key) ?? -1)));
  }
  return { grams, endingAt };
}

/** The texts at each level of some factors. A factor gives each text's level, or -1. */
function textsByLevel(factors: readonly Int32Array[]): number[][] {
  return factors.flatMap((levels) =>
    Array.from(indices(1 + levels.reduce((a, b) => Math.max(a, b))), (level) => [
      ...rowsWhere(levels.length, (i) => levels[i] === level),
    ]),
  );
}

/** The n-grams with their uses at each level. Beyond single tokens, a count is listed only if enough people are in it. */
function countByLevel({ texts, least }: Corpus, found: Found, levels: readonly (readonly number[])[]): number[][] {
  const grams = found.grams.map((gram) => [...gram]);
  for (const [level, members] of levels.entries()) {
    const [uses, people, last] = [0, 0, -1].map((start) => new Int32Array(grams.length).fill(start));
    for (const i of members) {
      for (const own of found.endingAt) {
        for (const gram of own[i]) {
          if (gram < 0) continue;
          if (last[gram] !== texts[i].author) people[gram]++;
          last[gram] = texts[i].author;
          uses[gram]++;
        }
      }
    }
    for (const [at, gram] of grams.entries()) if (people[at] >= (gram[0] < 0 ? 1 : least)) gram.push(level, uses[at]);
  }
  return grams;
}

/** Each text's cluster of similar words, such as its language or topic, by hard EM from one text for each. */
function findClusters(corpus: Corpus, tokens: string[], found: Found): Int32Array {
  const single = { grams: found.grams.slice(0, tokens.length), endingAt: found.endingAt.slice(0, 1) };
  const count = clamp(Math.floor(corpus.texts.length / TEXTS_PER_CLUSTER), 1, MOST_CLUSTERS);
  let clusters = subsample([...corpus.texts.keys()], count).map((seed) => [seed]);
  for (let round = 1; ; round++) {
    const ngrams = new Ngrams({ tokens, grams: countByLevel(corpus, single, clusters), sizes: [clusters.length] });
    const clusterOf = Int32Array.from(corpus.tokens, (own) => ngrams.classify(own));
    const all = textsByLevel([clusterOf]);
    clusters = all.filter(corpus.areEnough);
    if (clusters.length <= 1) return clusterOf.fill(0);
    if (round >= ROUNDS && clusters.length === all.length) return clusterOf;
  }
}

/** One length for each person. No quantile lies beyond what `least` of them reach. */
function lengthQuantiles(texts: readonly AuthoredText[], least: number): number[] {
  const byAuthor = new Map(texts.map(({ author, text }) => [author, Math.min(text.length, LONGEST_TEXT)]));
  const lengths = Uint32Array.from(byAuthor.values()).sort();
  const margin = Math.min(least - 1, (lengths.length - 1) >> 1);
  return Array.from(indices(LENGTH_QUANTILES), (i) => {
    const place = Math.floor(((i + 0.5) * lengths.length) / LENGTH_QUANTILES);
    return lengths[clamp(place, margin, lengths.length - 1 - margin)];
  });
}

/** The form of numbers in the range of some, without its ends. Takes one of each person. */
function rangeForm(numbers: readonly string[], least: number): string {
  const ascending = Uint32Array.from(numbers, Number).sort();
  const margin = Math.min(least - 1, ascending.length >> 2);
  return `{${ascending[margin]}-${ascending[ascending.length - 1 - margin]}}`;
}

function fitCounts(corpus: Corpus, tokens: string[], columns: readonly Int32Array[]): Omit<Prose, "masks" | "related"> {
  const { texts, least } = corpus;
  const found = findGrams(corpus, tokens.length);
  const factors = [...columns, findClusters(corpus, tokens, found)];
  const byFactor = factors.map((levels) => textsByLevel([levels]));
  const together = byFactor.flat().map((members) =>
    factors.flatMap((levels, factor) => [
      ...countCodes(
        members.map((i) => levels[i]),
        byFactor[factor].length,
      ),
    ]),
  );
  // This is the variance between the levels' mean logarithms of length, but for a constant.
  const explained = byFactor.map((levels) =>
    sum(levels.map((members) => sum(members.map((i) => Math.log(texts[i].text.length + 1))) ** 2 / members.length)),
  );
  const factor = explained.indexOf(Math.max(...explained));
  const quantiles = byFactor[factor].map((members) =>
    lengthQuantiles(
      members.map((i) => texts[i]),
      least,
    ),
  );
  const sizes = byFactor.map(({ length }) => length);
  return {
    tokens,
    grams: countByLevel(corpus, found, byFactor.flat()),
    sizes,
    together,
    lengths: { factor, quantiles },
  };
}

/**
 * The model of the `replaced` cells of a text column. Undefined if all its values are to be faked, if they are no
 * sentences, or if too few words are common. `others` are the columns beside it, which its words may go with.
 */
export function fitProse(column: TypedColumn, replaced: Tally, others: readonly TypedColumn[]): Prose | undefined {
  const { minCount, fake } = column.schema;
  if (minCount === undefined || fake) return undefined;
  const isLearned = (cell: Cell): boolean => replaced.has(cell) && !column.privacy?.withheld?.has(cell);
  const all = [...rowsWhere(column.codes.length, (row) => isLearned(cellAt(column, row)))];
  const textIn = (row: number): string => String(cellAt(column, row));
  const examples = subsample(all, 200).map((row) => textIn(row).slice(0, LONGEST_TEXT));
  const sentences = examples.filter((text) => countWords(text) >= FEWEST_WORDS && !isPlainDate(text));
  if (sentences.length === 0 || 2 * sentences.length < examples.length) return undefined;

  const meanLength = sum(examples.map(({ length }) => length)) / examples.length;
  // A lower count is meant for whole values, such as "guest" among e-mail addresses.
  const least = Math.max(minCount, DEFAULT_MIN_COUNT);
  const authors = authorsOf(column);
  // A frequent text that is not kept holds personal data, and so counts as one person's.
  const firsts = new Map<Cell, number>();
  for (const row of all) {
    const cell = cellAt(column, row);
    if ((replaced.get(cell) as number) >= least) authors[row] = getOrInsert(firsts, cell, () => authors[row]);
  }
  const rows = subsample(all, Math.min(MOST.texts, Math.ceil(MOST.characters / meanLength))).toSorted(
    (a, b) => authors[a] - authors[b],
  );
  const texts = rows.map((row) => ({ text: textIn(row), author: authors[row] }));
  const masked = maskTexts(texts, least, column.privacy?.replaced);
  const shared = sharedUses({ texts, least }, masked.tokens);
  const words = [...shared].filter(([token]) => /^\s?\p{L}/u.test(token));
  const allWords = countBy(masked.tokens.flat(), (token) => [/\p{L}/u.test(token), 1]).get(true) ?? 0;
  const commonUses = sum(words.map(([, uses]) => uses));
  if (words.length < LEAST_COMMON.words || commonUses < LEAST_COMMON.share * allWords) return undefined;

  const tokens = [...EDGES, ...shared.keys()];
  const numbers = new Map(tokens.map((token, at) => [token, at]));
  const numbered = masked.tokens.map((own) =>
    Int32Array.of(START_TOKEN, ...own.flatMap((token) => numbers.get(token) ?? []), END_TOKEN),
  );
  const areEnough = (some: readonly number[]): boolean => new Set(some.map((i) => texts[i].author)).size >= 2 * least;
  const columns = findRelated(others, { texts: numbered, vocabulary: tokens.length, rows, areEnough });
  const used = new Set(tokens.map((token) => token.slice(token.indexOf(MASK))));
  const masks = [...masked.masks]
    .filter(([token]) => used.has(token))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([token, { fake, byAuthor }]) => {
      const values = [...byAuthor.values()];
      const { distinct: _, ...pattern } = fitTextPattern(
        countBy(values, (value) => [value, 1]),
        fake,
      );
      const range = token.startsWith(SMALL_NUMBER) && { forms: [{ form: rangeForm(values, least), count: 1 }] };
      return { token, ...(fake && { fake }), pattern: { ...pattern, ...range, unique: false } };
    });
  const counts = fitCounts(
    { texts, tokens: numbered, least, areEnough },
    tokens,
    columns.map(({ levels }) => levels),
  );
  return { ...counts, related: columns.map(({ related }) => related), masks };
}
