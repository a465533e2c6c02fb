/** The part of the profile that only jobs which learn need: `--hide-rare`, the list of rare values, and the check for leaks. */

import { countBy } from "../../base/arrays.js";
import { invalidOption } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { counted, quote } from "../../base/text.js";
import type { Block } from "../../constraints/constraint.js";
import type { ModelContents } from "../../io/model-file.js";
import { type Catalogue, nameOf } from "../../io/sql/catalogue.js";
import { parseSqlType } from "../../io/sql/types.js";
import type { OutputChecks } from "../../io/store.js";
import { LeakCheck, type NamedColumns } from "../../pii/leaks.js";
import { findRare, findRareInModel, hideCategories, hideRare, type RareValues } from "../../pii/rare.js";
import { searchFacts } from "../../relational/facts/search.js";
import { generationOrder } from "../../relational/order.js";
import type { Relation } from "../../relational/relation.js";
import { chooseKept, isLookup } from "../../relational/synthesis/lookups.js";
import type { LearnedTable } from "../../relational/synthesis/spec.js";
import { listValues } from "../../synthesizer/table-model.js";
import { cellAt } from "../../table/column.js";
import { isPersonalFake } from "../../table/column-schema.js";
import { subjectOfTable } from "../../table/inference/id-names.js";
import { Table } from "../../table/table.js";
import type { TypedColumn, TypedTable } from "../../table/typed.js";
import type { Settings } from "../options/parse.js";
import type { Dataset } from "./read.js";
import { mapBlocks } from "./verify.js";

/** What a job knows of its real rows once it has profiled them. */
export interface JobPrivacy {
  readonly leaks: LeakCheck;
  readonly rareValues: RareValues[];
}

export type ProfilingRun = Run & { readonly outputChecks?: OutputChecks; privacy?: JobPrivacy };

type LearnedColumns = NamedColumns & { readonly areThings?: boolean; readonly lookupKeys?: readonly number[] };

interface HidingSettings {
  readonly hideRare?: number;
  /** The declared rules of the table, and those of the call. */
  readonly rules: readonly string[];
  readonly catalogue?: Catalogue;
}

/** Returns a test of whether a column's values are bound by a rule, by a check of the output or by a SQL type. */
async function constraintTest(
  name: string,
  { columns }: TypedTable,
  { rules, catalogue }: HidingSettings,
  run: ProfilingRun,
) {
  const texts = [...rules, ...((await run.outputChecks?.(name, columns)) ?? [])].map((sql) => sql.toLowerCase());
  const declared = catalogue?.tables.find((table) => nameOf(table) === name)?.columns;
  return (column: TypedColumn): boolean => {
    const type = declared?.find((each) => each.name === column.name)?.type;
    const { base, list } = catalogue && type ? parseSqlType(type, catalogue) : { base: "text", list: false };
    const spelt = column.name.toLowerCase().replaceAll('"', '""');
    return base !== "text" || Boolean(list) || texts.some((sql) => sql.includes(spelt));
  };
}

/** A table on its own as it is learned. The classes of a `label` are asked for, and so cannot be hidden. */
export async function hideInTable(
  { name, table }: { readonly name: string; readonly table: TypedTable },
  settings: Omit<HidingSettings, "catalogue"> & { readonly label?: string },
  run: ProfilingRun,
): Promise<TypedTable> {
  const { hideRare: least, label } = settings;
  if (least === undefined) return table;
  const { name: own = name, catalogue } = table.dialect?.table ?? {};
  const isConstrained = await constraintTest(
    own,
    table,
    { ...settings, catalogue: catalogue && JSON.parse(catalogue) },
    run,
  );
  const columns = table.columns.map((column) => {
    if (column.name !== label) return hideRare(column, { least, isConstrained: isConstrained(column), owner: "" });
    if (hideCategories(column, { least, isConstrained: false, owner: "" }) === column) return column;
    throw invalidOption(
      `--hide-rare ${least} would hide a class of the label ${quote(label)}, which fewer than ` +
        `${counted(least, "person", "people")} have; merge the small classes, or lower the number`,
    );
  });
  return new Table(columns, table.dialect, table.rowCount) as TypedTable;
}

/** Whether a table lists things that other rows refer to, such as products, and so has no values of people. */
function listsThings({ name, real, fromChildren }: Relation): boolean {
  const isPersonal = real.columns.some(({ schema, privacy }) => isPersonalFake(schema.fake) || privacy?.holders);
  return subjectOfTable(name) === "thing" && fromChildren.length > 0 && !isPersonal;
}

type KeptTest = (table: Relation) => boolean;

/** The positions of a table's keys to copied tables, which are categories in all but name. */
function lookupKeysOf({ toParents, unique }: Relation, isKept: KeptTest): number[] {
  const positions = toParents.flatMap(({ columns, parent }) => (isKept(parent) && columns.length === 1 ? columns : []));
  return positions.filter((position) => !unique.some((key) => key.columns.includes(position)));
}

/** Changes the real rows of a database's tables to those that are learned. Tables that are copied stay as they are. */
export async function hideInDatabase(
  relations: readonly Relation[],
  { declarations, definition }: Pick<Dataset, "declarations" | "definition">,
  { hideRare: least, rule = [], keep }: Settings<"profile">,
  run: ProfilingRun,
): Promise<void> {
  if (least === undefined) return;
  const order = generationOrder(relations);
  const { facts } = await searchFacts(order, (name) => declarations.get(name)?.ignoreFacts, run);
  const kept = chooseKept(order, facts, keep, run);
  // A rule may name the columns of other tables than its own.
  const rules = [...rule, ...[...declarations.values()].flatMap((declaration) => declaration.rules ?? [])];
  for (const relation of relations.filter((each) => !kept.has(each) && !listsThings(each))) {
    const { name, real } = relation;
    const lookupKeys = lookupKeysOf(relation, (table) => kept.has(table));
    const isConstrained = await constraintTest(name, real, { rules, catalogue: definition?.catalogue }, run);
    const hiding = { least, owner: ` of table ${quote(name)}` };
    const columns = real.columns.map((column, position) => {
      if (!relation.isKey(position)) return hideRare(column, { ...hiding, isConstrained: isConstrained(column) });
      return lookupKeys.includes(position) ? hideCategories(column, { ...hiding, isConstrained: true }) : column;
    });
    relation.replaceRows(new Table(columns, real.dialect, real.rowCount) as TypedTable);
    await run.pause();
  }
}

/** Lists the rare values of the tables that are learned. */
export function listRare(tables: readonly LearnedColumns[]): RareValues[] {
  return tables
    .filter(({ isKept, areThings }) => !isKept && !areThings)
    .flatMap(({ name, columns, keys = [], lookupKeys = [] }) =>
      columns.flatMap((column, position) => {
        const isCategory = lookupKeys.includes(position);
        if (keys.includes(position) && !isCategory) return [];
        const found = findRare(isCategory ? { ...column, schema: { ...column.schema, type: "category" } } : column);
        return found.map((each) => ({ ...(name !== undefined && { table: name }), ...each }));
      }),
    );
}

/** `isParentKept` tells which of the tables that it refers to are copied. */
export function namedColumnsOf(relation: Relation, isKept: boolean, isParentKept: KeptTest = isLookup): LearnedColumns {
  const { name, real, toParents } = relation;
  return {
    name,
    columns: real.columns,
    isKept,
    lookupKeys: lookupKeysOf(relation, isParentKept),
    areThings: listsThings(relation),
    keys: toParents.flatMap(({ columns }) => columns),
  };
}

/** From now on the job's model and output are checked against these tables, and its summary lists their rare values. */
export function watchPrivacy(tables: readonly LearnedColumns[], run: ProfilingRun): LeakCheck {
  run.privacy = { leaks: new LeakCheck(tables), rareValues: listRare(tables) };
  return run.privacy.leaks;
}

/** Checks all that a model file would hold beside the weights. */
export function checkModel({ tables, database, histories }: ModelContents, { privacy }: ProfilingRun): void {
  const stored = ({ spec, model, guide }: LearnedTable): unknown => [spec, model?.spec, guide?.spec];
  const related = [database, histories].map((each) => each && { ...each, tables: each.tables.map(stored) });
  privacy?.leaks.checkData([tables.map(({ spec }) => spec), related], "the model");
}

/** Lists the rare values that the codecs of a model hold. */
export function listRareInModel({ tables, database }: ModelContents): RareValues[] {
  const shown = new Map(database?.tables.map(({ spec }) => [spec.name, spec.shown]));
  return tables.flatMap((model) => {
    const { name, columns, rowCount } = model.spec;
    return columns.slice(0, shown.get(name)).flatMap((column, position) => {
      const codec = model.codecOf(position);
      if (!codec || model.isFaked(position)) return [];
      const { columns: values, weights } = listValues(codec);
      const own = values[codec.columns.indexOf(position)];
      const rows = countBy(weights.keys(), (i) => [cellAt(own, i), weights[i] * rowCount]);
      // The weights are shares, which rounding may leave just below a whole number of rows.
      const shares = [...rows].map(([cell, count]) => [cell, count + 1e-6] as const);
      return findRareInModel(column, shares).map((each) => ({ ...(database && { table: name }), ...each }));
    });
  });
}

/** Passes blocks on, once no generated cell of them is a real value of a replaced column. */
export function withoutLeaks<Each extends Block, Result>(
  blocks: AsyncGenerator<Each, Result>,
  run: ProfilingRun,
): AsyncGenerator<Each, Result> {
  return mapBlocks(blocks, (block) => {
    run.privacy?.leaks.checkRows(block.tables, (table, row, position) => !block.sourceOf?.(table, row, position));
    return block;
  });
}
