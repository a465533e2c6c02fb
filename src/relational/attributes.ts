/** What a row says beside its keys, as models and as conditions see it. */
import { normalScore } from "../base/normal.js";
import { buildCodec, encodeAll, fitCodecs } from "../codec/codecs.js";
import { conceal } from "../model/stand-ins.js";
import { type TypedTable, withSchemas } from "../table/schema.js";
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

/** Each row's attributes through the ordinary codecs: normal scores for ranks, and one-hot codes. */
export function attributeVectors(relation: Relation): Vectors {
  const table = attributesOf(relation);
  const codecs = table.rowCount > 0 ? Array.from(fitCodecs(table), buildCodec) : [];
  const widths = codecs.flatMap((codec) => codec.parts).map((part) => (part.kind === "rank" ? 1 : part.counts.length));
  const vectors = new Vectors(
    table.rowCount,
    widths.reduce((a, b) => a + b, 0),
  );
  const { values, width } = vectors;
  let offset = 0;
  for (const [i, part] of encodeAll(codecs, table.columns).entries()) {
    for (let row = 0; row < table.rowCount; row++) {
      if (part.kind === "rank") values[row * width + offset] = normalScore((part.low[row] + part.high[row]) / 2);
      else if (part.codes[row] >= 0) values[row * width + offset + part.codes[row]] = 1;
    }
    offset += widths[i];
  }
  return vectors;
}
