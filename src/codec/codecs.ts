/** The registry of codecs, and fitting those of a table. */

import { z } from "zod";
import type { Run } from "../base/run.js";
import { type Cells, tally } from "../table/column.js";
import type { ColumnSchema, ColumnType } from "../table/column-schema.js";
import { placeNaming } from "../table/inference/place-names.js";
import { isNumeric, isTemporal } from "../table/quantity.js";
import type { TrainingSample } from "../table/training-sample.js";
import type { TypedColumn, TypedTable } from "../table/typed.js";
import { type CategorySpec, categoryCodec, categoryShape, fitCategory } from "./category.js";
import type { Codec, Encoded, FitInput } from "./codec.js";
import { dateCodec } from "./date.js";
import { dateShape, fitDate } from "./date-summary.js";
import { findDependents, ROWS_PER_LEVEL } from "./dependence.js";
import { fitNumber, numberCodec, numberShape } from "./number.js";
import { latitudeShape, longitudeShape, pointCodecs } from "./places/coordinates.js";
import { areSites, findPointColumns, fitPoint } from "./places/fit-points.js";
import { joinHierarchies } from "./places/hierarchy.js";

/** A new kind of codec is added to the next three definitions. The shape validates a spec from a model file. */
export const codecShape = z.discriminatedUnion("kind", [categoryShape, dateShape, numberShape]);
export type CodecSpec = z.output<typeof codecShape>;

export function buildCodec(spec: CodecSpec): Codec {
  if (spec.kind === "category") return categoryCodec(spec);
  return spec.kind === "date" ? dateCodec(spec) : numberCodec(spec);
}

/** The codecs of a table that is generated. Those of a point refer to each other, and to the category of its place. */
export const tableCodecsShape = z
  .array(z.discriminatedUnion("kind", [...codecShape.options, latitudeShape, longitudeShape]))
  .refine(
    (specs) =>
      specs.every((spec, i) => {
        if (spec.kind !== "latitude") return spec.kind !== "longitude" || specs[i - 1]?.kind === "latitude";
        const place = spec.place === undefined ? undefined : specs.slice(0, i)[spec.place];
        const levels = place?.kind === "category" ? place.levels.length : Number(spec.place === undefined);
        return specs[i + 1]?.kind === "longitude" && spec.cells.every((cell) => cell[5] < levels);
      }),
    "expected each latitude after its place and before its longitude",
  );
export type TableCodecSpec = z.output<typeof tableCodecsShape>[number];

export function buildCodecs(specs: readonly TableCodecSpec[]): Codec[] {
  return specs.flatMap((spec, i): Codec[] => {
    if (spec.kind !== "latitude") return spec.kind === "longitude" ? [] : [buildCodec(spec)];
    const [longitude, place] = [specs[i + 1], specs[spec.place ?? -1]];
    return longitude.kind === "longitude"
      ? pointCodecs(spec, longitude, place?.kind === "category" ? place : undefined)
      : [];
  });
}

function fitterOf(type: ColumnType): ((input: FitInput) => CodecSpec) | undefined {
  if (type === "category" || type === "boolean") return fitCategory;
  if (isTemporal(type)) return fitDate;
  if (!isNumeric(type)) return undefined;
  return ({ columns, position, weights, keepsSpikes }) =>
    fitNumber(columns[position], position, tally(columns[position], weights), keepsSpikes);
}

function isSparsePlace({ name, codes }: TypedColumn, levels: number): boolean {
  return codes.length < ROWS_PER_LEVEL * levels && placeNaming(name) !== undefined;
}

/** The positions of columns that are to be treated in a special way. */
export interface CodecChoices {
  /** Those that get a codec of their own, even if they determine others or are determined. */
  readonly standalone?: readonly number[];
  /** The numbers whose spikes, such as price points, are levels of their own. That takes longer to train. */
  readonly spiked?: readonly number[];
}

/**
 * Yields one spec after another, so that a caller can pause between them. A column that no codec covers is not
 * modelled, and is empty in generated rows. A training sample comes with the `counts` that weight its rows. Each of the
 * `joint` sets of columns is one category, unless some of them are part of another already.
 */
export function* fitCodecs(
  { columns }: TypedTable,
  counts?: TrainingSample["counts"],
  joint: readonly (readonly number[])[] = [],
  { standalone = [], spiked = [] }: CodecChoices = {},
): Generator<CodecSpec> {
  const ignored: ColumnSchema = { type: "ignore", nulls: [] };
  const joinable = columns.map((column, at) => (standalone.includes(at) ? { ...column, schema: ignored } : column));
  const dependentsOf = findDependents(joinable);
  joinHierarchies(joinable, dependentsOf);
  for (const set of joint) {
    const taken = new Set([...dependentsOf].flat(2));
    if (!set.some((position) => taken.has(position))) dependentsOf.set(set[0], set.slice(1));
  }
  const determined = new Set([...dependentsOf.values()].flat());
  const fits = columns.flatMap((column, position) => {
    const fit = !determined.has(position) && fitterOf(dependentsOf.has(position) ? "category" : column.schema.type);
    return fit ? [{ fit, position, levels: fit === fitCategory ? tally(column).size : -1 }] : [];
  });
  const specs: CodecSpec[] = [];
  const others = (): Encoded[] => encodeAll(specs.map(buildCodec), columns);
  const placesAlone = (): Encoded[] =>
    encodeAll(specs.filter(({ column }) => placeNaming(columns[column].name)).map(buildCodec), columns);
  // The levels of a large category are grouped by the columns fitted before it, so the largest comes last.
  for (const { fit, position, levels } of fits.sort((a, b) => a.levels - b.levels)) {
    const dependents = dependentsOf.get(position) ?? [];
    const spec = fit({
      columns,
      position,
      dependents,
      weights: counts?.[position],
      keepsSpikes: spiked.includes(position),
      // Grouping levels that hardly repeat by their rows would store those rows.
      others: levels > 0 && isSparsePlace(columns[position], levels) ? placesAlone : others,
    });
    specs.push(spec);
    yield spec;
  }
}

/** `fitCodecs` for a table that is to be generated, whose latitudes and longitudes are then fitted as points. */
export async function fitTableCodecs(
  table: TypedTable,
  counts: TrainingSample["counts"] | undefined,
  joint: readonly (readonly number[])[],
  choices: CodecChoices,
  run: Run,
): Promise<TableCodecSpec[]> {
  const { columns } = table;
  const { standalone = [] } = choices;
  const pairs = findPointColumns(columns).filter((pair) => !pair.some((position) => standalone.includes(position)));
  const sites = pairs.filter((pair) => areSites(columns, pair));
  const points = pairs.filter((pair) => !sites.includes(pair));
  const specs: TableCodecSpec[] = [];
  const apart = { ...choices, standalone: [...standalone, ...points.flat()] };
  for (const spec of fitCodecs(table, counts, [...joint, ...sites], apart)) {
    specs.push(spec);
    await run.pause();
  }
  // Coordinates were fitted as numbers first, so that they help to group the levels of large categories.
  const isPoint = ({ column }: TableCodecSpec): boolean => points.flat().includes(column);
  const rest = specs.filter((spec) => !isPoint(spec));
  const categories = new Map<number, CategorySpec>();
  for (const [index, spec] of rest.entries()) if (spec.kind === "category") categories.set(index, spec);
  for (const pair of points) {
    const fitted = fitPoint(columns, pair, categories, counts?.[pair[0]]);
    rest.push(...(fitted ?? specs.filter(({ column }) => pair.includes(column))));
    await run.pause();
  }
  return rest;
}

/** Every part of some codecs. Takes columns by their position in the table. */
export function encodeAll(codecs: readonly Codec[], columns: readonly Cells[]): Encoded[] {
  return codecs.flatMap((codec) => codec.encode(codec.columns.map((position) => columns[position])));
}
