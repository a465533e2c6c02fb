/** Chooses the parents of new rows, one foreign key after another. */
import { countCodes, indices, pushTo } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import { byIdentity, follow, type Grouping } from "../constraints/grouping.js";
import { NO_KEY, ORPHAN } from "../constraints/keys.js";
import { findAffinities, groupingsOf } from "./affinity.js";
import { attributesOf } from "./attributes.js";
import { placesOf } from "./counts.js";
import type { NewKeys } from "./new-keys.js";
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

/** Groups rows by their parent, and by each of its columns. */
export function groupingsByParent({ parent }: Link, parentOf: Int32Array): Grouping[] {
  return [byIdentity(parent.table.rowCount), ...groupingsOf(attributesOf(parent))].map((by) => follow(by, parentOf));
}

/** So many repeats would be expected by chance, for their absence to count as a rule. */
const TELLING_REPEATS = 7;

/** Whether real rows of one group never share a parent, though they would by chance. */
export function neverShare(link: Link, { groupOf, size }: Grouping): boolean {
  const parents = link.parentOf.subarray(0, link.child.real.rowCount);
  const rows = indices(parents.length).filter((row) => parents[row] >= 0 && groupOf[row] >= 0);
  const sizes = countCodes(
    rows.map((row) => groupOf[row]),
    size,
  );
  const pairs = sizes.reduce((total, members) => total + (members * (members - 1)) / 2, 0);
  const parentCount = link.parent.table.rowCount;
  if (pairs / parentCount < TELLING_REPEATS) return false;
  return new Set(Array.from(rows, (row) => groupOf[row] * parentCount + parents[row])).size === rows.length;
}

function openPlaces(link: Link, choice: ParentChoice, keys: NewKeys): Uint32Array | undefined {
  const open = choice.open.get(link);
  if (open || !(link.isOneToOne || neverShare(link, keys.groupBy([])))) return open;
  return link.childCounts().map((count) => Number(count === 0));
}

/** The rows of a table that refers to itself whose line of parents ends in a row that is there, and so in no new one. */
function rootedRows(parentOf: Int32Array): Uint8Array {
  const children = new Map<number, number[]>();
  for (const [row, parent] of parentOf.entries()) pushTo(children, parent, row);
  const rooted = new Uint8Array(parentOf.length).fill(1);
  const below = [...(children.get(ORPHAN) ?? [])];
  for (const row of below) {
    rooted[row] = 0;
    for (const child of children.get(row) ?? []) below.push(child);
  }
  return rooted;
}

/** Rules out a parent that would close a loop, and the parent of another key if the two never agree in real rows. */
function prohibitions(link: Link, keys: NewKeys, settled: readonly Link[], mustExist: boolean): Pairing["forbids"] {
  const { child, parent, parentOf } = link;
  const real = parentOf.subarray(0, child.real.rowCount);
  const rooted = mustExist && child === parent ? rootedRows(parentOf) : undefined;
  const twins = settled
    .filter((other) => other.parent === parent && real.every((own, row) => own < 0 || own !== other.parentOf[row]))
    .map((other) => keys.parentsOf(other).subarray(parentOf.length));
  return (row, candidate) => rooted?.[candidate] === 0 || twins.some((twin) => twin[row] === candidate);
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
  const settled = child.toParents.filter((other) => other.columns.every((position) => keys.has(position)));
  const byParents = settled.flatMap((other) => groupingsByParent(other, keys.parentsOf(other)));
  const forbids = prohibitions(link, keys, settled, choice.mustExist);
  const family: Grouping | undefined = byParents[0];
  const partners = [byIdentity(parent.table.rowCount), ...groupingsOf(attributesOf(parent))];
  const affinities = await findAffinities(
    [...byParents, ...(choice.own ?? [])],
    partners,
    parentOf.subarray(0, child.real.rowCount),
    run,
  );
  // A unique key whose last open columns are this link's forbids one parent for rows that agree in the rest.
  const rest = child.uniqueSets
    .filter((set) => set.some((position) => link.columns.includes(position)))
    .map((set) => set.filter((position) => !link.columns.includes(position)))
    .find((others) => others.every((position) => keys.has(position)));
  const strictRivals = rest && keys.groupBy(rest);

  const parents = new Int32Array(keys.count).map((_, row) => (!link.expected && unkeyed(row) ? NO_KEY : UNPAIRED));
  const pair = async (places: Uint32Array, endless: boolean, rivals: Pairing["rivals"]): Promise<void> => {
    if (!parents.includes(UNPAIRED)) return;
    const scopes = keys.scopesOf(link);
    const pairing = {
      realParents: parentOf,
      newParents: parents,
      affinities,
      family,
      places,
      endless,
      rivals,
      scopes,
      forbids,
    };
    parents.set(await pairRows(pairing, random, run));
  };
  // If real siblings never share this parent, new ones avoid it where they can. A unique key allows no exception.
  const attempts = !strictRivals && family && neverShare(link, family) ? [family, undefined] : [strictRivals];
  const open = openPlaces(link, choice, keys);
  for (const rivals of open ? attempts : []) {
    const taken = countCodes(parents, parent.table.rowCount);
    await pair(placesOf((open as Uint32Array).map((count, row) => count - taken[row])), false, rivals);
  }
  if (link.expected && link.isOptional) return parents.map((chosen) => (chosen === UNPAIRED ? NO_KEY : chosen));
  if (link.expected && !choice.mustExist) return parents;
  if (link.expected && parents.includes(UNPAIRED)) {
    run.warn({
      code: "more_children_than_expected",
      table: parent.name,
      message:
        `some missing rows of table ${quote(child.name)} find no open place in table ${quote(parent.name)}, ` +
        "so their parents get more children than expected",
    });
  }
  if (open && !link.expected && choice.canGrow(link) && !keys.scopesOf(link)) {
    return parents.map((chosen) => (chosen === UNPAIRED ? ORPHAN : chosen));
  }
  // Parents are drawn as often as they have children, and failing that, evenly.
  for (const places of [placesOf(link.childCounts()), indices(parent.table.rowCount)]) {
    for (const rivals of attempts) await pair(places, true, rivals);
  }
  return parents;
}

/** Settles every foreign key of some new rows. Returns how many rows had to be given up for want of a parent. */
export async function chooseParents(keys: NewKeys, choice: ParentChoice, run: Run): Promise<number> {
  const { toParents, real } = keys.relation;
  const wanted = keys.count;
  const isOpen = (link: Link): boolean => !link.columns.every((position) => keys.has(position));
  // Each new row leaves the same keys null as one real row that has the keys which it has already.
  const settled = toParents.filter((link) => !isOpen(link));
  const alike = indices(real.rowCount).filter((row) => settled.every((link) => link.parentOf[row] !== NO_KEY));
  const random = new Random(...choice.key, "nulls");
  let examples = Array.from({ length: keys.count }, () => alike[random.below(alike.length)]);

  for (const link of toParents.toSorted((a, b) => Number(!a.expected) - Number(!b.expected))) {
    if (!isOpen(link)) continue;
    const parents = await chooseFor(link, keys, choice, (row) => link.parentOf[examples[row]] === NO_KEY, run);
    keys.point(link, parents, [...choice.key, link.name, "fresh"], run);
    if (choice.mustExist) continue;
    const paired = [...parents.keys()].filter((row) => parents[row] !== UNPAIRED);
    keys.keep(paired);
    examples = paired.map((row) => examples[row]);
  }
  return wanted - keys.count;
}
