/** Fills in one foreign key of generated rows. */

import { getOrInsert, indices, pushTo } from "../../base/arrays.js";
import { type Random, WeightedChoice } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { byIdentity, follow, type Grouping, groupBy } from "../../constraints/grouping.js";
import { compareKeys, NO_KEY } from "../../constraints/keys.js";
import { areAlternatives } from "../../constraints/polymorphic.js";
import { quantitiesOf } from "../../constraints/quantities.js";
import { buildCells, type Cell, cellAt, repeatCell } from "../../table/column.js";
import { nullTest } from "../../table/spelling.js";
import type { TypedColumn } from "../../table/typed.js";
import type { Affinity } from "../affinity.js";
import { keySpeller } from "../key-spelling.js";
import { type Pairing, pairRows, type Scopes, type Supply, scopesBy, UNPAIRED } from "../pairing.js";
import type { ChildCounts } from "./allocation.js";
import { clashesOf } from "./compatible-parents.js";
import { ownGroupings, partnerGroupings } from "./context.js";
import { placesAmong, type TableRows, type Tables } from "./rows.js";
import { type AffinitySpec, parentKeyOf } from "./spec.js";

/** Draws a partner's group for an own group, in proportion to the real rows of each pair. */
function suggester(pairs: AffinitySpec["pairs"]): Affinity["suggest"] {
  const lists = new Map<number, AffinitySpec["pairs"]>();
  for (const pair of pairs) pushTo(lists, pair[0], pair);
  const choices = new Map([...lists].map(([own, list]) => [own, new WeightedChoice(list.map(([, , rows]) => rows))]));
  return (own, random) => lists.get(own)?.[(choices.get(own) as WeightedChoice).draw(random)][1];
}

function affinitiesOf(tables: Tables, rows: TableRows, link: number, family: Grouping | undefined): Affinity[] {
  const { parent, affinities } = rows.spec.links[link];
  if (affinities.length === 0) return [];
  const [owns, partners] = [ownGroupings(tables, rows, link), partnerGroupings(tables, tables[parent])];
  const identity = byIdentity(tables[parent].count + 1);
  return affinities.flatMap((spec) => {
    const own = spec.own === undefined ? family : owns[spec.own];
    const partner = spec.partner === undefined ? identity : partners[spec.partner];
    const suggest = spec.own === undefined ? undefined : suggester(spec.pairs);
    return own && partner ? [{ own, partner, trust: spec.trust, suggest }] : [];
  });
}

/** A parent's column as its children see it, with null for a child that has no parent. */
function reached(column: TypedColumn, rows: Int32Array): TypedColumn {
  const codes = Uint32Array.from(rows, (row) => column.codes[row] ?? column.cells.length);
  return { ...column, cells: [...column.cells, null], codes };
}

/** Each row's first cell that is not null, among some columns. */
function coalesce(columns: readonly TypedColumn[]): TypedColumn {
  if (columns.length === 1) return columns[0];
  const nullTests = columns.map(({ schema }) => nullTest(schema));
  const cellOf = (row: number): Cell =>
    columns.map((column) => cellAt(column, row)).find((cell, i) => !nullTests[i](cell)) ?? null;
  return { ...columns[0], ...buildCells(columns[0].codes.length, cellOf) };
}

/** The scopes of the rows and the parents, by the keys in which they must agree. */
function scopesOf(tables: Tables, rows: TableRows, link: number): Scopes | undefined {
  const { links } = rows.spec;
  const { agreements, parent } = links[link];
  const own = agreements.map(({ link: other, own: column }) =>
    other === undefined
      ? rows.columns[column]
      : reached(tables[links[other].parent].columns[column], rows.parents[other]),
  );
  const partners = [...new Set(agreements.map(({ partner }) => partner))];
  return scopesBy(
    partners.map((partner) => coalesce(own.filter((_, i) => agreements[i].partner === partner))),
    partners.map((partner) => tables[parent].columns[partner]),
  );
}

/** Groups rows by their parents along some keys. As in SQL, a null equals nothing. */
function byParentsAlong(rows: TableRows, links: readonly number[]): Grouping {
  const specs = rows.spec.links;
  const keys = links.map((link) => links.filter((other) => areAlternatives(specs[link], specs[other])));
  return groupBy(rows.count, (row) => {
    const parents = links.map((link) => rows.parents[link][row]);
    return keys.every((key) => key.some((link) => rows.parents[link][row] !== NO_KEY)) ? parents.join() : row;
  });
}

/** What a row's key may be, as bits. */
const [MAY_BE_NULL, MAY_HAVE_PARENT] = [1, 2];

/** What each row's key may be, by which of its earlier keys are null. If no real row is like it so far, it gets a parent. */
function optionsOf(rows: TableRows, link: number): Uint8Array {
  const patterns = new Set(rows.spec.nullPatterns.map((pattern) => pattern.slice(0, link + 1)));
  const choices = new Map<string, number>();
  return new Uint8Array(rows.count).map((_, row) => {
    let start = "";
    for (let other = 0; other < link; other++) start += rows.parents[other][row] === NO_KEY ? "0" : "1";
    const find = () =>
      (patterns.has(`${start}0`) ? MAY_BE_NULL : 0) | (patterns.has(`${start}1`) ? MAY_HAVE_PARENT : 0);
    return getOrInsert(choices, start, find) || MAY_HAVE_PARENT;
  });
}

/**
 * A row may only report to one of a lower rank, which rules out loops. The rows that must be roots come first, and
 * those that cannot be come last. Otherwise rows rank by depth, and then by their children.
 */
function treeRanks(
  rows: TableRows,
  depth: number,
  counts: Uint32Array,
  options: Uint8Array,
  random: Random,
): Uint32Array {
  const depths = quantitiesOf(rows.columns[depth]);
  const needs = Int8Array.from(options, (may) => Number(may === MAY_HAVE_PARENT) - Number(may === MAY_BE_NULL));
  const order = random
    .shuffle(indices(rows.count))
    .sort((a, b) => needs[a] - needs[b] || depths[a] - depths[b] || counts[b] - counts[a]);
  const ranks = new Uint32Array(rows.count);
  for (const [rank, row] of order.entries()) ranks[row] = rank;
  return ranks;
}

/** What a row's earlier keys rule out for this one. The row after the parent's last stands for a null key. */
function prohibitions(rows: TableRows, link: number, parent: TableRows, options: Uint8Array): Pairing["forbids"] {
  const { contrasts } = rows.spec.links[link];
  const nullParent = parent.count;
  const keyOf = (row: number): Cell => cellAt(parent.columns[parentKeyOf(rows.spec.links[link], parent.spec)[0]], row);
  return (row, candidate) => {
    if (!(options[row] & (candidate === nullParent ? MAY_BE_NULL : MAY_HAVE_PARENT))) return true;
    if (candidate === nullParent) return false;
    return contrasts.some(({ link: other, is }) => {
      const earlier = rows.parents[other][row];
      if (earlier === candidate || earlier < 0 || is === "other") return earlier === candidate;
      return compareKeys(keyOf(candidate), keyOf(earlier)) !== (is === "less" ? -1 : 1);
    });
  };
}

/**
 * Each row's parent, `NO_KEY`, or `UNPAIRED` if the key allows it neither. Parents get their `counts` and `nulls` rows
 * get none, as far as that breaks nothing which holds in real rows.
 */
export async function pairLink(
  tables: Tables,
  rows: TableRows,
  link: number,
  { counts, nulls, eligible }: ChildCounts,
  random: Random,
  run: Run,
): Promise<Int32Array> {
  const { links } = rows.spec;
  const spec = links[link];
  const parent = tables[spec.parent];
  const nullParent = parent.count;
  const isEarly = rows.earlyLinks.includes(link);
  const family = isEarly && link > 0 ? follow(byIdentity(tables[links[0].parent].count), rows.parents[0]) : undefined;
  const options = optionsOf(rows, link);
  const ranks = spec.tree && treeRanks(rows, spec.tree.depth, counts, options, random);
  const prohibits = prohibitions(rows, link, parent, options);
  let clashes = isEarly ? clashesOf(tables, rows, link) : undefined;
  const forbids: Pairing["forbids"] = (row, candidate) =>
    (candidate !== nullParent && clashes?.(row, candidate) === true) ||
    prohibits(row, candidate) ||
    eligible?.[candidate] === 0 ||
    (ranks !== undefined && candidate !== nullParent && ranks[candidate] >= ranks[row]);
  const scopes = scopesOf(tables, rows, link);
  const distinctWithin = spec.rivals && byParentsAlong(rows, spec.rivals.links);
  const strict = spec.rivals?.strict ? distinctWithin : undefined;
  // Siblings choose one after another, so that only the last families are split when places run out.
  const turns = random.shuffle(indices(family?.size ?? 0));
  const turnOf = (row: number): number => ranks?.[row] ?? turns[family?.groupOf[row] ?? -1] ?? -1;
  const order = random.shuffle([...indices(rows.count)]).sort((a, b) => turnOf(a) - turnOf(b));
  const affinities = affinitiesOf(tables, rows, link, family);

  const isRoot = (row: number): boolean =>
    ranks !== undefined && (ranks[row] === 0 || (ranks[row] < nulls && options[row] !== MAY_HAVE_PARENT));
  const parents = Int32Array.from(options, (may, row) => (may === MAY_BE_NULL || isRoot(row) ? nullParent : UNPAIRED));
  const pair = (supply: Supply) =>
    pairRows({ parents, affinities, family, forbids, nullParent, order }, supply, random, run);
  const withNulls = Uint32Array.from([...counts, nulls]);

  // A null lies in no scope, so the rows with a null key are chosen first, with those that have nothing to agree with.
  if (scopes && !ranks && nulls > 0) {
    const isFree = (row: number): boolean =>
      spec.agreements.every(({ link: other }) => other !== undefined && rows.parents[other][row] === NO_KEY);
    await pair({ counts: withNulls, distinctWithin });
    parents.set(parents.map((chosen, row) => (chosen === nullParent || isFree(row) ? chosen : UNPAIRED)));
  }
  await pair({ counts: scopes ? counts : withNulls, distinctWithin, scopes });
  if (clashes && !spec.single) await pair({ counts, endless: true, distinctWithin, scopes });
  // A row that every parent clashes with takes one anyway, and is left to `enforce`.
  clashes = undefined;
  // The rest exceed the counts. Scopes are given up only if the key shares no column with another, and cannot be null.
  const sharesColumn = links.slice(0, link).some(({ columns }) => columns.some((at) => spec.columns.includes(at)));
  for (const within of scopes && !sharesColumn ? [scopes, undefined] : [scopes]) {
    if (!spec.single) await pair({ counts, endless: true, distinctWithin, scopes: within });
    await pair({ counts: counts.map(() => 1), endless: !spec.single, distinctWithin: strict, scopes: within });
    parents.set(parents.map((chosen, row) => (chosen === UNPAIRED && !forbids(row, nullParent) ? nullParent : chosen)));
  }
  return parents.map((chosen) => (chosen === nullParent ? NO_KEY : chosen));
}

/** Writes a key's cells, and its counter, from each row's parent. A column that two keys share keeps its first value. */
export function writeKey(tables: Tables, rows: TableRows, link: number): void {
  const { columns, spellings, parent: index, tree, counter, type } = rows.spec.links[link];
  const parent = tables[index];
  const parentOf = rows.parents[link].map((above, row) => (above < 0 && tree?.rootsLoop ? row : above));
  for (const [i, position] of columns.entries()) {
    const isType = type !== undefined && i === columns.length - 1;
    const own = rows.columns[position];
    const key = isType
      ? repeatCell(type.name, parent.count)
      : parent.columns[parentKeyOf(rows.spec.links[link], parent.spec)[i]];
    const [spell, isNull] = [keySpeller(spellings[i]), nullTest(own.schema)];
    const cells = key.cells.map(spell);
    const isShared = rows.spec.links.slice(0, link).some((earlier) => earlier.columns.includes(position));
    const isSet = isShared || rows.given.has(position) || !rows.spec.filled.includes(position);
    rows.fill(position, (row) => {
      if (isSet && !isNull(cellAt(own, row)) && !(isType && parentOf[row] >= 0)) return cellAt(own, row);
      return parentOf[row] < 0 ? spell(undefined) : cells[key.codes[parentOf[row]]];
    });
  }
  if (!counter || rows.given.has(counter.column)) return;
  const [places, spell] = [placesAmong(parentOf), keySpeller(counter.spelling)];
  const before = rows.columns[counter.column];
  const isLater = rows.spec.links.slice(0, link).some((earlier) => areAlternatives(earlier, rows.spec.links[link]));
  rows.fill(counter.column, (row) =>
    isLater && parentOf[row] < 0 ? cellAt(before, row) : spell(counter.start + counter.step * places[row]),
  );
}
