/**
 * Measures a tree of tables with a person as the unit, parents first. A row is measured with its context: its parent's
 * codes and, in a history, those of the row before it. A parent's number of children is one of its variables.
 */

import { countCodes, sum } from "../../base/arrays.js";
import { invalidSchema } from "../../base/error.js";
import { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { quote } from "../../base/text.js";
import type { DeclaredColumn } from "../../schema/schema.js";
import type { ColumnType } from "../../table/column-schema.js";
import { namingOf } from "../../table/inference/id-names.js";
import { isQuantity } from "../../table/quantity.js";
import { findColumn } from "../../table/table.js";
import type { Accountant } from "../accountant.js";
import type { DomainBudget } from "../domains/measure.js";
import type { Noise } from "../noise.js";
import { chooseBounds, type RowBounds, sampleByPerson } from "./bounds.js";
import { type FittedHistory, fitPrivateHistories, type TableMeasurer } from "./history.js";
import { PrivateTimeline } from "./timeline.js";
import { type OwnerKey, type PrivateTable, positionsOf, tablesBelow } from "./tree.js";
import {
  type CodedVariable,
  type ContextVariable,
  fitInContext,
  type HiddenColumn,
  type HiddenNumbers,
  type MeasuredColumn,
  measureColumns,
  measureHidden,
  type RowDrawer,
} from "./variables.js";

/** Shares of ρ: of the whole for the bounds, and of a table's for each count of its rows. */
const SHARES = { bounds: 0.05, rows: 0.01 };
/** A table's budget ends up in about so many marginals for each column. */
const MARGINALS_PER_COLUMN = 4;
/** A flat guess at the numbers of children must not draw more rows than about this, whatever cap the user gives. */
const MOST_GUESSED_ROWS = 2e6;

export interface PeopleSettings {
  readonly accountant: Accountant;
  readonly noise: Noise;
  /** The noisy number of people. */
  readonly people: number;
  readonly maxRowsPerEntity?: number;
  readonly label?: { readonly table: string; readonly column: string };
  /** Whether the ledger and warnings name the tables. */
  readonly namesTables: boolean;
  readonly random: Random;
  readonly run: Run;
}

export interface FittedPrivateTable {
  readonly source: PrivateTable;
  readonly cap: number;
  /** The columns that are drawn as they are, by position. */
  readonly columns: ReadonlyMap<number, MeasuredColumn>;
  /** The column of its primary key that numbers a parent's rows. */
  readonly counter?: { readonly position: number; readonly start: number };
  /** For each public key, the row that it names. */
  readonly references: readonly HiddenColumn[];
  readonly children: readonly { readonly count: HiddenColumn; readonly fitted: FittedPrivateTable }[];
  /** All of the above. They are the context of its children. */
  readonly variables: readonly CodedVariable[];
  /** Draws the first rows of histories, or all rows of another table. */
  readonly draw: RowDrawer;
  readonly history?: FittedHistory;
}

/** The positions of the columns that are measured as they are, and what is declared of those. */
function ownColumns({ table, declaration, owner, publicKeys }: PrivateTable) {
  const linking = [...(owner?.columns ?? []), ...publicKeys.flatMap(({ columns }) => columns)];
  const primaryKey = positionsOf(table, declaration.primaryKey);
  const declared = new Map<string, DeclaredColumn>(declaration.columns);
  for (const [name, ...others] of declaration.unique ?? [])
    if (others.length === 0) declared.set(name, { unique: true, ...declared.get(name) });
  // Beside a foreign key, the rest of a primary key may be a date or a line number. Otherwise it is made up.
  const isLinked = primaryKey.some((position) => linking.includes(position));
  for (const name of isLinked ? [] : (declaration.primaryKey ?? [])) declared.set(name, { type: "id", nulls: [] });
  // An order such as `yearID` is a number, though its name is that of an id.
  const order = owner?.history?.order;
  if (order !== undefined && namingOf(order).mark && !/date|time/i.test(order) && !declared.get(order)?.format)
    declared.set(order, { type: "number", ...declared.get(order) });
  const positions = [...table.columns.keys()].filter((position) => !linking.includes(position));
  return { positions, declared, primaryKey, madeUp: isLinked ? [] : primaryKey };
}

/** About the number of a table's variables, by which the budget is shared out. */
function widthOf(source: PrivateTable): number {
  const { owner, publicKeys, children } = source;
  const { positions, primaryKey } = ownColumns(source);
  const values = positions.filter((position) => !primaryKey.includes(position)).length;
  return Math.max(1, values + publicKeys.length + children.length) * (owner?.history ? 2 : 1);
}

const typeOf = ({ domain }: MeasuredColumn): ColumnType => domain.decode(new Int32Array(), new Random()).schema.type;

/** The column that orders a history: the declared one, or else the first of dates. One that comes out empty orders none. */
function orderOf({ table, owner }: PrivateTable, columns: ReadonlyMap<number, MeasuredColumn>): number | undefined {
  const order = owner?.history?.order;
  if (order === undefined)
    return [...columns].find(([, column]) => typeOf(column).startsWith("date") && column.domain.bins > 0)?.[0];
  const position = findColumn(table.columnNames, order, "the history's order", "invalid_schema");
  const column = columns.get(position);
  if (column && column.domain.bins > 0) return position;
  if (column && (isQuantity(typeOf(column)) || (typeOf(column) === "category" && column.size === 1))) return undefined;
  throw invalidSchema(
    `column ${quote(order)} cannot order a history, since it ${column ? `is of type ${typeOf(column)}` : "names the entity"}; ` +
      'name a column of numbers, dates or times, or declare its "type" and "format" in a schema',
  );
}

/** The order of a history with its real times, unless it has none or its values are listed. */
function timedOrderOf(source: PrivateTable, columns: ReadonlyMap<number, MeasuredColumn>, random: Random) {
  const position = orderOf(source, columns);
  const domain = position === undefined ? undefined : columns.get(position)?.domain;
  if (position === undefined || !domain?.grid) return undefined;
  const [timeline, column] = [new PrivateTimeline(domain, domain.grid, random), source.table.columns[position]];
  return { position, name: column.name, timeline, times: timeline.timesOf(column) };
}

/** The column of a primary key that numbers each parent's rows: one of whole numbers that start at 0 or 1, unlike years. */
function counterOf({ table, declaration, owner }: PrivateTable, columns: ReadonlyMap<number, MeasuredColumn>) {
  const primaryKey = positionsOf(table, declaration.primaryKey);
  if (!owner?.columns.every((position) => primaryKey.includes(position))) return undefined;
  for (const position of primaryKey.toReversed()) {
    const column = columns.get(position);
    if (!column || typeOf(column) !== "integer" || declaration.columns?.get(table.columnNames[position])?.values)
      continue;
    const lowest = column.domain.decode(new Int32Array(100), new Random()).cells;
    const start = Math.min(...lowest.map((cell) => Number(cell ?? 1)));
    if (start === 0 || start === 1) return { position, start };
  }
}

class TreeFitter {
  readonly #bounds = new Map<PrivateTable, RowBounds>();
  /** The width of the tables that are still to be measured. */
  #widthLeft: number;

  constructor(
    root: PrivateTable,
    private readonly settings: PeopleSettings,
  ) {
    const { accountant, maxRowsPerEntity } = settings;
    const tables = tablesBelow(root);
    this.#widthLeft = sum(tables.map(widthOf));
    const rho = (SHARES.bounds * accountant.rhoLeft) / tables.length;
    const deviation = accountant.meter().deviation(accountant.rhoLeft / (MARGINALS_PER_COLUMN * this.#widthLeft));
    const visit = (source: PrivateTable, above: RowBounds): void => {
      const meter = accountant.meter(1, this.#nameOf(source));
      const own = source.owner?.isSingle === false;
      const wanted = { meter, rho, deviation, cap: maxRowsPerEntity };
      const bounds = own ? chooseBounds(source.personOf, root.table.rowCount, wanted) : above;
      this.#bounds.set(source, bounds);
      for (const child of source.children) visit(child, bounds);
    };
    visit(root, { cap: 1, counted: 1 });
  }

  #nameOf({ name }: PrivateTable): string | undefined {
    return this.settings.namesTables ? name : undefined;
  }

  #boundsOf(source: PrivateTable): RowBounds {
    return this.#bounds.get(source) as RowBounds;
  }

  /** Sets aside a table's share of what is left. Each of its `domains` gets an equal part, which `partFor` adds up. */
  #open(source: PrivateTable, domains: number) {
    const { accountant, noise, run } = this.settings;
    const share = widthOf(source) / this.#widthLeft;
    this.#widthLeft -= widthOf(source);
    const [rho, delta] = [share * accountant.rhoLeft, 0.999 * share * accountant.deltaLeft];
    const reserved = accountant.rhoLeft - rho;
    const table = this.#nameOf(source);
    const partFor = (count: number): Pick<DomainBudget, "rho" | "delta"> => ({
      rho: (0.9 * rho * count) / domains,
      delta: (delta * count) / domains,
    });
    const measurerFor = (label?: CodedVariable): TableMeasurer => ({
      sample(most, accepts) {
        const meter = accountant.meter(most, table);
        const sample = sampleByPerson(source.personOf, most, noise, accepts);
        const { counts, deviation } = meter.count("row count", [sample.length], SHARES.rows * rho);
        return { sample, meter, table, rows: Math.max(1, counts[0], deviation) };
      },
      hide: (numbers, rows) => measureHidden(numbers, rows.sample, { ...rows, ...partFor(1) }, run),
      fit: (own, context, { sample, meter }, relatives, part) =>
        fitInContext(
          own,
          context,
          { sample, relatives },
          { meter, rho: part * (accountant.rhoLeft - reserved), label, run },
        ),
    });
    return { partFor, measurerFor };
  }

  /** The numbers that stand for a table's keys: the row that each public key names, and the children in each table below. */
  #numbersOf({ table, publicKeys, children }: PrivateTable): Record<"references" | "counts", HiddenNumbers[]> {
    const most = Math.ceil(Math.max(4096, MOST_GUESSED_ROWS / this.settings.people));
    return {
      references: publicKeys.map(({ columns, parent, parentOf }) => ({
        name: table.columnNames[columns[0]],
        values: Float64Array.from(parentOf, (row) => (row < 0 ? Number.NaN : row)),
        range: [0, Math.max(0, parent.rowCount - 1)],
        isOptional: true,
        areNames: true,
      })),
      counts: children.map((child) => {
        const { parentOf, isSingle, isRequired = false } = child.owner as OwnerKey;
        return {
          name: `rows of ${child.name}`,
          values: countCodes(parentOf, table.rowCount),
          range: [Number(isRequired), isSingle ? 1 : Math.min(most, this.#boundsOf(child).cap)],
        };
      }),
    };
  }

  async fit(
    source: PrivateTable,
    parent?: { variables: readonly CodedVariable[]; counted: number },
  ): Promise<FittedPrivateTable> {
    const { label, random, run } = this.settings;
    const { table, owner } = source;
    const { cap, counted } = this.#boundsOf(source);
    const isHistory = owner?.history !== undefined && cap > 1;
    const { positions, declared, madeUp } = ownColumns(source);
    const numbers = this.#numbersOf(source);
    // A history's order has two more domains: that of its starts, and that of its gaps.
    const domains = positions.length + numbers.references.length + numbers.counts.length + (isHistory ? 2 : 0);
    const { partFor, measurerFor } = this.#open(source, domains);

    const all = measurerFor().sample(counted);
    const real = positions.map((position) => table.columns[position]);
    const measured = await measureColumns(real, declared, all.sample, { ...all, ...partFor(real.length) }, run);
    const columns = new Map(positions.map((position, i) => [position, measured[i]]));
    const measurer = measurerFor(
      label?.table === source.name ? columns.get(table.columnNames.indexOf(label.column)) : undefined,
    );
    const [references, counts]: HiddenColumn[][] = [[], []];
    for (const each of numbers.references) references.push(await measurer.hide(each, all));
    for (const each of numbers.counts) counts.push(await measurer.hide(each, all));

    const order = isHistory ? timedOrderOf(source, columns, random) : undefined;
    if (order) columns.delete(order.position);
    const counter = counterOf(source, columns);
    if (counter) columns.delete(counter.position);
    const values = [...columns].flatMap(([position, column]) => (madeUp.includes(position) ? [] : column));
    const variables = [...values, ...references, ...counts];
    const above = (parent?.variables ?? []).map((variable): ContextVariable => ({ variable, at: "parent" }));
    const parentOf = owner?.parentOf ?? new Int32Array();
    const bounds = [Math.min(counted, parent?.counted ?? 1), Math.max(1, counted - 1)] as const;
    const fitted = isHistory
      ? await fitPrivateHistories({ parentOf, variables, above, counted: bounds, order }, measurer)
      : { draw: await measurer.fit(variables, above, all, { parent: parentOf, previous: [] }, 1) };

    const children = [];
    for (const [i, child] of source.children.entries())
      children.push({ count: counts[i], fitted: await this.fit(child, { variables, counted }) });
    return { source, cap, columns, counter, references, children, variables, ...fitted };
  }
}

/** Spends all that is left of the budget. */
export function fitTree(root: PrivateTable, settings: PeopleSettings): Promise<FittedPrivateTable> {
  return new TreeFitter(root, settings).fit(root);
}
