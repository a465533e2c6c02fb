/**
 * A text as a sequence of slots, each with a finite set of choices. Numbering the combinations gives unique texts
 * without remembering those already generated.
 */
import { MOST_PERMUTED, permutation } from "../base/permutation.js";
import { Random, type RandomKey } from "../base/random.js";

export const DIGITS = "0123456789";
export const LETTERS = "abcdefghijklmnopqrstuvwxyz";

/** From `least` to `most` characters, each one of `characters`. */
interface Segment {
  readonly characters: string;
  readonly least: number;
  readonly most: number;
}

/** A part of a text, with `size` choices. Different choices give different text. */
export interface TextSlot {
  readonly size: number;
  spell(choice: number, random: Random): string;
  /** A pattern that matches the text of every choice. */
  readonly shape: readonly Segment[];
}

export function literal(text: string): TextSlot {
  return { size: 1, spell: () => text, shape: [...text].map((characters) => ({ characters, least: 1, most: 1 })) };
}

/** One of some different texts, none of them empty. */
export function oneOf(choices: readonly string[]): TextSlot {
  const [firsts, others] = [new Set<string>(), new Set<string>()];
  let [least, most] = [Infinity, 0];
  for (const [first, ...rest] of choices) {
    firsts.add(first);
    for (const character of rest) others.add(character);
    [least, most] = [Math.min(least, rest.length), Math.max(most, rest.length)];
  }
  const head = { characters: [...firsts].join(""), least: 1, most: 1 };
  const shape = most > 0 ? [head, { characters: [...others].join(""), least, most }] : [head];
  return { size: choices.length, spell: (choice) => choices[choice], shape };
}

export function drawText(slots: readonly TextSlot[], random: Random): string {
  let text = "";
  for (const slot of slots) text += slot.spell(slot.size > 1 ? random.below(slot.size) : 0, random);
  return text;
}

export function lengthOf(slots: readonly TextSlot[], bound: "least" | "most"): number {
  let length = 0;
  for (const { shape } of slots) for (const segment of shape) length += segment[bound];
  return length;
}

/** Each of many forms is compared with all others. */
const SEGMENTS = new WeakMap<readonly TextSlot[], readonly Segment[]>();

function segmentsOf(slots: readonly TextSlot[]): readonly Segment[] {
  const segments = SEGMENTS.get(slots) ?? slots.flatMap(({ shape }) => shape);
  SEGMENTS.set(slots, segments);
  return segments;
}

/**
 * Whether two sequences of slots may give the same text, by a search of their product automaton. It may err to true.
 */
export function mayCoincide(first: readonly TextSlot[], second: readonly TextSlot[]): boolean {
  if (lengthOf(first, "least") > lengthOf(second, "most") || lengthOf(second, "least") > lengthOf(first, "most"))
    return false;
  const [a, b] = [segmentsOf(first), segmentsOf(second)];
  // A state is a segment and the number of characters read in it, on either side.
  const open = [[0, 0, 0, 0]];
  const seen = new Set<string>();
  for (let state = open.pop(); state; state = open.pop()) {
    const [i, read, j, otherRead] = state;
    if (i === a.length && j === b.length) return true;
    const name = `${i} ${read} ${j} ${otherRead}`;
    if (seen.has(name)) continue;
    seen.add(name);
    if (read >= a[i]?.least) open.push([i + 1, 0, j, otherRead]);
    if (otherRead >= b[j]?.least) open.push([i, read, j + 1, 0]);
    const bothGoOn = read < a[i]?.most && otherRead < b[j]?.most;
    if (bothGoOn && [...a[i].characters].some((character) => b[j].characters.includes(character)))
      open.push([i, read + 1, j, otherRead + 1]);
  }
  return false;
}

/** Different texts, numbered from 0 to `size - 1`. */
export interface Series {
  readonly size: number;
  at(index: number): string;
}

/**
 * Removes texts from a series: each is replaced by a spare from its end. `taken` must list every text to be removed,
 * and may list others.
 */
export function without({ size, at }: Series, taken: readonly string[]): Series {
  const spares = new Map(taken.map((text, i) => [text, size - 1 - i]));
  return {
    size: Math.max(0, size - taken.length),
    at(index) {
      let text = at(index);
      for (let spare = spares.get(text); spare !== undefined; spare = spares.get(text)) text = at(spare);
      return text;
    },
  };
}

/** Those of the texts that the slots might generate. */
function fitting(slots: readonly TextSlot[], texts: ReadonlySet<string>): string[] {
  if (texts.size === 0) return [];
  const escaped = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  const segments = slots
    .flatMap(({ shape }) => shape)
    .map(({ characters, least, most }) => `[${[...characters].map(escaped).join("")}]{${least},${most}}`);
  const pattern = new RegExp(`^${segments.join("")}$`, "u");
  return [...texts].filter((text) => pattern.test(text));
}

/** The texts of some slots in a shuffled order, but for those that are `taken`. */
export function shuffledTexts(
  slots: readonly TextSlot[],
  key: RandomKey,
  taken: ReadonlySet<string> = new Set(),
  finish = (text: string) => text,
): Series {
  // The last slots encode a permuted counter, which makes the texts unique. Any before them are drawn at random.
  let [free, size] = [slots.length, 1];
  while (free > 0 && size * slots[free - 1].size <= MOST_PERMUTED) size *= slots[--free].size;
  const [shuffle, random, head] = [permutation(size, key), new Random(...key, "free"), slots.slice(0, free)];
  const at = (index: number): string => {
    let text = drawText(head, random.seek(index));
    for (let rest = shuffle(index), i = free; i < slots.length; i++) {
      const slot = slots[i];
      const quotient = Math.floor(rest / slot.size);
      text += slot.spell(rest - quotient * slot.size, random);
      rest = quotient;
    }
    return finish(text);
  };
  return without({ size, at }, fitting(slots, taken));
}

/** Concatenates series, each built when it is first needed. `onMove` is called for each after the first. */
export function chain(next: (stage: number) => Series, onMove?: () => void): (index: number) => string {
  const stages: Series[] = [];
  return (index) => {
    for (let stage = 0, rest = index; ; rest -= stages[stage++].size) {
      if (stage === stages.length) {
        stages.push(next(stage));
        if (stage > 0) onMove?.();
      }
      if (rest < stages[stage].size) return stages[stage].at(rest);
    }
  };
}
