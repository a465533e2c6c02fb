/** Keys of several columns. */
import { sum } from "../../base/arrays.js";
import { areSame } from "./names.js";
import { type ColumnProfile, type TableProfile, tuplesOf } from "./profile.js";

/** A key is looked for among the foreign keys and this many leading columns. */
const LEADING_COLUMNS = 4;
const MOST_REFERRING = 5;
/** A column that is no key by its name completes one only if chance would have repeated this many pairs. */
const EXPECTED_REPEATS = 10;
const POSITION = /^(?:line|item|seq|sequence|position|pos|index|idx|step|version|revision)$/;

function areUnique(columns: readonly ColumnProfile[]): boolean {
  const { rowCount } = columns[0].table;
  if (columns.reduce((product, { counts }) => product * counts.size, 1) < rowCount) return false;
  return new Set(tuplesOf(columns)).size === rowCount;
}

function expectedRepeats(columns: readonly ColumnProfile[]): number {
  const { rowCount } = columns[0].table;
  const pairs = (count: number): number => (count * (count - 1)) / 2;
  const alike = columns.map(({ counts }) => sum([...counts.values()].map(pairs)));
  return alike.reduce((expected, own) => (expected * own) / pairs(rowCount), pairs(rowCount));
}

function subsets<T>(items: readonly T[], size: number): T[][] {
  if (size === 0) return [[]];
  return items.flatMap((item, i) => subsets(items.slice(i + 1), size - 1).map((rest) => [item, ...rest]));
}

/** Foreign keys that are unique together, or with a column such as a line number. */
export function findCompositeKey(
  table: TableProfile,
  referring: readonly ColumnProfile[],
): ColumnProfile[] | undefined {
  const isFull = ({ nulls, kind }: ColumnProfile): boolean => nulls === 0 && kind !== "other";
  const keys = referring.filter(isFull).slice(0, MOST_REFERRING);
  const others = table.columns.filter((column) => isFull(column) && !referring.includes(column));
  const numbering = others.filter(
    ({ kind, name, low }) =>
      kind === "whole" && low >= 0 && (name.marker !== undefined || POSITION.test(name.subject.at(-1) ?? "")),
  );
  const leading = others.filter((column) => column.position < LEADING_COLUMNS && !numbering.includes(column));
  const extended = (size: number, extras: readonly ColumnProfile[]): ColumnProfile[][] =>
    subsets(keys, size).flatMap((some) => extras.map((extra) => [...some, extra]));
  const isSignificant = (columns: readonly ColumnProfile[]): boolean => expectedRepeats(columns) >= EXPECTED_REPEATS;
  const lineNumbers = numbering.filter(({ low }) => low <= 1);
  const proposals = [
    ...extended(1, lineNumbers).filter(([key]) => key.counts.size < table.rowCount),
    ...subsets(keys, 2),
    ...extended(1, numbering).filter(isSignificant),
    ...subsets(keys, 3),
    ...extended(2, lineNumbers),
    ...extended(1, leading).filter(isSignificant),
    ...extended(2, leading).filter(isSignificant),
  ];
  return proposals.find(areUnique)?.sort((a, b) => a.position - b.position);
}

/** The columns of a table that are named like those of a composite key, if they hold its values. */
export function findCompositeReference(
  table: TableProfile,
  key: readonly ColumnProfile[],
): ColumnProfile[] | undefined {
  const areAlike = (a: ColumnProfile, b: ColumnProfile): boolean =>
    a.kind === b.kind && a.name.marker === b.name.marker && areSame(a.name.subject, b.name.subject);
  const columns = key.flatMap((part) => table.columns.find((column) => areAlike(column, part)) ?? []);
  if (new Set(columns).size < key.length) return undefined;
  const known = new Set(tuplesOf(key));
  const tuples = tuplesOf(columns).filter((tuple) => tuple !== undefined);
  const share = tuples.filter((tuple) => known.has(tuple)).length / tuples.length;
  // Where nearly every combination is a key, any row would match.
  const chance = known.size / key.reduce((product, { counts }) => product * counts.size, 1);
  return share >= 0.9 && (chance < 0.7 || share === 1) ? columns : undefined;
}
