/** Texts of several forms that all differ, each a function of its number alone. */
import { sum } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import { chain, mayCoincide, type Series, type Slot, shuffledTexts } from "./slots.js";

/** Forms take turns in rounds of about this many texts. */
const ROUND = 1000;

export interface WeightedForm {
  readonly form: string;
  readonly count: number;
}

export interface Speller {
  /** Undefined if the form is too long. */
  slotsOf(form: string): readonly Slot[] | undefined;
  finish(text: string): string;
  /** Forms that stand for more texts, the best first. */
  wider(form: string): readonly string[];
  /** For when no form can grow. */
  readonly lastResort: readonly string[];
  readonly taken?: ReadonlySet<string>;
  onWiden?(): void;
  /** What follows when all is used up. */
  afterAll(): Series;
}

/** Draws on each series by its weight while it lasts. */
function interleave(lanes: readonly Series[], weights: readonly number[], key: RandomKey): Series {
  const quotas = weights.map((weight) => Math.ceil((ROUND * weight) / sum(weights)));
  const usedBefore = (round: number, lane: number): number => Math.min(lanes[lane].size, round * quotas[lane]);
  const startOf = (round: number): number => sum(lanes.map((_, lane) => usedBefore(round, lane)));
  const random = new Random(...key, "turns");
  let start = 0;
  let turns: (readonly [lane: number, index: number])[] = [];
  const enterRoundOf = (index: number): void => {
    let [round, above] = [0, index + 1];
    while (above - round > 1) {
      const middle = Math.floor((round + above) / 2);
      if (startOf(middle) <= index) round = middle;
      else above = middle;
    }
    start = startOf(round);
    turns = lanes.flatMap((_, lane) => {
      const first = usedBefore(round, lane);
      return Array.from({ length: usedBefore(round + 1, lane) - first }, (_, i) => [lane, first + i] as const);
    });
    random.seek(round).shuffle(turns);
  };
  return {
    size: sum(lanes.map(({ size }) => size)),
    at(index) {
      if (index < start || index >= start + turns.length) enterRoundOf(index);
      const [lane, within] = turns[index - start];
      return lanes[lane].at(within);
    },
  };
}

/**
 * Takes forms with the commonest first. One that could spell the same text as an earlier one is left out, and its rows go
 * to that. When all forms are used up, they grow.
 */
export function uniqueTexts(
  forms: readonly WeightedForm[],
  speller: Speller,
  key: RandomKey,
): (index: number) => string {
  const claimed: { readonly form: string; count: number; readonly slots: readonly Slot[] }[] = [];
  const claim = (choices: readonly string[], count: number): void => {
    let rival: (typeof claimed)[number] | undefined;
    for (const form of choices) {
      const slots = speller.slotsOf(form);
      if (!slots) continue;
      rival = claimed.find((other) => mayCoincide(other.slots, slots));
      if (rival) continue;
      claimed.push({ form, count, slots });
      return;
    }
    if (rival) rival.count += count;
  };
  let latest: typeof claimed = [];
  return chain((stage) => {
    const before = claimed.length;
    if (stage === 0) for (const { form, count } of forms) claim([form], count);
    for (const { form, count } of latest) claim(speller.wider(form), count);
    if (claimed.length === before) claim(speller.lastResort, 1);
    latest = claimed.slice(before);
    if (latest.length === 0) return speller.afterAll();
    if (stage > 0) speller.onWiden?.();
    const lanes = latest.map(({ form, slots }) => shuffledTexts(slots, [...key, form], speller.taken, speller.finish));
    const weights = latest.map(({ count }) => count);
    return interleave(lanes, weights, [...key, stage]);
  });
}
