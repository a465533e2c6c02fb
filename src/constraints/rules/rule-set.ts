/** Applies a model's rules to sampled rows: solves equations for the cells that are not given, and checks the rest. */

import { pushTo } from "../../base/arrays.js";
import type { Codec } from "../../codec/codec.js";
import { evaluateTerms } from "../../expression/evaluate.js";
import { buildCells, type Cell, type Cells, cellAt, concatCells, takeCells } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import type { Dialect } from "../../table/dialect.js";
import { isNumeric, isQuantity, isTemporal, quantityReader } from "../../table/quantity.js";
import { nullTest, parseBoolean } from "../../table/spelling.js";
import { Table } from "../../table/table.js";
import type { TypedColumn } from "../../table/typed.js";
import { awaitsFake, findViolations, type Rule, type RuleSpec, readRules } from "../kinds/rule.js";
import { type Code, codesIn } from "./codes.js";
import { applyEqualities } from "./equalities.js";
import { type Gap, scaleOf } from "./gaps.js";
import { equationsIn, type Solution } from "./shapes.js";

/** What solving needs of a fitted table. */
interface RuledModel {
  readonly spec: {
    readonly name: string;
    readonly dialect?: Dialect;
    readonly columns: readonly Omit<TypedColumn, "cells" | "codes">[];
    readonly rules?: readonly RuleSpec[];
    readonly gaps?: readonly Gap[];
  };
  readonly codecs: readonly Codec[];
  cellsOf(position: number): readonly Cell[];
}

/** A model's columns and then its gaps, for some rows. */
type Sheet = (Cells & { readonly schema: ColumnSchema })[];

interface Step {
  readonly target: number;
  /** Each row's new cell, or undefined where the value is not possible. */
  solve(sheet: Sheet): Promise<(Cell | undefined)[]>;
  /** Whether a computed cell lies outside the real range, as a negative remainder does. It asks for another draw. */
  isOutlier?(cell: Cell): boolean;
}

interface Equation {
  readonly positions: readonly number[];
  /** The ways to solve it, each for another column, the best first. */
  readonly steps: readonly Step[];
}

/** Writes a computed value as the column would. `drawn` is the cell that it replaces. */
function speller(model: RuledModel, solution: Solution): (value: Cell, drawn: Cell) => Cell | undefined {
  const { target, isDefinition } = solution;
  const { schema, storage } = model.spec.columns[target];
  const scale = scaleOf(model.codecs, target);
  const read = quantityReader(schema);
  const levels = scale ? [] : model.cellsOf(target);
  const meaning = (cell: Cell): Cell | undefined =>
    schema.type === "boolean" ? parseBoolean(cell) : isQuantity(schema.type) ? read(cell) : String(cell);
  const byMeaning = new Map(levels.map((cell) => [meaning(cell), cell]));
  return (value, drawn) => {
    if (isQuantity(schema.type)) {
      const quantity = Number(value);
      if (!Number.isFinite(quantity)) return undefined;
      if (read(drawn) === quantity) return drawn;
      const whole = schema.type === "integer" ? Math.round(quantity) : quantity;
      if (scale && isDefinition) return scale.spell(whole, drawn);
      // A quotient can miss a column's value by a rounding error, as 9.95 / 5 misses 1.99.
      if (scale) return scale.settle(whole, drawn) ?? scale.settle(Number(whole.toPrecision(15)), drawn);
      return byMeaning.get(whole) ?? (isDefinition ? (storage === "value" ? whole : String(whole)) : undefined);
    }
    return byMeaning.get(meaning(value)) ?? (storage === "value" ? value : String(value));
  };
}

function outlierTest(model: RuledModel, target: number): Step["isOutlier"] {
  const { schema } = model.spec.columns[target];
  if (!isNumeric(schema.type)) return undefined;
  const read = quantityReader(schema);
  const values = model.cellsOf(target).map(read).filter(Number.isFinite);
  const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b), values[0]));
  return (cell) => read(cell) < low || read(cell) > high;
}

/** Whether a column is a time with frequent values, such as a few deadlines, which moving it would miss. */
function hasFixedTimes({ spec, codecs }: RuledModel, position: number): boolean {
  const codec = codecs.find(({ columns }) => columns[0] === position);
  const [first] = codec?.parts ?? [];
  const hasMasses = first?.kind === "code" && first.counts.length - first.nulls.length > 1;
  return isTemporal(spec.columns[position].schema.type) && (hasMasses || !codec?.scale?.range);
}

function sqlEquations(model: RuledModel, { term, found }: Rule): Equation[] {
  const isLastResort = ({ target, isDefinition }: Solution): number =>
    Number(!isDefinition && hasFixedTimes(model, target));
  return equationsIn(term, model.spec.columns).map(({ positions, solutions }) => ({
    positions,
    steps: solutions.sort((a, b) => isLastResort(a) - isLastResort(b)).map((each) => sqlStep(model, each, found)),
  }));
}

/** A cell that was drawn as null stays so, and one whose inputs are null stays as it was drawn. */
function sqlStep(model: RuledModel, solution: Solution, found = false): Step {
  const { target, value } = solution;
  const spell = speller(model, solution);
  const isNull = nullTest(model.spec.columns[target].schema);
  return {
    target,
    // A declared rule may be meant to give its column other values than the real ones.
    ...(found && { isOutlier: outlierTest(model, target) }),
    async solve(sheet) {
      const [values] = await evaluateTerms([value], { columns: sheet, rowCount: sheet[target].codes.length });
      return values.map((computed, row) => {
        const drawn = cellAt(sheet[target], row);
        return computed === null || isNull(drawn) ? drawn : spell(computed, drawn);
      });
    },
  };
}

function gapEquation(model: RuledModel, { base, derived, codec }: Gap): Equation {
  const step = (target: number, source: number, sign: number): Step => ({
    target,
    async solve(sheet) {
      const [to, from] = [target, source].map((position) => scaleOf(model.codecs, position));
      return Array.from(sheet[target].codes, (_, row) => {
        const [drawn, gap] = [cellAt(sheet[target], row), cellAt(sheet[codec.column], row)];
        const start = from?.ordinary(cellAt(sheet[source], row)) ?? Number.NaN;
        if (!to || Number.isNaN(start + to.ordinary(drawn))) return drawn;
        return gap === null ? undefined : to.settle(start + sign * Number(gap), drawn);
      });
    },
  });
  return { positions: [base, derived], steps: [step(derived, base, 1), step(base, derived, -1)] };
}

/** One step for each equation that has a cell left to set, in an order in which none undoes another. */
function planSteps(equations: readonly Equation[], given: readonly number[]): Step[] {
  const [fixed, forced] = [new Set(given), new Set(given)];
  const pending = [...equations];
  const steps: Step[] = [];
  const usual = ({ steps }: Equation): number => steps[0].target;
  while (pending.length > 0) {
    const isReady = (own: Equation): boolean =>
      pending.every((other) => other === own || usual(other) === usual(own) || !own.positions.includes(usual(other)));
    const next = pending.find((equation) => fixed.has(usual(equation))) ?? pending.find(isReady) ?? pending[0];
    pending.splice(pending.indexOf(next), 1);
    const step = next.steps.find(({ target }) => !fixed.has(target));
    // No other draw could bring a value into range that comes from given cells alone.
    const isForced = next.positions.every((position) => position === step?.target || forced.has(position));
    if (step) steps.push(isForced ? { ...step, isOutlier: undefined } : step);
    if (step && isForced) forced.add(step.target);
    for (const position of next.positions) fixed.add(position);
  }
  return steps;
}

/** `unsolved` is each row's first column for which there was no possible value, or -1. */
async function solveEquations(
  equations: readonly Equation[],
  sheet: Sheet,
  isGiven: (row: number, position: number) => boolean,
): Promise<{ sheet: Sheet; unsolved: Int32Array }> {
  const rowCount = sheet[0].codes.length;
  const unsolved = new Int32Array(rowCount).fill(-1);
  if (equations.length === 0 || rowCount === 0) return { sheet, unsolved };
  const positions = [...new Set(equations.flatMap((equation) => equation.positions))];
  const givenIn = (row: number): number[] => positions.filter((position) => isGiven(row, position));
  const groups = new Map<string, number[]>();
  for (let row = 0; row < rowCount; row++) pushTo(groups, String(givenIn(row)), row);
  const places = new Uint32Array(rowCount);
  const pieces: Sheet[] = [];
  let placed = 0;
  for (const rows of groups.values()) {
    const piece = sheet.map((column) => ({ ...column, ...takeCells(column, rows) }));
    for (const { target, solve, isOutlier } of planSteps(equations, givenIn(rows[0]))) {
      const [cells, drawn] = [await solve(piece), piece[target]];
      const cellOr = (i: number): Cell => {
        const cell = cells[i];
        if ((cell === undefined || isOutlier?.(cell)) && unsolved[rows[i]] < 0) unsolved[rows[i]] = target;
        return cell === undefined ? cellAt(drawn, i) : cell;
      };
      piece[target] = { ...drawn, ...buildCells(rows.length, cellOr) };
    }
    for (const row of rows) places[row] = placed++;
    pieces.push(piece);
  }
  const solved = sheet.map((column, position) =>
    positions.includes(position)
      ? { ...column, ...takeCells(concatCells(pieces.map((piece) => piece[position])), places) }
      : column,
  );
  return { sheet: solved, unsolved };
}

/** The rows after computing, and the rules that each still breaks. */
export interface Ruled {
  readonly rows: Table;
  readonly broken: readonly (readonly Rule[] | undefined)[];
  /** Each row's first column that has no possible value, or only one outside the real range, or else -1. */
  readonly unsolved: Int32Array;
}

export class RuleSet {
  readonly codes: readonly Code[];
  readonly #equations: readonly Equation[];
  readonly #equalities: readonly Gap[];

  private constructor(
    private readonly model: RuledModel,
    readonly rules: readonly Rule[],
  ) {
    this.codes = codesIn(rules, model.spec.columns);
    const gaps = (model.spec.gaps ?? []).filter(({ unused }) => !unused);
    this.#equalities = gaps.filter(({ within }) => within !== undefined);
    this.#equations = [
      ...rules.filter(({ fakes }) => fakes.length === 0).flatMap((rule) => sqlEquations(model, rule)),
      ...gaps.filter(({ within }) => within === undefined).map((gap) => gapEquation(model, gap)),
    ];
  }

  static async of(model: RuledModel): Promise<RuleSet> {
    const { rules = [], columns, name } = model.spec;
    return new RuleSet(model, await readRules(rules, columns, name));
  }

  /** Whether a column is usually computed from others, so that its own draw says little. */
  readonly computes = (position: number): boolean => this.#equations.some(({ steps }) => steps[0].target === position);

  /** Takes a model's columns and then its gaps. The placeholder of a fake value violates no rule. */
  async apply(cells: readonly Cells[], isGiven: (row: number, position: number) => boolean): Promise<Ruled> {
    const { columns, dialect } = this.model.spec;
    const tied = applyEqualities(this.model.codecs, this.#equalities, cells, isGiven);
    const drawn = tied.map((own, position) => ({ ...own, schema: columns[position]?.schema }));
    const { sheet, unsolved } = await solveEquations(this.#equations, drawn, isGiven);
    const solved = columns.map((column, position) => ({ ...column, ...sheet[position] }));
    const rows = new Table(solved, dialect);
    const broken = new Array<Rule[] | undefined>(rows.rowCount);
    for (const [i, violations] of (await findViolations(this.rules, rows)).entries()) {
      const rule = this.rules[i];
      for (const row of violations) if (!awaitsFake(rule, rows, row)) broken[row] = [...(broken[row] ?? []), rule];
    }
    return { rows, broken, unsolved };
  }
}
