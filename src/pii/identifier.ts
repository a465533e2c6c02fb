/** New identifiers in the pattern of real ones. */

import { z } from "zod";
import { firstAbove, pushTo, subsample } from "../base/arrays.js";
import { MOST_PERMUTED, permutation } from "../base/permutation.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Cell } from "../table/column.js";
import { INTEGER_LIMITS } from "./integer-limits.js";
import { chain, DIGITS, LETTERS, oneOf, type Series, shuffledTexts, type TextSlot, without } from "./slots.js";

const numberedShape = z.strictObject({
  prefix: z.string().max(1000),
  suffix: z.string().max(1000),
  /** The number is padded with zeros to this many digits. */
  width: z.int().min(0).max(100),
  /** Whether cells are strings rather than JavaScript numbers. */
  text: z.boolean(),
});

export const idPatternShape = z.discriminatedUnion("kind", [
  /** A counter between a fixed prefix and suffix, which goes on after the largest real value. */
  numberedShape.extend({ kind: z.literal("sequence"), next: z.string().regex(/^\d{1,100}$/) }),
  /** A random number from a range between a prefix and suffix, for ids that are sparse or have no room above them. */
  numberedShape.extend({
    kind: z.literal("range"),
    low: z.string().regex(/^-?\d{1,100}$/),
    size: z.string().regex(/^[1-9]\d{0,100}$/),
  }),
  /** The characters that each position may hold. */
  z.strictObject({
    kind: z.literal("random"),
    alphabets: z.array(z.string().refine((text) => text !== "" && new Set(text).size === [...text].length)).min(1),
  }),
]);
type IdPattern = z.infer<typeof idPatternShape>;

/** These look like codes, but their parts have bounds. */
export const IPV4 = /^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.(?!$)|$)){4}$/;
export const DURATION = /^(\d{1,4})((?::[0-5]\d){1,2})(\.\d{1,9})?$/;

const UUID = /^[\da-f]{8}-[\da-f]{4}-[1-8][\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/i;
/** With fewer real values than this, a character that they all share may be chance, and is not kept. */
const ENOUGH_VALUES = 5;
const EXAMINED_VALUES = 5000;

/** Ids are sparse if their range has this many numbers for each, so that a random one is very unlikely to be real. */
const SCATTERED = 10_000n;
/** A counter needs room for this many times the real ids. */
const ROOM = 10n;

/** The range to draw new numbers from. Undefined if a counter should go on after the largest real one instead. */
function findRange(least: bigint, most: bigint, count: number, digits?: number): [bigint, bigint] | undefined {
  if (count < ENOUGH_VALUES) return undefined;
  const limits = [...INTEGER_LIMITS, ...(digits === undefined ? [] : [10n ** BigInt(digits) - 1n])];
  const ceiling = limits.filter((limit) => limit >= most).sort((a, b) => Number(a - b))[0] ?? 10n * most;
  const [span, needed] = [most - least, ROOM * BigInt(count)];
  if (span < SCATTERED * BigInt(count) && ceiling - most >= needed) return undefined;
  if (span >= needed) {
    // The ends are rounded, so that neither is a real id.
    const unit = 10n ** BigInt(String(span).length - 1);
    const high = (most / unit + 1n) * unit - 1n;
    const low = (least / unit) * unit;
    return [low, high < ceiling ? high : ceiling];
  }
  const floor = 10n ** BigInt(String(least).length - 1);
  return least - floor >= needed ? [floor, least - 1n] : undefined;
}

function fitNumbered(cells: readonly Cell[], count: number): IdPattern | undefined {
  const isSigned = cells.every((cell) => /^-?\d+$/.test(String(cell)));
  const shape = isSigned ? /^()(-?\d{1,99})()$/ : /^(\D{0,100})(\d{1,99})(\.0+|\D{0,100})$/;
  const [, prefix = "", first = "0", suffix = ""] = shape.exec(String(cells[0] ?? "")) ?? [];
  let [least, most, width, isEven] = [BigInt(first), BigInt(first), 0, true];
  for (const cell of cells) {
    const match = shape.exec(String(cell));
    if (match?.[1] !== prefix || match[3] !== suffix) return undefined;
    const [counter, value] = [match[2], BigInt(match[2])];
    if (value < least) least = value;
    if (value > most) most = value;
    if (width === 0 && /^0\d/.test(counter)) width = counter.length;
    isEven &&= counter.length === first.length;
  }
  // The letters of a lone id may be a name, and no prefix.
  if (cells.length === 1 && /\p{Ll}{5}/u.test(prefix + suffix)) return undefined;
  const text = cells.some((cell) => typeof cell === "string");
  const range = findRange(least, most, count, isEven && first.length > 3 ? first.length : undefined);
  if (!range) return { kind: "sequence", prefix, suffix, next: String((most < 0n ? 0n : most) + 1n), width, text };
  const [low, high] = range;
  return { kind: "range", prefix, suffix, low: String(low), size: String(high - low + 1n), width, text };
}

/** The characters that one position of new ids may hold, given those `seen` there in so many `values`. */
function alphabetOf(seen: ReadonlySet<string>, isHex: boolean, values: number): string {
  const characters = [...seen].sort();
  if (characters.length === 1 && (values >= ENOUGH_VALUES || !/[\p{L}\d]/u.test(characters[0]))) return characters[0];
  const letters = isHex ? 6 : 26;
  const classes = [DIGITS, LETTERS.toUpperCase().slice(0, letters), LETTERS.slice(0, letters)];
  const used = classes.filter((members) => characters.some((character) => members.includes(character))).join("");
  // A position that has shown few characters in many values, such as a UUID's variant, keeps to those.
  if (values >= 20 * used.length || used === "") return characters.join("");
  return values >= 4 * used.length && !seen.has("0") ? used.replace("0", "") : used;
}

/** Takes the distinct cells of a column that are not null, or a sample of them if there are `count` in all. */
export function fitIdPattern(cells: readonly Cell[], count = cells.length): IdPattern {
  const numbered = fitNumbered(cells, count);
  if (numbered) return numbered;
  if (cells.every((cell) => IPV4.test(String(cell)))) {
    return { kind: "random", alphabets: [..."1dd.1dd.1dd.1dd"].map((sign) => (sign === "d" ? DIGITS : sign)) };
  }
  // Positions mean the same only in values whose parts are equally wide.
  const byLayout = new Map<string, string[][]>();
  for (const cell of subsample(cells, EXAMINED_VALUES)) {
    const layout = String(cell).replace(/[\p{L}\d]/gu, "a");
    pushTo(byLayout, layout, [...String(cell)]);
  }
  const usual = [...byLayout.values()].reduce((a, b) => (b.length > a.length ? b : a));
  const isHex =
    usual[0].length >= 8 && usual.every((characters) => !/[g-z]/i.test(characters.join("").replace(/^0x/, "")));
  const alphabets = usual[0].map((_, i) => alphabetOf(new Set(usual.map((value) => value[i])), isHex, usual.length));
  if (usual.every((characters) => UUID.test(characters.join("")))) {
    alphabets[14] = usual[0][14];
    alphabets[19] = usual.some((characters) => /[A-F]/.test(characters.join(""))) ? "89AB" : "89ab";
  }
  return { kind: "random", alphabets: alphabets.length > 0 ? alphabets : [DIGITS] };
}

/** The text between the prefix and the suffix of a numbered id. */
const numberIn = (id: string, { prefix, suffix }: z.infer<typeof numberedShape>): string =>
  id.slice(prefix.length, id.length - suffix.length);

/** Whether any of the cells is at or beyond the start of a counter, and so could clash with a new id. */
export function reachesCounter(pattern: Extract<IdPattern, { kind: "sequence" }>, cells: readonly Cell[]): boolean {
  const numbers = cells.map((cell) => numberIn(String(cell), pattern));
  return numbers.some((digits) => /^\d+$/.test(digits) && BigInt(digits) >= BigInt(pattern.next));
}

export interface IdOptions {
  /** Values that must not be generated, as text. */
  readonly taken?: ReadonlySet<string>;
  /** Told when the pattern is used up, and grows by a character. */
  onWiden?(): void;
}

function randomIds(alphabets: readonly string[], key: RandomKey, options: IdOptions): (index: number) => string {
  const slots = alphabets.map((alphabet) => oneOf([...alphabet]));
  const extra = slots.findLast(({ size }) => size > 1) ?? oneOf([...DIGITS]);
  const slotsAt = (stage: number): TextSlot[] => [...slots, ...Array<TextSlot>(stage).fill(extra)];
  return chain((stage) => shuffledTexts(slotsAt(stage), [...key, stage], options.taken), options.onWiden);
}

function numberedIds(pattern: Exclude<IdPattern, { kind: "random" }>, key: RandomKey, options: IdOptions) {
  const { taken = new Set<string>(), onWiden } = options;
  const { prefix, suffix, width } = pattern;
  const spell = (number: bigint): string => prefix + String(number).padStart(width, "0") + suffix;
  const takenNumbers = [...taken].flatMap((id) => {
    const digits = numberIn(id, pattern);
    return /^-?\d+$/.test(digits) && spell(BigInt(digits)) === id ? BigInt(digits) : [];
  });
  /** The numbers from `low` on, up to `end` if there is one. */
  const counter = (low: bigint, end?: bigint): Series => {
    const skipped = takenNumbers.filter((number) => number >= low && (end === undefined || number < end));
    // How many free numbers come before each that is skipped.
    const places = Float64Array.from([...skipped.map((number) => Number(number - low)), Infinity])
      .sort()
      .map((offset, i) => offset - i);
    return {
      size: end === undefined ? Infinity : Number(end - low) - skipped.length,
      at: (index) => spell(low + BigInt(index + firstAbove(places, index))),
    };
  };
  if (pattern.kind === "sequence") {
    const [next, tooWide] = [BigInt(pattern.next), 10n ** BigInt(width)];
    if (width === 0 || next > tooWide) return counter(next).at;
    return chain((stage) => (stage === 0 ? counter(next, tooWide) : counter(tooWide)), onWiden);
  }
  const [low, size] = [BigInt(pattern.low), BigInt(pattern.size)];
  const stride = size / BigInt(MOST_PERMUTED) + 1n;
  const count = Number(size / stride);
  const [shuffle, random] = [permutation(count, key), new Random(...key, "offsets")];
  const at = (index: number): string =>
    spell(low + BigInt(shuffle(index)) * stride + (BigInt(random.seek(index).bits() >>> 0) % stride));
  const within = takenNumbers.filter((number) => number >= low && number < low + size).map(spell);
  return chain((stage) => (stage === 0 ? without({ size: count, at }, within) : counter(low + size)), onWiden);
}

/** The identifier of each row. It depends on the key and the row's number alone, and no two rows share one. */
export function idsByRow(pattern: IdPattern, key: RandomKey, options: IdOptions = {}): (row: number) => Cell {
  if (pattern.kind === "random") return randomIds(pattern.alphabets, key, options);
  const ids = numberedIds(pattern, key, options);
  if (pattern.text) return ids;
  return (row) => {
    const id = ids(row);
    return Number.isSafeInteger(Number(id)) ? Number(id) : id;
  };
}

/** Returns a function that gives the next identifier at each call. */
export function idMaker(pattern: IdPattern, key: RandomKey, options?: IdOptions): () => Cell {
  const ids = idsByRow(pattern, key, options);
  let row = 0;
  return () => ids(row++);
}
