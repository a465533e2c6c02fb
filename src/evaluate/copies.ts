/** Counts the rows, and the rare texts, that equal real ones. */
import { firstAbove, mean } from "../base/arrays.js";
import { DEFAULT_MIN_COUNT } from "../pii/sensitive.js";
import { type Cell, tally } from "../table/column.js";
import { nullTest } from "../table/spelling.js";
import type { TypedColumn } from "../table/typed.js";
import type { ColumnEvaluation, Matches, Privacy } from "./evaluation.js";
import { type Field, type Frame, mapSides, readFields, type Side, type Sides } from "./frame.js";
import { percent } from "./statistics.js";
import type { Subject } from "./subject.js";

/** Made-up text seldom matches a value of this many characters, where a digit counts twice. */
const LONG_TEXT = 14;

function stir(hash: number, word: number, factor: number): number {
  const mixed = Math.imul(hash ^ word, factor);
  return mixed ^ (mixed >>> 15);
}

/** 52 bits for each row, which equal rows share. */
function fingerprints({ fields, rows }: Frame): Float64Array {
  const [high, low] = [new Int32Array(rows), new Int32Array(rows)];
  for (const { values } of fields) {
    // Adding 0 turns −0 into 0, and null gets one pattern of bits.
    const words = new Int32Array(
      values.map((value) => (Number.isNaN(value) ? Number.POSITIVE_INFINITY : value + 0)).buffer,
    );
    for (let row = 0; row < rows; row++) {
      high[row] = stir(stir(high[row], words[2 * row], 0x9e3779b1), words[2 * row + 1], 0x85ebca6b);
      low[row] = stir(stir(low[row], words[2 * row + 1], 0xc2b2ae35), words[2 * row], 0x27d4eb2f);
    }
  }
  return Float64Array.from(high, (bits, row) => (bits >>> 12) * 2 ** 32 + (low[row] >>> 0));
}

export function countCopies({ real, synthetic, holdout }: Sides<Frame>): Matches {
  const known = fingerprints(real).sort();
  const copiesIn = (frame: Frame): number =>
    percent(fingerprints(frame).filter((print) => known[firstAbove(known, print - 1)] === print).length, frame.rows);
  const repeated = known.filter((print, i) => print === known[i - 1] || print === known[i + 1]);
  return {
    synthetic: copiesIn(synthetic),
    holdout: holdout && copiesIn(holdout),
    real: percent(repeated.length, real.rows),
  };
}

/** The keys, ids and texts, with a level for every value. */
function readLabels({ tables, kinds }: Subject): Sides<Frame> {
  const fields = tables.real.columns.flatMap(({ schema }, position) => {
    if (schema.type === "ignore" || (kinds[position] !== "skipped" && schema.type !== "text")) return [];
    const columns = mapSides(tables, (table): TypedColumn => {
      return { ...table.columns[position], schema: { ...schema, type: "category" } };
    });
    return [readFields(columns, "category")];
  });
  return mapSides(tables, ({ rowCount }, side) => ({
    fields: fields.map((sides) => sides[side] as Field),
    rows: rowCount,
  }));
}

function sideBySide(left: Sides<Frame>, right: Sides<Frame>): Sides<Frame> {
  return mapSides(left, ({ fields, rows }, side) => ({ fields: [...fields, ...(right[side] as Frame).fields], rows }));
}

/** The percentage of whole copies if the synthetic labels were dealt to the rows at random, as ids that count are. */
function copiesByChance(frames: Sides<Frame>, labels: Sides<Frame>): number {
  const shares = new Map<number, number>();
  for (const print of fingerprints(frames.synthetic)) {
    shares.set(print, (shares.get(print) ?? 0) + 1 / frames.synthetic.rows);
  }
  const [values, names] = [frames.real, labels.real].map(fingerprints);
  const distinct = new Map(Array.from(fingerprints(sideBySide(frames, labels).real), (print, row) => [print, row]));
  const chances = new Map<number, number>();
  for (const row of distinct.values()) {
    chances.set(names[row], (chances.get(names[row]) ?? 0) + (shares.get(values[row]) ?? 0));
  }
  return 100 * mean(fingerprints(labels.synthetic).map((print) => chances.get(print) ?? 0));
}

/** Returns nothing if the table has no keys, ids or text. */
export function countWholeCopies(subject: Subject): Privacy["wholeCopies"] {
  const labels = readLabels(subject);
  if (labels.real.fields.length === 0) return undefined;
  return { ...countCopies(sideBySide(subject.frames, labels)), chance: copiesByChance(subject.frames, labels) };
}

/** Whether a side has just the real rows, in any order. */
export function equalsReal(subject: Subject, side: Side): boolean {
  if (subject.frames[side]?.rows !== subject.frames.real.rows) return false;
  const prints = mapSides(sideBySide(subject.frames, readLabels(subject)), (rows) => fingerprints(rows).sort());
  return prints.real.every((print, row) => print === prints[side]?.[row]);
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
        // A real row is held against the other real rows.
        const others = (known.get(String(cell)) ?? 0) - Number(side === "real");
        if (others > 0 && others < minCount && !isNull(cell)) rows += weigh(cell, count, side);
      }
      return percent(rows, (columns[side] as TypedColumn).codes.length);
    });
  return {
    reused: matches((_, count) => count),
    // A stock phrase that happens to be rare among the real rows is one match, however many rows repeat it.
    reusedLong: matches((cell, count, side) => (isLong(String(cell)) ? (side === "real" ? count : 1) : 0)),
  };
}
