/** Enforces the declared rules across tables on the rows that completion has added. */

import { indices } from "../base/arrays.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Block, Constraint } from "../constraints/constraint.js";
import type { CrossRule } from "../constraints/cross-rules.js";
import { crossRuleConstraints } from "../constraints/kinds/cross-rule.js";
import { settle, type TableToSettle } from "../constraints/settle.js";
import { Windows } from "../constraints/window.js";
import { enforceWithModel } from "../synthesizer/redraw.js";
import { takeRows } from "../table/table.js";
import { supportOf } from "./facts/constraints.js";
import { keyPathsOf } from "./key-paths.js";
import type { Relation } from "./relation.js";
import type { RowMaker } from "./row-maker.js";

/**
 * Runs once all new rows exist, since a new parent's children may come before or after it. Real rows stay as they are,
 * and new ones are fitted to them. Returns the rules' constraints.
 */
export async function enforceAcross(
  relations: readonly Relation[],
  rules: readonly CrossRule[],
  maker: RowMaker,
  key: RandomKey,
  run: Run,
): Promise<Constraint[]> {
  if (rules.length === 0) return [];
  const byName = new Map(relations.map((relation) => [relation.name, relation]));
  const named = (name: string): Relation => byName.get(name) as Relation;
  const windows = new Windows((name, position) => supportOf(maker.fitted.get(named(name))?.model, position));
  const across = rules.flatMap((rule) => crossRuleConstraints(rule, keyPathsOf(relations), windows));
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
    const fixed = [...relation.primaryKey, ...relation.fromChildren.flatMap(({ countColumn }) => countColumn ?? [])];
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
