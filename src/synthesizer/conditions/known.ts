/** Meets part of a condition by giving the model known cells. */
import { sum } from "../../base/arrays.js";
import { WeightedChoice } from "../../base/random.js";
import { allOf } from "../../expression/algebra.js";
import type { Cells } from "../../table/column.js";
import { isPlaceholder } from "../../table/spelling.js";
import type { TypedTable } from "../../table/typed.js";
import { GivenCells, revealAll } from "../given.js";
import type { Conditioning } from "../row-sampler.js";
import type { TableModel } from "../table-model.js";
import { type Goal, Pool, type Setting } from "./approach.js";
import { type Choice, meet } from "./choices.js";

/** A range that keeps more than this share of the rows is left to rejection. */
const WIDE = 0.7;
const PROBES = 1024;

/** Whether a choice is one value, or an unseen combination, and not a range. */
export const isPoint = ({ weights, isUnseen }: Choice): boolean => weights.length === 1 || isUnseen;

/**
 * The choices to give as known cells. Single values can all be given at once. A value drawn from a range can be given
 * only alone, as it would have to depend on the others. Whichever leaves less to rejection is taken.
 */
export async function pickKnown(model: TableModel, choices: readonly Choice[]): Promise<Choice[]> {
  if (!model.diffusion.takesKnownCells) return [];
  const ruleSet = await model.ruleSet;
  const rarestFirst = choices.toSorted((a, b) => a.share - b.share);
  const singles = rarestFirst.filter(isPoint);
  const range = rarestFirst.find(
    ({ unit, share }) => share < WIDE && !model.codecs[unit].columns.some((position) => ruleSet.computes(position)),
  );
  const share = singles.reduce((product, choice) => product * choice.share, 1);
  return range && range.share < share ? [range] : singles;
}

function placed(model: TableModel, { unit, columns }: Choice): (Cells | undefined)[] {
  return model.spec.columns.map((_, position) => columns[model.codecs[unit].columns.indexOf(position)]);
}

/** Gives each row a value of each choice, by their shares. */
export function revealChoices(model: TableModel, choices: readonly Choice[]): Conditioning["reveal"] {
  const reveals = choices.map((choice): Conditioning["reveal"] => {
    const [cells, weighted] = [new GivenCells(model, placed(model, choice)), new WeightedChoice(choice.weights)];
    return (_, known, row, random) => {
      const given = cells.reveal(weighted.draw(random), known, row, random);
      // The placeholder that is drawn carries the fields of JSON, which a listed one lacks.
      return (at) => (model.json.has(at) && isPlaceholder(given(at) ?? null) ? undefined : given(at));
    };
  });
  return reveals.length > 0 ? revealAll(reveals) : undefined;
}

const FEW_ROWS = 1000;
const TAIL = 0.02;
const OUT_OF_REACH = 0.0003;
const LIKELY_REST = 0.25;

/** Whether most of a choice lies among a quantity's ordinary values and away from their ends, however narrow it is. */
function isCentral(model: TableModel, choice: Choice): boolean {
  const encoded = model.encode(placed(model, choice));
  const rank = model.diffusion.layout.units[choice.unit].map((at) => encoded[at]).find((part) => part?.kind === "rank");
  if (rank?.kind !== "rank") return false;
  return sum(choice.weights.filter((_, i) => rank.high[i] > TAIL && rank.low[i] < 1 - TAIL)) > choice.share / 2;
}

/**
 * Whether known cells give rows like those of rejection. They do not for a range in a tail, or if the `rest` of the
 * condition is rare. Controllers are then worth their time, unless few rows are wanted or the range is too rare.
 */
export async function isFaithful(
  setting: Setting,
  picked: readonly Choice[],
  rest: Goal | undefined,
  count: number,
): Promise<boolean> {
  const range = picked.find((choice) => !isPoint(choice));
  if (!range || range.share < OUT_OF_REACH || count < FEW_ROWS) return true;
  if (range.share < TAIL && !isCentral(setting.model, range)) return false;
  if (!rest) return true;
  const pool = await new Pool(setting, { reveal: revealChoices(setting.model, picked) }, rest).growTo(PROBES);
  return pool.hits >= LIKELY_REST * pool.size;
}

/** Whether two of the single values are a forbidden combination: one that no real row has. */
export function isUnseenCombination(model: TableModel, choices: readonly Choice[]): boolean {
  const { slots, units } = model.diffusion.layout;
  if (choices.some(({ isUnseen }) => isUnseen)) return true;
  const levels = choices.filter(isPoint).flatMap((choice) => {
    const [part] = units[choice.unit];
    const [slot, encoded] = [slots[part], model.encode(placed(model, choice))[part]];
    const code = encoded?.kind === "code" ? encoded.codes[0] : -1;
    return slot?.kind === "code" && code >= 0 ? slot.firstLevel + code : [];
  });
  return (model.spec.apart ?? []).some((pair) => pair.every((level) => levels.includes(level)));
}

/** The share of real rows that meet all the choices, by asking the model for each given those before it. */
export async function shareOf(setting: Setting, choices: readonly Choice[]): Promise<number> {
  const { model, key } = setting;
  let share = choices[0]?.share ?? 1;
  for (let i = 1; i < choices.length; i++) {
    const distances = async (rows: unknown): Promise<Float64Array> =>
      Float64Array.from(await meet(model, allOf(choices[i].terms), rows as TypedTable), (met) => 1 - met);
    const conditioning = { reveal: revealChoices(model, choices.slice(0, i)) };
    const pool = new Pool({ ...setting, key: [...key, "share", i] }, conditioning, { name: "", distances });
    await pool.growTo(PROBES);
    share *= pool.hits > 0 ? pool.hits / pool.size : Math.min(choices[i].share, 0.5 / PROBES);
  }
  return share;
}
