/** Generates free text: a walk along the n-grams, weighted by the row's levels, to a length that is drawn beforehand. */

import { getOrInsert, pushTo, sum } from "../../base/arrays.js";
import { Random, type RandomKey, WeightedChoice } from "../../base/random.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { textsByRow } from "../fake-text.js";
import { MASK, RARE_WORDS } from "./masks.js";
import { END_TOKEN, NGRAM_ORDER, Ngrams, type Prose, START_TOKEN } from "./model.js";
import { gapOf } from "./tokens.js";

/** Of so many texts the best is taken, unless an earlier one misses its length by less than `TOLERANCE`. */
const CANDIDATES = 6;
const TOLERANCE = 0.15;
/** What counts against a text that repeats a sequence, and one that is cut off, like a miss of its length by this share. */
const PENALTY = { repeats: 0.15, cut: 1 };
/** More are tried while all equal a real text. */
const MOST_CANDIDATES = 30;
/** A text that is long enough ends where this share of the real ones do. */
const LIKELY_END = 0.1;
/** Rare capitalised words are replaced by capitalised ones if there are so many to choose from. */
const FEWEST_CAPITALISED = 10;
/** The fakes of one mask in a row's text differ up to this many. */
const FAKES_PER_ROW = 64;
const ROOT = -1;
const MOST_CACHED = 100_000;

/** A level of each factor, numbered through, and their name in a cache. */
interface Levels {
  readonly levels: readonly number[];
  readonly name: string;
}

/** What may follow an n-gram at some levels. */
interface Continuations {
  readonly grams: readonly number[];
  readonly choice: WeightedChoice;
  /** The chance that the text ends here. */
  readonly end: number;
}

class Walker {
  readonly #ngrams: Ngrams;
  readonly #children = new Map<number, number[]>();
  /** For each n-gram: its length, the n-gram without its first token, and the share of its continuations that are not known. */
  readonly #lengths: number[] = [];
  readonly #suffixes: number[] = [];
  readonly #unknown: number[];
  readonly #continuations = new Map<string, Continuations>();
  readonly #rareWords = new Map<string, (random: Random) => string>();

  constructor(private readonly prose: Prose) {
    this.#ngrams = new Ngrams(prose);
    this.#unknown = prose.grams.map(() => 1);
    for (const [gram, [parent, token, uses]] of prose.grams.entries()) {
      if (token !== START_TOKEN) pushTo(this.#children, parent, gram);
      this.#lengths.push(parent < 0 ? 1 : this.#lengths[parent] + 1);
      this.#suffixes.push(parent < 0 ? ROOT : (this.#ngrams.child(this.#suffixes[parent], token) ?? token));
      if (parent >= 0) this.#unknown[parent] -= uses / prose.grams[parent][2];
    }
    // After a word whose every successor is rare comes what follows any rare word, or else any word.
    const rare = prose.tokens.findIndex((token) => token.endsWith(RARE_WORDS[0]));
    const words = [...prose.tokens.keys()].filter((token) => /^\s?[\p{L}]/u.test(prose.tokens[token]));
    this.#children.set(ROOT, this.#children.get(rare) ?? [END_TOKEN, ...words]);
  }

  /** How much likelier an n-gram is at some levels, by naive Bayes less what each factor's predecessors imply of it. */
  #lift(gram: number, { levels }: Levels): number {
    const [shares, { together }] = [this.#ngrams.sharesOf(gram), this.prose];
    let lift = 1;
    for (const [factor, level] of levels.entries()) {
      lift *= shares[level];
      for (const [start, end] of this.#ngrams.spans.slice(0, factor)) {
        let implied = 0;
        for (let other = start; other < end; other++)
          implied += (shares[other] * together[other][level]) / together[other][other];
        lift /= implied || 1;
      }
    }
    return lift;
  }

  #after(context: number, levels: Levels): Continuations {
    if (this.#continuations.size > MOST_CACHED) this.#continuations.clear();
    return getOrInsert(this.#continuations, `${context} ${levels.name}`, () => {
      const all = this.#children.get(context) as number[];
      const weights = all.map((gram) => this.prose.grams[gram][2] * this.#lift(gram, levels));
      const goesOn = (_: number, i: number): boolean => this.prose.grams[all[i]][1] !== END_TOKEN;
      const onward = weights.filter(goesOn);
      return { grams: all.filter(goesOn), choice: new WeightedChoice(onward), end: 1 - sum(onward) / sum(weights) };
    });
  }

  /** Stands in for a rare word: one from the less common half of the vocabulary, where the words with a meaning are. */
  rareWord(mask: string, levels: Levels, random: Random): string {
    const { tokens, grams } = this.prose;
    const sampler = () => {
      const matching = (pattern: RegExp): number[] => [...tokens.keys()].filter((at) => pattern.test(tokens[at]));
      const [capitalised, others] = [matching(/^\s?\p{Lu}/u), matching(/^\s?(?!\p{Lu})\p{L}/u)];
      const isCapitalised = mask === RARE_WORDS[1];
      const fitting =
        (isCapitalised && capitalised.length >= FEWEST_CAPITALISED) || others.length === 0 ? capitalised : others;
      const pool = fitting.sort((a, b) => grams[a][2] - grams[b][2]).slice(0, Math.ceil(fitting.length / 2));
      const choice = new WeightedChoice(pool.map((token) => this.#lift(token, levels)));
      return (own: Random): string => {
        const word = tokens[pool[choice.draw(own)]]?.trim() ?? "";
        return isCapitalised ? word.charAt(0).toUpperCase() + word.slice(1) : word;
      };
    };
    return getOrInsert(this.#rareWords, `${mask} ${levels.name}`, sampler)(random);
  }

  /** A text of about `target` characters and at most `most`, and how far it misses. `spell` gives the text of a token. */
  walk(levels: Levels, [target, most]: readonly number[], random: Random, spell: (token: string) => string) {
    const seen = new Set<number>();
    let [text, context, flaw] = ["", START_TOKEN, 0];
    for (let steps = 0; ; steps++) {
      while (
        context !== ROOT &&
        (!this.#children.has(context) || (this.#lengths[context] > 1 && random.uniform() < this.#unknown[context]))
      )
        context = this.#suffixes[context];
      const { grams, choice, end } = this.#after(context, levels);
      const isLongEnough = text.length >= (1 - TOLERANCE) * target;
      // A short text goes on, unless hardly any real one does.
      const endChance = isLongEnough ? (end >= LIKELY_END ? 1 : end) : end >= 1 - LIKELY_END / 2 ? 1 : 0;
      if (grams.length === 0 || random.uniform() < endChance) break;
      context = grams[choice.draw(random)];
      const next = text + spell(this.prose.tokens[this.prose.grams[context][1]]);
      if (next.trimStart().length > most || steps > most) {
        flaw += PENALTY.cut;
        break;
      }
      if (this.#lengths[context] === NGRAM_ORDER && seen.has(context)) flaw = PENALTY.repeats;
      seen.add(context);
      text = next;
    }
    // A spreadsheet would take these signs for the start of a formula.
    text = text.replace(/^[\s=@+-]+/, "");
    return { text, miss: flaw + Math.abs(text.length - target) / Math.max(target, 1) };
  }
}

/**
 * Gives each row's text, which depends on the key, the row's number and its level in each factor alone. A level that is
 * not given is drawn.
 * Undefined if no text came about that is not `taken`.
 */
export function proseByRow(
  prose: Prose,
  { maxLength = Infinity, minCount: _, ...schema }: ColumnSchema,
  key: RandomKey,
  taken: ReadonlySet<string>,
): (row: number, given: readonly number[]) => string | undefined {
  const [walker, random] = [new Walker(prose), new Random(...key, "prose")];
  const { sizes, together } = prose;
  const starts = sizes.map((_, factor) => sum(sizes.slice(0, factor)));
  const factors = starts.map(
    (start, factor) => new WeightedChoice(together.map((line, at) => line[at]).slice(start, start + sizes[factor])),
  );
  const usedUp = (): Error => new Error("fake values that need not be unique cannot run out");
  const fakes = new Map(
    prose.masks.map(({ token, fake, pattern }) => [
      token,
      textsByRow({ ...pattern, unique: false }, { ...schema, fake, unique: false }, [...key, token], { usedUp }),
    ]),
  );
  return (row, given) => {
    random.seek(row);
    const own = sizes.map((size, factor) =>
      given[factor] in together && given[factor] < size ? given[factor] : factors[factor].draw(random),
    );
    const levels = { levels: own.map((level, factor) => starts[factor] + level), name: own.join() };
    const lengths = prose.lengths.quantiles[own[prose.lengths.factor]];
    const target = Math.min(maxLength, lengths[random.below(lengths.length)]);
    let masks = 0;
    const spell = (token: string): string => {
      const [gap, body] = [gapOf(token), token.trimStart()];
      if (body[0] !== MASK) return token;
      const number = row * FAKES_PER_ROW + (masks++ % FAKES_PER_ROW);
      return gap + (fakes.get(body)?.(number) ?? walker.rareWord(body, levels, random));
    };
    let best: { text: string; miss: number } | undefined;
    for (let i = 0; i < (best ? CANDIDATES : MOST_CANDIDATES) && (!best || best.miss > TOLERANCE); i++) {
      const next = walker.walk(levels, [target, Math.min(maxLength, 2 * target + 100)], random, spell);
      if (next.text !== "" && !taken.has(next.text) && next.miss < (best?.miss ?? Infinity)) best = next;
    }
    return best?.text;
  };
}
