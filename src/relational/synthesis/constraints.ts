/** The constraints of a database's tables, built from what its model stores. */

import type { Block, Constraint, FactSubject } from "../../constraints/constraint.js";
import { HISTORY_KIND } from "../../constraints/history/kind.js";
import { copyConstraint } from "../../constraints/kinds/copy.js";
import { followsConstraint } from "../../constraints/kinds/follows.js";
import type { AncestorColumn } from "../../constraints/kinds/foreign-key.js";
import { ForeignKey } from "../../constraints/kinds/foreign-key.js";
import { historyConstraints } from "../../constraints/kinds/history.js";
import { readRules, ruleConstraints } from "../../constraints/kinds/rule.js";
import { totalConstraint } from "../../constraints/kinds/total.js";
import type { UniqueSpec } from "../../constraints/kinds/unique.js";
import { neverRepeats, Unique } from "../../constraints/kinds/unique.js";
import { orderColumns } from "../history/spec.js";
import type { TableRows, Tables } from "./rows.js";
import { headingOf } from "./rules.js";
import type { DatabaseModel, LearnedTable, RelationSpec, SourceSpec } from "./spec.js";

/** Whether a column's fake values never repeat, in any chunk. */
export function isFresh({ columns, filled }: RelationSpec, position: number): boolean {
  return !filled.includes(position) && neverRepeats(columns[position].schema);
}

export function uniqueSpecs({ unique, partialKeys = [] }: RelationSpec): UniqueSpec[] {
  const keys = [...unique.map((columns) => ({ columns })), ...partialKeys];
  return [...new Map(keys.map((key) => [JSON.stringify(key), key])).values()];
}

/** For each table: its keys, its facts, and the rules of its model and its spec. */
export async function databaseConstraints({ tables, facts }: DatabaseModel): Promise<Constraint[][]> {
  const specs = tables.map(({ spec }) => spec);
  const keys = specs.map(({ name, links, columns: headings }) =>
    links.map(({ columns, parent, type }) => {
      const referenced = { table: specs[parent].name, columns: specs[parent].primaryKey };
      return new ForeignKey({ table: name, columns }, referenced, headings, type);
    }),
  );
  const constraintsOf = async ({ spec, model }: LearnedTable, index: number): Promise<Constraint[]> => {
    const { name: table, history } = spec;
    const orders = orderColumns(history?.order, spec.links[0]?.counter?.column);
    const { columns } = headingOf(spec);
    const subject = (target: number): FactSubject => {
      const own = facts.filter(
        (fact) => fact.kind !== HISTORY_KIND && fact.table === table && fact.column === spec.columns[target].name,
      );
      return { table, target, text: own.map(({ text }) => text).join(" AND ") };
    };
    const ancestor = ({ path: [first, second], column }: SourceSpec): AncestorColumn => {
      const above = second === undefined ? [] : [keys[spec.links[first].parent][second]];
      return { path: [keys[index][first], ...above], column };
    };
    const learned = (model?.spec.rules ?? []).filter(({ sql }) => !spec.checks.includes(sql));
    const rules = await readRules([...learned, ...[...new Set(spec.checks)].map((sql) => ({ sql }))], columns, table);
    return [
      ...(await Promise.all(uniqueSpecs(spec).map((key) => Unique.of(table, key, columns, spec.filled)))),
      ...keys[index],
      ...spec.copies.map(({ column, source, spelling }) => copyConstraint(subject(column), ancestor(source), spelling)),
      ...spec.gaps.map((gap) => followsConstraint(subject(gap.column), gap.sources.map(ancestor), gap)),
      ...spec.totals.map((total) => totalConstraint(subject(total.column), keys[total.child][total.link], total)),
      ...ruleConstraints(table, rules, columns),
      ...(history ? await historyConstraints(keys[index][0], columns, { ...history, orders }) : []),
    ];
  };
  return Promise.all(tables.map(constraintsOf));
}

/** Some tables as a block, in which kept rows are real and the columns that the user gave are given. */
export function blockOfTables(tables: Tables): Block {
  const byName = new Map(tables.map((rows) => [rows.spec.name, rows]));
  return {
    tables: new Map(tables.map(({ spec, table }) => [spec.name, table])),
    sourceOf(name, _, position) {
      const { given, spec } = byName.get(name) as TableRows;
      return given.has(position) ? "given" : spec.kept && "real";
    },
  };
}
