/** The part of a condition that is met by giving the model cells. */
import { sum } from "../../base/arrays.js";
import { WeightedChoice } from "../../base/random.js";
import type { Encoded } from "../../codec/codec.js";
import { allOf } from "../../expression/algebra.js";
import type { Cells } from "../../table/column.js";
import type { TypedTable } from "../../table/typed.js";
import { GivenCells, revealAll } from "../given.js";
import type { Conditioning } from "../row-sampler.js";
import type { TableModel } from "../table-model.js";
import { type Goal, Pool, type Setting } from "./approach.js";
import { type Choice, meet } from "./choices.js";

/** A range that keeps more than this share of the rows is left to rejection. */
const WIDE = 0.7;
const PROBES = 1024;

const isSingle = ({ weights }: Choice): boolean => weights.length === 1;

/**
 * Single values can all be given at once. A value drawn from a range can be given only alone, since it would otherwise
 * have to depend on the rest. Whichever leaves less to chance is taken, the rarest first.
 */
export function pickKnown({ model, ruleSet }: Setting, choices: readonly Choice[]): Choice[] {
  if (!model.diffusion.takesKnownCells) return [];
  const rarestFirst = choices.toSorted((a, b) => a.share - b.share);
  const singles = rarestFirst.filter((choice) => isSingle(choice) || choice.isUnseen);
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
    const [cells, lottery] = [new GivenCells(model, placed(model, choice)), new WeightedChoice(choice.weights)];
    return (_, known, row, random) => cells.reveal(lottery.draw(random), known, row, random);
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
  const rank = model.diffusion.layout.units[choice.unit]
    .map((part) => encoded[part])
    .find((part) => part?.kind === "rank");
  const central = choice.weights.filter(
    (_, i) => rank?.kind === "rank" && rank.high[i] > TAIL && rank.low[i] < 1 - TAIL,
  );
  return sum(central) > choice.share / 2;
}

/**
 * A value from the tail of a range, or one that leaves a rare `rest` to chance, gives rows that differ measurably from those
 * of rejection. Controllers are then worth their time, unless few rows are wanted or the range is too rare for them.
 */
export async function isSound(
  setting: Setting,
  picked: readonly Choice[],
  rest: Goal | undefined,
  count: number,
): Promise<boolean> {
  const range = picked.find((choice) => !isSingle(choice) && !choice.isUnseen);
  if (!range || range.share < OUT_OF_REACH || count < FEW_ROWS) return true;
  if (range.share < TAIL && !isCentral(setting.model, range)) return false;
  if (!rest) return true;
  const pool = await new Pool(setting, { reveal: revealChoices(setting.model, picked) }, rest).growTo(PROBES);
  return pool.hits >= LIKELY_REST * pool.size;
}

/** Whether the model has noted that no real row has two of these single values together. */
export function areApart(model: TableModel, choices: readonly Choice[]): boolean {
  const { slots, units } = model.diffusion.layout;
  const levels = choices.filter(isSingle).map((choice) => {
    const [part] = units[choice.unit];
    const [slot, encoded]: [(typeof slots)[number], Encoded | undefined] = [
      slots[part],
      model.encode(placed(model, choice))[part],
    ];
    return slot?.kind === "code" && encoded?.kind === "code" && encoded.codes[0] >= 0
      ? slot.firstLevel + encoded.codes[0]
      : -1;
  });
  return (
    choices.some(({ isUnseen }) => isUnseen) ||
    (model.spec.apart ?? []).some((pair) => pair.every((level) => levels.includes(level)))
  );
}

/** The share of real rows that meet all the choices, by asking the model for each given those before it. */
export async function shareOf(setting: Setting, choices: readonly Choice[]): Promise<number> {
  const { model, key } = setting;
  let share = choices[0]?.share ?? 1;
  for (let i = 1; i < choices.length; i++) {
    const distances = async (rows: unknown): Promise<Float64Array> =>
      Float64Array.from(await meet(model, allOf(choices[i].terms), rows as TypedTable), (met) => 1 - met);
    const conditioning = { reveal: revealChoices(model, choices.slice(0, i)) };
    const pool = await new Pool({ ...setting, key: [...key, "share", i] }, conditioning, {
      name: "",
      distances,
    }).growTo(PROBES);
    share *= pool.hits > 0 ? pool.hits / pool.size : Math.min(choices[i].share, 0.5 / PROBES);
  }
  return share;
}
