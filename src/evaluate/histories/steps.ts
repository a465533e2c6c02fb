/** Compares how histories go from one row to the next: the gaps in time, the transitions and the autocorrelation. */

import { mean, sum } from "../../base/arrays.js";
import { countLevels, type Field, type Frame, numberField, takeField } from "../../ml/frame.js";
import { midRanks, momentsOf, percentage, standardScores } from "../../ml/statistics.js";
import { type Entities, eachStep } from "../../table/histories/rows.js";
import { errorFactor, noiseFactor } from "../clustering.js";
import type { Autocorrelation, Distribution, Transitions } from "../evaluation.js";
import { compareSides, MEAN_DEVIATION, shapeDistance } from "../shapes.js";
import { mapSides, type Sides } from "../sides.js";
import type { SideHistories } from "../subject.js";

/** Transitions are counted between this many of a category's commonest levels. The others count as one. */
const MOST_LEVELS = 12;
/** No correlation is measured on fewer steps. */
const FEWEST_STEPS = 10;

/** Each row that has one before it in its history, with that row and their entity. */
export interface Steps {
  readonly before: Uint32Array;
  readonly after: Uint32Array;
  readonly entities: Entities;
  /** The time between the two. */
  readonly gaps: Field;
}

export function stepsOf({ sequences, entities, times }: SideHistories): Steps {
  const count = sequences.rows.length - entities.size;
  const [before, after] = [new Uint32Array(count), new Uint32Array(count)];
  let step = 0;
  eachStep(sequences, (earlier, row) => {
    before[step] = earlier;
    after[step++] = row;
  });
  const gaps = Float64Array.from(after, (row, i) => (times ? times[row] - times[before[i]] : Number.NaN));
  const groupOf = Int32Array.from(after, (row) => entities.groupOf[row]);
  return {
    before,
    after,
    entities: { groupOf, size: entities.size },
    gaps: numberField("time since the row before", gaps),
  };
}

/** The distance between the distributions of some value of each step. */
export function compareSteps(values: Sides<Field>, { real }: Sides<Steps>): Distribution {
  const { error, noise } = compareSides(values, shapeDistance);
  return { error, noise: noise * noiseFactor(values.real, real.entities) };
}

export function compareTransitions(fields: Sides<Field>, steps: Sides<Steps>): Transitions {
  const named = Math.min(fields.real.levels, MOST_LEVELS);
  // After the named levels come all others, and null. Half of the codes are for a value that stays.
  const size = named + 2;
  const codeOf = (value: number): number => (Number.isNaN(value) ? named + 1 : Math.min(value, named));
  const pairs = mapSides(steps, ({ before, after }, side): Field => {
    const { name, values: own } = fields[side] as Field;
    const values = Float64Array.from(after, (row, i) => {
      const [from, to] = [own[before[i]], own[row]];
      return (Number(Object.is(from, to)) * size + codeOf(from)) * size + codeOf(to);
    });
    return { name, kind: "category", levels: 2 * size * size, values };
  });
  const changes = mapSides(pairs, (field) => {
    const changed = countLevels(field).subarray(0, size * size);
    return percentage(sum(changed), field.values.length);
  });
  return { column: fields.real.name, ...compareSteps(pairs, steps), changes };
}

/** Spearman's correlation of a number with that of the row before, and its standard error. */
function lagCorrelation(field: Field, { before, after, entities }: Steps) {
  const isKnown = (row: number): boolean => !Number.isNaN(field.values[row]);
  const known = Uint32Array.from(after.keys()).filter((step) => isKnown(before[step]) && isKnown(after[step]));
  if (known.length < FEWEST_STEPS) return undefined;
  const [x, y] = [before, after].map((rows) =>
    standardScores(
      midRanks(
        takeField(
          field,
          known.map((step) => rows[step]),
        ).values,
      ),
    ),
  );
  const value = mean(x.map((score, i) => score * y[i]));
  // Each step's influence on the correlation.
  const influences = x.map((score, i) => score * y[i] - (value * (score ** 2 + y[i] ** 2)) / 2);
  const clusters = { ...entities, groupOf: Int32Array.from(known, (step) => entities.groupOf[step]) };
  return {
    value,
    standardError: (momentsOf(influences).spread * errorFactor(influences, clusters)) / Math.sqrt(known.length),
  };
}

/** Undefined if too few real steps have a number on both sides. */
export function compareAutocorrelation(fields: Sides<Field>, steps: Sides<Steps>): Autocorrelation | undefined {
  const measured = mapSides(steps, (own, side) => lagCorrelation(fields[side] as Field, own) ?? null);
  const { real } = measured;
  if (!real) return undefined;
  const found = mapSides(measured, (own) => own ?? { ...real, value: 0 });
  const distance = compareSides(found, (real, other) => ({
    error: 50 * Math.abs(other.value - real.value),
    noise: 50 * MEAN_DEVIATION * Math.hypot(real.standardError, other.standardError),
  }));
  return { column: fields.real.name, ...distance, correlation: mapSides(found, ({ value }) => value) };
}

/** Each step as a row: the cells before and after it, and how each changes. */
export function stepFrame({ fields }: Frame, { before, after, gaps }: Steps): Frame {
  const described = fields.flatMap((field) => {
    const [from, to] = [takeField(field, before), takeField(field, after)];
    const change = to.values.map((value, i) =>
      field.kind === "number" ? value - from.values[i] : Number(!Object.is(value, from.values[i])),
    );
    return [to, { ...from, name: `${field.name} before` }, numberField(`change in ${field.name}`, change)];
  });
  return { fields: [gaps, ...described], rows: after.length };
}
