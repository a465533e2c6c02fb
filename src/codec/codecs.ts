/** The registry of codecs, and fitting those of a table. */

import { z } from "zod";
import { type Cells, tally } from "../table/column.js";
import type { TrainingSample } from "../table/training-sample.js";
import type { TypedTable } from "../table/typed.js";
import { CATEGORY_CODEC } from "./category.js";
import type { Codec, CodecKind, Encoded } from "./codec.js";
import { DATE_CODEC } from "./date.js";
import { findDependents } from "./dependence.js";
import { NUMBER_CODEC } from "./number.js";

/** A new kind of codec is added here. */
const KINDS = [CATEGORY_CODEC, DATE_CODEC, NUMBER_CODEC];

type SpecShape = (typeof KINDS)[number]["shape"];
export type CodecSpec = z.output<SpecShape>;
export const codecShape = z.discriminatedUnion("kind", KINDS.map(({ shape }) => shape) as [SpecShape, ...SpecShape[]]);

export function buildCodec(spec: CodecSpec): Codec {
  const kind = KINDS.find(({ shape }) => shape.shape.kind.value === spec.kind) as CodecKind<SpecShape>;
  return kind.build(spec);
}

/**
 * Yields one spec after another, so that a caller can pause between them. A column that no codec covers is not
 * modelled, and is empty in generated rows. A training sample comes with the `counts` that weight its rows.
 */
export function* fitCodecs({ columns }: TypedTable, counts?: TrainingSample["counts"]): Generator<CodecSpec> {
  const dependentsOf = findDependents(columns);
  const determined = new Set([...dependentsOf.values()].flat());
  const fits = columns.flatMap((column, position) => {
    const type = dependentsOf.has(position) ? "category" : column.schema.type;
    const kind = determined.has(position) ? undefined : KINDS.find(({ types }) => types.includes(type));
    return kind ? [{ kind, position, levels: kind === CATEGORY_CODEC ? tally(column).size : -1 }] : [];
  });
  const specs: CodecSpec[] = [];
  const others = (): Encoded[] => encodeAll(specs.map(buildCodec), columns);
  // The levels of a large category are grouped by the columns fitted before it, so the largest comes last.
  for (const { kind, position } of fits.sort((a, b) => a.levels - b.levels)) {
    const dependents = dependentsOf.get(position) ?? [];
    const spec = kind.fit({ columns, position, dependents, weights: counts?.[position], others });
    specs.push(spec);
    yield spec;
  }
}

/** Every part of some codecs. Takes columns by their position in the table. */
export function encodeAll(codecs: readonly Codec[], columns: readonly Cells[]): Encoded[] {
  return codecs.flatMap((codec) => codec.encode(codec.columns.map((position) => columns[position])));
}
