/** Sets the declared rules that reach across tables apart from those about one table, and checks them before training. */

import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import type { Block } from "../constraints/constraint.js";
import { type CrossRule, inOneScope, isAcrossTables, readCrossRule } from "../constraints/cross-rules.js";
import { crossRuleConstraints } from "../constraints/kinds/cross-rule.js";
import { asRule, failingRows, findViolations } from "../constraints/kinds/rule.js";
import type { KeyPaths } from "../constraints/paths.js";
import { isAggregate, widen } from "../constraints/related.js";
import { refuseClashes } from "../constraints/rules/contradictions.js";
import { equationsIn } from "../constraints/rules/shapes.js";
import { type Bound, Windows, windowOf } from "../constraints/window.js";
import { parseExpression, refusal } from "../expression/expression.js";
import { keyPathsOf } from "./key-paths.js";
import type { Relation } from "./relation.js";
import { sortRules, type TableHeading, type TableRules } from "./synthesis/rules.js";

export interface DeclaredRules {
  /** For each table, the rules that name no other. */
  readonly within: TableRules[];
  /** `home` is the table that a rule's bare column names belong to. */
  readonly across: readonly (CrossRule & { readonly home: string })[];
}

/** Reads the rules that are `declared` under each table, and the `given` ones, which name their tables. */
export async function readDeclaredRules(
  paths: KeyPaths,
  given: readonly string[],
  declared: (table: TableHeading) => Promise<readonly string[]> | readonly string[] = () => [],
): Promise<DeclaredRules> {
  const across: DeclaredRules["across"][number][] = [];
  const takeAcross = async (texts: readonly string[], table?: string): Promise<string[]> => {
    const home = table === undefined ? undefined : paths.table(table);
    const rest: string[] = [];
    for (const sql of texts) {
      const expression = await parseExpression(sql, "the rule");
      if (!isAcrossTables(paths, expression, home)) {
        rest.push(sql);
        continue;
      }
      const rule = await readCrossRule(paths, expression, { home });
      const own = { ...rule, home: table ?? rule.scope.table };
      if (!across.some((other) => other.sql === sql && other.home === own.home)) across.push(own);
    }
    return rest;
  };
  const own = new Map<string, string[]>();
  for (const table of paths.tables) own.set(table.name, await takeAcross(await declared(table), table.name));
  const within = await sortRules(paths.tables, await takeAcross(given), ({ name }) => own.get(name) ?? []);
  return { within, across };
}

/** By column, the bounds that declared rules take from the ancestors of a table's real rows. */
export async function declaredBounds(
  order: readonly Relation[],
  relation: Relation,
  rules: readonly CrossRule[],
): Promise<Map<number, Bound[]>> {
  const [paths, windows] = [keyPathsOf(order), new Windows()];
  const own = rules.filter(({ scope }) => scope.table === relation.name && !scope.related.some(isAggregate));
  const constraints = own.flatMap((rule) => crossRuleConstraints(rule, paths, windows)).filter(({ isLate }) => !isLate);
  const real = { tables: new Map(order.map(({ name, real }) => [name, real])) };
  const bounds = new Map<number, Bound[]>();
  for (const position of relation.real.columns.keys()) {
    const window = windowOf(constraints, position);
    if (window) bounds.set(position, (await window.roomsIn(real, 1)).bounds);
  }
  return bounds;
}

/** Refuses rules that contradict each other or all `real` rows, and reports the real rows that break a rule. */
export async function checkCrossRules(
  paths: KeyPaths,
  { within, across }: DeclaredRules,
  real: Block,
  run: Run,
): Promise<void> {
  for (const [i, { name }] of paths.tables.entries()) {
    const own = across.filter(({ scope }) => scope.table === name);
    if (own.length === 0) continue;
    const { scope, rules } = inOneScope(own);
    const plain = within[i].filter(({ positions }) => positions.every((position) => position < scope.width));
    const all = [...plain, ...rules.map((rule) => asRule(rule, scope.headings))];
    const table = await widen(real, scope);
    const broken = await findViolations(all, table);
    await refuseClashes(all, table, (rule) => broken[all.indexOf(rule)].length > 0);
  }
  for (const rule of across) {
    const { sql, term, scope } = rule;
    const table = await widen(real, scope);
    const [rows] = await failingRows([term], table, false);
    if (rows.length === 0) continue;
    // A column can be computed, and children can be added or scaled, whatever the real rows hold.
    const isSettable = equationsIn(term, scope.headings).length > 0 || scope.related.some(isAggregate);
    if (rows.length === table.rowCount && !isSettable)
      throw refusal(rule, "is broken by every real row, so nothing like them can meet it; correct it");
    const message =
      `the rule ${quote(sql, 200)} is broken by ${counted(rows.length, "real row")} of ` +
      `${table.rowCount.toLocaleString("en-US")} in table ${quote(scope.table)}, first by row ${rows[0] + 1}; it holds in generated rows`;
    run.warn({ code: "rule_broken_by_real_rows", table: scope.table, message });
  }
}
