/** Rules: SQL expressions about one row, declared by the user or a catalogue, or found in the real rows. */

import { z } from "zod";
import { rowsWhere } from "../../base/arrays.js";
import { quote } from "../../base/text.js";
import { conjunctsOf, valuesIn } from "../../expression/algebra.js";
import type { Formula, Heading, Term } from "../../expression/bind.js";
import { bind, positionsIn } from "../../expression/bind.js";
import { checkTypes, evaluateTerms } from "../../expression/evaluate.js";
import { nodesOf, parseExpression } from "../../expression/expression.js";
import { cellAt } from "../../table/column.js";
import { isNumeric } from "../../table/quantity.js";
import { isPlaceholder } from "../../table/spelling.js";
import { Table, takeRows } from "../../table/table.js";
import type { TypedTable } from "../../table/typed.js";
import { isFaked } from "../../table/typed.js";
import type { Constraint, Draft } from "../constraint.js";
import { cacheByColumns, tableIn } from "../constraint.js";
import { borrowGap, gridOf, quantitiesOf } from "../quantities.js";
import { orderingsIn } from "../rules/shapes.js";

export const ruleShape = z.strictObject({
  sql: z.string(),
  /** Whether it was found in the real rows, and not declared. */
  found: z.literal(true).optional(),
});

export type RuleSpec = z.infer<typeof ruleShape>;

export interface Rule extends Formula, Pick<RuleSpec, "found"> {
  readonly positions: readonly number[];
  /** The faked columns whose values it looks at, and not just whether they are null. */
  readonly fakes: readonly number[];
  /** Whether it says something about nulls. Any other rule is passed by them. */
  readonly seesNulls: boolean;
}

const SEES_NULLS = new Set(["is null", "is not null", "is", "is not", "coalesce", "ifnull", "case", "if"]);

/** The faked columns of a term, but for those that are only tested for null. */
export function fakesIn(term: Term, columns: readonly Heading[]): number[] {
  return valuesIn(term).filter((position) => isFaked(columns[position].schema));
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

export function asRule(formula: Formula, columns: readonly Heading[]): Rule {
  const { term } = formula;
  const seesNulls = nodesOf(term).some((node) => node.kind === "call" && SEES_NULLS.has(node.name));
  return { ...formula, positions: positionsIn(term), fakes: fakesIn(term, columns), seesNulls };
}

export async function readRules(
  specs: readonly RuleSpec[],
  columns: readonly Heading[],
  table?: string,
): Promise<Rule[]> {
  const rules: Rule[] = [];
  for (const spec of specs) {
    rules.push({ ...spec, ...asRule(await readFormula(spec.sql, "the rule", columns, table), columns) });
  }
  return rules;
}

/** For each rule, the rows that break it. */
export async function findViolations(rules: readonly Formula[], rows: Table): Promise<number[][]> {
  const results = await evaluateTerms(
    rules.map(({ term }) => term),
    rows as TypedTable,
  );
  return results.map((values) => [...rowsWhere(values.length, (row) => values[row] === false)]);
}

/** Whether a rule looks at a cell of a row that still holds the placeholder of a fake value. */
export function awaitsFake({ fakes }: Rule, rows: Table, row: number): boolean {
  return fakes.some((position) => isPlaceholder(cellAt(rows.columns[position], row)));
}

/** For each term, the rows in which it is false or, if `nullFails`, anything but true. */
export async function failingRows(terms: readonly Term[], table: Table, nullFails: boolean): Promise<number[][]> {
  const failing: number[][] = [];
  for (const [i, values] of (await evaluateTerms(terms, table as TypedTable)).entries()) {
    const rows = [...rowsWhere(values.length, (row) => (nullFails ? values[row] !== true : values[row] === false))];
    // One number with too many digits has its whole column computed in floating point, so these rows are judged alone.
    const [again] =
      rows.length > 0 && rows.length < table.rowCount
        ? await failingRows([terms[i]], takeRows(table, rows), nullFails)
        : [];
    failing.push(again?.map((place) => rows[place]) ?? rows);
  }
  return failing;
}

/** The two columns of a term such as `start <= end`, the lower first, if they are quantities of one kind. */
function plainOrdering(term: Term, columns: readonly Heading[]): [number, number] | undefined {
  const [pair] = orderingsIn(term, columns);
  const isPlain = term.kind === "call" && term.args.every(({ kind }) => kind === "column");
  return isPlain && pair && new Set(pair.map((at) => isNumeric(columns[at].schema.type))).size === 1 ? pair : undefined;
}

/**
 * Raises the higher of two ordered columns to the lower one plus another row's gap. Sampling keeps the order, so this
 * is only needed where another constraint has put the lower column beyond all that the model knows of the higher.
 */
async function raise(draft: Draft, constraint: Constraint, [low, high]: readonly [number, number]): Promise<void> {
  const rows = await constraint.violations(draft.block);
  if (rows.length === 0) return;
  const { columns } = tableIn(draft.block, constraint.table);
  const [starts, ends] = [low, high].map((position) => quantitiesOf(columns[position]));
  const gaps = ends.map((end, row) => end - starts[row]).filter((gap) => gap >= 0);
  const { step, write } = gridOf(columns[high]);
  await draft.move(high, rows, (row, attempt) => {
    const gap = borrowGap(gaps, attempt, draft.random);
    if (gap === undefined) return undefined;
    // Every other attempt goes one step further, as a strict ordering needs where the gap is zero.
    return write((Math.ceil((starts[row] + gap) / step) + (attempt % 2)) * step, cellAt(columns[high], row));
  });
}

/**
 * One constraint for each term that some rules join with AND. As in a SQL `CHECK`, null passes a rule. It fails a
 * condition, as in a `WHERE`.
 */
export function ruleConstraints(
  table: string,
  rules: readonly (Formula & Pick<RuleSpec, "found">)[],
  headings: readonly Heading[],
  kind: "rule" | "condition" = "rule",
): Constraint[] {
  const parts = rules.flatMap((rule) => conjunctsOf(rule.term).map((term) => ({ ...rule, term })));
  const terms = parts.map(({ term }) => term);
  const failing = cacheByColumns((columns) => failingRows(terms, new Table(columns), kind === "condition"));
  return parts.map(({ sql, term, found }, i) => {
    const ordering = plainOrdering(term, headings);
    const constraint: Constraint = {
      kind,
      table,
      text: kind === "rule" ? sql : `the condition ${quote(sql, 200)}`,
      found: found === true,
      columns: positionsIn(term),
      isPerRow: true,
      orderings: orderingsIn(term, headings),
      violations: async (block) => (await failing(tableIn(block, table).columns))[i],
      ...(ordering && { target: ordering[1], transform: (draft) => raise(draft, constraint, ordering) }),
    };
    return constraint;
  });
}
