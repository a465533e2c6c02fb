/** Chooses the parents of the rows that completion adds, one foreign key after another. */

import { countCodes, firstAbove, indices, sum } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import { byIdentity, follow, type Grouping, oneGroup } from "../constraints/grouping.js";
import { NO_KEY, ORPHAN } from "../constraints/keys.js";
import { quantitiesOf } from "../constraints/quantities.js";
import { sortedPresent } from "../ml/statistics.js";
import { isQuantity } from "../table/quantity.js";
import { isFaked, type TypedTable } from "../table/typed.js";
import { findAffinities } from "./affinity.js";
import { placesOf } from "./counts.js";
import { ignoring } from "./features.js";
import type { NewKeys } from "./new-keys.js";
import { depthsOf } from "./order.js";
import { type Pairing, pairRows, UNPAIRED } from "./pairing.js";
import type { Link } from "./relation.js";

export interface ParentChoice {
  /** For each link with an expected count, each parent's open places. */
  readonly open: ReadonlyMap<Link, Uint32Array>;
  /** Whether a row must exist even if no place is open for it, as one that other rows refer to must. */
  readonly mustExist: boolean;
  /** Whether new parents can be made for a link. */
  canGrow(link: Link): boolean;
  /** Groupings by the rows' own cells, if they have been generated: of the table's rows, and then the new ones. */
  readonly own?: readonly Grouping[];
  readonly key: RandomKey;
}

const BAND_COUNTS = [8, 64];

/**
 * Groups rows by each column's values, and by quantile bands of its numbers. These are finer than the groupings of
 * `Features`, which a stored model must use as they hold no real value, and they predict parents measurably better.
 */
export function groupingsByValue({ columns }: TypedTable): Grouping[] {
  return columns.flatMap((column) => {
    if (column.schema.type === "ignore") return [];
    const exact = { groupOf: Int32Array.from(column.codes), size: column.cells.length };
    if (!isQuantity(column.schema.type)) return [exact];
    const values = quantitiesOf(column);
    const ascending = sortedPresent(values);
    const banded = BAND_COUNTS.filter((bands) => exact.size > 2 * bands).map((bands) => {
      const edges = Array.from(indices(bands), (i) => ascending[Math.floor(((i + 1) * ascending.length) / bands) - 1]);
      const groupOf = Int32Array.from(values, (value) => (Number.isNaN(value) ? bands : firstAbove(edges, value)));
      return { groupOf, size: bands + 1 };
    });
    return [exact, ...banded];
  });
}

/** No cell is generated from these, so rare text counts too, which a model would only see as a placeholder. */
function partnersOf({ parent: { table, isKey } }: Link): Grouping[] {
  const isUnshared = (position: number): boolean => table.columns[position].cells.length >= table.rowCount;
  const isSkipped = (position: number): boolean =>
    isKey(position) || (isFaked(table.columns[position].schema) && isUnshared(position));
  return [byIdentity(table.rowCount), ...groupingsByValue(ignoring(table, isSkipped))];
}

/** Groups rows by their parent, and by each of its columns. */
export function groupingsByParent(link: Link, parentOf: Int32Array): Grouping[] {
  return partnersOf(link).map((by) => follow(by, parentOf));
}

/** That real rows never share a parent counts as a rule if chance would have given so many repeats. */
const LEAST_REPEATS = 7;

/** Whether real rows of one group never share a parent, though they would by chance. */
export function neverShare(link: Link, { groupOf, size }: Grouping): boolean {
  const parents = link.parentOf.subarray(0, link.child.real.rowCount);
  const rows = indices(parents.length).filter((row) => parents[row] >= 0 && groupOf[row] >= 0);
  const groups = rows.map((row) => groupOf[row]);
  const pairs = countCodes(groups, size).reduce((total, members) => total + (members * (members - 1)) / 2, 0);
  const parentCount = link.parent.table.rowCount;
  if (pairs / parentCount < LEAST_REPEATS) return false;
  return new Set(Array.from(rows, (row) => groupOf[row] * parentCount + parents[row])).size === rows.length;
}

/** Whether a parent has one child at most, by a unique key or by the evidence of the real rows. */
export function isSingle(link: Link): boolean {
  return link.isOneToOne || neverShare(link, oneGroup(link.child.real.rowCount));
}

/** For a table that refers to itself: 0 for each row that descends from a missing one, and else 1. */
function rootedRows(parentOf: Int32Array): Uint8Array {
  const depths = depthsOf(parentOf);
  const rooted = new Uint8Array(parentOf.length).fill(1);
  for (const row of indices(parentOf.length).sort((a, b) => depths[a] - depths[b]))
    rooted[row] = rooted[parentOf[row]] ?? Number(parentOf[row] !== ORPHAN);
  return rooted;
}

/** Rules out a parent that would close a loop, and the parent of another key if the two never agree in real rows. */
function prohibitions(link: Link, keys: NewKeys, filled: readonly Link[], mustExist: boolean): Pairing["forbids"] {
  const { child, parent, parentOf } = link;
  const real = parentOf.subarray(0, child.real.rowCount);
  const rooted = mustExist && child === parent ? rootedRows(parentOf) : undefined;
  const otherKeys = filled
    .filter((other) => other.parent === parent && real.every((own, row) => own < 0 || own !== other.parentOf[row]))
    .map((other) => keys.parentsOf(other).subarray(parentOf.length));
  const nameable = link.isToPrimaryKey ? undefined : link.nameableParents();
  return (row, candidate) =>
    nameable?.[candidate] === 0 || rooted?.[candidate] === 0 || otherKeys.some((other) => other[row] === candidate);
}

/** Each new row's parent, or `NO_KEY`, `ORPHAN` for one that is to be made, or `UNPAIRED`. */
async function chooseFor(
  link: Link,
  keys: NewKeys,
  choice: ParentChoice,
  unkeyed: (row: number) => boolean,
  run: Run,
): Promise<Int32Array> {
  const { child, parent, parentOf } = link;
  const random = new Random(...choice.key, link.name);
  const filled = child.toParents.filter((other) => keys.has(other.columns));
  const byParents = filled.flatMap((other) => groupingsByParent(other, keys.parentsOf(other)));
  const forbids = prohibitions(link, keys, filled, choice.mustExist);
  const family: Grouping | undefined = byParents[0];
  const owns = [...byParents, ...(choice.own ?? [])];
  const affinities = await findAffinities(owns, partnersOf(link), parentOf.subarray(0, child.real.rowCount), run, true);
  // Siblings say more than the rows of a larger group, although they gain less where there are few of them.
  const closest = affinities.findIndex(({ own }) => own === family);
  if (closest > 0) affinities.unshift(...affinities.splice(closest, 1));
  // A unique key whose last open columns are this link's forbids one parent for rows that agree in the rest.
  const rest = child.uniqueSets
    .filter((set) => set.some((position) => link.columns.includes(position)))
    .map((set) => set.filter((position) => !link.columns.includes(position)))
    .find((others) => keys.has(others));
  const strict = rest && keys.groupBy(rest);

  const parents = new Int32Array(keys.count).map((_, row) => (unkeyed(row) ? NO_KEY : UNPAIRED));
  const pairing = { realParents: parentOf, parents, affinities, family, forbids };
  const scopes = keys.scopesOf(link);
  // If real siblings never share this parent, new ones avoid it where they can. A unique key allows no exception.
  const attempts = !strict && family && neverShare(link, family) ? [family, undefined] : [strict];
  const pair = async (counts: Uint32Array, endless: boolean): Promise<void> => {
    for (const distinctWithin of attempts)
      await pairRows(pairing, { counts, endless, scopes, distinctWithin }, random, run);
  };
  const open = choice.open.get(link) ?? (isSingle(link) && link.childCounts().map((count) => Number(count === 0)));
  if (open) await pair(open, false);
  if (link.expected && link.isOptional && !link.type)
    return parents.map((chosen) => (chosen === UNPAIRED ? NO_KEY : chosen));
  if (link.expected && !choice.mustExist) return parents;
  if (link.expected && parents.includes(UNPAIRED)) {
    const message =
      `some missing rows of table ${quote(child.name)} find no open place in table ${quote(parent.name)}, ` +
      "so their parents get more children than expected";
    run.warn({ code: "more_children_than_expected", table: parent.name, message });
  }
  if (open && !link.expected && choice.canGrow(link) && !scopes)
    return parents.map((chosen) => (chosen === UNPAIRED ? ORPHAN : chosen));
  // Parents are drawn as often as they have children, and failing that, evenly.
  await pair(link.childCounts(), true);
  await pair(new Uint32Array(parent.table.rowCount).fill(1), true);
  return parents;
}

/**
 * Which alternative of a polymorphic key each new row takes, or `NO_KEY`, or `UNPAIRED` if it can take none. The open
 * places are filled first. The other rows follow their real `examples`, among the types that expect no count.
 */
function chooseTypes(
  links: readonly Link[],
  examples: readonly number[],
  choice: ParentChoice,
  random: Random,
): number[] {
  const places = random.shuffle(placesOf(Uint32Array.from(links, (link) => sum(choice.open.get(link) ?? []))));
  const real = Array.from(indices(links[0].child.real.rowCount), (row) =>
    links.findIndex(({ parentOf }) => parentOf[row] !== NO_KEY),
  );
  const uncounted = real.filter((type) => !links[type]?.expected);
  const turns = random.shuffle(indices(examples.length));
  return examples.map((example, row) => {
    const type = real[example] ?? real[random.below(real.length)];
    if (turns[row] < places.length) return places[turns[row]];
    if (!links[type]?.expected) return type;
    return uncounted[random.below(uncounted.length)] ?? (choice.mustExist ? type : UNPAIRED);
  });
}

/** Fills in every foreign key of some new rows. Returns how many rows were dropped for want of a parent. */
export async function chooseParents(keys: NewKeys, choice: ParentChoice, run: Run): Promise<number> {
  const { toParents, real } = keys.relation;
  const wanted = keys.count;
  // Each new row leaves the same keys null as one real row that has the keys which it has already.
  const filled = toParents.filter((link) => keys.has(link.columns) && !link.type);
  const alike = indices(real.rowCount).filter((row) => filled.every((link) => link.parentOf[row] !== NO_KEY));
  const random = new Random(...choice.key, "nulls");
  let examples = Array.from({ length: keys.count }, () => alike[random.below(alike.length)]);

  for (const link of toParents.toSorted((a, b) => Number(!a.expected) - Number(!b.expected))) {
    if (keys.has(link.columns)) continue;
    const { alternatives } = link;
    const types = link.type && chooseTypes(alternatives, examples, choice, random);
    const chosen: Int32Array[] = [];
    for (const [type, each] of alternatives.entries()) {
      const unkeyed = (row: number): boolean =>
        types ? types[row] !== type : !link.expected && link.parentOf[examples[row]] === NO_KEY;
      chosen.push(await chooseFor(each, keys, choice, unkeyed, run));
    }
    for (const [type, each] of alternatives.entries())
      keys.point(each, chosen[type], [...choice.key, each.name, "fresh"], run);
    if (choice.mustExist) continue;
    const paired = [...examples.keys()].filter(
      (row) => types?.[row] !== UNPAIRED && chosen.every((parents) => parents[row] !== UNPAIRED),
    );
    keys.keep(paired);
    examples = paired.map((row) => examples[row]);
  }
  return wanted - keys.count;
}
