/** Finds the pairs of columns that are points on the globe, and fits their codecs. */

import { addCount, indices, mean, rowsWhere, subsample } from "../../base/arrays.js";
import { Random } from "../../base/random.js";
import { mapCells, tally } from "../../table/column.js";
import { mayNameCoordinate, namesOnePoint, placeNaming } from "../../table/inference/place-names.js";
import { isNumeric, quantityReader } from "../../table/quantity.js";
import type { TypedColumn } from "../../table/typed.js";
import { type CategorySpec, levelsFinder } from "../category.js";
import { fitNumber, spellingOf } from "../number.js";
import { decimalsOf } from "../precision.js";
import { type LatitudeSpec, type LongitudeSpec, MOST_DECIMALS } from "./coordinates.js";
import { type Box, coverPoints, findSites, type GeoPoints, type Leaf } from "./quadtree.js";

/** The positions of a latitude and of its longitude. */
export type PointColumns = readonly [number, number];

/** Beyond this a number has no exact units, and is left out unless it is frequent. */
const LARGEST = 1e10;

/** A column's numbers, with NaN for nulls, words and those that are too large. */
function degreesOf(column: TypedColumn): Float64Array {
  const read = quantityReader(column.schema);
  return mapCells(column, (cell) => (Math.abs(read(cell)) <= LARGEST ? read(cell) : Number.NaN));
}

/** Whether most latitudes with a fraction are on the globe. Whole numbers may stand for "unknown". */
function areDegrees(north: Float64Array, east: Float64Array): boolean {
  const rows = rowsWhere(north.length, (row) => !Number.isNaN(north[row] + east[row]) && !Number.isInteger(north[row]));
  return 2 * rows.filter((row) => Math.abs(north[row]) <= 90 && Math.abs(east[row]) <= 360).length > rows.length;
}

/** Columns that are named as a latitude and a longitude of the same thing, and hold degrees. */
export function findPointColumns(columns: readonly TypedColumn[]): PointColumns[] {
  const named = (role: "latitude" | "longitude"): number[] =>
    columns.flatMap(({ name, schema }, at) => (isNumeric(schema.type) && mayNameCoordinate(name, role) ? [at] : []));
  const latitudes = named("latitude");
  const longitudes = latitudes.length > 0 ? named("longitude") : [];
  const pairs: PointColumns[] = [];
  const isFree = (position: number): boolean => !pairs.some((pair) => pair.includes(position));
  for (const latitude of latitudes) {
    const longitude = longitudes.find((at) => isFree(at) && namesOnePoint(columns[latitude].name, columns[at].name));
    if (longitude === undefined || !isFree(latitude)) continue;
    if (areDegrees(degreesOf(columns[latitude]), degreesOf(columns[longitude]))) pairs.push([latitude, longitude]);
  }
  return pairs;
}

/** The rows that have both coordinates, as points. */
export function pointsOf(columns: readonly TypedColumn[], pair: PointColumns) {
  const [north, east] = pair.map((position) => degreesOf(columns[position]));
  const rows = rowsWhere(north.length, (row) => !Number.isNaN(north[row] + east[row]));
  const fractions = [...rows].flatMap((row) => [north[row], east[row]]).filter((value) => !Number.isInteger(value));
  const ascending = Float64Array.from(subsample(fractions, 4000), decimalsOf).sort();
  // A few long values are not to make all long, and units must stay exact integers.
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(north[row]), Math.abs(east[row])), 1);
  const decimals = Math.min(
    ascending[Math.floor(0.75 * ascending.length)] ?? 0,
    MOST_DECIMALS,
    Math.floor(15 - Math.log10(largest)),
  );
  const unitsPerDegree = 10 ** decimals;
  const [latitudes, longitudes] = [north, east].map((values) =>
    Float64Array.from(rows, (row) => Math.round(values[row] * unitsPerDegree) + 0),
  );
  const personOf = peopleOfPoints(columns, pair, rows);
  return { rows, decimals, points: { latitudes, longitudes, unitsPerDegree, personOf } satisfies GeoPoints };
}

/** Each row's person. Rows that are only a part of the real ones get the people who have the same latitude. */
function peopleOfPoints(columns: readonly TypedColumn[], [latitude]: PointColumns, rows: Uint32Array): Int32Array {
  const { cells, codes, privacy } = columns[latitude];
  const { holders } = privacy ?? {};
  if (!holders) return Int32Array.from(rows);
  if (holders.codes.length === codes.length) return Int32Array.from(rows, (row) => holders.personOf[row]);
  const byCell = new Map(cells.map((cell) => [cell, [] as number[]]));
  for (const [row, code] of holders.codes.entries()) byCell.get(holders.cells[code])?.push(holders.personOf[row]);
  return Int32Array.from(rows, (row) => byCell.get(cells[codes[row]])?.pop() ?? -1);
}

/** Whether several people share each of the points, which are then categories, as the shops of a chain are. */
export function areSites(columns: readonly TypedColumn[], pair: PointColumns): boolean {
  return findSites(pointsOf(columns, pair).points, columns[pair[0]].privacy?.least ?? 1).others.length === 0;
}

const PROBES = 5000;
/** The least gain in mean log distance for which a category counts: any, and one that is named as a place. */
const [LEAST_GAIN, LEAST_GAIN_OF_PLACE] = [0.4, 0.1];

/** How much closer than others two points are that share a code: a difference of mean log distances. */
function closeness(
  { latitudes, longitudes, unitsPerDegree }: GeoPoints,
  order: Uint32Array,
  codeOf: (at: number) => number,
): number {
  const logDistance = (a: number, b: number): number =>
    Math.log(1e-3 + Math.hypot(latitudes[a] - latitudes[b], longitudes[a] - longitudes[b]) / unitsPerDegree);
  const last = new Map<number, number>();
  return mean(
    Array.from(order, (point, i) => {
      const partner = last.get(codeOf(point));
      last.set(codeOf(point), point);
      return partner === undefined ? 0 : logDistance(point, order[i - 1]) - logDistance(point, partner);
    }),
  );
}

/** The index of the category that tells most about where a point is, if any tells enough. */
function choosePlace(
  columns: readonly TypedColumn[],
  categories: ReadonlyMap<number, CategorySpec>,
  { rows, points }: ReturnType<typeof pointsOf>,
  qualifier: string | undefined,
): number | undefined {
  const order = new Random("points").shuffle(indices(rows.length)).subarray(0, PROBES);
  const scored = [...categories].map(([index, { column, dependents, levels }]) => {
    const own = [column, ...dependents.map((dependent) => dependent.column)].map((position) => columns[position]);
    const gain = Math.max(...own.map(({ codes }) => closeness(points, order, (at) => codes[rows[at]])));
    const isNamed = qualifier !== undefined && own.some(({ name }) => placeNaming(name)?.qualifier === qualifier);
    // Towns that hardly repeat cannot show their gain.
    const isPlace = isNamed && (gain > LEAST_GAIN_OF_PLACE || levels.length > rows.length / 2);
    return { index, isPlace, gain };
  });
  const telling = scored.filter(({ isPlace, gain }) => isPlace || gain > LEAST_GAIN);
  return telling.sort((a, b) => Number(b.isPlace) - Number(a.isPlace) || b.gain - a.gain)[0]?.index;
}

function boundsOf({ latitudes, longitudes }: GeoPoints): Box {
  const [north, east] = [latitudes.toSorted(), longitudes.toSorted()];
  return [north[0], north[north.length - 1], east[0], east[east.length - 1]];
}

/**
 * `categories` are the table's fitted ones, by their index among its codecs. `weights` are those of a training sample.
 * Undefined if too few people have a point for any cell.
 */
export function fitPoint(
  columns: readonly TypedColumn[],
  pair: PointColumns,
  categories: ReadonlyMap<number, CategorySpec>,
  weights?: ArrayLike<number>,
): [LatitudeSpec, LongitudeSpec] | undefined {
  const found = pointsOf(columns, pair);
  const { rows, decimals, points } = found;
  const leaves = coverPoints(points, boundsOf(points), columns[pair[0]].privacy?.least ?? 1);
  if (leaves.length === 0) return undefined;
  const place = choosePlace(columns, categories, found, placeNaming(columns[pair[0]].name)?.qualifier);
  const category = place === undefined ? undefined : categories.get(place);
  const levels =
    category && levelsFinder(category)([category, ...category.dependents].map(({ column }) => columns[column]));
  const cellsOf = ({ box, points: own }: Leaf): LatitudeSpec["cells"] => {
    const counts = new Map<number, number>();
    for (const at of own) addCount(counts, levels?.[rows[at]] ?? 0, weights?.[rows[at]] ?? 1);
    return [...counts].map(([level, count]) => [...box, Math.max(1, Math.round(count)), level]);
  };
  // In the order of the rows, cells would tell who is where.
  const cells = leaves.flatMap(cellsOf).sort((a, b) => a[5] - b[5] || a[0] - b[0] || a[2] - b[2] || a[1] - b[1]);
  const [latitude, longitude] = pair.map((column) => {
    const { states, format, notation } = fitNumber(columns[column], column, tally(columns[column], weights));
    const { read } = spellingOf({ format, notation });
    const special = states.filter((state) => state.null || !(Math.abs(read(state.cell)) <= LARGEST));
    return { column, states: special, format, notation };
  });
  return [
    { kind: "latitude", ...latitude, ...(place !== undefined && { place }), decimals, cells },
    { kind: "longitude", ...longitude },
  ];
}
