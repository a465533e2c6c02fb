/** The rows of one entity resemble each other, so they tell less than as many independent rows would. */

import { sum } from "../base/arrays.js";
import { countLevels, type Field } from "../ml/frame.js";
import { midRanks } from "../ml/statistics.js";
import { type Entities, gatherRows } from "../table/histories/rows.js";

/** The variance of the entities' totals over that of the rows, for values around their mean. Null counts as the mean. */
function ofNumbers(values: Float64Array, { groupOf, size }: Entities): number {
  const present = values.filter((value) => !Number.isNaN(value));
  const centre = sum(present) / present.length;
  const totals = new Float64Array(size);
  for (const [row, value] of values.entries()) totals[groupOf[row]] += value - centre || 0;
  return sum(totals.map((total) => total ** 2)) / sum(present.map((value) => (value - centre) ** 2));
}

/** The same ratio, summed over an indicator of each level. */
function ofLevels(field: Field, entities: Entities): number {
  const { values, levels } = field;
  const shares = Float64Array.from(countLevels(field), (count) => count / values.length);
  const collision = sum(shares.map((share) => share ** 2));
  const { rows, starts } = gatherRows(entities);
  const counts = new Uint32Array(levels + 1);
  let squares = 0;
  for (let entity = 0; entity < entities.size; entity++) {
    const own = rows
      .subarray(starts[entity], starts[entity + 1])
      .map((row) => (values[row] >= 0 ? values[row] : levels));
    for (const level of own) counts[level]++;
    for (const level of own) squares += counts[level] - 2 * own.length * shares[level];
    for (const level of own) counts[level] = 0;
    squares += own.length ** 2 * collision;
  }
  return squares / (values.length * (1 - collision));
}

/** How many times larger the standard error of a mean is than with independent rows: the root of the design effect. */
export function errorFactor(values: Float64Array, entities: Entities): number {
  return Math.sqrt(Math.max(1, ofNumbers(values, entities) || 1));
}

/** The same for the distribution of a column. */
export function noiseFactor(field: Field, entities: Entities | undefined): number {
  if (!entities) return 1;
  if (field.kind === "number") return errorFactor(midRanks(field.values), entities);
  const effect = ofLevels(field, entities);
  return Number.isFinite(effect) ? Math.sqrt(Math.max(1, effect)) : 1;
}
