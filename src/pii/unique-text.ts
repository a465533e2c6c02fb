/** Unique texts from several forms (templates), each text a function of its index alone. */
import { sum } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import { chain, mayCoincide, type Series, shuffledTexts, type TextSlot } from "./slots.js";

/** Forms take turns in rounds of about this many texts. */
const ROUND = 1000;

export interface WeightedForm {
  readonly form: string;
  readonly count: number;
}

/** How the texts of a column are generated from its forms. */
export interface TextSource {
  /** Undefined if the form is too long. */
  slotsOf(form: string): readonly TextSlot[] | undefined;
  finish(text: string): string;
  /** Longer variants of a form whose texts have run out, the best first. */
  wider(form: string): readonly string[];
  /** For when no form can grow. */
  readonly fallbackForms: readonly string[];
  readonly taken?: ReadonlySet<string>;
  onWiden?(): void;
  /** The texts that follow when every form is used up. It may throw instead. */
  afterAll(): Series;
}

/** Interleaves some series in proportion to their weights, for as long as each lasts. */
function interleave(series: readonly Series[], weights: readonly number[], key: RandomKey): Series {
  const quotas = weights.map((weight) => Math.ceil((ROUND * weight) / sum(weights)));
  const usedBefore = (round: number, which: number): number => Math.min(series[which].size, round * quotas[which]);
  const startOf = (round: number): number => sum(series.map((_, which) => usedBefore(round, which)));
  const random = new Random(...key, "turns");
  let start = 0;
  let turns: (readonly [which: number, index: number])[] = [];
  const enterRoundOf = (index: number): void => {
    let [round, above] = [0, index + 1];
    while (above - round > 1) {
      const middle = Math.floor((round + above) / 2);
      if (startOf(middle) <= index) round = middle;
      else above = middle;
    }
    start = startOf(round);
    turns = series.flatMap((_, which) => {
      const first = usedBefore(round, which);
      return Array.from({ length: usedBefore(round + 1, which) - first }, (_, i) => [which, first + i] as const);
    });
    random.seek(round).shuffle(turns);
  };
  return {
    size: sum(series.map(({ size }) => size)),
    at(index) {
      if (index < start || index >= start + turns.length) enterRoundOf(index);
      const [which, within] = turns[index - start];
      return series[which].at(within);
    },
  };
}

/**
 * Takes forms with the commonest first. A form that could give the same text as an earlier one is dropped, and its
 * weight goes to that one. When all forms are used up, longer ones follow.
 */
export function uniqueTexts(forms: readonly WeightedForm[], source: TextSource, key: RandomKey): Series["at"] {
  const claimed: { readonly form: string; count: number; readonly slots: readonly TextSlot[] }[] = [];
  const claim = (choices: readonly string[], count: number): void => {
    let overlapping: (typeof claimed)[number] | undefined;
    for (const form of choices) {
      const slots = source.slotsOf(form);
      if (!slots) continue;
      overlapping = claimed.find((other) => mayCoincide(other.slots, slots));
      if (overlapping) continue;
      claimed.push({ form, count, slots });
      return;
    }
    if (overlapping) overlapping.count += count;
  };
  let latest: typeof claimed = [];
  return chain((stage) => {
    const before = claimed.length;
    if (stage === 0) for (const { form, count } of forms) claim([form], count);
    for (const { form, count } of latest) claim(source.wider(form), count);
    if (claimed.length === before) claim(source.fallbackForms, 1);
    latest = claimed.slice(before);
    if (latest.length === 0) return source.afterAll();
    if (stage > 0) source.onWiden?.();
    const series = latest.map(({ form, slots }) => shuffledTexts(slots, [...key, form], source.taken, source.finish));
    const weights = latest.map(({ count }) => count);
    return interleave(series, weights, [...key, stage]);
  });
}
