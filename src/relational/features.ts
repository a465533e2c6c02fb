/** How one table's rows look to another's: as vectors for a controller, and as groups for choosing parents. */

import { sum } from "../base/arrays.js";
import { normalScore } from "../base/normal.js";
import type { Encoded } from "../codec/codec.js";
import { buildCodec, type CodecSpec, encodeAll, fitCodecs } from "../codec/codecs.js";
import type { Grouping } from "../constraints/grouping.js";
import type { ColumnSchema } from "../table/column-schema.js";
import type { Table } from "../table/table.js";
import { type TypedTable, withSchemas } from "../table/typed.js";

const BAND_COUNTS = [6, 32];

/** A vector of numbers for each row of a table. */
export class Vectors {
  readonly values: Float32Array;

  constructor(
    readonly count: number,
    readonly width: number,
  ) {
    this.values = new Float32Array(count * width);
  }

  at(row: number): Float32Array {
    return this.values.subarray(row * this.width, (row + 1) * this.width);
  }

  /** Adds a row's vector to `target`, from `offset` on. */
  addTo(target: Float32Array, offset: number, row: number): void {
    this.addScaled(target, offset, row, 1);
  }

  addScaled(target: Float32Array, offset: number, row: number, factor: number): void {
    const { values, width } = this;
    for (let i = 0; i < width; i++) target[offset + i] += factor * values[row * width + i];
  }
}

/** A grouping by the levels of a code, with a last group for unknown ones, or by quantile bands of a rank. */
interface FeatureGrouping extends Grouping {
  readonly column: number;
  readonly isBand: boolean;
}

/** Rows as some codecs encode them. Codecs that were fitted on real rows put generated ones on the same scales. */
export class Features {
  /** `size` is a code's number of levels, and 1 for a rank. `column` is the first column of the part's codec. */
  readonly parts: readonly { readonly encoded: Encoded; readonly size: number; readonly column: number }[];
  #vectors: Vectors | undefined;
  #groupings: FeatureGrouping[] | undefined;

  constructor(
    specs: readonly CodecSpec[],
    private readonly table: Table,
  ) {
    this.parts = specs.map(buildCodec).flatMap((codec) =>
      encodeAll([codec], table.columns).map((encoded, i) => {
        const part = codec.parts[i];
        return { encoded, size: part.kind === "rank" ? 1 : part.counts.length, column: codec.columns[0] };
      }),
    );
  }

  /** Normal scores for ranks, and one-hot codes. */
  get vectors(): Vectors {
    if (this.#vectors) return this.#vectors;
    this.#vectors = new Vectors(this.table.rowCount, sum(this.parts.map(({ size }) => size)));
    const { values, width, count } = this.#vectors;
    let offset = 0;
    for (const { encoded: part, size } of this.parts) {
      for (let row = 0; row < count; row++) {
        if (part.kind === "rank") values[row * width + offset] = normalScore((part.low[row] + part.high[row]) / 2);
        else if (part.codes[row] >= 0) values[row * width + offset + part.codes[row]] = 1;
      }
      offset += size;
    }
    return this.#vectors;
  }

  /** Stored models refer to these by position. */
  get groupings(): readonly FeatureGrouping[] {
    this.#groupings ??= this.parts.flatMap(({ encoded: part, size, column }): FeatureGrouping[] => {
      if (part.kind === "code")
        return [{ column, isBand: false, size: size + 1, groupOf: part.codes.map((code) => (code < 0 ? size : code)) }];
      return BAND_COUNTS.map((bands) => {
        const bandOf = (low: number, row: number): number =>
          Math.min(bands - 1, Math.floor((bands * (low + part.high[row])) / 2));
        return { column, isBand: true, size: bands, groupOf: Int32Array.from(part.low, bandOf) };
      });
    });
    return this.#groupings;
  }
}

/** A table in which some columns are not modelled. */
export function ignoring(table: TypedTable, isIgnored: (position: number) => boolean): TypedTable {
  const ignored = ({ nulls }: ColumnSchema): ColumnSchema => ({ type: "ignore", nulls });
  const schemas = table.columns.map(({ schema }, position) => (isIgnored(position) ? ignored(schema) : schema));
  return withSchemas(table, schemas);
}

export function fitFeatures(table: TypedTable): CodecSpec[] {
  return table.rowCount > 0 ? [...fitCodecs(table)] : [];
}
