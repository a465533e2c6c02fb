/** Chooses and builds the codecs of a table. */
import { z } from "zod";
import { tally } from "../table/column.js";
import type { TypedTable } from "../table/schema.js";
import { categoryCodec, categoryShape, fitCategory } from "./category.js";
import type { Codec } from "./codec.js";
import { fitNumber, numberCodec, numberShape } from "./number.js";

export const codecShape = z.discriminatedUnion("kind", [categoryShape, numberShape]);
export type CodecSpec = z.infer<typeof codecShape>;

/** A column that no codec covers is not modelled, and is empty in generated rows. */
export function fitCodecs(table: TypedTable): CodecSpec[] {
  return table.columns.flatMap((column, position): CodecSpec[] => {
    switch (column.schema.type) {
      case "number":
      case "integer":
        return [fitNumber(column, position, tally(column))];
      case "category":
      case "boolean":
        return [fitCategory(column, position, tally(column))];
      default:
        return [];
    }
  });
}

export function buildCodec(spec: CodecSpec): Codec {
  return spec.kind === "number" ? numberCodec(spec) : categoryCodec(spec);
}
