/** A model's rules, ready to be applied to drawn rows. */

import type { Cells } from "../../table/column.js";
import { Table } from "../../table/table.js";
import { awaitsFake, findViolations, type Rule, readRules } from "../kinds/rule.js";
import { type Equation, gapEquation, type RuledModel, solveEquations, sqlStep } from "./equations.js";
import { equationsIn } from "./shapes.js";

/** The rows after computing, and the rules that each still breaks. */
export interface Ruled {
  readonly rows: Table;
  readonly broken: readonly (readonly Rule[] | undefined)[];
  /** Each row's first column that could not be computed, or -1. It keeps its draw, which may meet the rules by chance. */
  readonly unsolved: Int32Array;
}

export class RuleSet {
  readonly #equations: readonly Equation[];

  private constructor(
    private readonly model: RuledModel,
    readonly rules: readonly Rule[],
  ) {
    const { columns, gaps = [] } = model.spec;
    this.#equations = [
      ...rules
        .filter(({ fakes }) => fakes.length === 0)
        .flatMap(({ term }) => equationsIn(term, columns))
        .map(({ positions, solutions }) => ({ positions, steps: solutions.map((each) => sqlStep(model, each)) })),
      ...gaps.map((gap) => gapEquation(model, gap)),
    ];
  }

  static async of(model: RuledModel): Promise<RuleSet> {
    const { rules = [], columns, name } = model.spec;
    return new RuleSet(model, await readRules(rules, columns, name));
  }

  /** Whether a column is usually computed from others, so that its own draw says little. */
  computes(position: number): boolean {
    return this.#equations.some(({ steps }) => steps[0].target === position);
  }

  /** Takes a model's columns and then its gaps. The placeholder of a fake value violates no rule. */
  async apply(cells: readonly Cells[], isGiven: (row: number, position: number) => boolean): Promise<Ruled> {
    const { columns, dialect } = this.model.spec;
    const drawn = cells.map((own, position) => ({ ...own, schema: columns[position]?.schema }));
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
