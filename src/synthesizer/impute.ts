/** Filling the nulls of real rows. */

import { indices } from "../base/arrays.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { findViolations } from "../constraints/kinds/rule.js";
import { RuleSet } from "../constraints/rules/rule-set.js";
import { temperedSchedule } from "../diffusion/schedule.js";
import { buildCells, type Cells, cellAt, mapCells, takeCells } from "../table/column.js";
import { isQuantity, quantityReader } from "../table/quantity.js";
import { nullTest } from "../table/spelling.js";
import { concatTables, Table, takeRows } from "../table/table.js";
import type { SamplingPlan } from "./block.js";
import { generate, type Request } from "./generate.js";
import { GivenCells } from "./given.js";
import { keepUnique } from "./table-constraints.js";
import type { TableModel } from "./table-model.js";

export interface Holes extends Pick<Request, "reserved" | "unique"> {
  /** The real rows' columns, by their position in the model. */
  readonly columns: readonly Cells[];
  /** The positions of the columns to fill. */
  readonly open: ReadonlySet<number>;
  readonly bestGuess: boolean;
  readonly key: RandomKey;
}

/** A best guess is the middle of this many draws. They are made with less noise and fewer steps, which keeps them near it. */
const GUESSES = 7;
const TEMPERATURE = 0.5;
const GUESS_STEPS = 10;

/** Of a row's draws, the one with the median quantity, or with the commonest cells in some columns. */
function middleOf(model: TableModel, draws: Table, positions: readonly number[]): (first: number) => number {
  const columns = positions.map((position) => draws.columns[position]);
  const { schema } = model.spec.columns[positions[0]];
  const quantities = isQuantity(schema.type) ? mapCells(columns[0], quantityReader(schema)) : undefined;
  return (first) => {
    const own = Array.from(indices(GUESSES), (i) => first + i);
    if (quantities && own.every((row) => !Number.isNaN(quantities[row])))
      return own.sort((a, b) => quantities[a] - quantities[b])[GUESSES >> 1];
    const votes = own.map(
      (row) => own.filter((other) => columns.every(({ codes }) => codes[other] === codes[row])).length,
    );
    return own[votes.indexOf(Math.max(...votes))];
  };
}

/** One row for each run of draws. Where the middles together break a rule, the draw that gave most of them is taken whole. */
async function bestGuesses(model: TableModel, { rules }: RuleSet, draws: Table): Promise<Table> {
  const firsts = indices(draws.rowCount / GUESSES).map((row) => row * GUESSES);
  const picks = draws.columns.map(() => firsts);
  for (const { columns } of model.codecs.slice(0, model.spec.codecs.length)) {
    const own = firsts.map(middleOf(model, draws, columns));
    for (const position of columns) picks[position] = own.slice();
  }
  const assemble = (): Table =>
    new Table(
      draws.columns.map((column, position) => ({ ...column, ...takeCells(column, picks[position]) })),
      draws.dialect,
    );
  for (const row of new Set((await findViolations(rules, assemble())).flat())) {
    const chosen = picks.map((own) => own[row]).filter((pick) => pick !== firsts[row]);
    const votes = chosen.map((pick) => chosen.filter((other) => other === pick).length);
    const whole = chosen[votes.indexOf(Math.max(...votes))] ?? firsts[row];
    for (const own of picks) if (own !== firsts) own[row] = whole;
  }
  return assemble();
}

/** The columns with their nulls filled, and the rows that had any. `firstRow` counts the rows before these. */
export async function fillNulls(
  model: TableModel,
  { columns, open, bestGuess, key, reserved, unique = [] }: Holes,
  firstRow: number,
  run: Run,
): Promise<{ columns: Cells[]; rows: Uint32Array }> {
  const isHole = columns.map((column, position) => {
    const isNull = nullTest(model.spec.columns[position].schema);
    return mapCells(column, (cell) => Number(open.has(position) && isNull(cell)));
  });
  const rows = indices(columns[0].codes.length).filter((row) => isHole.some((own) => own[row]));
  if (rows.length === 0) return { columns: [...columns], rows };
  const given = new GivenCells(model, columns, { open, mustFill: true });
  const each = bestGuess ? GUESSES : 1;
  const plan: Omit<SamplingPlan, "count"> = {
    key: [...key, firstRow],
    caseOf: (row) => rows[row],
    reveal: (which, known, row, random) => given.reveal(which, known, row, random),
    isGiven: (which, position) => !isHole[position][which],
  };
  const batches = generate(
    model,
    {
      ...plan,
      count: rows.length * each,
      // A best guess is made of several draws, so keys are made unique afterwards.
      unique: [],
      first: firstRow * each,
      fakeKey: key,
      caseOf: (row) => rows[Math.floor(row / each)],
      nameOf: (which) => `row ${firstRow + which + 1}`,
      excusesGiven: true,
      schedule: bestGuess ? temperedSchedule(model.diffusion.schedule, GUESS_STEPS, TEMPERATURE) : undefined,
      // To avoid each batch's own cells would number the values differently from batch to batch.
      beside: reserved ? undefined : columns,
      reserved,
      phase: "imputing",
    },
    run,
  );
  const ruleSet = await RuleSet.of(model);
  const made: Table[] = [];
  let waiting: Table[] = [];
  for await (const batch of batches) {
    const draws = concatTables([...waiting, batch]);
    const [all, whole] = [indices(draws.rowCount), draws.rowCount - (draws.rowCount % each)];
    made.push(bestGuess ? await bestGuesses(model, ruleSet, takeRows(draws, all.subarray(0, whole))) : draws);
    waiting = [takeRows(draws, all.subarray(whole))];
  }
  const { columns: filled } = await keepUnique(model, plan, unique, { table: concatTables(made), first: 0 }, run);
  const places = new Uint32Array(columns[0].codes.length);
  for (const [place, row] of rows.entries()) places[row] = place;
  return {
    rows,
    columns: columns.map((column, position) =>
      buildCells(places.length, (row) =>
        isHole[position][row] ? cellAt(filled[position], places[row]) : cellAt(column, row),
      ),
    ),
  };
}
