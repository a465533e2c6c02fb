/** Finds the order among the real children of one parent. */
import { countCodes, indices } from "../../base/arrays.js";
import { quantitiesOf } from "../../constraints/quantities.js";
import type { Traits } from "../attributes.js";
import { fitKeySpelling } from "../key-spelling.js";
import type { Link } from "../relation.js";
import { placesAmong } from "./rows.js";
import type { LinkSpec } from "./spec.js";

/** So many rows that are not the first of their parent make a numbering no chance. */
const TELLING_ROWS = 10;
/** The share of rows that must be numbered without a gap, where the column is declared unique within a parent. */
const MOSTLY = 0.6;

function placesBy(parentOf: Int32Array, values: ArrayLike<number>): Uint32Array {
  return placesAmong(
    parentOf,
    indices(parentOf.length).sort((a, b) => values[a] - values[b] || a - b),
  );
}

/** A column that numbers each parent's children, such as a line number. */
export function findCounter(link: Link): LinkSpec["counter"] {
  const { child, parentOf } = link;
  const rows = indices(parentOf.length).filter((row) => parentOf[row] >= 0);
  for (const [column, own] of child.real.columns.entries()) {
    const isDeclared = child.uniqueSets.some(
      (set) => set.length > 1 && set.includes(column) && set.every((at) => at === column || link.columns.includes(at)),
    );
    if (child.toParents.some(({ columns }) => columns.includes(column))) continue;
    if (!isDeclared && own.schema.type !== "integer") continue;
    const values = quantitiesOf({ ...own, schema: { type: "integer", nulls: own.schema.nulls } });
    const [start, second = start + 1] = Float64Array.from(new Set(values)).sort();
    const step = second - start;
    if (!values.every(Number.isSafeInteger) || !(start === 0 || start === 1 || start === step)) continue;
    const places = placesBy(parentOf, values);
    const fitting = rows.filter((row) => values[row] === start + step * places[row]);
    const holds = isDeclared
      ? fitting.length >= MOSTLY * rows.length
      : fitting.length === rows.length && fitting.filter((row) => places[row] > 0).length >= TELLING_ROWS;
    if (holds) return { column, start, step, spelling: fitKeySpelling(own, true) };
  }
  return undefined;
}

/** The rows with a level that most parents have once and none has twice, as an account has its owner. */
function findLeaders({ parts }: Traits, parentOf: Int32Array, parents: number): Uint8Array | undefined {
  const families = countCodes(parentOf, parents).filter((count) => count > 0).length;
  let best: { codes: Int32Array; level: number; rows: number } | undefined;
  for (const { encoded, size } of parts) {
    if (encoded.kind === "rank") continue;
    const codes = encoded.codes.map((code, row) => (parentOf[row] >= 0 ? code : -1));
    for (const [level, rows] of countCodes(codes, size).entries()) {
      if (rows > families || rows <= (best?.rows ?? families / 2)) continue;
      if (new Set(parentOf.filter((_, row) => codes[row] === level)).size === rows) best = { codes, level, rows };
    }
  }
  return best && Uint8Array.from(best.codes, (code) => Number(code === best.level));
}

/** Siblings go by their counter. Without one they keep their order, after any that leads them. */
export function realPlaces(link: Link, counter: LinkSpec["counter"], traits: Traits): Uint32Array {
  const { child, parent, parentOf } = link;
  if (counter) {
    const column = child.real.columns[counter.column];
    return placesBy(parentOf, quantitiesOf({ ...column, schema: { type: "integer", nulls: [] } }));
  }
  const leaders = findLeaders(traits, parentOf, parent.real.rowCount);
  return leaders
    ? placesBy(
        parentOf,
        Int8Array.from(leaders, (leads) => -leads),
      )
    : placesAmong(parentOf);
}
