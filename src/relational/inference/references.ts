/** Weighs the evidence that a column refers to a key. Names propose, and the vaguer they are, the more values must show. */
import { firstAbove, mean, sum } from "../../base/arrays.js";
import { isSignificant } from "../../constraints/evidence.js";
import { totalCount } from "../../table/column.js";
import { depthsOf } from "../order.js";
import {
  abbreviates,
  areSame,
  countsOrNumbers,
  endsWith,
  isAgent,
  isCount,
  isNamedId,
  isRole,
  mayMeasure,
  startsWith,
  suitsRole,
} from "./names.js";
import { type ColumnProfile, isOwnKey, isUnique, tuplesOf } from "./profile.js";

export interface Reference {
  readonly column: ColumnProfile;
  readonly key: ColumnProfile;
  /** Higher is likelier. */
  readonly score: number;
}

/** How a column's name points at a key: `customer_id`; the key's own name; `billing_customer_id`; `cust_id`; `buyer_id`. */
const [NAMES_TABLE, NAMES_KEY, QUALIFIED, SHORTENED, ROLE, UNNAMED] = [50, 40, 30, 20, 10, 0];
/** The density of keys beside a number is measured this far to either side. */
const NEIGHBOURS = 6;
/** Whole numbers that nothing else links to a key must have this many different values, and span it. */
const MANY_VALUES = 10;

function nameScore(column: ColumnProfile, key: ColumnProfile): number {
  const { subject, marker } = column.name;
  const { words } = key.table;
  const isSelf = column.table === key.table;
  if (isCount(column.name) && column.kind === "whole") return UNNAMED;
  if (!isSelf && areSame(subject, words)) return NAMES_TABLE;
  const isDistinctive = key.name.subject.length > 0 && key.name.subject.join("") !== "name";
  if (!isSelf && isDistinctive && areSame(subject, key.name.subject) && marker === key.name.marker) return NAMES_KEY;
  if (endsWith(subject, words) && !subject.includes("per")) return QUALIFIED + Math.min(words.length, 4);
  if (marker !== undefined && isDistinctive && endsWith(subject, key.name.subject)) return QUALIFIED;
  if (marker !== undefined && !isSelf) {
    // `status_id` in `orders` means `order_statuses` rather than `payment_statuses`.
    if (endsWith(words, subject)) return SHORTENED + (startsWith(words, column.table.words) ? 4 : 2);
    if (abbreviates(subject.at(-1) ?? "", words) || startsWith(subject, words)) return SHORTENED;
  }
  const suitability = suitsRole(column.name, words, isSelf);
  if (suitability > 0) return ROLE + 2 * suitability;
  const isAkin = subject.some((word) => word.length > 3 && words.length === 1 && abbreviates(word, words));
  return isAkin && !isSelf && (marker !== undefined || isRole(column.name)) ? ROLE : UNNAMED;
}

interface Overlap {
  /** How many sampled values are keys. */
  readonly found: number;
  /** The share of the different values that are keys, and the share of the rows. */
  readonly values: number;
  readonly rows: number;
}

function overlapOf({ sample, counts }: ColumnProfile, key: ColumnProfile): Overlap {
  const found = sample.filter((value) => key.counts.has(value));
  // Unless they are keys, 0 and -1 stand for "none".
  const all = sample.filter((value) => (value !== "0" && value !== "-1") || key.counts.has(value));
  const rowsOf = (values: readonly string[]): number => sum(values.map((value) => counts.get(value) ?? 0));
  const rows = rowsOf(found) / Math.max(rowsOf(all), 1);
  return { found: found.length, values: found.length / Math.max(all.length, 1), rows };
}

/** Whether some cells list several keys, which makes the column no foreign key even if most hold just one. */
function holdsLists({ sample }: ColumnProfile, key: ColumnProfile): boolean {
  return sample.some((value) => {
    const items = key.counts.has(value) ? [] : value.split(/\s*[,;|]\s*/);
    return items.length > 1 && items.every((item) => key.counts.has(item));
  });
}

/** How many of a key's whole numbers lie within a column's range. */
function keysWithin({ low, high }: Pick<ColumnProfile, "low" | "high">, { ascending }: ColumnProfile): number {
  const upTo = (value: number): number =>
    value >= ascending[ascending.length - 1] ? ascending.length : firstAbove(ascending, value);
  return upTo(high) - upTo(low - 1);
}

/**
 * The probability that a number like those of a column is a key by chance: the density of keys in its range or, since
 * a skewed count has most of its values at one end, beside its values.
 */
function chanceOfMatch(column: ColumnProfile, key: ColumnProfile): number {
  const inRange = keysWithin(column, key) / (column.high - column.low + 1);
  const beside = column.sample.map((value) => {
    const near = keysWithin({ low: Number(value) - NEIGHBOURS, high: Number(value) + NEIGHBOURS }, key);
    return (near - Number(key.counts.has(value))) / (2 * NEIGHBOURS);
  });
  return key.isWhole ? Math.max(inRange, mean(beside)) : 1;
}

/**
 * Whether so many values would hardly be keys by chance, in any of some `candidates` pairs of a column and a key. Any
 * small number is among the ids 1, 2, 3 and so on.
 */
function isBeyondChance(column: ColumnProfile, key: ColumnProfile, overlap: Overlap, candidates: number): boolean {
  const { found, values } = overlap;
  if (column.kind !== "whole") return found > 1 && column.sample.some((value) => value.length > 1);
  const chance = chanceOfMatch(column, key);
  // Round amounts are among keys that count in tens.
  const isRound = column.sample.every((value) => /[05]$/.test(value));
  const byChance = found * Math.log(values / chance);
  if (!isRound && chance < values / 2 && isSignificant({ byChance }, candidates)) return true;
  // Keys that start far from zero, as 10248 to 11077, are as good evidence as sparse ones.
  return (
    values === 1 && found >= MANY_VALUES && key.low > 5000 && key.low > 2 * (key.high - key.low) && spans(column, key)
  );
}

/**
 * Whether whole numbers spread over a key's as references do, where a year or a count fills one corner. They reach
 * across the share `least` of the keys, or are too few to have been expected to.
 */
function spreadsOver(column: ColumnProfile, key: ColumnProfile, least: number): boolean {
  const share = keysWithin(column, key) / key.counts.size;
  const rows = totalCount(column.counts);
  // The distribution function of the range of uniform draws.
  const asNarrow = rows * share ** (rows - 1) - (rows - 1) * share ** rows;
  return share >= least || (column.counts.size > 1 && asNarrow >= 0.05);
}

/** The share of a key's range that whole numbers must reach across, which is less the surer their name is. */
function leastSpread({ name }: ColumnProfile, key: ColumnProfile, named: number): number {
  const isId = isNamedId(name) || (name.marker !== undefined && name.marker === key.name.marker);
  if (named >= QUALIFIED) return isId ? 0 : 0.5;
  // `order_status_id` is about something else that orders have.
  if (named >= SHORTENED) return isId && !startsWith(name.subject, key.table.words) ? 0.1 : 0.5;
  return named > ROLE && (isId || !mayMeasure(name)) ? 0 : 0.5;
}

function spans(column: ColumnProfile, key: ColumnProfile): boolean {
  return column.high - column.low >= 0.9 * (key.high - key.low);
}

/**
 * Whether a column, read as a reference to its own table's key, has no loops and is no mere copy of the key. Small
 * numbers tend to form a forest by chance, so its roots must be null unless the column is named for a role.
 */
function mayBeHierarchy(column: ColumnProfile, key: ColumnProfile): boolean {
  if (column.nulls === 0 && column.kind === "whole" && suitsRole(column.name, key.table.words, true) === 0)
    return false;
  const [values, keys] = [tuplesOf([column]), tuplesOf([key])];
  if (values.filter((value, row) => value === keys[row]).length > (keys.length - column.nulls) * 0.9) return false;
  const rows = new Map(keys.map((value, row) => [value, row]));
  const parentOf = Int32Array.from(values, (value, row) => (rows.get(value) === row ? -1 : (rows.get(value) ?? -1)));
  const depths = depthsOf(parentOf);
  return parentOf.every((parent, row) => parent < 0 || depths[row] === depths[parent] + 1);
}

function areValuesEnough(
  column: ColumnProfile,
  key: ColumnProfile,
  named: number,
  overlap: Overlap,
  candidates: number,
): boolean {
  const { values, rows, found } = overlap;
  if (found === 0) return false;
  const isTelling = !key.isWhole || spreadsOver(column, key, leastSpread(column, key, named));
  if (!isTelling && !isBeyondChance(column, key, overlap, candidates)) return false;
  const share = Math.max(values, rows);
  const { marker } = column.name;
  const isMarked = marker !== undefined && !countsOrNumbers(column.name);
  if (named >= NAMES_KEY) {
    const isSure = (isMarked || (marker !== undefined && marker === key.name.marker)) && isOwnKey(key);
    if (isSure || (isMarked && named === NAMES_TABLE)) return share >= 0.1;
    return share >= (column.kind === "whole" ? 0.8 : 0.5);
  }
  if (named >= SHORTENED) return share >= (isMarked ? 0.5 : 0.9);
  if (named >= ROLE) return share >= 0.8;
  // Nothing but the values speaks for this key.
  if (key.position > 0 && key.name.marker === undefined) return false;
  if (values >= 0.7 && rows >= 0.8 && isBeyondChance(column, key, overlap, candidates)) return true;
  const mayRefer =
    column.kind === "whole" && ((isMarked && isAgent(column.name)) || isRole(column.name)) && !isOwnKey(column);
  const repeats = column.counts.size < column.table.rowCount - column.nulls;
  return mayRefer && repeats && values === 1 && found >= MANY_VALUES && spans(column, key);
}

/** Whether another column says row by row which table is meant, as `item_type` does for `item_id`. */
function isPolymorphic({ name, table }: ColumnProfile): boolean {
  const isSwitch = (other: ColumnProfile): boolean =>
    other.kind === "text" && other.counts.size > 1 && areSame(other.name.subject, [...name.subject, "type"]);
  return table.columns.some(isSwitch);
}

/** Of two tables that share their key, the parent is the one it is named for, or else the larger. */
function mayBeChild(column: ColumnProfile, key: ColumnProfile, named: number): boolean {
  if (named === NAMES_TABLE || !isUnique(column) || column.table === key.table) return true;
  const claim = (side: ColumnProfile): number => Number(isOwnKey(side) && side.name.subject.length > 0);
  if (isOwnKey(column) && column.kind === "whole" && named !== NAMES_KEY) return false;
  if (named > UNNAMED && named !== NAMES_KEY) return true;
  const [child, parent] = [column.table, key.table];
  const lead =
    claim(key) - claim(column) ||
    parent.rowCount - child.rowCount ||
    Number(column.position > 0) - Number(key.position > 0) ||
    child.words.length - parent.words.length ||
    parent.columns.length - child.columns.length;
  return lead === 0 ? parent.name < child.name : lead > 0;
}

/** Undefined if the column does not refer to the key. `candidates` counts all such pairs that are tried. */
export function weighReference(column: ColumnProfile, key: ColumnProfile, candidates: number): Reference | undefined {
  if (column === key || column.kind === "other") return undefined;
  const named = nameScore(column, key);
  if (!mayBeChild(column, key, named) || (named < SHORTENED && isPolymorphic(column))) return undefined;
  if (column.kind === "empty") {
    return named >= QUALIFIED && column.name.marker && isOwnKey(key) ? { column, key, score: named } : undefined;
  }
  if (column.kind !== key.kind && !(column.kind === "whole" && key.kind === "text" && named >= NAMES_KEY))
    return undefined;
  if (!isUnique(key) && named < NAMES_KEY) return undefined;
  const overlap = overlapOf(column, key);
  if (!areValuesEnough(column, key, named, overlap, candidates) || holdsLists(column, key)) return undefined;
  if (column.table === key.table && !mayBeHierarchy(column, key)) return undefined;
  const coverage = Math.min(1, (overlap.values * column.counts.size) / key.counts.size);
  const claim = isOwnKey(key) ? 1 : 0;
  return { column, key, score: named + overlap.values + (claim + coverage) / 4 + (isUnique(key) ? 0 : -1) };
}
