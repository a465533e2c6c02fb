/** The context of a row in synthesis. Stored models depend on the layout of its vector and its groupings. */

import { countCodes } from "../../base/arrays.js";
import { type Grouping, oneGroup } from "../../constraints/grouping.js";
import { NO_KEY } from "../../constraints/keys.js";
import { asConditions, type Piece, through, withNoise } from "../context.js";
import { Vectors } from "../features.js";
import type { Context } from "../guide.js";
import { HistoryContext } from "../history/context.js";
import { effectiveCount } from "./hubs.js";
import type { TableRows, Tables } from "./rows.js";

/** Groups rows by the group of their parent, with one more group for a null key. */
function viaKey({ groupOf, size }: Grouping, parentOf: Int32Array): Grouping {
  return { groupOf: parentOf.map((parent) => (parent === NO_KEY ? size : (groupOf[parent] ?? -1))), size: size + 1 };
}

/** Only child, first, middle or last. */
export function byPlace(rows: TableRows): Grouping {
  const sizes = rows.familySizes();
  const groupOf = Int32Array.from(rows.places, (place, row) => Number(place > 0) + 2 * Number(place + 1 < sizes[row]));
  return { groupOf, size: 4 };
}

function pick({ features, spec }: TableRows, isShown: boolean, withBands: boolean): Grouping[] {
  return features.groupings.filter(({ column, isBand }) => column < spec.shown === isShown && (withBands || !isBand));
}

/** Groups a table's rows by the levels of their parents' shown or hidden columns. */
function inheritedBy(tables: Tables, rows: TableRows, isShown: boolean): Grouping[] {
  return rows.earlyLinks.flatMap((link) =>
    pick(tables[rows.spec.links[link].parent], isShown, false).map((by) => viaKey(by, rows.parents[link])),
  );
}

/** A grouping of rows by the parents of the key `link`. */
type KeyGrouping = Grouping & { readonly link: number };

/** Visible columns come before hidden ones, and so win where their forbidden levels conflict. */
function byParents(tables: Tables, rows: TableRows, links: readonly number[], withBands: boolean): KeyGrouping[] {
  if (links.length === 0) return [];
  const groupings = [true, false].flatMap((isShown) =>
    links.flatMap((link) => {
      const parent = tables[rows.spec.links[link].parent];
      const anyParent = isShown ? [oneGroup(parent.count)] : [];
      const all = [...anyParent, ...pick(parent, isShown, withBands), ...inheritedBy(tables, parent, isShown)];
      return all.map((by) => ({ ...viaKey(by, rows.parents[link]), link }));
    }),
  );
  return [{ ...byPlace(rows), link: 0 }, ...groupings];
}

/** All that is known of rows when a key is filled in: their earlier parents and, for a late key, their own cells. */
export function ownGroupings(tables: Tables, rows: TableRows, link: number): Grouping[] {
  const earlier = rows.earlyLinks.filter((other) => other < link);
  return [
    ...byParents(tables, rows, earlier, true),
    ...(rows.earlyLinks.includes(link) ? [] : rows.features.groupings),
  ];
}

function placePiece(rows: TableRows): Piece {
  const [{ places }, sizes] = [rows, rows.familySizes()];
  return {
    width: 4,
    addTo(condition, offset, row) {
      const [place, size] = [places[row], sizes[row]];
      condition[offset] += Number(place === 0);
      condition[offset + 1] += Number(place === 1);
      condition[offset + 2] += Number(place + 1 === size);
      condition[offset + 3] += (place + 0.5) / size;
    },
  };
}

/**
 * A denoiser tells a few real ancestors apart by small differences in their numbers, and then goes far astray under
 * generated ones. Training noise, which grows as the ancestors get fewer, leaves it only the trends among them.
 */
function ancestorPiece({ spec, features, count }: TableRows, ancestorOf: Int32Array): Piece {
  if (spec.kept) return features.vectors;
  return withNoise(features, 1 / Math.sqrt(effectiveCount(countCodes(ancestorOf, count)) || 1));
}

/** For a table with early keys: each parent with its hidden columns, that parent's own parents, and the row's place. */
export function contextOf(tables: Tables, rows: TableRows): Context & { groupings: KeyGrouping[] } {
  const pieces = rows.earlyLinks.flatMap((link): Piece[] => {
    const [parent, parentOf] = [tables[rows.spec.links[link].parent], rows.parents[link]];
    const ancestors = parent.earlyLinks.map((above) => {
      const ancestorOf = parentOf.map((row) => parent.parents[above][row] ?? NO_KEY);
      return through(parent.parents[above], ancestorPiece(tables[parent.spec.links[above].parent], ancestorOf));
    });
    // A real orphan's parent is unknown, which is not the same as having none.
    const isNull = new Vectors(parentOf.length, 1);
    isNull.values.set(parentOf.map((row) => Number(row === NO_KEY)));
    return [isNull, through(parentOf, ancestorPiece(parent, parentOf), ...ancestors)];
  });
  return {
    conditions: rows.spec.history
      ? new HistoryContext(tables, rows).finished()
      : asConditions([placePiece(rows), ...pieces]),
    groupings: byParents(tables, rows, rows.earlyLinks, false),
    entities: tables[rows.spec.links[0].parent].spec.kept ? undefined : rows.parents[0],
  };
}

/**
 * Groupings of a key's parents and of one more row, which stands for a null key. The first separates only that row. The
 * last are by the parents' own parents, whose numbers differ between databases, so only siblings can use them.
 */
export function partnerGroupings(tables: Tables, parent: TableRows): Grouping[] {
  const everyone = new Int32Array(parent.count + 1).map((_, row) => (row < parent.count ? row : NO_KEY));
  const byAncestor = parent.earlyLinks.map((link) => {
    const { count } = tables[parent.spec.links[link].parent];
    return { groupOf: parent.parents[link].map((above) => (above < 0 ? count : above)), size: count + 1 };
  });
  const inherited = [true, false]
    .flatMap((isShown) => inheritedBy(tables, parent, isShown))
    .map(({ groupOf, size }) => ({ groupOf: groupOf.map((group) => (group < 0 ? size - 1 : group)), size }));
  const all = [oneGroup(parent.count), ...parent.features.groupings, ...inherited, ...byAncestor];
  return all.map((by) => viaKey(by, everyone));
}
