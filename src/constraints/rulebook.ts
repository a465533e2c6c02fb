/** A model's rules, ready to be applied to drawn rows. */

import { bind, type Formula, type Heading, positionsIn, type Term } from "../expression/bind.js";
import { checkTypes, evaluateTerms } from "../expression/evaluate.js";
import { nodesOf, parseExpression } from "../expression/expression.js";
import type { RuleSpec, TableModel } from "../synthesizer/table-model.js";
import { type Cells, cellAt } from "../table/column.js";
import { isPlaceholder } from "../table/spelling.js";
import { Table } from "../table/table.js";
import { isMadeUp, type TypedTable } from "../table/typed.js";
import { type Equation, gapEquation, solveEquations, sqlEquation } from "./equations.js";
import { equationsIn } from "./shapes.js";

export interface Rule extends Formula, Pick<RuleSpec, "found"> {
  readonly positions: readonly number[];
  /** The made-up columns whose values it looks at, and not just whether they are null. */
  readonly madeUp: readonly number[];
  /** Whether it says something about nulls. Any other rule is passed by them. */
  readonly seesNulls: boolean;
}

const SEES_NULLS = new Set(["is null", "is not null", "is", "is not", "coalesce", "ifnull", "case", "if"]);

/** The made-up columns of a term, but for those that are only tested for null. */
export function madeUpIn(term: Term, columns: readonly Heading[]): number[] {
  if (term.kind === "column") return isMadeUp(columns[term.position].schema) ? [term.position] : [];
  if (term.kind === "literal" || (term.name.endsWith(" null") && term.args[0].kind === "column")) return [];
  return term.args.flatMap((arg) => madeUpIn(arg, columns));
}

export async function readFormula(
  sql: string,
  what: string,
  columns: readonly Heading[],
  table?: string,
): Promise<Formula> {
  const formula = bind(await parseExpression(sql, what), columns, table);
  await checkTypes(formula, columns);
  return formula;
}

export async function readRules(
  specs: readonly RuleSpec[],
  columns: readonly Heading[],
  table?: string,
): Promise<Rule[]> {
  const rules: Rule[] = [];
  for (const spec of specs) {
    const formula = await readFormula(spec.sql, "the rule", columns, table);
    const { term } = formula;
    const seesNulls = nodesOf(term).some((node) => node.kind === "call" && SEES_NULLS.has(node.name));
    rules.push({ ...spec, ...formula, positions: positionsIn(term), madeUp: madeUpIn(term, columns), seesNulls });
  }
  return rules;
}

/** For each rule, the rows that break it. */
export async function findBreaches(rules: readonly Formula[], rows: Table): Promise<number[][]> {
  const results = await evaluateTerms(
    rules.map(({ term }) => term),
    rows as TypedTable,
  );
  return results.map((values) => [...values.keys()].filter((row) => values[row] === false));
}

/** Whether a rule looks at a value of a row that is yet to be made up. */
export function isMadeUpFor({ madeUp }: Rule, rows: Table, row: number): boolean {
  return madeUp.some((position) => isPlaceholder(cellAt(rows.columns[position], row)));
}

/** The rows after computing, and the rules that each still breaks. */
export interface Ruled {
  readonly rows: Table;
  readonly broken: readonly (readonly Rule[] | undefined)[];
  /** Each row's first column that could not be computed, or -1. It keeps its draw, which may meet the rules by chance. */
  readonly unsolved: Int32Array;
}

export class Rulebook {
  readonly rules: readonly Rule[];
  readonly #model: TableModel;
  readonly #equations: readonly Equation[];

  private constructor(model: TableModel, rules: readonly Rule[]) {
    const { columns, gaps = [] } = model.spec;
    this.rules = rules;
    this.#model = model;
    this.#equations = [
      ...rules
        .filter(({ madeUp }) => madeUp.length === 0)
        .flatMap(({ term }) => equationsIn(term, columns))
        .map(({ positions, solutions }) => sqlEquation(model, positions, solutions)),
      ...gaps.map((gap) => gapEquation(model, gap)),
    ];
  }

  static async of(model: TableModel): Promise<Rulebook> {
    const { rules = [], columns, name } = model.spec;
    return new Rulebook(model, await readRules(rules, columns, name));
  }

  /** Whether a column is usually computed from others, so that its own draw says little. */
  computes(position: number): boolean {
    return this.#equations.some(({ steps }) => steps[0].target === position);
  }

  /** Takes a model's columns and then its gaps. A value that is yet to be made up breaks no rule. */
  async apply(cells: readonly Cells[], isGiven: (row: number, position: number) => boolean): Promise<Ruled> {
    const { columns, dialect } = this.#model.spec;
    const drawn = cells.map((own, position) => ({ ...own, schema: columns[position]?.schema }));
    const { sheet, unsolved } = await solveEquations(this.#equations, drawn, isGiven);
    const rows = new Table(
      columns.map((column, position) => ({ ...column, ...sheet[position] })),
      dialect,
    );
    const broken = new Array<Rule[] | undefined>(rows.rowCount);
    for (const [i, breaches] of (await findBreaches(this.rules, rows)).entries()) {
      const rule = this.rules[i];
      for (const row of breaches) {
        if (!isMadeUpFor(rule, rows, row)) broken[row] = [...(broken[row] ?? []), rule];
      }
    }
    return { rows, broken, unsolved };
  }
}
