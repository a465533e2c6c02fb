/** New identifiers in the pattern of real ones. */
import { z } from "zod";
import { MOST_PERMUTED, permutation } from "../base/permutation.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Cell } from "./column.js";

const affixShape = z.string().max(1000);

export const idPatternShape = z.discriminatedUnion("kind", [
  /** A counter between a fixed prefix and suffix, which goes on after the largest real value. */
  z.strictObject({
    kind: z.literal("sequence"),
    prefix: affixShape,
    suffix: affixShape,
    next: z.string().regex(/^\d{1,100}$/),
    /** The counter is padded with zeros to this many digits. */
    width: z.int().min(0).max(100),
    /** Whether cells are strings rather than JavaScript numbers. */
    text: z.boolean(),
  }),
  /** The characters that each position may hold. */
  z.strictObject({
    kind: z.literal("random"),
    alphabets: z.array(z.string().refine((text) => text !== "" && new Set(text).size === [...text].length)).min(1),
  }),
]);
export type IdPattern = z.infer<typeof idPatternShape>;

const DIGITS = "0123456789";
const UPPER = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const LOWER = UPPER.toLowerCase();
/** With fewer real values than this, a character that they all share may be chance, and is not kept. */
const ENOUGH_VALUES = 5;

function fitSequence(cells: readonly Cell[]): IdPattern | undefined {
  const matches = cells.map((cell) => /^(\D{0,100})(\d{1,99})(\.0+|\D{0,100})$/.exec(String(cell)));
  const [, prefix = "", , suffix = ""] = matches[0] ?? [];
  if (!matches.every((match) => match?.[1] === prefix && match[3] === suffix)) return undefined;
  const counters = matches.map((match) => match?.[2] ?? "");
  const largest = counters.reduce((most, counter) => (BigInt(counter) > most ? BigInt(counter) : most), 0n);
  const width = counters.find((counter) => /^0\d/.test(counter))?.length ?? 0;
  const text = cells.some((cell) => typeof cell === "string");
  return { kind: "sequence", prefix, suffix, next: String(largest + 1n), width, text };
}

function alphabetOf(seen: ReadonlySet<string>, isHex: boolean, values: number): string {
  const characters = [...seen].sort();
  if (characters.length === 1 && (values >= ENOUGH_VALUES || !/[\p{L}\d]/u.test(characters[0]))) return characters[0];
  const letters = isHex ? 6 : 26;
  const classes = [DIGITS, UPPER.slice(0, letters), LOWER.slice(0, letters)];
  const used = classes.filter((members) => characters.some((character) => members.includes(character)));
  // A position that has shown few characters in many values, such as a UUID's variant, keeps to those.
  return values >= 20 * used.join("").length || used.length === 0 ? characters.join("") : used.join("");
}

/** Takes the distinct cells of a column that are not null. */
export function fitIdPattern(cells: readonly Cell[]): IdPattern {
  const sequence = fitSequence(cells);
  if (sequence) return sequence;
  const byLength = new Map<number, string[][]>();
  for (const cell of cells) {
    const characters = [...String(cell)];
    if (!byLength.has(characters.length)) byLength.set(characters.length, []);
    byLength.get(characters.length)?.push(characters);
  }
  const usual = [...byLength.values()].reduce((a, b) => (b.length > a.length ? b : a));
  const isHex = usual[0].length >= 8 && usual.every((characters) => !/[g-z]/i.test(characters.join("")));
  const alphabets = usual[0].map((_, i) => alphabetOf(new Set(usual.map((value) => value[i])), isHex, usual.length));
  if (
    usual.every((characters) =>
      /^[\da-f]{8}-[\da-f]{4}-[1-8][\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/i.test(characters.join("")),
    )
  ) {
    alphabets[14] = usual[0][14];
    alphabets[19] = usual.some((characters) => /[A-F]/.test(characters.join(""))) ? "89AB" : "89ab";
  }
  return { kind: "random", alphabets: alphabets.length > 0 ? alphabets : [DIGITS] };
}

function* randomIds(pattern: readonly string[], key: RandomKey, onWiden?: () => void): Generator<Cell, never> {
  for (let alphabets = pattern.map((alphabet) => [...alphabet]); ; ) {
    // The last positions spell a shuffled counter, which makes ids unique. Any before them are free.
    let [free, capacity] = [alphabets.length, 1];
    while (free > 0 && capacity * alphabets[free - 1].length <= MOST_PERMUTED) capacity *= alphabets[--free].length;
    const shuffle = permutation(capacity, [...key, alphabets.length]);
    for (let index = 0; index < capacity; index++) {
      const random = free > 0 ? new Random(...key, "free", index) : undefined;
      let rest = shuffle(index);
      yield alphabets
        .map((alphabet, position) => {
          if (random && position < free) return alphabet[random.below(alphabet.length)];
          const character = alphabet[rest % alphabet.length];
          rest = Math.floor(rest / alphabet.length);
          return character;
        })
        .join("");
    }
    onWiden?.();
    alphabets = [...alphabets, alphabets.findLast((alphabet) => alphabet.length > 1) ?? [...DIGITS]];
  }
}

function* sequenceIds({ prefix, suffix, next, width, text }: IdPattern & { kind: "sequence" }): Generator<Cell, never> {
  for (let counter = BigInt(next); ; counter++) {
    const id = prefix + String(counter).padStart(width, "0") + suffix;
    yield text || !Number.isSafeInteger(Number(id)) ? id : Number(id);
  }
}

export interface IdOptions {
  /** Identifiers that must not be made, as text. */
  readonly taken?: ReadonlySet<string>;
  /** Told when the pattern is used up, and grows by a character. */
  onWiden?(): void;
}

/** Makes one identifier after another, and never the same twice. */
export function idMaker(pattern: IdPattern, key: RandomKey, { taken, onWiden }: IdOptions = {}): () => Cell {
  const ids = pattern.kind === "sequence" ? sequenceIds(pattern) : randomIds(pattern.alphabets, key, onWiden);
  return () => {
    for (;;) {
      const { value } = ids.next();
      if (!taken?.has(String(value))) return value;
    }
  };
}
