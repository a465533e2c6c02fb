/** Enforces the rules and facts across tables on the rows that completion has added. */

import { indices } from "../base/arrays.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Block, Constraint } from "../constraints/constraint.js";
import { type CrossRule, readCrossRule } from "../constraints/cross-rules.js";
import { isIgnored } from "../constraints/evidence.js";
import { crossRuleConstraints } from "../constraints/kinds/cross-rule.js";
import { totalConstraint } from "../constraints/kinds/total.js";
import { settle, type TableToSettle } from "../constraints/settle.js";
import { Windows } from "../constraints/window.js";
import { parseExpression } from "../expression/expression.js";
import { enforceWithModel } from "../synthesizer/redraw.js";
import { takeRows } from "../table/table.js";
import { supportOf } from "./facts/constraints.js";
import type { IgnoredFacts } from "./facts/found.js";
import { searchFacts } from "./facts/search.js";
import { keyPathsOf } from "./key-paths.js";
import { generationOrder } from "./order.js";
import type { Relation } from "./relation.js";
import type { RowMaker } from "./row-maker.js";

/** What is found across the tables of an incomplete database, and can be kept in its new rows. */
export interface CompletionFacts {
  /** Copies and bounds. As rules they also fit a new parent to its real children. */
  readonly rules: readonly CrossRule[];
  /** These are computed for new parents only. A real one's total may count children that are missing. */
  readonly totals: readonly Constraint[];
}

export async function findCompletionFacts(
  relations: readonly Relation[],
  ignored: IgnoredFacts,
  run: Run,
): Promise<CompletionFacts> {
  const paths = keyPathsOf(relations);
  const [rules, totals] = [[] as CrossRule[], [] as Constraint[]];
  for (const fact of (await searchFacts(generationOrder(relations), ignored, run)).facts) {
    const { relation, column: target, text, sql = text } = fact;
    if (fact.kind === "copy" || fact.kind === "bound") {
      const expression = await parseExpression(sql, "the fact");
      rules.push(await readCrossRule(paths, expression, { home: paths.table(relation.name), found: true }));
    } else if (fact.kind === "total" && relation.fromChildren.every(({ countColumn }) => countColumn !== target)) {
      const { child } = fact.link;
      const key = paths.table(child.name).keys[child.toParents.indexOf(fact.link)];
      totals.push(totalConstraint({ table: relation.name, target, text }, key, fact.spec));
    }
  }
  return { rules, totals };
}

/**
 * Runs once all new rows exist, since a new parent's children may come before or after it. Real rows stay as they are,
 * and new ones are fitted to them. Returns the rules' constraints.
 */
export async function enforceAcross(
  relations: readonly Relation[],
  declared: readonly CrossRule[],
  found: CompletionFacts,
  maker: RowMaker,
  key: RandomKey,
  run: Run,
): Promise<Constraint[]> {
  const isNew = ({ sql }: CrossRule): boolean =>
    !isIgnored(
      sql,
      declared.map((rule) => rule.sql),
    );
  const rules = [...declared, ...found.rules.filter(isNew)];
  if (rules.length + found.totals.length === 0) return [];
  const byName = new Map(relations.map((relation) => [relation.name, relation]));
  const named = (name: string): Relation => byName.get(name) as Relation;
  const windows = new Windows((name, position) => supportOf(maker.fitted.get(named(name))?.model, position));
  const paths = keyPathsOf(relations);
  const across = rules.flatMap((rule) => crossRuleConstraints(rule, paths, windows));
  const isComputed = ({ table, target }: Constraint): boolean =>
    across.some((other) => other.compute && other.table === table && other.target === target);
  across.push(...found.totals.filter((total) => !isComputed(total)));
  const current = (): Block => ({
    tables: new Map(relations.map(({ name, table }) => [name, table])),
    sourceOf: (name, row) => (row < named(name).real.rowCount ? "real" : undefined),
  });
  const tables: TableToSettle[] = [];
  for (const relation of relations) {
    const { name: table, real } = relation;
    const model = relation.table.rowCount > real.rowCount ? maker.fitted.get(relation)?.model : undefined;
    const constraints = [
      ...(model ? await maker.constraintsOf(relation) : []),
      ...across.filter((each) => each.table === table),
    ];
    const fixed = [
      ...relation.primaryKey,
      ...relation.fromChildren.flatMap(({ countColumn, parentKey }) => [parentKey, countColumn ?? []].flat()),
    ];
    const enforce: TableToSettle["enforce"] =
      model &&
      (async (pass, rejected) => {
        const task = { table, constraints, block: current(), fixed, rejected, isFirstPass: false };
        const { rows, unmet } = await enforceWithModel(model, { key: [...key, table, "across", pass] }, task, run);
        if (rows !== relation.table)
          relation.replaceAdded(takeRows(rows, indices(rows.rowCount).subarray(real.rowCount)));
        return unmet;
      });
    tables.push({ table, constraints, enforce });
  }
  await settle(tables, current, run);
  return across;
}
