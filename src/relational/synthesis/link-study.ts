/** What real rows show about a table's foreign keys: their counts, what they allow, and the order among siblings. */

import { countBy, countCodes, indices, mean, sum } from "../../base/arrays.js";
import { byIdentity, crossCounts, follow } from "../../constraints/grouping.js";
import { compareKeys, NO_KEY } from "../../constraints/keys.js";
import type { Rule } from "../../constraints/kinds/rule.js";
import { quantitiesOf } from "../../constraints/quantities.js";
import { cellAt } from "../../table/column.js";
import type { TypedColumn } from "../../table/typed.js";
import type { Features } from "../features.js";
import { fitKeySpelling, fitLinkSpellings } from "../key-spelling.js";
import { isLate } from "../order.js";
import { type Scopes, scopesBy } from "../pairing.js";
import { isSingle, neverShare } from "../parents.js";
import type { Link, Relation } from "../relation.js";
import { placesAmong, type TableRows } from "./rows.js";
import type { LinkSpec } from "./spec.js";

/** A pattern in the real rows counts only if chance would have broken it in so many rows. */
const LEAST_EXPECTED = 8;

/** Each real row's parent. A root that names itself has none, and nor has any row if all keys are orphans. */
export function realParents({ child, parent, parentOf }: Link): Int32Array {
  if (!parentOf.some((row) => row >= 0)) return parentOf.map(() => NO_KEY);
  return child === parent ? parentOf.map((above, row) => (above === row ? NO_KEY : above)) : parentOf;
}

/**
 * The order in which a table's keys are filled in. The first defines the siblings, so it is one with a counter, or else
 * the one with the most families. A key that follows from another key's parent comes after that key.
 */
export function orderLinks(relation: Relation, order: readonly Relation[], kept: readonly Relation[]): Link[] {
  const { toParents } = relation;
  const leadsTo = (link: Link, via: Link, above: Link): boolean =>
    above.parent === link.parent &&
    via.parentOf.every((row, at) => row >= 0 && above.parentOf[row] === link.parentOf[at]);
  const isImplied = (link: Link): boolean =>
    toParents.some((via) => via !== link && via.parent.toParents.some((above) => leadsTo(link, via, above)));
  const ranks = new Map(
    toParents.map((link) => {
      const families = sum(link.alternatives.map((each) => each.childCounts().filter((count) => count > 1).length));
      const flaws = [
        link !== relation.history?.link,
        isLate(link, order),
        !findCounter(link),
        isImplied(link),
        kept.includes(link.parent),
      ];
      return [link, flaws.reduce((rank, flaw) => 2 * rank + Number(flaw), 0) + 1 / (2 + families)];
    }),
  );
  return toParents.toSorted((a, b) => (ranks.get(a) as number) - (ranks.get(b) as number));
}

/** The earlier keys within which rows never share the parent of the key `at`, by a unique key or in the real rows. */
function findDistinctness(links: readonly Link[], at: number): LinkSpec["rivals"] {
  const link = links[at];
  for (const set of link.child.uniqueSets) {
    const rest = set.filter((position) => !link.columns.includes(position));
    const others = [...indices(at)].filter((other) => links[other].columns.some((position) => rest.includes(position)));
    const isCovered = rest.every((position) => others.some((other) => links[other].columns.includes(position)));
    if (rest.length > 0 && rest.length < set.length && isCovered) return { links: others, strict: true };
  }
  if (at === 0) return undefined;
  const family = follow(byIdentity(links[0].parent.real.rowCount), links[0].parentOf);
  const rows = indices(link.parentOf.length).filter((row) => link.parentOf[row] >= 0 && family.groupOf[row] >= 0);
  const pairs = new Set(Float64Array.from(rows, (row) => link.parentOf[row] * family.size + family.groupOf[row]));
  return pairs.size === rows.length ? { links: [0], strict: neverShare(link, family) } : undefined;
}

/** Whether a rule says that two keys of one column each differ. */
function mustDiffer({ term, positions }: Rule, keys: readonly Link[]): boolean {
  const isPlain = term.kind === "call" && term.name === "<>" && term.args.every(({ kind }) => kind === "column");
  return isPlain && keys.every(({ columns }) => columns.length === 1 && positions.includes(columns[0]));
}

/** How the key `at` compares with the earlier keys to the same table. */
function findContrasts(links: readonly Link[], at: number, rules: readonly Rule[]): LinkSpec["contrasts"] {
  const { parent, parentOf, parentKey } = links[at];
  const keyOf = (row: number) => cellAt(parent.real.columns[parentKey[0]], row);
  return links.slice(0, at).flatMap((other, link): LinkSpec["contrasts"] => {
    if (other.parent !== parent || other.alternatives.includes(links[at])) return [];
    const rows = indices(parentOf.length).filter((row) => parentOf[row] >= 0 && other.parentOf[row] >= 0);
    if (rows.some((row) => parentOf[row] === other.parentOf[row])) {
      return rules.some((rule) => mustDiffer(rule, [links[at], other])) ? [{ link, is: "other" }] : [];
    }
    const signs = new Set(Array.from(rows, (row) => compareKeys(keyOf(parentOf[row]), keyOf(other.parentOf[row]))));
    const isOrdered = signs.size === 1 && rows.length >= LEAST_EXPECTED && parentKey.length === 1;
    return [{ link, is: isOrdered ? (signs.has(-1) ? "less" : "greater") : "other" }];
  });
}

/** A key column, and all those that it takes its values from. */
function originsOf(relation: Relation, position: number): Set<TypedColumn> {
  const origins = new Map([[relation.real.columns[position], relation]]);
  for (const [column, { toParents, real }] of origins) {
    for (const { columns, parent, parentKey } of toParents.filter(({ type }) => !type)) {
      const place = columns.indexOf(real.columns.indexOf(column));
      if (place >= 0) origins.set(parent.real.columns[parentKey[place]], parent);
    }
  }
  return new Set(origins.keys());
}

/** Keys of the parent that always equal one that the row has already, as an address and its order have one customer. */
function findAgreements(links: readonly Link[], at: number, order: readonly Relation[]): LinkSpec["agreements"] {
  const { child, parent, parentOf, columns, parentKey } = links[at];
  const late = isLate(links[at], order);
  const earlyKeys = ({ real, primaryKey, toParents, fromChildren }: Relation): number[] => {
    const keys = [
      ...primaryKey,
      ...fromChildren.flatMap((link) => link.parentKey),
      ...toParents.flatMap((link) => (isLate(link, order) || link.type ? [] : link.columns)),
    ];
    return [...real.columns.keys()].filter((position) => keys.includes(position));
  };
  const sides = [
    ...(late ? [{ link: undefined, relation: child, rowOf: byIdentity(parentOf.length).groupOf }] : []),
    ...links.slice(0, at).map((other, link) => ({ link, relation: other.parent, rowOf: other.parentOf })),
  ];
  return sides.flatMap(({ link, relation, rowOf }) => {
    if (link !== undefined && links[link].alternatives.includes(links[at])) return [];
    const rows = indices(parentOf.length).filter((row) => parentOf[row] >= 0 && rowOf[row] >= 0);
    const pairs = earlyKeys(relation).flatMap((own) => earlyKeys(parent).map((partner) => ({ link, own, partner })));
    return pairs.filter(({ own, partner }) => {
      const column = link === undefined ? own : links[link].columns[links[link].parentKey.indexOf(own)];
      if (column !== undefined && column === columns[parentKey.indexOf(partner)]) {
        return link === undefined || !late;
      }
      // Ids that were merely counted up in step say nothing about new ones.
      const origins = originsOf(parent, partner);
      if (![...originsOf(relation, own)].some((origin) => origins.has(origin))) return false;
      const [ours, partners] = [relation.real.columns[own], parent.real.columns[partner]];
      const { ofRow, ofParent: theirs } = scopesBy([ours], [partners]) as Scopes;
      if (rows.some((row) => ofRow[rowOf[row]] !== theirs[parentOf[row]])) return false;
      const counts = countCodes(theirs, ofRow.length + theirs.length);
      return (
        rows.reduce((total, row) => total + 1 - counts[theirs[parentOf[row]]] / theirs.length, 0) >= LEAST_EXPECTED
      );
    });
  });
}

/** All of a key's spec that does not depend on hidden columns. `links` are the table's, in order. */
export function studyLink(links: readonly Link[], at: number, order: readonly Relation[], rules: Rule[]): LinkSpec {
  const link = links[at];
  const { parent, columns } = link;
  const parentOf = realParents(link);
  const histogram = countBy(countCodes(parentOf, parent.real.rowCount).sort(), (count) => [count, 1]);
  return {
    columns: [...columns],
    type: link.type,
    spellings: fitLinkSpellings(link),
    parent: order.indexOf(parent),
    ...(!link.isToPrimaryKey && { parentKey: [...link.parentKey] }),
    count: 0,
    summaries: [],
    histogram: [...histogram],
    nulls: parentOf.filter((row) => row === NO_KEY).length,
    single: isSingle(link),
    fertility: [],
    rivals: findDistinctness(links, at),
    contrasts: findContrasts(links, at, rules),
    agreements: findAgreements(links, at, order),
    affinities: [],
    counter: isLate(link, order) && !link.type ? undefined : findCounter(link),
  };
}

/** The kinds of parent that never have children, and those that always do. */
export function findParticipation(parent: TableRows, parentOf: Int32Array): LinkSpec["fertility"] {
  const counts = countCodes(parentOf, parent.count);
  const hasChildren = { groupOf: Int32Array.from(counts, Math.sign), size: 2 };
  const share = mean(hasChildren.groupOf);
  return parent.features.groupings.flatMap((by, grouping) => {
    if (by.isBand || by.column >= parent.spec.shown) return [];
    const cells = crossCounts(by, hasChildren);
    return [...indices(by.size)].flatMap((group): LinkSpec["fertility"] => {
      const [childless, withChildren] = cells.subarray(2 * group);
      if (withChildren === 0 && childless * share >= LEAST_EXPECTED) return [[grouping, group, false]];
      return childless === 0 && withChildren * (1 - share) >= LEAST_EXPECTED ? [[grouping, group, true]] : [];
    });
  });
}

/** An undeclared counter must be right in so many rows that are not the first of their parent. */
const FEWEST_NUMBERED = 10;
/** The share of rows that must be numbered without a gap, where the column is declared unique within a parent. */
const MOSTLY = 0.6;

function placesBy(parentOf: Int32Array, values: ArrayLike<number>): Uint32Array {
  const ascending = indices(parentOf.length).sort((a, b) => values[a] - values[b] || a - b);
  return placesAmong(parentOf, ascending);
}

/** Each row's parent among the rows of all the tables that a key may refer to, or a negative number. */
function anyParentOf({ alternatives }: Link): Int32Array {
  const parents = alternatives.map(({ parentOf }) => parentOf);
  return parents[0].map((_, row) => {
    const type = parents.findIndex((parentOf) => parentOf[row] >= 0);
    return type < 0 ? NO_KEY : parents[type][row] * parents.length + type;
  });
}

/** A column that numbers each parent's children, such as a line number. */
function findCounter(link: Link): LinkSpec["counter"] {
  const [{ child }, parentOf] = [link, anyParentOf(link)];
  const rows = indices(parentOf.length).filter((row) => parentOf[row] >= 0);
  for (const [column, own] of child.real.columns.entries()) {
    const isDeclared = child.uniqueSets.some(
      (set) => set.length > 1 && set.includes(column) && set.every((at) => at === column || link.columns.includes(at)),
    );
    if (child.toParents.some(({ columns }) => columns.includes(column))) continue;
    if (!isDeclared && own.schema.type !== "integer") continue;
    const values = quantitiesOf({ ...own, schema: { type: "integer", nulls: own.schema.nulls } });
    const [start, second = start + 1] = Float64Array.from(new Set(values)).sort();
    const step = second - start;
    if (!values.every(Number.isSafeInteger) || !(start === 0 || start === 1 || start === step)) continue;
    const places = placesBy(parentOf, values);
    const fitting = rows.filter((row) => values[row] === start + step * places[row]);
    const holds = isDeclared
      ? fitting.length >= MOSTLY * rows.length
      : fitting.length === rows.length && fitting.filter((row) => places[row] > 0).length >= FEWEST_NUMBERED;
    if (holds) return { column, start, step, spelling: fitKeySpelling(own, true) };
  }
  return undefined;
}

/** 0 for the rows with a level that most parents have once and none twice, as an account has its owner, and else 1. */
function findLeaders({ parts }: Features, parentOf: Int32Array, parents: number): Int8Array | undefined {
  const families = countCodes(parentOf, parents).filter((count) => count > 0).length;
  let best: { codes: Int32Array; level: number; rows: number } | undefined;
  for (const { encoded, size } of parts) {
    if (encoded.kind === "rank") continue;
    const codes = encoded.codes.map((code, row) => (parentOf[row] >= 0 ? code : -1));
    for (const [level, rows] of countCodes(codes, size).entries()) {
      if (rows > families || rows <= (best?.rows ?? families / 2)) continue;
      if (new Set(parentOf.filter((_, row) => codes[row] === level)).size === rows) best = { codes, level, rows };
    }
  }
  return best && Int8Array.from(best.codes, (code) => (code === best.level ? 0 : 1));
}

/** Siblings go by their counter. Without one they keep their order, after any that leads them. */
export function realPlaces(link: Link, counter: LinkSpec["counter"], features: Features): Uint32Array {
  const { child, parent, parentOf } = link;
  if (counter) {
    const column = child.real.columns[counter.column];
    return placesBy(parentOf, quantitiesOf({ ...column, schema: { type: "integer", nulls: [] } }));
  }
  const leaders = findLeaders(features, parentOf, parent.real.rowCount);
  return leaders ? placesBy(parentOf, leaders) : placesAmong(parentOf);
}
