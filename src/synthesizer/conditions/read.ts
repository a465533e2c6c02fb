/** Reads a condition or a rule against a model, and refuses one that no row can meet. It needs no trained weights. */

import { clamp, indices } from "../../base/arrays.js";
import { RelddpmError, unsatisfiable } from "../../base/error.js";
import { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { quote, quoteAll } from "../../base/text.js";
import { fakesIn, readFormula, readRules } from "../../constraints/kinds/rule.js";
import { equationsIn, expandDefinitions } from "../../constraints/rules/shapes.js";
import { allOf, conjunctsOf } from "../../expression/algebra.js";
import { type Formula, positionsIn, type Term } from "../../expression/bind.js";
import { call, refusal } from "../../expression/expression.js";
import {
  findNullComparison,
  findUnknownCategory,
  findUnknownCategoryInRule,
} from "../../expression/unknown-categories.js";
import { keptBy } from "../../pii/placeholders.js";
import { takeCells } from "../../table/column.js";
import { isQuantity, quantityReader } from "../../table/quantity.js";
import { isPlaceholder, nullTest } from "../../table/spelling.js";
import type { TableModel } from "../table-model.js";
import { type Choice, choose, rowsOf } from "./choices.js";
import { distanceTo } from "./distance.js";

export interface Condition extends Formula {
  /** One for each codec that some of its terms concern alone. */
  readonly choices: readonly Choice[];
}

const unitOf = ({ codecs }: TableModel, position: number): number =>
  codecs.findIndex(({ columns }) => columns.includes(position));

function refuseUnmodelled(model: TableModel, formula: Formula): void {
  const { columns, standIns: fakeColumns } = model.spec;
  const hasLevels = (position: number): boolean =>
    fakeColumns.some((own) => own.column === position && keptBy(own).length > 0);
  const [position] = [
    ...positionsIn(formula.term).filter((each) => unitOf(model, each) < 0),
    ...fakesIn(formula.term, columns).filter((each) => !hasLevels(each)),
  ];
  if (position === undefined) return;
  const { name, schema } = columns[position];
  const reason = { id: "it gets new identifiers", text: "it gets fake values" }[schema.type as string];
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
  const cells = model.cellsOf(position).filter((cell) => !isNull(cell) && !isPlaceholder(cell));
  const ordered = isQuantity(schema.type)
    ? cells.filter((cell) => !Number.isNaN(read(cell))).sort((a, b) => read(a) - read(b))
    : [];
  if (ordered.length > 8) return `${quote(name)} runs from ${quote(ordered[0])} to ${quote(ordered.at(-1))}`;
  return cells.length > 0
    ? `${quote(name)} is one of ${quoteAll(ordered.length > 0 ? ordered : cells)}`
    : `${quote(name)} is always null`;
}

const POPULATION = 2048;
const SURVIVORS = 128;
const GENERATIONS = 24;

/** Whether an evolutionary search of the `choices` finds a row that meets a term, however unlikely that row is. */
async function hasWitness(model: TableModel, term: Term, choices: readonly Choice[], run: Run): Promise<boolean> {
  const random = new Random("witness");
  const distances = distanceTo(term);
  const sizes = choices.map(({ weights }) => weights.length);
  let picks = sizes.map((size) => indices(POPULATION).map(() => random.below(size)));
  for (let generation = 0; generation < GENERATIONS; generation++) {
    await run.pause();
    const placed = choices.map(
      ({ unit, columns }, i) => [unit, columns.map((column) => takeCells(column, picks[i]))] as const,
    );
    const found = await distances(rowsOf(model, placed));
    if (found.includes(0)) return true;
    const best = indices(found.length).sort((a, b) => found[a] - found[b]);
    picks = picks.map((own, i) =>
      own.map((_, row) => {
        const parent = own[best[row % SURVIVORS]];
        if (row < SURVIVORS || random.uniform() < 0.4) return parent;
        return clamp(parent + Math.round(random.normal() * sizes[i] ** random.uniform()), 0, sizes[i] - 1);
      }),
    );
  }
  return false;
}

/** A rule as a condition. As in a SQL `CHECK`, null meets it. */
export function asCheck(rule: Formula): Formula {
  return { ...rule, term: allOf(conjunctsOf(rule.term).map((term) => call("or", term, call("is null", term)))) };
}

/** Refuses a formula that no row can meet. Returns a choice for each codec that it concerns. */
export async function refuseImpossible(model: TableModel, formula: Formula, run: Run): Promise<Choice[]> {
  const terms = conjunctsOf(formula.term);
  const unitsIn = (term: Term): number[] => [...new Set(positionsIn(term).map((position) => unitOf(model, position)))];
  const impossible = (own: readonly Term[]): RelddpmError => {
    const withNull = findNullComparison(allOf(own), model.spec.columns);
    if (withNull) return refusal(formula, withNull);
    const unknown = findUnknownCategory(allOf(own), model.spec.columns, (position) => model.cellsOf(position));
    const learned = positionsIn(allOf(own))
      .slice(0, 4)
      .map((position) => describeColumn(model, position));
    const cause =
      learned.length > 0 ? `, or lies outside what the model learned (${unknown ?? learned.join("; ")})` : "";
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

/**
 * Runs a check that judges a formula by the real values. A declared rule may give a column other values than those,
 * so a formula that fails gets a second try with such columns replaced by their definitions.
 */
async function withDefinitions<Result>(
  model: TableModel,
  formula: Formula,
  check: (formula: Formula) => Promise<Result>,
): Promise<Result> {
  try {
    return await check(formula);
  } catch (error) {
    const declared = (await model.ruleSet).rules.filter(
      ({ found, fakes, sql }) => !found && fakes.length === 0 && sql !== formula.sql,
    );
    const expanded = expandDefinitions(formula.term, declared, model.spec.columns);
    if (!(error instanceof RelddpmError) || !expanded || positionsIn(expanded).some((at) => unitOf(model, at) < 0))
      throw error;
    return check({ ...formula, term: expanded }).catch(() => Promise.reject(error));
  }
}

/** Refuses a condition that cannot be read, or that no row can meet. The model need not be trained. */
export async function checkWhere(model: TableModel, sql: string, run: Run): Promise<Condition> {
  const formula = await readFormula(sql, "the condition", model.spec.columns, model.spec.name);
  refuseUnmodelled(model, formula);
  return { ...formula, choices: await withDefinitions(model, formula, (each) => choicesFor(model, each, run)) };
}

async function choicesFor(model: TableModel, formula: Formula, run: Run): Promise<Choice[]> {
  const { columns } = model.spec;
  const unknown = findUnknownCategory(formula.term, columns, (position) => model.cellsOf(position));
  if (unknown) throw refusal(formula, `names an unknown value: ${unknown}`);
  const choices = await refuseImpossible(model, formula, run);

  // Rules that compute are left out, as the search would seldom hit on their exact values. A found fact gives way.
  const named = positionsIn(formula.term);
  const related = (await model.ruleSet).rules.filter(
    ({ term, positions, fakes, found }) =>
      !found &&
      positions.some((position) => named.includes(position)) &&
      positions.every((position) => unitOf(model, position) >= 0) &&
      fakes.length + equationsIn(term, columns).length === 0,
  );
  if (related.length > 0) {
    const term = allOf([formula.term, ...related.map((rule) => asCheck(rule).term)]);
    await refuseImpossible(model, { ...formula, term }, run).catch((error: RelddpmError) => {
      if (error.code !== "unsatisfiable") throw error;
      const rules = `${related.length > 1 ? "rules" : "rule"} ${quoteAll(related.map(({ sql }) => sql))}`;
      const cause = `cannot be met together with the ${rules}; change the condition, or the rule`;
      throw unsatisfiable(refusal(formula, cause).message);
    });
  }
  return choices.filter((choice) => choice.terms.length > 0);
}

/** Refuses a rule that no row can meet. An equation, or a rule on what is not modelled, is left to sampling. */
export async function checkRule(model: TableModel, sql: string, run: Run): Promise<void> {
  const [rule] = await readRules([{ sql }], model.spec.columns, model.spec.name);
  const isModelled = rule.positions.every((position) => model.hasValues(position) && !model.isFaked(position));
  if (isModelled && equationsIn(rule.term, model.spec.columns).length === 0)
    await withDefinitions(model, asCheck(rule), (each) => refuseImpossible(model, each, run));
  const doubt = findUnknownCategoryInRule(rule, model.spec.columns, (position) => model.cellsOf(position));
  if (doubt) run.warn({ code: "rule_names_unknown_category", message: doubt });
}
