/**
 * Measures a tree of tables with a person as the unit, parents first. A row is measured with its context: its parent's
 * codes and, in a history, those of the row before it. A parent's number of children is one of its variables.
 */

import { clamp, countCodes, indices, sum } from "../../base/arrays.js";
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
import { PERIODS, PrivateTimeline } from "./timeline.js";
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
  type Relatives,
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

export interface FittedHistory {
  /** Where a later row stands, and in which period the row before it lies. */
  readonly place: CodedVariable;
  readonly time?: {
    readonly position: number;
    readonly timeline: PrivateTimeline;
    readonly start: HiddenColumn;
    readonly gap: HiddenColumn;
    readonly period: CodedVariable;
  };
  readonly drawLater: RowDrawer;
}

export interface FittedPrivateTable {
  readonly source: PrivateTable;
  readonly cap: number;
  /** The columns that are drawn as they are, by position. */
  readonly columns: ReadonlyMap<number, MeasuredColumn>;
  /** The column of its primary key that numbers a parent's rows. */
  readonly counter?: number;
  /** For each public key, the row that it names. */
  readonly references: readonly HiddenColumn[];
  readonly children: readonly { readonly count: HiddenColumn; readonly fitted: FittedPrivateTable }[];
  /** All of the above. They are the context of its children. */
  readonly variables: readonly CodedVariable[];
  /** Draws the first rows of histories, or all rows of another table. */
  readonly draw: RowDrawer;
  readonly history?: FittedHistory;
}

/** 0 for a history's second row, 1 for those in the middle, and 2 for its last. */
export const placeCode = (index: number, length: number): number => (index === length - 1 ? 2 : Number(index > 1));

/** For each real row, the one before it in its history or -1, and its place. Rows without a time come last. */
function arrange({ parentOf }: OwnerKey, times?: Float64Array): { previous: Int32Array; places: Int32Array } {
  const timeOf = (row: number): number => (times && !Number.isNaN(times[row]) ? times[row] : Number.MAX_VALUE);
  const rows = indices(parentOf.length).sort((a, b) => parentOf[a] - parentOf[b] || timeOf(a) - timeOf(b) || a - b);
  const [previous, places] = [new Int32Array(rows.length), new Int32Array(rows.length)];
  for (let start = 0, end = 0; start < rows.length; start = end) {
    while (end < rows.length && parentOf[rows[end]] === parentOf[rows[start]]) end++;
    for (let i = start; i < end; i++) {
      previous[rows[i]] = i === start ? -1 : rows[i - 1];
      places[rows[i]] = placeCode(i - start, end - start);
    }
  }
  return { previous, places };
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
  return { positions, declared, primaryKey };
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

  /** At most `most` rows of each person among those that pass a test, with the meter that this bound calls for. */
  #survey(source: PrivateTable, most: number, rho: number, accepts?: (row: number) => boolean) {
    const { accountant, noise } = this.settings;
    const table = this.#nameOf(source);
    const meter = accountant.meter(most, table);
    const sample = sampleByPerson(source.personOf, most, noise, accepts);
    const { counts, deviation } = meter.count("row count", [sample.length], SHARES.rows * rho);
    return { sample, meter, table, rows: Math.max(1, counts[0], deviation) };
  }

  async fit(
    source: PrivateTable,
    parent?: { variables: readonly CodedVariable[]; counted: number },
  ): Promise<FittedPrivateTable> {
    const { accountant, people, label: named, random, run } = this.settings;
    const { table, owner } = source;
    const { cap, counted } = this.#boundsOf(source);
    const share = widthOf(source) / this.#widthLeft;
    this.#widthLeft -= widthOf(source);
    const [rho, delta] = [share * accountant.rhoLeft, 0.999 * share * accountant.deltaLeft];
    const reserved = accountant.rhoLeft - rho;

    const { positions, declared, primaryKey } = ownColumns(source);
    // A history's order has two more domains: that of its starts, and that of its gaps.
    const domains = positions.length + source.publicKeys.length + source.children.length + (owner?.history ? 2 : 0);
    const part = (count: number): Pick<DomainBudget, "rho" | "delta"> => ({
      rho: (0.9 * rho * count) / domains,
      delta: (delta * count) / domains,
    });
    const all = this.#survey(source, counted, rho);
    const hide = (numbers: HiddenNumbers, { sample, ...budget } = all): Promise<HiddenColumn> =>
      measureHidden(numbers, sample, { ...budget, ...part(1) }, run);

    const real = positions.map((position) => table.columns[position]);
    const measured = await measureColumns(real, declared, all.sample, { ...all, ...part(real.length) }, run);
    const columns = new Map(positions.map((position, i) => [position, measured[i]]));
    const references: HiddenColumn[] = [];
    for (const { columns: key, parent: kept, parentOf } of source.publicKeys) {
      const values = Float64Array.from(parentOf, (row) => (row < 0 ? Number.NaN : row));
      const range = [0, Math.max(0, kept.rowCount - 1)] as const;
      references.push(await hide({ name: table.columnNames[key[0]], values, range, isOptional: true, areNames: true }));
    }
    const counts: HiddenColumn[] = [];
    for (const child of source.children) {
      const { parentOf, isSingle, isRequired } = child.owner as OwnerKey;
      const most = Math.min(
        isSingle ? 1 : this.#boundsOf(child).cap,
        Math.ceil(Math.max(4096, MOST_GUESSED_ROWS / people)),
      );
      const values = countCodes(parentOf, table.rowCount);
      counts.push(await hide({ name: `rows of ${child.name}`, values, range: [Number(isRequired ?? 0), most] }));
    }

    const label = named?.table === source.name ? columns.get(table.columnNames.indexOf(named.column)) : undefined;
    const isHistory = owner?.history !== undefined && cap > 1;
    const order = isHistory ? orderOf(source, columns) : undefined;
    const ordering = order === undefined ? undefined : columns.get(order)?.domain;
    const timeline =
      ordering?.grid && ordering.bins > 0 ? new PrivateTimeline(ordering, ordering.grid, random) : undefined;
    if (timeline) columns.delete(order as number);
    const isCounter = (position: number): boolean =>
      columns.has(position) && typeOf(columns.get(position) as MeasuredColumn) === "integer";
    const counter = owner?.columns.every((position) => primaryKey.includes(position))
      ? primaryKey.findLast(isCounter)
      : undefined;
    if (counter !== undefined) columns.delete(counter);
    const isMadeUp = (position: number): boolean =>
      primaryKey.includes(position) && declared.get(table.columnNames[position])?.type === "id";
    const values = [...columns].flatMap(([position, column]) => (isMadeUp(position) ? [] : column));
    const variables = [...values, ...references, ...counts];
    const above = (parent?.variables ?? []).map((variable): ContextVariable => ({ variable, at: "parent" }));
    const fit = (
      own: CodedVariable[],
      context: ContextVariable[],
      { sample, meter }: typeof all,
      relatives: Relatives,
      part = 1,
    ) =>
      fitInContext(
        own,
        context,
        { sample, relatives },
        { meter, rho: part * (accountant.rhoLeft - reserved), label, run },
      );

    let [draw, history]: [RowDrawer?, FittedHistory?] = [];
    if (isHistory && parent) {
      const times = timeline?.timesOf(table.columns[order as number]);
      const { previous, places } = arrange(owner, times);
      const relatives = { parent: owner.parentOf, previous };
      const firsts = this.#survey(source, Math.min(counted, parent.counted), rho, (row) => previous[row] < 0);
      const later = this.#survey(source, Math.max(1, counted - 1), rho, (row) => previous[row] >= 0);
      const known = (size: number, real: Int32Array): CodedVariable => ({
        size,
        isOrdered: true,
        real,
        drawn: new Int32Array(),
      });
      let time: FittedHistory["time"];
      if (timeline && times) {
        const [name, range] = [table.columnNames[order as number], [0, timeline.span] as const];
        const gaps = times.map((own, row) => own - times[previous[row]]);
        time = {
          position: order as number,
          timeline,
          start: await hide({ name: `first ${name}`, values: times, range }, firsts),
          gap: await hide({ name: `gap in ${name}`, values: gaps, range }, later),
          period: known(
            PERIODS,
            Int32Array.from(times, (own) => timeline.periodOf(own)),
          ),
        };
      }
      const place = known(3, places);
      const before = [...variables, ...(time ? [time.period] : [])].map(
        (variable): ContextVariable => ({ variable, at: "previous" }),
      );
      const firstShare = clamp(firsts.rows / (firsts.rows + later.rows), 0.25, 0.75);
      draw = await fit([...variables, ...(time ? [time.start] : [])], above, firsts, relatives, firstShare);
      const context = [...above, ...before, { variable: place, at: "row" } as const];
      history = {
        place,
        time,
        drawLater: await fit([...variables, ...(time ? [time.gap] : [])], context, later, relatives),
      };
    } else draw = await fit(variables, above, all, { parent: owner?.parentOf ?? [], previous: [] });

    const children = [];
    for (const [i, child] of source.children.entries())
      children.push({ count: counts[i], fitted: await this.fit(child, { variables, counted }) });
    return { source, cap, columns, counter, references, children, variables, draw, history };
  }
}

/** Spends all that is left of the budget. */
export function fitTree(root: PrivateTable, settings: PeopleSettings): Promise<FittedPrivateTable> {
  return new TreeFitter(root, settings).fit(root);
}
