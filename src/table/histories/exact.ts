/**
 * Exact ties between a row and the one before it. They show a history where no statistic does, as when histories are short.
 * Each test ends at the first step that fails it, so a table without any costs little.
 */

import { quote } from "../../base/text.js";
import { cellAt } from "../column.js";
import { isNumeric } from "../quantity.js";
import type { TypedColumn } from "../typed.js";
import { eachStep, type Sequences, timesOf } from "./rows.js";

type Step = readonly [before: number, row: number];
/** Whether a row follows from another. Undefined if they say nothing, since a cell is null or nothing changes. */
type Test = (...step: Step) => boolean | undefined;

function stepsOf(sequences: Sequences): Step[] {
  const steps: Step[] = [];
  eachStep(sequences, (before, row) => steps.push([before, row]));
  return steps;
}

/** In a wide table a column is compared only with this many on either side, so that the work is not quadratic. */
const REACH = 50;

function neighboursOf<T>(items: readonly T[], at: number): T[] {
  return [...items.slice(Math.max(0, at - REACH), at), ...items.slice(at + 1, at + 1 + REACH)];
}

/** Each test with a function that says what it shows. */
function* testsOf(
  order: TypedColumn,
  columns: readonly TypedColumn[],
  steps: readonly Step[],
): Generator<[() => string, Test]> {
  const starts = timesOf(order);
  for (const column of columns.filter(({ schema }) => schema.type === order.schema.type)) {
    const ends = timesOf(column);
    if (ends.some((end, row) => end < starts[row])) continue;
    yield [
      () => `its periods from ${quote(order.name)} to ${quote(column.name)} never overlap`,
      (before, row) => (Number.isNaN(starts[row] - ends[before]) ? undefined : starts[row] >= ends[before]),
    ];
  }
  const numbers = columns.filter(({ schema }) => isNumeric(schema.type)).map((each) => [each, timesOf(each)] as const);
  for (const [at, [column, totals]] of numbers.entries()) {
    for (const [other, amounts] of neighboursOf(numbers, at)) {
      const isRunning: Test = (before, row) => {
        const [change, amount] = [Math.abs(totals[row] - totals[before]), Math.abs(amounts[row])];
        return change + amount > 0 ? Math.abs(change - amount) <= 1e-9 * (Math.abs(totals[row]) + amount) : undefined;
      };
      yield [() => `${quote(column.name)} changes by ${quote(other.name)}`, isRunning];
    }
    // A counter is a fact of any group of rows, and needs no history.
    if (steps.every(([before, row]) => totals[row] - totals[before] === 1)) continue;
    const rises: Test = (before, row) => (totals[row] - totals[before] ? totals[row] > totals[before] : undefined);
    yield [() => `${quote(column.name)} never falls`, rises];
  }
  const categories = columns.filter(({ schema }) => schema.type === "category");
  for (const [at, column] of categories.entries()) {
    for (const other of neighboursOf(categories, at)) {
      const isHandedOver: Test = (before, row) =>
        cellAt(column, row) === cellAt(other, before) && (column.codes[row] !== column.codes[before] || undefined);
      yield [() => `${quote(column.name)} is the ${quote(other.name)} of the row before`, isHandedOver];
    }
  }
}

/** Names the first tie that no step of the `real` histories lacks, that `least` have, and that as many lack by `chance`. */
export function exactEvidence(
  { real, chance }: Record<"real" | "chance", Sequences>,
  order: TypedColumn,
  columns: readonly TypedColumn[],
  least: number,
): string[] {
  const [steps, chanceSteps] = [real, chance].map(stepsOf);
  for (const [text, test] of testsOf(order, columns, steps)) {
    const fails = (step: Step): boolean => test(...step) === false;
    if (steps.some(fails)) continue;
    if (steps.filter((step) => test(...step)).length >= least && chanceSteps.filter(fails).length >= least)
      return [text()];
  }
  return [];
}
