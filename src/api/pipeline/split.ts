/** The profile of one table that holds histories: the plan of its entities and their rows. */

import { rowsWhere } from "../../base/arrays.js";
import { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import type { UniqueSpec } from "../../constraints/kinds/unique.js";
import { concerning, splitTable, type TableSplit } from "../../relational/entities/split.js";
import { type DatabasePlan, planDatabase } from "../../relational/synthesis/plan.js";
import { cellAt } from "../../table/column.js";
import { groupByEntity, type History } from "../../table/histories/rows.js";
import { nullTest } from "../../table/spelling.js";
import { concatTables, copyRows, Table } from "../../table/table.js";
import type { TypedTable } from "../../table/typed.js";
import type { SingleTable } from "./read.js";

interface DeclaredTable extends Pick<SingleTable, "name" | "trainingSample"> {
  readonly table: TypedTable;
  readonly rules?: readonly string[];
  readonly ignoreFacts?: readonly string[];
  readonly unique?: readonly UniqueSpec[];
}

export interface SplitProfile {
  readonly split: TableSplit;
  readonly plan: DatabasePlan;
}

/** A sample of a large table has at least so many entities, however long their histories are, if the table has them. */
const FEWEST_ENTITIES = 20;

/** A number from 0 to 1 for each row, which all rows of an entity share. `first` is the number of the first row. */
function lotsOf(batch: TypedTable, entity: readonly number[], first: number): Float64Array {
  const { groupOf, size } = groupByEntity(batch, entity);
  const columns = entity.map((position) => batch.columns[position]);
  const nullTests = columns.map(({ schema }) => nullTest(schema));
  const lots = new Float64Array(size).fill(-1);
  return Float64Array.from(groupOf, (group, row) => {
    if (lots[group] < 0) {
      const cells = columns.map((column) => cellAt(column, row));
      const isNull = cells.some((cell, i) => nullTests[i](cell));
      lots[group] = new Random("entities", ...(isNull ? [first + row] : cells.map(String))).uniform();
    }
    return lots[group];
  });
}

/** The whole histories of a random sample of entities, with about so many rows: those with the lowest lots. */
async function sampleEntities(
  batches: AsyncIterable<TypedTable>,
  entity: readonly number[],
  rows: number,
): Promise<TypedTable> {
  let held: { table: Table; lots: Float64Array }[] = [];
  let [limit, seen, count, room] = [1, 0, 0, 2 * rows];
  const hold = (table: Table, lots: Float64Array): void => {
    const kept = rowsWhere(lots.length, (row) => lots[row] <= limit);
    held.push({ table: copyRows(table, kept), lots: Float64Array.from(kept, (row) => lots[row]) });
    count += kept.length;
  };
  const thin = (): void => {
    const ascending = Float64Array.from(held.flatMap(({ lots }) => [...lots])).sort();
    limit = Math.min(limit, Math.max(ascending[rows - 1] ?? 1, [...new Set(ascending)][FEWEST_ENTITIES - 1] ?? 1));
    const before = held;
    [held, count] = [[], 0];
    for (const { table, lots } of before) hold(table, lots);
    room = 2 * Math.max(rows, count);
  };
  for await (const batch of batches) {
    hold(batch, lotsOf(batch, entity, seen));
    seen += batch.rowCount;
    if (count > room) thin();
  }
  thin();
  return concatTables(held.map(({ table }) => table)) as TypedTable;
}

/** `rows` are all those of the table, batch by batch. `rules` are those of the call. */
export async function profileSplit(
  { name, table, trainingSample, unique = [], ignoreFacts = [], ...declared }: DeclaredTable,
  {
    history,
    rows,
    rules: given = [],
    hide,
  }: {
    history: History;
    rows: AsyncIterable<TypedTable>;
    rules?: readonly string[];
    /** Counts the people of a sample of a large table, and hides their rare values. */
    hide(sample: TypedTable): Promise<TypedTable>;
  },
  run: Run,
): Promise<SplitProfile> {
  let whole = table;
  if (trainingSample) {
    const { columns } = await sampleEntities(rows, history.entity, trainingSample.evenRows.length);
    const typed = columns.map(({ cells, codes }, position) => {
      const { isShown, withheld } = table.columns[position].privacy ?? {};
      return { ...table.columns[position], cells, codes, privacy: { isShown, withheld } };
    });
    whole = await hide(new Table(typed, table.dialect) as TypedTable);
  }
  const { split, relations } = splitTable(table.dialect?.table?.name ?? name, whole, history, unique);
  const [parent, child] = relations;
  const rules = [...(declared.rules ?? []), ...given];
  const declarations = new Map([
    [parent.name, { rules: await concerning(parent.real.columns, rules), ignoreFacts: [...ignoreFacts] }],
    [child.name, { rules, ignoreFacts: [...ignoreFacts] }],
  ]);
  return { split, plan: await planDatabase(relations, { declarations, rules: [], keep: false, isSplit: true }, run) };
}
