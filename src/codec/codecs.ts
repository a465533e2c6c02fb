/** Chooses and builds the codecs of a table. */

import { z } from "zod";
import { type Cells, tally } from "../table/column.js";
import type { TrainingSample } from "../table/training-sample.js";
import type { TypedTable } from "../table/typed.js";
import { categoryCodec, categoryShape, fitCategory } from "./category.js";
import type { Codec, Encoded } from "./codec.js";
import { dateCodec } from "./date.js";
import { dateShape, fitDate } from "./date-summary.js";
import { findDependents } from "./dependence.js";
import { fitNumber, numberCodec, numberShape } from "./number.js";

export const codecShape = z.discriminatedUnion("kind", [categoryShape, dateShape, numberShape]);
export type CodecSpec = z.infer<typeof codecShape>;

/**
 * Yields one spec after another, so that a caller can pause between them.
 * A column that no codec covers is not modelled, and is empty in generated rows. An excerpt comes with its `counts`.
 */
export function* fitCodecs({ columns }: TypedTable, counts?: TrainingSample["counts"]): Generator<CodecSpec> {
  const families = findDependents(columns);
  const dependents = new Set([...families.values()].flat());
  const specs: CodecSpec[] = [];
  const keep = (spec: CodecSpec): CodecSpec => specs[specs.push(spec) - 1];
  const categories: number[] = [];
  for (const [position, column] of columns.entries()) {
    if (dependents.has(position)) continue;
    switch (families.has(position) ? "category" : column.schema.type) {
      case "number":
      case "integer":
        yield keep(fitNumber(column, position, tally(column, counts?.[position])));
        break;
      case "date":
      case "datetime":
      case "time":
        yield keep(fitDate(column, position, tally(column, counts?.[position])));
        break;
      case "category":
      case "boolean":
        categories.push(position);
        break;
    }
  }
  // A large category is grouped by the columns fitted before it, so the largest comes last.
  const others = (): Encoded[] => encodeAll(specs.map(buildCodec), columns);
  const sizes = new Map(categories.map((position) => [position, tally(columns[position]).size]));
  for (const [position] of [...sizes].sort((a, b) => a[1] - b[1])) {
    yield keep(fitCategory(columns, [position, ...(families.get(position) ?? [])], others, counts?.[position]));
  }
}

/** Every part of some codecs. Takes columns by their position in the table. */
export function encodeAll(codecs: readonly Codec[], columns: readonly Cells[]): Encoded[] {
  return codecs.flatMap((codec) => codec.encode(codec.columns.map((position) => columns[position])));
}

export function buildCodec(spec: CodecSpec): Codec {
  if (spec.kind === "date") return dateCodec(spec);
  return spec.kind === "number" ? numberCodec(spec) : categoryCodec(spec);
}
