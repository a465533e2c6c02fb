/** Keeps generated rows apart in the columns that no two may share. */
import { indices } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { counted, quote, quoteAll } from "../../base/text.js";
import { evaluateTerms } from "../../expression/evaluate.js";
import { type Cell, cellAt, takeCells } from "../../table/column.js";
import { isNumeric, isTemporal } from "../../table/quantity.js";
import { groupTuples, keysOf } from "../keys.js";
import { DAY, dateWriter, fitNumberSpelling, numberWriter, quantitiesOf, resolutionOf } from "../quantities.js";
import type { TableRows } from "./rows.js";
import { bindTo, headingOf, isDrawn } from "./rules.js";
import type { RelationSpec } from "./spec.js";

const RANDOM_DONORS = 20;
const MOST_DONORS = 2000;
const MOST_ROUNDS = 200;

/** Whether a column's made-up values never repeat, in any chunk. */
export function isFresh({ columns, filled }: RelationSpec, position: number): boolean {
  const { type, unique } = columns[position].schema;
  return !filled.includes(position) && (type === "id" || unique === true);
}

/** The rows that repeat an earlier one. A row with a null repeats none. */
function findRepeats(
  rows: TableRows,
  set: readonly number[],
  among: readonly number[] = [...indices(rows.count)],
): number[] {
  const seen = new Set<string>();
  const keys = keysOf(
    set.map((position) => rows.columns[position]),
    set.map(() => false),
  );
  return among.filter((row) => keys[row] !== undefined && seen.size === seen.add(keys[row]).size);
}

function groupBy(rows: TableRows, positions: readonly number[]): Int32Array {
  return groupTuples([positions.map((position) => rows.columns[position])], rows.count).groupOf;
}

/** Moves each repeat to the nearest free number or date. It leaves the range of the others only where that is full. */
function stepApart(rows: TableRows, set: readonly number[], position: number, repeats: readonly number[]): void {
  const column = rows.columns[position];
  const values = quantitiesOf(column);
  const ascending = Float64Array.from(new Set(values.filter(Number.isFinite))).sort();
  const [low, high] = [ascending[0], ascending[ascending.length - 1]];
  const spelling = fitNumberSpelling(column);
  const isDate = isTemporal(column.schema.type);
  const write = isDate ? dateWriter(column.schema) : numberWriter(column.schema, spelling);
  const step = isDate ? resolutionOf(values) : 10 ** -spelling.decimals;
  const onlyLater = rows.spec.gaps.some((gap) => gap.column === position);
  const groupOf = groupBy(
    rows,
    set.filter((other) => other !== position),
  );
  const keyOf = (row: number, value: number): string => `${groupOf[row]} ${Math.round(value / step)}`;
  const taken = new Set(Array.from(values, (value, row) => keyOf(row, value)));
  const reached = new Map<string, number>();
  const moved = new Map<number, Cell>();
  for (const row of repeats.filter((each) => Math.abs(values[each] / step) < Number.MAX_SAFE_INTEGER / 2)) {
    const [start, key] = [values[row], keyOf(row, values[row])];
    for (let distance = reached.get(key) ?? 1; !moved.has(row); distance++) {
      const [later, earlier] = [start + distance * step, start - distance * step];
      const mayGoBack = !onlyLater && earlier >= low;
      const options = [...(later <= high || !mayGoBack ? [later] : []), ...(mayGoBack ? [earlier] : [])];
      const free = options.find((value) => !taken.has(keyOf(row, value)));
      if (free === undefined) continue;
      taken.add(keyOf(row, free));
      reached.set(key, distance);
      moved.set(row, write(column.schema.type === "time" ? free % DAY : free, cellAt(column, row)));
    }
  }
  rows.fill(position, (row) => moved.get(row) ?? cellAt(column, row));
}

/** Gives each repeat all the drawn cells of another row, so that they still belong together. */
function borrow(rows: TableRows, set: readonly number[], repeats: readonly number[], random: Random): void {
  const { spec } = rows;
  const isLent = (position: number): boolean =>
    position < spec.shown && !spec.filled.includes(position) && !isFresh(spec, position) && !rows.given.has(position);
  const groupOf = groupBy(
    rows,
    set.filter((position) => !isLent(position)),
  );
  const kindOf = groupBy(rows, set.filter(isLent));
  const taken = new Set(Array.from(groupOf, (group, row) => `${group} ${kindOf[row]}`));
  const ofEachKind = [...new Map(Array.from(kindOf, (kind, row) => [kind, row])).values()].slice(0, MOST_DONORS);
  const sources = indices(rows.count);
  for (const row of repeats) {
    const isFree = (donor: number): boolean => !taken.has(`${groupOf[row]} ${kindOf[donor]}`);
    const donors = Array.from({ length: RANDOM_DONORS }, () => random.below(rows.count));
    sources[row] = donors.find(isFree) ?? ofEachKind.find(isFree) ?? row;
    taken.add(`${groupOf[row]} ${kindOf[sources[row]]}`);
  }
  for (const [position, column] of rows.columns.entries()) {
    if (isLent(position)) rows.setCells(position, takeCells(column, sources));
  }
}

const openSets = ({ spec }: TableRows): number[][] =>
  spec.unique.filter((set) => !set.some((position) => isFresh(spec, position)));

/** Changes the drawn cells of rows that repeat another. Returns the columns that it moved apart from their rows. */
export function separateRepeats(rows: TableRows, random: Random): number[] {
  const { spec } = rows;
  const isOpen = (position: number): boolean =>
    !spec.filled.includes(position) &&
    !rows.given.has(position) &&
    spec.copies.every(({ column }) => column !== position);
  return openSets(rows).flatMap((set) => {
    const repeats = set.some(isOpen) ? findRepeats(rows, set) : [];
    if (repeats.length === 0) return [];
    const quantity = set.findLast((position) => {
      const { type } = spec.columns[position].schema;
      return isOpen(position) && isDrawn(spec, position) && (isNumeric(type) || isTemporal(type));
    });
    if (quantity === undefined) borrow(rows, set, repeats, random);
    else stepApart(rows, set, quantity, repeats);
    return quantity ?? [];
  });
}

/** Leaves out the rows that still repeat another. */
export function dropRepeats(rows: TableRows): void {
  for (const set of openSets(rows)) {
    const repeats = new Set(findRepeats(rows, set));
    if (repeats.size > 0) rows.keep(indices(rows.count).filter((row) => !repeats.has(row)));
  }
}

/** Sees to the partial keys of finished rows: a repeat takes the drawn cells of other rows until it is none. */
export async function separateWithin(rows: TableRows, random: Random, run: Run): Promise<void> {
  const { spec } = rows;
  if (!spec.partialKeys || rows.given.size > 0) return;
  const own = new Set([...spec.filled, ...spec.unique.flat()]);
  const lent = indices(spec.shown).filter((position) => !own.has(position) && !isFresh(spec, position));
  const drawn = rows.columns;
  const sources = indices(rows.count);
  const terms = [];
  for (const { where } of spec.partialKeys) terms.push((await bindTo(headingOf(spec), where)).term);
  for (let round = 0; ; round++) {
    const met = await evaluateTerms(terms, rows.table);
    // Those that have borrowed come last, so that they are the ones to try again.
    const order = [...indices(rows.count)].sort((a, b) => Number(sources[a] !== a) - Number(sources[b] !== b));
    const repeats = spec.partialKeys.map(({ columns }, i) =>
      findRepeats(
        rows,
        columns,
        order.filter((row) => met[i][row] === true),
      ),
    );
    const broken = repeats.findIndex(({ length }) => length > 0);
    if (broken < 0) return;
    if (round === MOST_ROUNDS) {
      const { columns, where } = spec.partialKeys[broken];
      return run.warn(
        `table ${quote(spec.name)} has ${counted(repeats[broken].length, "repeat")} of ` +
          `${quoteAll(columns.map((position) => spec.columns[position].name))} where ${quote(where, 200)}, which a unique ` +
          "index forbids; lower --scale, or drop that index from the target",
      );
    }
    for (const row of repeats.flat()) sources[row] = random.below(rows.count);
    for (const position of lent) rows.setCells(position, takeCells(drawn[position], sources));
    await run.pause();
  }
}
