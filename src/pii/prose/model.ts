/**
 * A model of free text: word n-grams with back-off, whose uses are counted at each level of a few factors. The last
 * factor is a cluster of similar texts, which the denoiser draws like a category. The others are columns of the row.
 */

import { z } from "zod";
import { sum } from "../../base/arrays.js";
import { positionShape } from "../../base/validate.js";
import { columnSchemaShape } from "../../table/column-schema.js";
import { textPatternShape } from "../fake-text.js";
import { MASK } from "./masks.js";
import { MOST_RELATED, MOST_TEXT_LEVELS, relatedShape } from "./related.js";
import { LONGEST_TEXT, splitTokens } from "./tokens.js";

/** The first two tokens of every model. */
export const EDGES = [`${MASK}start`, `${MASK}end`];
export const [START_TOKEN, END_TOKEN] = [0, 1];
/** The most tokens of an n-gram. */
export const NGRAM_ORDER = 4;
const MOST_LEVELS = (MOST_RELATED + 1) * MOST_TEXT_LEVELS;

/** The n-gram before its last token or -1, that token, its uses, and then pairs of a level and the uses there. */
const gramShape = z
  .array(z.int().min(-1))
  .min(3)
  .max(3 + 2 * MOST_LEVELS);

export const proseShape = z
  .strictObject({
    tokens: z.array(z.string().min(1).max(LONGEST_TEXT)).min(EDGES.length + 1),
    /** How the values that a mask hid are faked. */
    masks: z.array(
      z.strictObject({ token: z.string(), fake: columnSchemaShape.shape.fake, pattern: textPatternShape }),
    ),
    /** The single tokens come first, in their order. */
    grams: z.array(gramShape),
    related: z.array(relatedShape).max(MOST_RELATED),
    /** Each factor's number of levels. The levels of all factors are numbered through. */
    sizes: z.array(z.int().min(1).max(MOST_TEXT_LEVELS)).min(1),
    /** The number of texts at each pair of levels. */
    together: z.array(z.array(positionShape)),
    /** Quantiles of the texts' lengths at each level of the factor that explains them best. */
    lengths: z.strictObject({
      factor: positionShape,
      quantiles: z.array(z.array(positionShape.max(LONGEST_TEXT)).min(1)),
    }),
  })
  .refine(({ tokens, grams, related, sizes, together, lengths }) => {
    const levels = sum(sizes);
    const isSound = ([parent, token, uses, ...pairs]: number[], at: number): boolean =>
      (at < tokens.length ? parent === -1 && token === at : parent >= 0 && parent < at) &&
      token >= 0 &&
      token < tokens.length &&
      uses > 0 &&
      pairs.length % 2 === 0 &&
      pairs.every((value, i) => value >= 0 && (i % 2 === 1 || value < levels));
    return (
      grams.length >= tokens.length &&
      grams.every(isSound) &&
      sizes.length === related.length + 1 &&
      lengths.quantiles.length === sizes[lengths.factor] &&
      together.length === levels &&
      together.every((line, level) => line.length === levels && line[level] > 0)
    );
  }, "expected n-grams that match the tokens and the levels");
export type Prose = z.infer<typeof proseShape>;

/** Every n-gram counts as used this much more often, spread over the levels as its last token or all tokens are. */
const SMOOTHING = 0.5;

export class Ngrams {
  /** The levels of each factor, from the first to after the last. */
  readonly spans: readonly (readonly [number, number])[];
  readonly #byKey = new Map<number, number>();
  readonly #prior: Float32Array;
  readonly #shares: (Float32Array | undefined)[] = [];
  readonly #evidence: (Float32Array | undefined)[] = [];

  constructor(readonly spec: Pick<Prose, "tokens" | "grams" | "sizes">) {
    const { tokens, grams, sizes } = spec;
    this.spans = sizes.map((size, factor) => [sum(sizes.slice(0, factor)), sum(sizes.slice(0, factor)) + size]);
    for (const [gram, [parent, token]] of grams.entries()) this.#byKey.set(parent * tokens.length + token, gram);
    const uses = new Float32Array(sum(sizes));
    for (const gram of grams.slice(0, tokens.length))
      for (let i = 3; i < gram.length; i += 2) uses[gram[i]] += gram[i + 1];
    const total = sum(uses) / sizes.length || 1;
    this.#prior = uses.map((count) => count / total);
  }

  /** The n-gram that adds a token to another. */
  child(gram: number, token: number): number | undefined {
    return this.#byKey.get(gram * this.spec.tokens.length + token);
  }

  /** The share of an n-gram's uses at each level. Uses that are not listed go to the other levels as its last token's do. */
  sharesOf(gram: number): Float32Array {
    const known = this.#shares[gram];
    if (known) return known;
    const [parent, token, uses, ...pairs] = this.spec.grams[gram];
    const base = parent < 0 ? this.#prior : this.sharesOf(token);
    const [shares, others] = [new Float32Array(base.length), base.slice()];
    for (let i = 0; i < pairs.length; i += 2) [shares[pairs[i]], others[pairs[i]]] = [pairs[i + 1], 0];
    for (const [start, end] of this.spans) {
      const rest = Math.max(0, uses - sum(shares.subarray(start, end))) / (sum(others.subarray(start, end)) || 1);
      for (let at = start; at < end; at++)
        shares[at] = (shares[at] + rest * others[at] + SMOOTHING * base[at]) / (uses + SMOOTHING);
    }
    this.#shares[gram] = shares;
    return shares;
  }

  /** The likeliest cluster for the tokens of a text, by naive Bayes. A mask tells nothing, as text is classified unmasked. */
  classify(tokens: Iterable<number | undefined>): number {
    const [start] = this.spans[this.spans.length - 1];
    const prior = this.#prior.subarray(start);
    const scores = prior.map(Math.log);
    for (const token of tokens) {
      if (token === undefined) continue;
      this.#evidence[token] ??= this.sharesOf(token)
        .subarray(start)
        .map((share, at) =>
          prior[at] > 0 && !this.spec.tokens[token].includes(MASK) ? Math.log(share / prior[at]) : 0,
        );
      const evidence = this.#evidence[token] as Float32Array;
      for (let at = 0; at < scores.length; at++) scores[at] += evidence[at];
    }
    return scores.indexOf(Math.max(...scores));
  }
}

const classifiers = new WeakMap<Prose, (text: string) => number>();

/** Returns a function that gives the cluster of any text. */
export function textClassifier(prose: Prose): (text: string) => number {
  const known = classifiers.get(prose);
  if (known) return known;
  const [ngrams, numbers] = [new Ngrams(prose), new Map(prose.tokens.map((token, at) => [token, at]))];
  const classify = (text: string): number => ngrams.classify(splitTokens(text).map((token) => numbers.get(token)));
  classifiers.set(prose, classify);
  return classify;
}
