/** Filling the nulls of real rows. */

import { countCodes, indices, mean } from "../base/arrays.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import type { Scale } from "../codec/codec.js";
import { findViolations } from "../constraints/kinds/rule.js";
import { waive } from "../constraints/verify.js";
import { shortenedSchedule } from "../diffusion/schedule.js";
import { buildCells, type Cell, type Cells, type Column, cellAt, mapCells, takeCells } from "../table/column.js";
import type { ColumnSchema } from "../table/column-schema.js";
import { isNumeric, isQuantity, quantityReader } from "../table/quantity.js";
import { concatTables, Table, takeRows } from "../table/table.js";
import type { SamplingPlan } from "./block.js";
import { generate, type Request } from "./generate.js";
import { GivenCells } from "./given.js";
import { keepStructuralNulls, missingCells } from "./structural-nulls.js";
import { keepUnique } from "./table-constraints.js";
import type { TableModel } from "./table-model.js";

interface ImputeRequest extends Pick<Request, "reserved" | "unique"> {
  /** The real rows' columns, by their position in the model. */
  readonly columns: readonly Cells[];
  /** The positions of the columns to fill. */
  readonly open: ReadonlySet<number>;
  readonly bestGuess: boolean;
  readonly key: RandomKey;
}

/** A best guess is the mean or mode of this many draws, which are made in fewer steps. */
const GUESSES = 25;
const GUESS_STEPS = 5;

/** Among a row's draws, which start at `first`, the one nearest to the mean quantity, or with the commonest cells. */
function typicalDraw(model: TableModel, draws: Table, positions: readonly number[]): (first: number) => number {
  const columns = positions.map((position) => draws.columns[position]);
  const { schema } = model.spec.columns[positions[0]];
  const quantities = isQuantity(schema.type) ? mapCells(columns[0], quantityReader(schema)) : undefined;
  return (first) => {
    const own = Array.from(indices(GUESSES), (i) => first + i);
    const centre = quantities ? mean(quantities.subarray(first, first + GUESSES)) : Number.NaN;
    if (quantities && !Number.isNaN(centre))
      return own.reduce((a, b) => (Math.abs(quantities[b] - centre) < Math.abs(quantities[a] - centre) ? b : a));
    const votes = own.map(
      (row) => own.filter((other) => columns.every(({ codes }) => codes[other] === codes[row])).length,
    );
    return own[votes.indexOf(Math.max(...votes))];
  };
}

/** The cells of `picks`, but for a number the mean of its row's draws, wherever the column could have that value. */
function meanCells(column: Column, schema: ColumnSchema, scale: Scale, picks: Uint32Array): Cells {
  const values = mapCells(column, quantityReader(schema));
  return buildCells(picks.length, (row) => {
    const own = values.subarray(row * GUESSES, (row + 1) * GUESSES);
    const centre = own.every((value) => value === own[0]) ? Number.NaN : mean(own);
    return (Number.isNaN(centre) ? undefined : scale.settle(centre)) ?? cellAt(column, picks[row]);
  });
}

/** Each row's best guess, column by column. If that violates a rule, one draw is taken whole: of those that break the fewest, the most picked. */
async function bestGuesses(model: TableModel, draws: Table): Promise<Table> {
  const { rules } = await model.ruleSet;
  const firsts = indices(draws.rowCount / GUESSES).map((row) => row * GUESSES);
  const picks = draws.columns.map(() => firsts);
  const guessed = [...draws.columns];
  const codecs = model.codecs.slice(0, model.spec.codecs.length);
  for (const codec of codecs) {
    // The coordinates of a point and its place come from one draw.
    const columns = [...(codec.conditions ?? []), ...codec.columns];
    const own = firsts.map(typicalDraw(model, draws, columns));
    for (const position of columns) picks[position] = own.slice();
  }
  for (const [position, column] of draws.columns.entries()) {
    const { schema } = model.spec.columns[position];
    const scale = codecs.find(({ columns, conditions }) => !conditions && columns.join() === `${position}`)?.scale;
    const cells =
      scale && isNumeric(schema.type)
        ? meanCells(column, schema, scale, picks[position])
        : takeCells(column, picks[position]);
    guessed[position] = { ...column, ...cells };
  }
  const faulty = new Set((await findViolations(rules, new Table(guessed, draws.dialect))).flat());
  // A draw breaks a rule that its given cells break, or a found one that it has given up on.
  const faults = faulty.size > 0 ? (await findViolations(rules, draws)).flat() : [];
  const faultCounts = countCodes(faults, draws.rowCount);
  const wholes = new Map<number, number>();
  for (const row of faulty) {
    const votes = (draw: number): number => picks.filter((own) => own !== firsts && own[row] === draw).length;
    const own = Array.from(indices(GUESSES), (i) => firsts[row] + i);
    wholes.set(row, own.sort((a, b) => faultCounts[a] - faultCounts[b] || votes(b) - votes(a))[0]);
  }
  const mended = guessed.map((column, position): Column => {
    const cellOf = (row: number): Cell => {
      const whole = picks[position] === firsts ? undefined : wholes.get(row);
      return whole === undefined ? cellAt(column, row) : cellAt(draws.columns[position], whole);
    };
    return { ...column, ...buildCells(firsts.length, cellOf) };
  });
  return new Table(mended, draws.dialect);
}

/** The columns with their nulls filled, and the rows that had any. `firstRow` counts the rows before these. */
export async function fillNulls(
  model: TableModel,
  { columns, open, bestGuess, key, reserved, unique = [] }: ImputeRequest,
  firstRow: number,
  run: Run,
): Promise<{ columns: Cells[]; rows: Uint32Array }> {
  const isMissing = missingCells(model, columns, open);
  for (const [{ sql, found }, positions] of await keepStructuralNulls(model, columns, isMissing)) {
    const remedy = found ? "to fill them, name that column in --columns" : "to fill them, drop it";
    for (const column of positions.map((position) => model.spec.columns[position].name)) {
      const message = `some nulls in ${quote(column)} stay, since a value would break the ${found ? "fact" : "rule"} ${quote(sql, 200)}; ${remedy}`;
      run.warn({ code: "structural_nulls", message, column });
    }
  }
  const rows = indices(columns[0].codes.length).filter((row) => isMissing.some((own) => own[row]));
  if (rows.length === 0) return { columns: [...columns], rows };
  const given = new GivenCells(model, columns, { open, mustFill: true, isKept: (row, at) => !isMissing[at][row] });
  const each = bestGuess ? GUESSES : 1;
  const plan: Omit<SamplingPlan, "count"> = {
    key: [...key, firstRow],
    caseOf: (row) => rows[row],
    reveal: given.reveal,
    isGiven: (which, position) => !isMissing[position][which],
  };
  const request: Request = {
    ...plan,
    count: rows.length * each,
    // A best guess is made of several draws, so keys are made unique afterwards.
    unique: [],
    first: firstRow * each,
    fakeKey: key,
    caseOf: (row) => rows[Math.floor(row / each)],
    nameOf: (which) => `row ${firstRow + which + 1}`,
    excusesGiven: true,
    isCheckedLater: bestGuess,
    schedule: bestGuess ? shortenedSchedule(model.diffusion.schedule, GUESS_STEPS) : undefined,
    // With reserved values, also avoiding each batch's own cells would number fake values differently per batch.
    beside: reserved ? undefined : columns,
    reserved,
    phase: "imputing",
  };

  const made: Table[] = [];
  let waiting: Table[] = [];
  let done = 0;
  for await (const batch of generate(model, request, run)) {
    const draws = concatTables([...waiting, batch]);
    const [all, whole] = [indices(draws.rowCount), draws.rowCount - (draws.rowCount % each)];
    const batchRows = bestGuess ? await bestGuesses(model, takeRows(draws, all.subarray(0, whole))) : draws;
    const { rules } = await model.ruleSet;
    for (const [i, broken] of (bestGuess ? await findViolations(rules, batchRows) : []).entries()) {
      const isFilled = (row: number): boolean => rules[i].positions.some((at) => isMissing[at][rows[done + row]]);
      if (broken.some(isFilled)) waive({ table: model.spec.name, text: rules[i].sql }, run);
    }
    made.push(batchRows);
    done += batchRows.rowCount;
    waiting = [takeRows(draws, all.subarray(whole))];
  }
  const { columns: filled } = await keepUnique(model, plan, unique, { table: concatTables(made), first: 0 }, run);
  const places = new Uint32Array(columns[0].codes.length);
  for (const [place, row] of rows.entries()) places[row] = place;
  const merged = columns.map((column, at) =>
    buildCells(places.length, (row) => (isMissing[at][row] ? cellAt(filled[at], places[row]) : cellAt(column, row))),
  );
  return { rows, columns: merged };
}
