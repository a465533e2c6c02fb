/** Draws people with all their rows from the private fit of a tree of tables. It reads no real row or code. */

import { indices, pushTo } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { takeCells } from "../../table/column.js";
import type { TypedColumn } from "../../table/typed.js";
import { foreignKeyColumn, keyColumn, rowsWithOwnKeys } from "./drawn-keys.js";
import type { FittedPrivateTable } from "./fit.js";
import { type FittedHistory, placeCode } from "./history.js";
import type { PrivateTable } from "./tree.js";
import type { Relatives } from "./variables.js";

const ROWS_PER_PAUSE = 10_000;

export interface DrawnPrivateTable {
  readonly source: PrivateTable;
  readonly columns: readonly TypedColumn[];
  /** Each row's row in the parent table. */
  readonly parentOf: Int32Array;
  /** The column that orders its histories. */
  readonly order?: string;
  readonly cap: number;
}

/** The rows that are to be drawn. Those of one parent stand together, in their order. */
interface Slots {
  readonly parentOf: Int32Array;
  readonly personOf: Int32Array;
  /** Each row's index among its parent's rows, and their number. */
  readonly indexOf: Int32Array;
  readonly lengthOf: Int32Array;
}

/** `counts` are the children that each parent wants. A person gets at most `cap` in all. */
function slotsOf(counts: ArrayLike<number>, personOf: ArrayLike<number>, cap: number): Slots {
  const [parents, indexOf, lengthOf]: number[][] = [[], [], []];
  let used = 0;
  for (let parent = 0; parent < counts.length; parent++) {
    if (personOf[parent] !== personOf[parent - 1]) used = 0;
    const length = Math.min(counts[parent], cap - used);
    used += length;
    for (let i = 0; i < length; i++) {
      parents.push(parent);
      indexOf.push(i);
      lengthOf.push(length);
    }
  }
  const parentOf = Int32Array.from(parents);
  return {
    parentOf,
    personOf: parentOf.map((parent) => personOf[parent]),
    indexOf: Int32Array.from(indexOf),
    lengthOf: Int32Array.from(lengthOf),
  };
}

/** Draws the first rows of all histories, then the second ones, and so on. Returns their times. */
async function drawHistories(
  { draw }: FittedPrivateTable,
  { place, time, drawLater }: FittedHistory,
  { indexOf, lengthOf }: Slots,
  relatives: Relatives,
  random: Random,
  run: Run,
): Promise<Float64Array> {
  const times = new Float64Array(indexOf.length);
  place.drawn = indexOf.map((index, row) => placeCode(index, lengthOf[row]));
  for (const variable of time ? [time.start, time.gap, time.period] : []) variable.drawn = new Int32Array(times.length);
  const byIndex = new Map<number, number[]>();
  for (const [row, index] of indexOf.entries()) pushTo(byIndex, index, row);
  for (const [index, rows] of byIndex) {
    await run.pause();
    (index === 0 ? draw : drawLater)(Uint32Array.from(rows), relatives, random);
    if (!time) continue;
    const step = index === 0 ? time.start : time.gap;
    const steps = step.numbersOf(
      Int32Array.from(rows, (row) => step.drawn[row]),
      random,
    );
    for (const [i, row] of rows.entries()) {
      times[row] = (index === 0 ? 0 : times[row - 1]) + steps[i];
      time.period.drawn[row] = time.timeline.periodOf(times[row]);
    }
  }
  for (const row of byIndex.get(0) ?? []) time?.timeline.shorten(times.subarray(row, row + lengthOf[row]), random);
  return times;
}

async function drawTable(
  fitted: FittedPrivateTable,
  slots: Slots,
  parent: readonly TypedColumn[],
  random: Random,
  run: Run,
): Promise<DrawnPrivateTable[]> {
  const { source, variables, history, counter } = fitted;
  const { owner, publicKeys, declaration } = source;
  const headings = source.table.columns;
  const count = slots.parentOf.length;
  for (const variable of [...variables, ...fitted.columns.values()]) variable.drawn = new Int32Array(count);
  const relatives = { parent: slots.parentOf, previous: new Int32Array(count).map((_, row) => row - 1) };
  const columns: TypedColumn[] = [];
  if (history) {
    const times = await drawHistories(fitted, history, slots, relatives, random, run);
    if (history.time) columns[history.time.position] = history.time.timeline.columnOf(times);
  } else {
    const rows = indices(count);
    for (let start = 0; start < count; start += ROWS_PER_PAUSE) {
      fitted.draw(rows.subarray(start, start + ROWS_PER_PAUSE), relatives, random);
      await run.pause();
    }
  }

  for (const [position, { domain, drawn }] of fitted.columns) columns[position] = domain.decode(drawn, random);
  if (counter) {
    const numbers = keyColumn(headings[counter.position], count, (row) => counter.start + slots.indexOf[row]);
    columns[counter.position] = { ...numbers, schema: { type: "integer", nulls: [] } };
  }
  const keys = publicKeys.map(({ parent: kept, ...key }, i) => {
    const { numbersOf, drawn } = fitted.references[i];
    const rows = numbersOf(drawn, random).map((row) => (row < kept.rowCount ? row : Number.NaN));
    return { ...key, above: kept.columns, parentOf: rows as ArrayLike<number> };
  });
  if (owner) keys.push({ ...owner, above: parent, parentOf: slots.parentOf });
  for (const { columns: own, above, parentColumns, parentOf } of keys)
    for (const [i, position] of own.entries())
      columns[position] = foreignKeyColumn(headings[position], above[parentColumns[i]], parentOf);

  const kept = rowsWithOwnKeys(
    columns,
    declaration,
    keys.flatMap((key) => key.columns),
  );
  const keep = (values: Int32Array): Int32Array => Int32Array.from(kept, (row) => values[row]);
  for (const variable of variables) variable.drawn = keep(variable.drawn);
  const own = columns.map((column) => ({ ...column, ...takeCells(column, kept) }));
  const order = history?.time && headings[history.time.position].name;
  const tables: DrawnPrivateTable[] = [
    { source, columns: own, parentOf: keep(slots.parentOf), order, cap: fitted.cap },
  ];
  for (const { count: children, fitted: child } of fitted.children) {
    const below = slotsOf(children.numbersOf(children.drawn, random), keep(slots.personOf), child.cap);
    tables.push(...(await drawTable(child, below, own, random, run)));
  }
  return tables;
}

/** The tables of so many people, parents first. */
export function drawTree(
  root: FittedPrivateTable,
  people: number,
  random: Random,
  run: Run,
): Promise<DrawnPrivateTable[]> {
  return drawTable(root, slotsOf(new Int32Array(people).fill(1), indices(people), 1), [], random, run);
}
