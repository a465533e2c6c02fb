/** The constraints of a database's tables, built from what its model stores. */

import type { Block, Constraint } from "../../constraints/constraint.js";
import { ForeignKey } from "../../constraints/kinds/foreign-key.js";
import { historyConstraints } from "../../constraints/kinds/history.js";
import { readRules, ruleConstraints } from "../../constraints/kinds/rule.js";
import type { UniqueSpec } from "../../constraints/kinds/unique.js";
import { neverRepeats, Unique } from "../../constraints/kinds/unique.js";
import { refuseViolatingValues, withValueConstraints } from "../../constraints/kinds/value.js";
import { KeyPaths } from "../../constraints/paths.js";
import { Windows } from "../../constraints/window.js";
import { fixedValuesOf } from "../../synthesizer/fixed-values.js";
import { crossConstraints, supportOf } from "../facts/constraints.js";
import { orderColumns } from "../history/spec.js";
import type { TableRows, Tables } from "./rows.js";
import { headingOf } from "./rules.js";
import { type DatabaseModel, type LearnedTable, parentKeyOf, type RelationSpec } from "./spec.js";

/** Whether a column's fake values never repeat, in any chunk. */
export function isFresh({ columns, filled }: RelationSpec, position: number): boolean {
  return !filled.includes(position) && neverRepeats(columns[position].schema);
}

export function uniqueSpecs({ unique, partialKeys = [] }: RelationSpec): UniqueSpec[] {
  const keys = [...unique.map((columns) => ({ columns })), ...partialKeys];
  return [...new Map(keys.map((key) => [JSON.stringify(key), key])).values()];
}

/** The tables of a model as rules see them. */
export function storedPaths(specs: readonly RelationSpec[]): KeyPaths {
  const linked = specs.map((spec) => {
    const { name, links, columns: headings, primaryKey } = spec;
    const keys = links.map((link) => {
      const { columns, parent, type } = link;
      const referenced = { table: specs[parent].name, columns: parentKeyOf(link, specs[parent]) };
      return new ForeignKey({ table: name, columns }, referenced, headings, type);
    });
    return { ...headingOf(spec), primaryKey, keys };
  });
  return new KeyPaths(linked);
}

/** For each table: its keys, its facts, and the rules of its model and its spec. */
export async function databaseConstraints({ tables, facts }: DatabaseModel): Promise<Constraint[][]> {
  const specs = tables.map(({ spec }) => spec);
  const paths = storedPaths(specs);
  const modelOf = (name: string) => tables.find(({ spec }) => spec.name === name)?.model;
  const across = await crossConstraints(paths, specs, facts, new Windows((name, at) => supportOf(modelOf(name), at)));
  const constraintsOf = async ({ spec, model }: LearnedTable, index: number): Promise<Constraint[]> => {
    const { name: table, history } = spec;
    const orders = orderColumns(history?.order, spec.links[0]?.counter?.column);
    const { columns } = headingOf(spec);
    const learned = (model?.spec.rules ?? []).filter(({ sql }) => !spec.checks.includes(sql));
    const rules = await readRules([...learned, ...[...new Set(spec.checks)].map((sql) => ({ sql }))], columns, table);
    await refuseViolatingValues(rules, columns);
    const others = [
      ...(await Promise.all(uniqueSpecs(spec).map((key) => Unique.of(table, key, columns, spec.filled)))),
      ...paths.tables[index].keys,
      ...across.filter((constraint) => constraint.table === table),
      ...ruleConstraints(table, rules, columns),
      ...(history ? await historyConstraints(paths.tables[index].keys[0], columns, { ...history, orders }) : []),
    ];
    return withValueConstraints(others, table, columns, fixedValuesOf(spec.columns, model));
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
