/**
 * Covers points with the cells of a quadtree, which are small where the points are dense. Empty cells are left out, so
 * a point that is drawn within a cell is near real ones. The edges are those of a fixed grid, cut off at the extremes
 * of each coordinate.
 */

import { indices, pushTo } from "../../base/arrays.js";

/** South, north, west and east, all inclusive, in units of the coordinates' last decimal. */
export type Box = readonly [number, number, number, number];

export interface GeoPoints {
  /** Both are whole numbers of units. */
  readonly latitudes: Float64Array;
  readonly longitudes: Float64Array;
  readonly unitsPerDegree: number;
  /** Each point's person. */
  readonly personOf: Int32Array;
}

export interface Leaf {
  readonly box: Box;
  readonly points: readonly number[];
}

/** A point that so many people have is a site, such as a shop or the centre of a town, and is kept as it is. */
const SITE_PEOPLE = 5;
/** Sides in degrees: a lone point gets a cell of about 7 km, and no cell under 200 m holds fewer than `SITE_PEOPLE`. */
const [WIDEST, NARROWEST] = [2 ** -4, 2 ** -9];
const SPLIT_PEOPLE = 20;
/** A narrower cell would have so few positions that real points came back by chance. */
const FEWEST_UNITS = 32;
const MOST_LEAVES = 20_000;
/** With a least number of people for each cell, splitting a narrow cell may leave out this share of its points. */
const MOST_DROPPED = 0.1;
const ROOT = 1024;

/**
 * The interval that a coordinate must stay within to keep its meaning. 0 and whole numbers out of range stand for
 * "unknown", and no valid coordinate shares a cell with an invalid one.
 */
function meaningOf(units: number, limit: number, unitsPerDegree: number): [number, number] {
  const edge = limit * unitsPerDegree;
  if (units === 0 || (Math.abs(units) > edge && units % unitsPerDegree === 0)) return [units, units];
  if (Math.abs(units) <= edge) return [-edge, edge];
  return units > 0 ? [edge + 1, Number.POSITIVE_INFINITY] : [Number.NEGATIVE_INFINITY, -edge - 1];
}

function groupBy<Key>(points: Iterable<number>, keyOf: (point: number) => Key): number[][] {
  const groups = new Map<Key, number[]>();
  for (const point of points) pushTo(groups, keyOf(point), point);
  return [...groups.values()];
}

/** Whether some points belong to at least `least` people. */
function haveAtLeast({ personOf }: GeoPoints, points: readonly number[], least: number): boolean {
  const people = new Set<number>();
  return points.length >= least && points.some((point) => people.add(personOf[point]).size >= least);
}

/** Separates the points that at least `least` people share, grouped by their position, from the others. */
export function findSites(all: GeoPoints, least: number): { sites: number[][]; others: number[] } {
  const [sites, others]: [number[][], number[]] = [[], []];
  for (const same of groupBy(indices(all.personOf.length), (at) => `${all.latitudes[at]} ${all.longitudes[at]}`)) {
    if (haveAtLeast(all, same, Math.max(least, SITE_PEOPLE))) sites.push(same);
    else for (const point of same) others.push(point);
  }
  return { sites, others };
}

/** `coarseness` multiplies the side of the widest cell, and the people that a cell needs to be split. */
function divide(all: GeoPoints, within: Box, points: readonly number[], least: number, coarseness: number): Leaf[] {
  const { latitudes, longitudes, unitsPerDegree } = all;
  const leaves: Leaf[] = [];
  const stepOf = (units: number, side: number): number => Math.floor(units / (side * unitsPerDegree));
  const squares = (own: readonly number[], side: number): number[][] =>
    groupBy(own, (at) => `${stepOf(latitudes[at], side)} ${stepOf(longitudes[at], side)}`);
  const addLeaf = (own: readonly number[], side: number): void => {
    const edges = (units: number, low: number, high: number): number[] => [
      Math.min(units, Math.max(low, Math.ceil(stepOf(units, side) * side * unitsPerDegree))),
      Math.max(units, Math.min(high, Math.ceil((stepOf(units, side) + 1) * side * unitsPerDegree) - 1)),
    ];
    const [south, north] = edges(latitudes[own[0]], within[0], within[1]);
    const [west, east] = edges(longitudes[own[0]], within[2], within[3]);
    leaves.push({ box: [south, north, west, east], points: own });
  };
  const visit = (own: readonly number[], side: number): void => {
    const isWide = side > WIDEST * coarseness;
    const isDense = side * unitsPerDegree >= 2 * FEWEST_UNITS && haveAtLeast(all, own, SPLIT_PEOPLE * coarseness);
    const needed = isWide || side > NARROWEST ? least : Math.max(least, SITE_PEOPLE);
    const quarter = (at: number): number =>
      2 * (stepOf(latitudes[at], side / 2) & 1) + (stepOf(longitudes[at], side / 2) & 1);
    const quarters = isWide || isDense ? groupBy(own, quarter) : [];
    const kept = quarters.filter((part) => haveAtLeast(all, part, needed));
    // The quarters with too few people together keep the whole cell, if they have enough between them.
    const rest = quarters.filter((part) => !kept.includes(part)).flat();
    const hasRest = haveAtLeast(all, rest, least);
    if (kept.length === 0 || !(hasRest || isWide || rest.length <= MOST_DROPPED * own.length)) {
      addLeaf(own, side);
      return;
    }
    if (hasRest) addLeaf(rest, side);
    for (const part of kept) visit(part, side / 2);
  };
  for (const root of squares(points, ROOT)) if (haveAtLeast(all, root, least)) visit(root, ROOT);
  return leaves;
}

/** Every cell lies within `bounds`, and has at least `least` people. The points of others are left out. */
export function coverPoints(all: GeoPoints, bounds: Box, least: number): Leaf[] {
  const { latitudes, longitudes, unitsPerDegree } = all;
  const { sites, others } = findSites(all, least);
  const withinOf = (at: number): Box => {
    const [south, north] = meaningOf(latitudes[at], 90, unitsPerDegree);
    const [west, east] = meaningOf(longitudes[at], 180, unitsPerDegree);
    return [
      Math.max(south, bounds[0]),
      Math.min(north, bounds[1]),
      Math.max(west, bounds[2]),
      Math.min(east, bounds[3]),
    ];
  };
  const kinds = groupBy(others, (at) => String(withinOf(at)));
  const exact = sites.map((points): Leaf => {
    const [latitude, longitude] = [latitudes[points[0]], longitudes[points[0]]];
    return { box: [latitude, latitude, longitude, longitude], points };
  });
  for (let coarseness = 1; ; coarseness *= 2) {
    const leaves = kinds.flatMap((points) => divide(all, withinOf(points[0]), points, least, coarseness));
    if (leaves.length <= MOST_LEAVES || WIDEST * coarseness >= ROOT) return [...exact, ...leaves];
  }
}
