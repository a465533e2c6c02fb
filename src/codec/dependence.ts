/** Finds approximate functional dependencies: columns that another determines, as a city does its country. */
import { countCodes, pushTo } from "../base/arrays.js";
import { tally } from "../table/column.js";
import { findInvalidCells } from "../table/inference/invalid-cells.js";
import { isNumeric } from "../table/quantity.js";
import { isPlaceholder, nullTest } from "../table/spelling.js";
import type { TypedColumn } from "../table/typed.js";

/** A dependency counts only if independent columns would be expected to break it in this many rows. */
const LEAST_EVIDENCE = 20;
/** The share of those rows that may break it all the same: there is a Paris in Texas. */
const EXCEPTIONS = 0.02;
/** Numbers take part only if each fills this many rows on average, since a model then holds them all. */
const ROWS_PER_NUMBER = 10;
/** A category whose values hardly repeat determines any column, and the model would store its real rows. */
export const ROWS_PER_LEVEL = 3;
const MOST_VALUES = 50_000;
/** A column of fractions with more distinct values than this is continuous, and takes no part. */
export const MOST_MEASURES = 256;
/** The most extra levels for the different cells that determined columns have beside a null. */
const ROOM_FOR_NULLS = 300;

type Candidate = ReturnType<typeof candidate>[number];

function candidate(column: TypedColumn, position: number) {
  const { type } = column.schema;
  const isNumber = isNumeric(type);
  if (!isNumber && type !== "category" && type !== "boolean") return [];
  const counts = countCodes(column.codes, column.cells.length);
  const distinct = counts.filter((count) => count > 0).length;
  const most = Math.min(MOST_VALUES, column.codes.length / (isNumber ? ROWS_PER_NUMBER : ROWS_PER_LEVEL));
  if (distinct < 2 || distinct > most) return [];
  // So many fractions are measurements, which as levels would lose their order.
  if (type === "number" && distinct > MOST_MEASURES) return [];
  // A dependency stores every cell in the model, and rare invalid cells must stay out of it.
  if (isNumber && findInvalidCells(tally(column), column, column.schema).rare.size > 0) return [];
  const isNull = nullTest(column.schema);
  // These cells determine nothing: nulls, and the placeholders of fake values.
  const nulls = column.cells.map((cell) => isNull(cell) || isPlaceholder(cell));
  return [{ position, codes: column.codes, counts, nulls, distinct, isNumber }];
}

/** If `a` determines `b`, how many more distinct pairs they have than `a` has values. Else undefined. */
function extraPairs(a: Candidate, b: Candidate): number | undefined {
  const rows = a.codes.length;
  const first = new Int32Array(a.counts.length).fill(-1);
  const extra = new Set<number>();
  let [byChance, exceptions] = [0, 0];
  for (let row = 0; row < rows; row++) {
    const [own, other] = [a.codes[row], b.codes[row]];
    if (first[own] < 0) {
      first[own] = other;
      continue;
    }
    if (first[own] !== other) extra.add(own * b.counts.length + other);
    if (a.nulls[own]) continue;
    byChance += 1 - b.counts[first[own]] / rows;
    if (first[own] !== other && ++exceptions > LEAST_EVIDENCE + 10 * EXCEPTIONS * byChance) return undefined;
  }
  return byChance >= LEAST_EVIDENCE && exceptions <= EXCEPTIONS * byChance ? extra.size : undefined;
}

/** For each column that determines others, their positions. No column takes part in two of these groups. */
export function findDependents(columns: readonly TypedColumn[]): Map<number, number[]> {
  const open = columns
    .flatMap(candidate)
    .sort((a, b) => b.distinct - a.distinct || Number(a.isNumber) - Number(b.isNumber));
  const dependents = new Map<number, number[]>();
  for (let head = open.shift(); head; head = open.shift()) {
    // Every exception adds a level, and the joint category must stay about the size of the determining column.
    const hasNull = head.nulls.some((isNull, code) => isNull && head.counts[code] > 0);
    let room = 0.1 * head.distinct + (hasNull ? Math.min(head.distinct, ROOM_FOR_NULLS) : 0);
    for (const other of [...open]) {
      const extra = extraPairs(head, other);
      if (extra === undefined || extra > room) continue;
      room -= extra;
      pushTo(dependents, head.position, other.position);
      open.splice(open.indexOf(other), 1);
    }
  }
  return dependents;
}
