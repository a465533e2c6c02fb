/** Facts and declared rules from row to row. `relational/history/` meets them while it draws a history's rows in turn. */

import type { Heading } from "../../expression/bind.js";
import type { Sequences } from "../../table/histories/rows.js";
import { Table } from "../../table/table.js";
import type { TypedTable } from "../../table/typed.js";
import { type Block, blockOf, type Constraint, cacheByColumns, tableIn } from "../constraint.js";
import { columnsOfFact, type HistoryFact, rowsBreaking } from "../history/facts.js";
import { historiesUnder, sortByColumns } from "../history/order.js";
import { besidePrevious, withPrevious } from "../history/previous.js";
import type { ForeignKey } from "./foreign-key.js";
import { readRules, ruleConstraints } from "./rule.js";

/** `orders` are the columns that put an entity's rows in order, the most significant first. */
export async function historyConstraints(
  key: ForeignKey,
  headings: readonly Heading[],
  { orders, facts, rules }: { orders: readonly number[]; facts: readonly HistoryFact[]; rules: readonly string[] },
): Promise<Constraint[]> {
  const { table } = key;
  const shared = { kind: "history", table, isPerRow: false } as const;
  let parentOf: Int32Array = new Int32Array();
  const sequences = cacheByColumns((columns) =>
    historiesUnder(parentOf, sortByColumns(parentOf.length, columns.slice(key.columns.length))),
  );
  const sequencesIn = (block: Block): Sequences => {
    parentOf = key.parentsIn(block);
    return sequences([...key.columns, ...orders].map((position) => tableIn(block, table).columns[position]));
  };
  const found = facts.map(
    (fact): Constraint => ({
      ...shared,
      text: fact.text,
      found: true,
      columns: columnsOfFact(fact),
      violations: async (block) => rowsBreaking(fact, tableIn(block, table), sequencesIn(block)),
    }),
  );
  const both = withPrevious(headings);
  const specs = rules.map((sql) => ({ sql }));
  const declared = ruleConstraints(table, await readRules(specs, both, table), both).map(
    (rule): Constraint => ({
      ...shared,
      text: rule.text,
      found: false,
      columns: [...new Set(rule.columns.map((position) => position % headings.length))],
      violations(block) {
        const shown = new Table(tableIn(block, table).columns.slice(0, headings.length)) as TypedTable;
        return rule.violations(blockOf(table, besidePrevious(shown, sequencesIn(block))));
      },
    }),
  );
  return [...found, ...declared];
}
