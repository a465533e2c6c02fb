/** What a row says beside its keys, as models and as conditions see it. */
import { sum } from "../base/arrays.js";
import { normalScore } from "../base/normal.js";
import type { Encoded } from "../codec/codec.js";
import { buildCodec, type CodecSpec, encodeAll, fitCodecs } from "../codec/codecs.js";
import { conceal } from "../pii/placeholders.js";
import type { Table } from "../table/table.js";
import { type TypedTable, withSchemas } from "../table/typed.js";
import type { Relation } from "./relation.js";

/** A table of the relation in which key columns are not modelled. */
export function withoutKeys(relation: Relation, table: TypedTable): TypedTable {
  return withSchemas(
    table,
    table.columns.map(({ schema }, position) => (relation.isKey(position) ? { ...schema, type: "ignore" } : schema)),
  );
}

/** The same, with made-up columns concealed: only their nulls and frequent values say anything about another table. */
export function attributesOf(relation: Relation, table = relation.table): TypedTable {
  return conceal(withoutKeys(relation, table));
}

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

  /** Adds a multiple of a row's vector to `target`, from `offset` on. */
  addTo(target: Float32Array, offset: number, row: number, factor = 1): void {
    const { values, width } = this;
    for (let i = 0; i < width; i++) target[offset + i] += factor * values[row * width + i];
  }
}

/** Rows as some codecs see them. Codecs that were fitted on real rows see generated ones on the same scales. */
export class Traits {
  /** `size` is a code's number of levels, and 1 for a rank. `column` is the first column of the part's codec. */
  readonly parts: readonly { readonly encoded: Encoded; readonly size: number; readonly column: number }[];
  readonly #rowCount: number;
  #vectors: Vectors | undefined;

  constructor(specs: readonly CodecSpec[], table: Table) {
    this.#rowCount = table.rowCount;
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
    this.#vectors = new Vectors(this.#rowCount, sum(this.parts.map(({ size }) => size)));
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
}

export function fitTraits(attributes: TypedTable): CodecSpec[] {
  return attributes.rowCount > 0 ? [...fitCodecs(attributes)] : [];
}

export function attributeVectors(relation: Relation): Vectors {
  const table = attributesOf(relation);
  return new Traits(fitTraits(table), table).vectors;
}
