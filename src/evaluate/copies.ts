/** Counts the synthetic rows, and the rare text values, that equal real ones. */

import { countBy, firstAbove, mean } from "../base/arrays.js";
import type { Frame } from "../ml/frame.js";
import { percentage } from "../ml/statistics.js";
import { DEFAULT_MIN_COUNT } from "../pii/sensitive.js";
import { type Cell, tally } from "../table/column.js";
import { nullTest } from "../table/spelling.js";
import type { TypedColumn } from "../table/typed.js";
import type { ColumnEvaluation, Matches, Privacy } from "./evaluation.js";
import { mapSides, readFields, type Side, type Sides } from "./sides.js";
import { type EvaluationSubject, type SubjectColumn, toFrames } from "./subject.js";

/** A fake value rarely matches a real one of this many characters by chance. A digit counts twice. */
const LONG_TEXT = 14;

function mix(hash: number, word: number, factor: number): number {
  const mixed = Math.imul(hash ^ word, factor);
  return mixed ^ (mixed >>> 15);
}

/** A 52-bit hash of each row. */
export function hashRows({ fields, rows }: Frame): Float64Array {
  const [high, low] = [new Int32Array(rows), new Int32Array(rows)];
  for (const { values } of fields) {
    // Adding 0 turns −0 into 0, and every null gets the same bits.
    const canonical = values.map((value) => (Number.isNaN(value) ? Number.POSITIVE_INFINITY : value + 0));
    const words = new Int32Array(canonical.buffer);
    for (let row = 0; row < rows; row++) {
      high[row] = mix(mix(high[row], words[2 * row], 0x9e3779b1), words[2 * row + 1], 0x85ebca6b);
      low[row] = mix(mix(low[row], words[2 * row + 1], 0xc2b2ae35), words[2 * row], 0x27d4eb2f);
    }
  }
  return Float64Array.from(high, (bits, row) => (bits >>> 12) * 2 ** 32 + (low[row] >>> 0));
}

export function countCopies({ real, synthetic, holdout }: Sides<Frame>): Matches {
  const known = hashRows(real).sort();
  const copiesIn = (frame: Frame): number =>
    percentage(hashRows(frame).filter((hash) => known[firstAbove(known, hash - 1)] === hash).length, frame.rows);
  const repeated = known.filter((hash, i) => hash === known[i - 1] || hash === known[i + 1]);
  return {
    synthetic: copiesIn(synthetic),
    holdout: holdout && copiesIn(holdout),
    real: percentage(repeated.length, real.rows),
  };
}

/** The key, id and text columns, read as categories with a level for every value. */
function readIdentifiers({ columns }: EvaluationSubject): SubjectColumn[] {
  return columns.flatMap(({ versions, fields }) => {
    const { schema } = versions.real;
    if (schema.type === "ignore" || (fields && schema.type !== "text")) return [];
    const retyped = mapSides(
      versions,
      (column): TypedColumn => ({ ...column, schema: { ...schema, type: "category" } }),
    );
    return [{ versions, fields: readFields(retyped, "category") }];
  });
}

/** The expected percentage of whole copies if the synthetic ids were assigned at random, as serial ids are. */
function copiesByChance(frames: Sides<Frame>, identifiers: Sides<Frame>, whole: Frame): number {
  const shares = countBy(hashRows(frames.synthetic), (hash) => [hash, 1 / frames.synthetic.rows]);
  const [values, names] = [frames.real, identifiers.real].map(hashRows);
  const distinct = new Map(Array.from(hashRows(whole), (hash, row) => [hash, row]));
  const chances = countBy(distinct.values(), (row) => [names[row], shares.get(values[row]) ?? 0]);
  return 100 * mean(hashRows(identifiers.synthetic).map((hash) => chances.get(hash) ?? 0));
}

/** Copies that match in the key, id and text columns too. Undefined if the table has none of those. */
export function countWholeCopies(subject: EvaluationSubject): Privacy["wholeCopies"] {
  const { tables, columns, frames } = subject;
  const identifiers = readIdentifiers(subject);
  if (identifiers.length === 0) return undefined;
  const whole = toFrames(tables, [...columns, ...identifiers]);
  return { ...countCopies(whole), chance: copiesByChance(frames, toFrames(tables, identifiers), whole.real) };
}

/** Whether a side has exactly the real rows, in any order. */
export function equalsReal(subject: EvaluationSubject, side: Side): boolean {
  if (subject.frames[side]?.rows !== subject.frames.real.rows) return false;
  const whole = toFrames(subject.tables, [...subject.columns, ...readIdentifiers(subject)]);
  const hashes = mapSides(whole, (frame) => hashRows(frame).sort());
  return hashes.real.every((hash, row) => hash === hashes[side]?.[row]);
}

function isLong(text: string): boolean {
  return text.length + text.replace(/\D/g, "").length >= LONG_TEXT;
}

export function countReusedText(columns: Sides<TypedColumn>): Pick<ColumnEvaluation, "reused" | "reusedLong"> {
  const { minCount = DEFAULT_MIN_COUNT } = columns.real.schema;
  const isNull = nullTest(columns.real.schema);
  const tallies = mapSides(columns, (column) => tally(column));
  const known = new Map([...tallies.real].map(([cell, count]) => [String(cell), count]));
  const matches = (weigh: (cell: Cell, count: number, side: Side) => number): Matches =>
    mapSides(tallies, (counts, side) => {
      let rows = 0;
      for (const [cell, count] of counts) {
        // A real row is compared with the other real rows only.
        const others = (known.get(String(cell)) ?? 0) - Number(side === "real");
        if (others > 0 && others < minCount && !isNull(cell)) rows += weigh(cell, count, side);
      }
      return percentage(rows, (columns[side] as TypedColumn).codes.length);
    });
  return {
    reused: matches((_, count) => count),
    // A common phrase that happens to be rare in the real rows counts as one match, however many rows repeat it.
    reusedLong: matches((cell, count, side) => (isLong(String(cell)) ? (side === "real" ? count : 1) : 0)),
  };
}
