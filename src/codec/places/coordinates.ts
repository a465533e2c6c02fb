/**
 * The codecs of a latitude and a longitude, which are one point. The latitude is a rank among the cells of the row's
 * place, such as its town, and the longitude a rank among those cells at that latitude. So every draw decodes to a point
 * where the place has real ones, however much noise the ranks carry.
 */

import { z } from "zod";
import { getOrInsert, pushTo, sum } from "../../base/arrays.js";
import { type Random, WeightedChoice } from "../../base/random.js";
import { countShape, positionShape } from "../../base/validate.js";
import { type Cell, type Cells, mapCells } from "../../table/column.js";
import { isPlaceholder } from "../../table/spelling.js";
import { type CategorySpec, levelsFinder } from "../category.js";
import type { Codec, Scale } from "../codec.js";
import { numberShape, spellingOf } from "../number.js";
import { type Component, quantityCodec } from "../quantity.js";
import { type AreaCell, type Axis, Strips, unitsAlong } from "./area.js";

export const MOST_DECIMALS = 12;

const { states, format, notation } = numberShape.shape;
const coordinateFields = { column: positionShape, states, format, notation };
const units = z.int().min(-1e15).max(1e15);

export const latitudeShape = z.strictObject({
  kind: z.literal("latitude"),
  ...coordinateFields,
  /** The index, among the table's codecs, of the category whose levels have cells of their own. */
  place: positionShape.optional(),
  /** A unit is the last of these decimals. */
  decimals: z.int().min(0).max(MOST_DECIMALS),
  cells: z
    .array(z.tuple([units, units, units, units, countShape, positionShape]))
    .min(1)
    .refine((cells) => cells.every(([south, north, west, east]) => south <= north && west <= east), "expected boxes"),
});
/** It directly follows its latitude among the table's codecs. */
export const longitudeShape = z.strictObject({ kind: z.literal("longitude"), ...coordinateFields });
export type LatitudeSpec = z.infer<typeof latitudeShape>;
export type LongitudeSpec = z.infer<typeof longitudeShape>;

/** How far a coordinate is outside a cell, or 0 if it is not known. */
const outside = (cell: AreaCell, axis: Axis, unit: number): number =>
  Math.max(0, cell[axis] - unit, unit - cell[axis + 1]) || 0;

/** The cells of a table's points, with their distributions, which are built when they are first needed. */
class Atlas {
  readonly #byLevel = new Map<number, AreaCell[]>();
  readonly #strips = new Map<number, Strips>();

  constructor(private readonly cells: readonly AreaCell[]) {
    for (const cell of cells) pushTo(this.#byLevel, cell[5], cell);
  }

  /** A level without cells, such as -1, has those of all levels. */
  along(axis: Axis, level = -1): Strips {
    const own = this.#byLevel.get(level);
    return getOrInsert(this.#strips, 4 * (own ? level : -1) + axis, () => new Strips(own ?? this.cells, axis));
  }

  /** Draws one of the cells that pass a test by its density at a point, or takes the nearest. NaN is any coordinate. */
  drawCell(latitude: number, longitude: number, passes: (cell: AreaCell) => boolean, random: Random): AreaCell {
    const distance = (cell: AreaCell): number => Math.hypot(outside(cell, 0, latitude), outside(cell, 2, longitude));
    const near = Number.isNaN(latitude) ? this.along(2).cellsAt(longitude) : this.along(0).cellsAt(latitude);
    const holding = near.filter((cell) => distance(cell) === 0 && passes(cell));
    if (holding.length === 0) {
      let [nearest, least] = [near[0], Number.POSITIVE_INFINITY];
      for (const cell of this.cells)
        if (distance(cell) < least && passes(cell)) [nearest, least] = [cell, distance(cell)];
      return nearest;
    }
    const spread = (cell: AreaCell, axis: Axis, unit: number): number =>
      Number.isNaN(unit) ? 1 : unitsAlong(cell, axis);
    const weights = holding.map((cell) => cell[4] / spread(cell, 0, latitude) / spread(cell, 2, longitude));
    return holding[new WeightedChoice(weights).draw(random)];
  }
}

/** Converts between a coordinate's cells and units. A special value has no unit. */
function unitsOf(spec: LatitudeSpec | LongitudeSpec, decimals: number) {
  const { read, write } = spellingOf(spec);
  const special = new Set(spec.states.map(({ cell }) => cell));
  const perDegree = 10 ** decimals;
  const ordinary = (cell: Cell): number => (special.has(cell) ? Number.NaN : read(cell));
  return {
    perDegree,
    ordinary,
    write,
    unitOf: (cell: Cell): number => Math.round(ordinary(cell) * perDegree),
    cellOf: (unit: number): Cell => write(unit / perDegree),
  };
}

/** The codec of one coordinate, for rows whose distributions `stripsOf` gives. `whole` is that of all rows. */
function coordinateCodec(
  spec: LatitudeSpec | LongitudeSpec,
  { decimals, cells }: LatitudeSpec,
  whole: () => Strips,
  stripsOf: (conditions: readonly Cells[]) => (row: number) => Strips,
): Codec {
  const { perDegree, ordinary, write, unitOf, cellOf } = unitsOf(spec, decimals);
  const range = whole().range.map((unit) => unit / perDegree) as [number, number];
  const scale: Scale = {
    range,
    ordinary,
    spell: write,
    settle: (value) => (value >= range[0] && value <= range[1] ? cellOf(Math.round(value * perDegree)) : undefined),
  };
  const rows = sum(cells.map((cell) => cell[4]));
  const under = (stripsIn: (row: number) => Strips): Codec => {
    const rank: Component<number> = {
      part: { kind: "rank" },
      encode(values, codes) {
        const [low, high] = [new Float32Array(codes.length), new Float32Array(codes.length).fill(1)];
        for (let row = 0; row < codes.length; row++) {
          const unit = values[codes[row]];
          if (typeof unit === "number") [low[row], high[row]] = stripsIn(row).ranksOf(unit);
        }
        return { kind: "rank", low, high };
      },
    };
    return quantityCodec(spec.column, spec.states, {
      rows,
      components: [rank],
      scale,
      read: (cell) => (Number.isNaN(unitOf(cell)) ? undefined : unitOf(cell)),
      stateOf: () => undefined,
      ranksOf: (value) => whole().ranksOf(Math.round(value * perDegree)),
      decoder:
        ([ranks]) =>
        (row) =>
          cellOf(stripsIn(row).unitAt(ranks[row])),
    });
  };
  const given = (conditions?: readonly Cells[]): Codec => under(conditions ? stripsOf(conditions) : whole);
  return {
    ...given(),
    encode: (columns, conditions) => given(conditions).encode(columns),
    decode: (draws, rowCount, conditions) => given(conditions).decode(draws, rowCount),
  };
}

export function pointCodecs(latitude: LatitudeSpec, longitude: LongitudeSpec, place?: CategorySpec): [Codec, Codec] {
  const atlas = new Atlas(latitude.cells);
  const [north, east] = [latitude, longitude].map((spec) => unitsOf(spec, latitude.decimals));
  const placeColumns = place ? [place.column, ...place.dependents.map(({ column }) => column)] : [];
  const placeCells = place ? [place.levels.map(({ cell }) => cell), ...place.dependents.map(({ cells }) => cells)] : [];
  const findLevels = place && levelsFinder(place);

  const alongLatitude = (conditions: readonly Cells[]) => {
    const levels = findLevels?.(conditions);
    return (row: number): Strips => atlas.along(0, levels?.[row]);
  };
  const alongLongitude = (conditions: readonly Cells[]) => {
    const levels = findLevels?.(conditions.slice(1));
    const latitudes = mapCells(conditions[0], north.unitOf);
    return (row: number): Strips =>
      Number.isNaN(latitudes[row])
        ? atlas.along(2, levels?.[row])
        : atlas.along(0, levels?.[row]).across(latitudes[row]);
  };
  /** A cell at a point whose level agrees with the known cells of the place, and that level's cells. */
  const locate = (
    units: [number, number],
    known: readonly (Cell | undefined)[],
    allows: (index: number, cell: Cell) => boolean,
    random: Random,
  ) => {
    const agrees = (level: number): boolean =>
      known.every((cell, i) => {
        const own = placeCells[i][level];
        return cell === undefined ? allows(i, own) : isPlaceholder(own) || String(own) === String(cell);
      });
    const cell = atlas.drawCell(...units, (each) => agrees(each[5]), random);
    return { cell, place: placeCells.map((cells) => cells[cell[5]]) };
  };

  return [
    {
      ...coordinateCodec(latitude, latitude, () => atlas.along(0), alongLatitude),
      ...(place && { conditions: placeColumns }),
      drawConditions(own, known, allows, random) {
        const unit = north.unitOf(own);
        return Number.isNaN(unit) ? undefined : locate([unit, Number.NaN], known, allows, random).place;
      },
    },
    {
      ...coordinateCodec(longitude, latitude, () => atlas.along(2), alongLongitude),
      conditions: [latitude.column, ...placeColumns],
      drawConditions(own, [knownLatitude, ...known], allows, random) {
        const unit = east.unitOf(own);
        if (Number.isNaN(unit)) return undefined;
        const { cell, place } = locate(
          [north.unitOf(knownLatitude ?? null), unit],
          known,
          (i, each) => allows(i + 1, each),
          random,
        );
        return [north.cellOf(cell[0] + Math.floor(random.uniform() * unitsAlong(cell, 0))), ...place];
      },
    },
  ];
}
