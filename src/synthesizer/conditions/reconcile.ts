/** Reconciles a model's rules with a further rule or a condition: a found fact gives way, and a declared rule does not. */

import { RelddpmError } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { quote } from "../../base/text.js";
import { type Rule, readFormula } from "../../constraints/kinds/rule.js";
import { contradiction } from "../../constraints/rules/contradictions.js";
import { equationsIn, expandDefinitions } from "../../constraints/rules/shapes.js";
import { waive } from "../../constraints/verify.js";
import { allOf, conjunctsOf, valuesIn } from "../../expression/algebra.js";
import { type Formula, positionsIn, type Term } from "../../expression/bind.js";
import { nodesOf } from "../../expression/expression.js";
import type { TableModel } from "../table-model.js";
import { asCheck, refuseImpossible } from "./read.js";

async function canHold(model: TableModel, formula: Formula, term: Term, run: Run): Promise<boolean> {
  try {
    await refuseImpossible(model, { ...formula, term }, run);
    return true;
  } catch (error) {
    if (error instanceof RelddpmError && error.code !== "aborted") return false;
    throw error;
  }
}

/**
 * The model without the found facts that a rule or condition contradicts. A warning names each. Unless
 * `onlyFound` is set, a declared rule that it contradicts is an error.
 */
export async function reconcile(
  model: TableModel,
  sql: string,
  what: "the rule" | "the condition",
  run: Run,
  { onlyFound = what === "the condition" } = {},
): Promise<TableModel> {
  const { columns, name } = model.spec;
  const formula = await readFormula(sql, what, columns, name);
  const isModelled = (term: Term): boolean =>
    positionsIn(term).every((position) => model.codecOf(position) && model.hasValues(position));
  const named = positionsIn(formula.term);
  const related = (await model.ruleSet).rules.filter(
    (rule) =>
      rule.sql !== sql &&
      (rule.found || !onlyFound) &&
      rule.fakes.length === 0 &&
      isModelled(rule.term) &&
      rule.positions.some((position) => named.includes(position)),
  );
  if (related.length === 0 || !isModelled(formula.term)) return model;

  // The search for a row would seldom hit on the exact values that an equation wants.
  const terms = conjunctsOf(formula.term).filter((term) => equationsIn(term, columns).length === 0);
  const inequalities = allOf(terms.filter((term) => term.kind !== "call" || (term.name !== "=" && term.name !== "in")));
  if (terms.length === 0 || !(await canHold(model, formula, allOf(terms), run))) return model;
  const seesNulls =
    valuesIn(formula.term).length < nodesOf(formula.term).filter(({ kind }) => kind === "column").length;
  const dropped: Rule[] = [];
  const kept: Term[] = [...terms];
  for (const rule of related.sort((a, b) => Number(a.found === true) - Number(b.found === true))) {
    const isEquation = equationsIn(rule.term, columns).length > 0;
    // Null passes a rule, but two declared rules must not need nulls in every row.
    const own = rule.found || rule.seesNulls || seesNulls ? asCheck(rule).term : rule.term;
    const joint = isEquation
      ? expandDefinitions(inequalities, [rule], columns)
      : allOf([...(rule.found ? kept : terms), own]);
    if (!joint || (await canHold(model, formula, joint, run))) {
      if (!isEquation) kept.push(own);
    } else if (!rule.found) throw contradiction([formula, rule]);
    else dropped.push(rule);
  }
  for (const { sql: text } of dropped) {
    const message = `${what} ${quote(sql, 200)} contradicts ${quote(text, 200)}, which holds in all real rows; that fact gives way`;
    waive({ table: name, text }, run, message);
  }
  return model.withoutRules(dropped);
}
