/** The registry of codecs, and fitting those of a table. */

import { z } from "zod";
import { type Cells, tally } from "../table/column.js";
import type { ColumnSchema, ColumnType } from "../table/column-schema.js";
import { isNumeric, isTemporal } from "../table/quantity.js";
import type { TrainingSample } from "../table/training-sample.js";
import type { TypedTable } from "../table/typed.js";
import { categoryCodec, categoryShape, fitCategory } from "./category.js";
import type { Codec, Encoded, FitInput } from "./codec.js";
import { dateCodec } from "./date.js";
import { dateShape, fitDate } from "./date-summary.js";
import { findDependents } from "./dependence.js";
import { fitNumber, numberCodec, numberShape } from "./number.js";

/** A new kind of codec is added to the next three definitions. The shape validates a spec from a model file. */
export const codecShape = z.discriminatedUnion("kind", [categoryShape, dateShape, numberShape]);
export type CodecSpec = z.output<typeof codecShape>;

export function buildCodec(spec: CodecSpec): Codec {
  if (spec.kind === "category") return categoryCodec(spec);
  return spec.kind === "date" ? dateCodec(spec) : numberCodec(spec);
}

function fitterOf(type: ColumnType): ((input: FitInput) => CodecSpec) | undefined {
  if (type === "category" || type === "boolean") return fitCategory;
  if (isTemporal(type)) return fitDate;
  if (!isNumeric(type)) return undefined;
  return ({ columns, position, weights, keepsSpikes }) =>
    fitNumber(columns[position], position, tally(columns[position], weights), keepsSpikes);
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
  const dependentsOf = findDependents(
    columns.map((column, at) => (standalone.includes(at) ? { ...column, schema: ignored } : column)),
  );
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
  // The levels of a large category are grouped by the columns fitted before it, so the largest comes last.
  for (const { fit, position } of fits.sort((a, b) => a.levels - b.levels)) {
    const dependents = dependentsOf.get(position) ?? [];
    const spec = fit({
      columns,
      position,
      dependents,
      weights: counts?.[position],
      keepsSpikes: spiked.includes(position),
      others,
    });
    specs.push(spec);
    yield spec;
  }
}

/** Every part of some codecs. Takes columns by their position in the table. */
export function encodeAll(codecs: readonly Codec[], columns: readonly Cells[]): Encoded[] {
  return codecs.flatMap((codec) => codec.encode(codec.columns.map((position) => columns[position])));
}
