/** The categories and extremes that few people have: listing them, and hiding them before training. */

import { addCount, rowsWhere } from "../base/arrays.js";
import { invalidOption } from "../base/error.js";
import { counted, quote } from "../base/text.js";
import { type Cell, commonestFirst, replaceCells } from "../table/column.js";
import type { ColumnSchema } from "../table/column-schema.js";
import { namesSecret } from "../table/inference/column-name.js";
import { withCategories } from "../table/origin.js";
import { peopleCounter } from "../table/privacy.js";
import { isQuantity, quantityReader } from "../table/quantity.js";
import { nullTest } from "../table/spelling.js";
import { presentCounts, type TypedColumn } from "../table/typed.js";
import { mentionIn } from "./mentions.js";
import { parseNested } from "./nested.js";
import { DEFAULT_MIN_COUNT } from "./sensitive.js";

/** What a column shows of fewer than five people, and what `hideRare` has hidden of it. */
export interface RareValues {
  /** In a database. */
  table?: string;
  column: string;
  /** How many of its categories are rare. */
  categories?: number;
  /** Some of those, the rarest first. */
  examples?: Cell[];
  /** Its lowest or highest value, where that lies far from those of all but a few people. */
  extremes?: Cell[];
  /** How many of its different values, or of the keys in its JSON, are hidden. */
  hidden?: number;
}

const OTHER = "Other";
const MOST_EXAMPLES = 5;
/** An extreme is listed if it stretches the range of the other people's values by this share. */
const LONE_STRETCH = 0.25;
/** A column of so few numbers may be modelled as a set of codes, each of which the model then holds. */
const FEW_NUMBERS = 100;

/** Distinct cells, each with its people. */
type Shares = readonly (readonly [Cell, number])[];

function sharesOf(column: TypedColumn): Shares {
  const peopleWith = peopleCounter(column);
  return presentCounts(column).map(([cell, rows]) => [cell, peopleWith(cell, rows)]);
}

/** The lowest value (`sign` −1) or the highest (1), and the furthest that `least` people reach. */
interface End {
  readonly extreme: Cell;
  readonly shared: Cell;
}

/** Takes the furthest cell of each person. Undefined if there are fewer than `least` people. */
function endOf(furthest: Shares, outwards: Float64Array, least: number): End | undefined {
  const inwards = rowsWhere(outwards.length, (i) => !Number.isNaN(outwards[i])).sort(
    (a, b) => outwards[b] - outwards[a] || a - b,
  );
  let people = 0;
  for (const i of inwards) {
    const [cell, count] = furthest[i];
    people += count;
    if (people >= least) return { extreme: furthest[inwards[0]][0], shared: cell };
  }
  return undefined;
}

/** Both ends of some values, of which each person has one. */
function plainEnds(shares: Shares, schema: ColumnSchema, least: number): (End | undefined)[] {
  const read = quantityReader(schema);
  const values = Float64Array.from(shares, ([cell]) => read(cell));
  return [-1, 1].map((sign) =>
    endOf(
      shares,
      values.map((value) => sign * value),
      least,
    ),
  );
}

/** A person with many rows counts once, by the furthest of them. */
function endsOf(column: TypedColumn, least: number): (End | undefined)[] {
  const { schema, privacy } = column;
  if (!privacy?.holders) return plainEnds(presentCounts(column), schema, least);
  const { cells, codes, personOf, size } = privacy.holders;
  const values = Float64Array.from(cells, quantityReader(schema));
  return [-1, 1].map((sign) => {
    const furthest = new Int32Array(size).fill(-1);
    for (let row = 0; row < codes.length; row++) {
      const [code, known] = [codes[row], furthest[personOf[row]]];
      if (!Number.isNaN(values[code]) && (known < 0 || sign * values[code] > sign * values[known]))
        furthest[personOf[row]] = code;
    }
    const people = new Map<number, number>();
    for (const code of furthest) if (code >= 0) addCount(people, code);
    const shares = [...people].map(([code, count]) => [cells[code], count] as const);
    return endOf(
      shares,
      Float64Array.from(people.keys(), (code) => sign * values[code]),
      least,
    );
  });
}

/** The lowest and the highest value that five people reach, if there are so many. */
export function sharedEnds(column: TypedColumn): (Cell | undefined)[] {
  return endsOf(column, DEFAULT_MIN_COUNT).map((end) => end?.shared);
}

function loneExtremes([low, high]: readonly (End | undefined)[], schema: ColumnSchema): Cell[] {
  if (!low || !high) return [];
  const read = quantityReader(schema);
  const range = read(high.shared) - read(low.shared);
  const isLone = ({ extreme, shared }: End): boolean => Math.abs(read(extreme) - read(shared)) > LONE_STRETCH * range;
  return range < 0 ? [] : [low, high].filter(isLone).map(({ extreme }) => extreme);
}

type Heading = Pick<TypedColumn, "name" | "schema">;

function listing(
  { name, schema }: Heading,
  shares: () => Shares,
  ends: () => (End | undefined)[],
): Partial<RareValues> {
  const isShowable = (cell: Cell): boolean => !namesSecret(name) && !mentionIn(cell);
  if (isQuantity(schema.type)) {
    const extremes = loneExtremes(ends(), schema).filter(isShowable);
    return extremes.length > 0 ? { extremes } : {};
  }
  if (schema.type !== "category" && schema.type !== "boolean") return {};
  const rare = shares().filter(([cell, people]) => people < DEFAULT_MIN_COUNT && cell !== OTHER);
  const examples = commonestFirst(new Map(rare))
    .reverse()
    .map(([cell]) => cell);
  return rare.length > 0
    ? { categories: rare.length, examples: examples.filter(isShowable).slice(0, MOST_EXAMPLES) }
    : {};
}

const entryOf = (column: string, found: Partial<RareValues>): RareValues[] =>
  Object.keys(found).length > 0 ? [{ column, ...found }] : [];

/** What a model of a real column would hold of few people, if anything. */
export function findRare(column: TypedColumn): RareValues[] {
  const { hidden, substitutes } = column.privacy ?? {};
  const found = listing(
    column,
    () => sharesOf(column),
    () => (substitutes ? [] : endsOf(column, DEFAULT_MIN_COUNT)),
  );
  return entryOf(column.name, { ...found, ...(hidden && { hidden }) });
}

/** The same from a model's own values and their rows, since a model does not know the people. */
export function findRareInModel(column: Heading, shares: Shares): RareValues[] {
  const isNull = nullTest(column.schema);
  const present = shares.filter(([cell]) => !isNull(cell));
  return entryOf(
    column.name,
    listing(
      column,
      () => present,
      () => plainEnds(present, column.schema, DEFAULT_MIN_COUNT),
    ),
  );
}

export interface Hiding {
  /** The fewest people who must have a value. */
  readonly least: number;
  /** Whether a rule, a check or its type may rule out a value that the column never had. */
  readonly isConstrained: boolean;
  /** Names the table in messages. */
  readonly owner: string;
}

/** What takes the place of a rare value that cannot be `Other`: the commonest value, or else a null that the column has. */
function commonCell(column: TypedColumn, shares: Shares, { least, owner }: Hiding): Cell {
  const [commonest] = commonestFirst(new Map(shares));
  if (commonest[1] >= least) return commonest[0];
  const isNull = nullTest(column.schema);
  const missing = column.codes.find((code) => isNull(column.cells[code]));
  if (missing !== undefined) return column.cells[missing];
  throw invalidOption(
    `--hide-rare ${least} leaves nothing of column ${quote(column.name)}${owner}, since no value of it has ` +
      `${counted(least, "person", "people")}; lower the number, or declare the column as "text" or "ignore" in a schema`,
  );
}

const withHidden = (column: TypedColumn, hidden: number): TypedColumn =>
  hidden > 0 ? { ...column, privacy: { ...column.privacy, hidden } } : column;

/** Whether the word `Other` fits among a column's values, in its file and in its database. */
function mayHoldOther({ schema, origin, storage }: TypedColumn, shares: Shares): boolean {
  const isText =
    (origin?.kind ?? "text") === "text" &&
    (origin?.sqlType ?? "VARCHAR") === "VARCHAR" &&
    storage !== "bigint" &&
    storage !== "date";
  const areWords = shares.every(([cell]) => typeof cell === "string" && !parseNested(cell));
  return schema.type === "category" && isText && areWords && (schema.maxLength ?? OTHER.length) >= OTHER.length;
}

export function hideCategories(column: TypedColumn, hiding: Hiding): TypedColumn {
  const shares = sharesOf(column);
  const rare = new Set(shares.flatMap(([cell, people]) => (people < hiding.least ? [cell] : [])));
  if (rare.size === 0) return column;
  const substitute = !hiding.isConstrained && mayHoldOther(column, shares) ? OTHER : commonCell(column, shares, hiding);
  const hide = (cell: Cell): Cell => (rare.has(cell) ? substitute : cell);
  const holders = column.privacy?.holders;
  const privacy = { ...column.privacy, holders: holders && { ...holders, ...replaceCells(holders, hide) } };
  return withHidden({ ...column, ...replaceCells(column, hide), privacy }, rare.size);
}

/**
 * The cells stay as they are, so that the facts among columns are still found. The codecs see substitutes: a cap for an
 * extreme, and among few numbers the nearest common one for a rare one.
 */
function hideQuantities(column: TypedColumn, hiding: Hiding): TypedColumn {
  const [shares, read] = [sharesOf(column), quantityReader(column.schema)];
  const [low, high] = endsOf(column, hiding.least);
  const common = shares
    .filter(([cell, people]) => people >= hiding.least && !Number.isNaN(read(cell)))
    .map(([cell]) => cell);
  const areCodes = shares.length <= FEW_NUMBERS && 2 * common.length >= shares.length;
  const fallback = low && high ? low.shared : shares.length > 0 ? commonCell(column, shares, hiding) : null;
  const [least, most] = [read(low?.shared ?? null), read(high?.shared ?? null)];
  const substituteFor = (cell: Cell, people: number): Cell => {
    const value = read(cell);
    if (people >= hiding.least) return cell;
    // A word among numbers is learned only from five people on.
    if (Number.isNaN(value)) return people < DEFAULT_MIN_COUNT ? cell : fallback;
    if (areCodes) return common.reduce((a, b) => (Math.abs(read(b) - value) < Math.abs(read(a) - value) ? b : a));
    if (!high || value < least || least > most) return fallback;
    return value > most ? high.shared : cell;
  };
  const changes = shares.map(([cell, people]) => [cell, substituteFor(cell, people)] as const);
  const substitutes = new Map(changes.filter(([cell, substitute]) => cell !== substitute));
  return withHidden({ ...column, privacy: { ...column.privacy, least: hiding.least, substitutes } }, substitutes.size);
}

/** Anything nested deeper is dropped by the forms of JSON anyway. */
const DEEPEST = 32;

/** A JSON value without the members whose path fails a test. */
function filterKeys(value: unknown, keeps: (path: string) => boolean, path = "", depth = 0): unknown {
  if (typeof value !== "object" || value === null || depth > DEEPEST) return value;
  if (Array.isArray(value)) return value.map((item) => filterKeys(item, keeps, path, depth + 1));
  const members = Object.entries(value).filter(([key]) => keeps(`${path}\0${key}`));
  return Object.fromEntries(members.map(([key, item]) => [key, filterKeys(item, keeps, `${path}\0${key}`, depth + 1)]));
}

/** Raises the column's `minCount`, and removes the keys of JSON that too few people have, which its fakes would keep. */
function hideText(column: TypedColumn, { least }: Hiding): TypedColumn {
  const { minCount } = column.schema;
  const schema = minCount === undefined ? column.schema : { ...column.schema, minCount: Math.max(minCount, least) };
  const { cells, codes, personOf } = { personOf: undefined, ...(column.privacy?.holders ?? column) };
  const pathsOf = cells.map((cell) => {
    const paths = new Set<string>();
    filterKeys(parseNested(String(cell)), (path) => Boolean(paths.add(path)));
    return paths.size > 0 ? paths : undefined;
  });
  const people = new Map<string, Set<number>>();
  for (let row = 0; row < codes.length; row++) {
    for (const path of pathsOf[codes[row]] ?? []) {
      const own = people.get(path) ?? new Set();
      if (own.size < least) people.set(path, own.add(personOf?.[row] ?? row));
    }
  }
  const rare = new Set([...people].flatMap(([path, own]) => (own.size < least ? path : [])));
  if (rare.size === 0) return { ...column, schema };
  const hasRare = new Set(cells.filter((_, code) => [...(pathsOf[code] ?? [])].some((path) => rare.has(path))));
  const without = (cell: Cell): Cell =>
    JSON.stringify(filterKeys(parseNested(String(cell)), (path) => !rare.has(path)));
  const hide = (cell: Cell): Cell => (hasRare.has(cell) ? without(cell) : cell);
  const { holders, withheld } = column.privacy ?? {};
  const privacy = {
    ...column.privacy,
    holders: holders && { ...holders, ...replaceCells(holders, hide) },
    withheld: withheld && new Set([...withheld].map(hide)),
  };
  return withHidden({ ...column, ...replaceCells(column, hide), schema, privacy }, rare.size);
}

/** A column as it is learned with `hideRare`. */
export function hideRare(real: TypedColumn, hiding: Hiding): TypedColumn {
  const people = new Map(real.origin?.categories && sharesOf(real));
  const column = withCategories(real, (category) => (people.get(category) ?? 0) >= hiding.least);
  const { type } = column.schema;
  if (type === "category" || type === "boolean") return hideCategories(column, hiding);
  if (type === "text") return hideText(column, hiding);
  return isQuantity(type) ? hideQuantities(column, hiding) : column;
}

/** A hidden column of numbers or dates, with its extremes capped if those of the real `columns` of its rows are. */
export function hideLike(column: TypedColumn, columns: readonly TypedColumn[]): TypedColumn {
  const { least, holders } = columns.find(({ privacy }) => privacy?.least)?.privacy ?? {};
  if (least === undefined || !isQuantity(column.schema.type)) return column;
  // The rows of a table of entities are people, and not those that its columns came from.
  const own =
    holders?.codes.length === column.codes.length
      ? { ...holders, cells: column.cells, codes: column.codes }
      : undefined;
  return hideQuantities({ ...column, privacy: { holders: own } }, { least, isConstrained: true, owner: "" });
}
