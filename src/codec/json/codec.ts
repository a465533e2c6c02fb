/**
 * Adds the fields of a column's JSON to its codec, whose own levels say whether a cell is null, JSON or other text.
 * A decoded cell is a placeholder that carries its fields, since the fake values among them are filled in later.
 */

import { rowsWhere } from "../../base/arrays.js";
import { Random, WeightedChoice } from "../../base/random.js";
import { holdsJson, readJsonCell } from "../../pii/nested.js";
import { concealCells, type Hinter, hinterOf, JSON_HINT, keptBy } from "../../pii/placeholders.js";
import { buildCells, type Cell, type Cells, cellAt, replaceCells } from "../../table/column.js";
import { isPlaceholder, PLACEHOLDER } from "../../table/spelling.js";
import type { Codec, Encoded, Part } from "../codec.js";
import type { JsonLayout } from "./layout.js";

/** The level of JSON in the column's own codec. What follows it in a cell is a flat row, or else real JSON in a list. */
const JSON_LEVEL = PLACEHOLDER + JSON_HINT;
const REAL = "=";

const isJsonLevel = (cell: Cell): cell is string => isPlaceholder(cell) && cell.startsWith(JSON_LEVEL);

/** Conceals JSON so that the codec can still read its fields, and other text as `other` does. */
export function jsonHinter(other: Hinter | undefined): Hinter {
  return (text) => (holdsJson(text) ? JSON_HINT + REAL + text : other?.(text));
}

/** The flat row of a placeholder's hint: empty if no field is drawn yet, and undefined if it does not stand for JSON. */
export function flatRowOf(hint: string, layout: JsonLayout): Cell[] | undefined {
  if (!hint.startsWith(JSON_HINT)) return undefined;
  const text = hint.slice(JSON_HINT.length);
  const value = text.startsWith(REAL) ? readJsonCell(text.slice(REAL.length)) : undefined;
  return value ? layout.flatten(value) : holdsJson(text) ? JSON.parse(text) : [];
}

/**
 * A part of some `rows`, for all rows. A row that lacks the field gets any rank or a random code, so that whatever the
 * denoiser draws is a value. One that `isOpen` gets no code, and so conditions nothing.
 */
function scatter(own: Encoded, part: Part, rows: Uint32Array, isOpen: readonly boolean[], random: Random): Encoded {
  const count = isOpen.length;
  if (own.kind === "rank" || part.kind === "rank") {
    const [low, high] = [new Float32Array(count), new Float32Array(count).fill(1)];
    if (own.kind === "rank") for (const [i, row] of rows.entries()) [low[row], high[row]] = [own.low[i], own.high[i]];
    return { kind: "rank", low, high };
  }
  const [codes, levels] = [new Int32Array(count).fill(-1), new WeightedChoice(part.counts)];
  for (const [i, row] of rows.entries()) codes[row] = own.codes[i];
  return { kind: "code", codes: codes.map((code, row) => (code >= 0 || isOpen[row] ? code : levels.draw(random))) };
}

export function withFields(head: Codec, layout: JsonLayout): Codec {
  const { drawn, spec } = layout;
  const concealers = spec.groups.map(({ columns, standIns }) => (cells: Cells, at: number): Cells => {
    const fake = standIns.find(({ column }) => column === at);
    return fake ? concealCells(cells, columns[at].schema, keptBy(fake), hinterOf(fake) ?? (() => undefined)) : cells;
  });
  // An empty string in a field is a value, which `impute` may draw.
  const fieldParts = drawn.flatMap(({ codec }) => codec.parts.map((part) => ({ ...part, nulls: [] })));
  return {
    ...head,
    parts: [...head.parts, ...fieldParts],
    encode([column]) {
      const { cells, codes } = column;
      const flat = cells.map((cell) =>
        isPlaceholder(cell) ? flatRowOf(cell.slice(PLACEHOLDER.length), layout) : undefined,
      );
      const isOpen = Array.from(codes, (code) => flat[code]?.length === 0);
      const fields = drawn.flatMap(({ group, codec, place }) => {
        const cellOf = (row: number, j: number): Cell => flat[codes[row]]?.[place + j] ?? null;
        const rows = rowsWhere(codes.length, (row) => cellOf(row, 0) !== null);
        const own = codec.columns.map((at, j) =>
          concealers[group](
            buildCells(rows.length, (i) => cellOf(rows[i], j)),
            at,
          ),
        );
        return codec
          .encode(own)
          .map((part, i) => scatter(part, codec.parts[i], rows, isOpen, new Random("absent", place, i)));
      });
      return [...head.encode([replaceCells(column, (cell) => (isJsonLevel(cell) ? JSON_LEVEL : cell))]), ...fields];
    },
    decode(draws, rowCount) {
      let next = head.parts.length;
      const [levels] = head.decode(draws.slice(0, next), rowCount);
      const fields = drawn.flatMap(({ codec }) => {
        next += codec.parts.length;
        return codec.decode(draws.slice(next - codec.parts.length, next), rowCount);
      });
      const cellOf = (row: number): Cell => {
        const level = cellAt(levels, row);
        return level === JSON_LEVEL ? level + JSON.stringify(fields.map((field) => cellAt(field, row))) : level;
      };
      return [buildCells(rowCount, cellOf)];
    },
  };
}
