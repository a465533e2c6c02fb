/** Reading a condition against a model, and refusing one that no row can meet. It needs no trained weights. */
import { RelddpmError, unsatisfiable } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { quote, quoteAll } from "../../base/text.js";
import { fakesIn } from "../../constraints/kinds/rule.js";
import type { RuleSet } from "../../constraints/rules/rule-set.js";
import { equationsIn } from "../../constraints/rules/shapes.js";
import { allOf, conjunctsOf } from "../../expression/algebra.js";
import { type Formula, positionsIn, type Term } from "../../expression/bind.js";
import { call, refusal } from "../../expression/expression.js";
import { findNullComparison, findUnknownCategory } from "../../expression/unknown-categories.js";
import { keptBy } from "../../pii/placeholders.js";
import type { Cell } from "../../table/column.js";
import { isQuantity, quantityReader } from "../../table/quantity.js";
import { isPlaceholder, nullTest } from "../../table/spelling.js";
import type { TableModel } from "../table-model.js";
import { type Choice, choose, survey } from "./choices.js";
import { hasWitness } from "./witness.js";

export interface Condition extends Formula {
  /** One for each codec that some of its terms concern alone. */
  readonly choices: readonly Choice[];
}

const unitOf = ({ codecs }: TableModel, position: number): number =>
  codecs.findIndex(({ columns }) => columns.includes(position));

/** The cells that a modelled column can have. */
export function cellsOf(model: TableModel, position: number): readonly Cell[] {
  const codec = model.codecs[unitOf(model, position)];
  return survey(codec).columns[codec.columns.indexOf(position)].cells;
}

function refuseUnmodelled(model: TableModel, formula: Formula): void {
  const { columns, standIns } = model.spec;
  const hasLevels = (position: number): boolean =>
    standIns.some((own) => own.column === position && keptBy(own).length > 0);
  const [position] = [
    ...positionsIn(formula.term).filter((each) => unitOf(model, each) < 0),
    ...fakesIn(formula.term, columns).filter((each) => !hasLevels(each)),
  ];
  if (position === undefined) return;
  const { name, schema } = columns[position];
  const reason = { id: "it gets new identifiers", text: "its values are made up" }[schema.type as string];
  throw refusal(
    formula,
    `names ${quote(name)}, which is not modelled: ${reason ?? "it is a key, or ignored"}; name another column, or declare ` +
      'this one a "category" or a number in a schema',
  );
}

/** What a column can be, in words. */
function describeColumn(model: TableModel, position: number): string {
  const { name, schema } = model.spec.columns[position];
  const read = quantityReader(schema);
  const isNull = nullTest(schema);
  const cells = cellsOf(model, position).filter((cell) => !isNull(cell) && !isPlaceholder(cell));
  const ordered = isQuantity(schema.type)
    ? cells.filter((cell) => !Number.isNaN(read(cell))).sort((a, b) => read(a) - read(b))
    : [];
  if (ordered.length > 8) return `${quote(name)} runs from ${quote(ordered[0])} to ${quote(ordered.at(-1))}`;
  return cells.length > 0
    ? `${quote(name)} is one of ${quoteAll(ordered.length > 0 ? ordered : cells)}`
    : `${quote(name)} is always null`;
}

/** A rule as a condition: one that null meets. */
export function asCheck(rule: Formula): Formula {
  return { ...rule, term: allOf(conjunctsOf(rule.term).map((term) => call("or", term, call("is null", term)))) };
}

/** Gives a choice for each codec that the formula concerns. */
export async function refuseImpossible(model: TableModel, formula: Formula, run: Run): Promise<Choice[]> {
  const terms = conjunctsOf(formula.term);
  const unitsIn = (term: Term): number[] => [...new Set(positionsIn(term).map((position) => unitOf(model, position)))];
  const impossible = (own: readonly Term[]): RelddpmError => {
    const withNull = findNullComparison(allOf(own), model.spec.columns);
    if (withNull) return refusal(formula, withNull);
    const stranger = findUnknownCategory(allOf(own), model.spec.columns, (position) => cellsOf(model, position));
    const learned = positionsIn(allOf(own))
      .slice(0, 4)
      .map((position) => describeColumn(model, position));
    const cause =
      learned.length > 0 ? `, or lies outside what the model learned (${stranger ?? learned.join("; ")})` : "";
    return unsatisfiable(refusal(formula, `contradicts itself${cause}; correct it`).message);
  };
  const choices: Choice[] = [];
  for (const unit of unitsIn(formula.term)) {
    const own = terms.filter((term) => String(unitsIn(term)) === String(unit));
    choices.push(await choose(model, unit, own, formula.term));
    if (choices[choices.length - 1].weights.length === 0) throw impossible(own);
  }
  if (await hasWitness(model, formula.term, choices, run)) return choices;
  throw impossible(terms.filter((term) => unitsIn(term).length !== 1));
}

export async function readCondition(
  model: TableModel,
  ruleSet: RuleSet,
  formula: Formula,
  run: Run,
): Promise<Condition> {
  const { columns } = model.spec;
  refuseUnmodelled(model, formula);
  const stranger = findUnknownCategory(formula.term, columns, (position) => cellsOf(model, position));
  if (stranger) throw refusal(formula, `names an unknown value: ${stranger}`);
  const choices = await refuseImpossible(model, formula, run);

  // Rules that compute are left out: the search would seldom hit on their exact values.
  const named = positionsIn(formula.term);
  const related = ruleSet.rules.filter(
    ({ term, positions, fakes }) =>
      positions.some((position) => named.includes(position)) &&
      positions.every((position) => unitOf(model, position) >= 0) &&
      fakes.length + equationsIn(term, columns).length === 0,
  );
  if (related.length > 0) {
    const term = allOf([formula.term, ...related.map((rule) => asCheck(rule).term)]);
    await refuseImpossible(model, { ...formula, term }, run).catch((error: RelddpmError) => {
      if (error.code !== "unsatisfiable") throw error;
      const remedy = related.some(({ found }) => found) ? "or fit with --no-find-rules" : "or the rule";
      const rules = `${related.length > 1 ? "rules" : "rule"} ${quoteAll(related.map(({ sql }) => sql))}`;
      throw new RelddpmError(
        error.code,
        refusal(formula, `cannot be met together with the ${rules}; change the condition, ${remedy}`).message,
      );
    });
  }
  return { ...formula, choices: choices.filter((choice) => choice.terms.length > 0) };
}
