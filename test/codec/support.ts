import { Random } from "../../src/base/random.js";
import type { Codec, Encoded } from "../../src/codec/codec.js";
import { buildCodec, type CodecSpec, codecShape, fitCodecs } from "../../src/codec/codecs.js";
import { applySchema } from "../../src/pii/profile.js";
import { buildCells, type Cell, type Cells, cellAt } from "../../src/table/column.js";
import type { ColumnSchema } from "../../src/table/column-schema.js";
import { Table } from "../../src/table/table.js";
import type { TypedColumn } from "../../src/table/typed.js";
import { times } from "../statistics.js";

export interface FittedColumn {
  column: TypedColumn;
  spec: CodecSpec;
  codec: Codec;
}

/** The spec goes through JSON and validation, as it does in a model file. */
export function fitColumn(cells: readonly Cell[], declared: Partial<ColumnSchema> = {}): FittedColumn {
  const plain = new Table([{ name: "x", storage: "value", ...buildCells(cells.length, (row) => cells[row]) }]);
  const table = applySchema(plain, { columns: new Map([["x", declared]]) });
  const spec = codecShape.parse(JSON.parse(JSON.stringify(fitCodecs(table).next().value)));
  return { column: table.columns[0], spec, codec: buildCodec(spec) };
}

export const listCells = (cells: Cells): Cell[] => times(cells.codes.length, (row) => cellAt(cells, row));

/** What a perfect model would draw: each real row's code, or a rank from anywhere in its interval. */
export function redraw(parts: readonly Encoded[], random: Random): Float32Array[] {
  return parts.map((part) =>
    part.kind === "code"
      ? Float32Array.from(part.codes)
      : part.low.map((low, row) => low + (part.high[row] - low) * (0.01 + 0.98 * random.uniform())),
  );
}

/** The cells that a perfect model of one column generates, by default as many as there are real ones. */
export function regenerate(cells: readonly Cell[], declared?: Partial<ColumnSchema>, count = cells.length): Cell[] {
  const { codec, column } = fitColumn(cells, declared);
  const random = new Random("regenerate");
  const repeated = buildCells(count, (row) => cellAt(column, row % cells.length));
  const draws = redraw(codec.encode([repeated]), random).map((values, part) =>
    codec.parts[part].kind === "rank" ? values.map(() => random.uniform()) : values,
  );
  return listCells(codec.decode(draws, count)[0]);
}

/** Every level of each code, with ranks from 0 to 1 inclusive, in combinations that the data need not have. */
export function decodeAnything(codec: Codec, count = 600): Cell[] {
  const random = new Random("anything");
  const draws = codec.parts.map((part) =>
    Float32Array.from(
      part.kind === "rank"
        ? times(count, (row) => (row < 100 ? row % 2 : random.uniform()))
        : random.shuffle(times(count, (row) => row % part.counts.length)),
    ),
  );
  return listCells(codec.decode(draws, count)[0]);
}
