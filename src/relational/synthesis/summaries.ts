/** Hidden columns of a parent that summarise its children, so that generated siblings resemble each other. */
import { countCodes } from "../../base/arrays.js";
import { normalScore } from "../../base/normal.js";
import type { Cell } from "../../table/column.js";
import type { Features } from "../features.js";
import { hasHubs } from "./hubs.js";

interface Summary {
  readonly type: "number" | "category";
  /** The share of the variation that lies between families. */
  readonly resemblance: number;
  /** Null for a parent without children. */
  cellOf(parent: number): Cell;
}

const MOST_SUMMARIES = 5;
/** With fewer families, the parent's model could not learn a summary. */
const FEWEST_FAMILIES = 20;
const LEAST_RESEMBLANCE = 0.05;

/** The mean, and the intraclass correlation of a one-way analysis of variance. */
function meanOf(values: Float32Array, parentOf: Int32Array, counts: Uint32Array): Summary {
  const sums = new Float64Array(counts.length);
  let [rows, total, squares] = [0, 0, 0];
  for (let row = 0; row < values.length; row++) {
    if (parentOf[row] < 0) continue;
    sums[parentOf[row]] += values[row];
    [rows, total, squares] = [rows + 1, total + values[row], squares + values[row] ** 2];
  }
  const families = counts.filter((count) => count > 0).length;
  const within =
    sums.reduce((left, own, parent) => left - (own ** 2 / counts[parent] || 0), squares) / (rows - families);
  return {
    type: "number",
    resemblance: 1 - within / ((squares - total ** 2 / rows) / (rows - 1)),
    cellOf: (parent) => (counts[parent] > 0 ? Math.round((1000 * sums[parent]) / counts[parent]) / 1000 : null),
  };
}

/** The commonest level, and how much of the chance that two rows differ is gone among siblings. */
export function modeOf(codes: Int32Array, levels: number, parentOf: Int32Array, counts: Uint32Array): Summary {
  const tallies = new Map<number, number>();
  const [modes, most] = [new Int32Array(counts.length), new Uint32Array(counts.length)];
  let [agreeing, rows] = [0, 0];
  for (let row = 0; row < codes.length; row++) {
    const parent = parentOf[row];
    if (parent < 0) continue;
    const cell = parent * (levels + 1) + codes[row] + 1;
    const before = tallies.get(cell) ?? 0;
    tallies.set(cell, before + 1);
    if (before >= most[parent]) [modes[parent], most[parent]] = [codes[row], before + 1];
    if (counts[parent] > 1) [agreeing, rows] = [agreeing + (2 * before) / (counts[parent] - 1), rows + 1];
  }
  const shifted = codes.map((code) => code + 1);
  const chance = countCodes(shifted, levels + 1).reduce((total, count) => total + (count / codes.length) ** 2, 0);
  return {
    type: "category",
    resemblance: (agreeing / rows - chance) / (1 - chance),
    cellOf: (parent) => (counts[parent] > 0 ? `level ${modes[parent]}` : null),
  };
}

/** Summaries of the parts in which siblings resemble each other most, one per column. They hold no cell of a child. */
export function summarise({ parts }: Features, parentOf: Int32Array, counts: Uint32Array): Summary[] {
  const families = counts.filter((count) => count > 1);
  if (families.length < FEWEST_FAMILIES || hasHubs(counts)) return [];
  const siblings = families.reduce((total, count) => total + count - 1, 0);
  const least = Math.max(LEAST_RESEMBLANCE, 3 / Math.sqrt(siblings));
  return parts
    .map(({ encoded, size, column }) => {
      if (encoded.kind === "code" && size > 2) return { column, ...modeOf(encoded.codes, size, parentOf, counts) };
      const values =
        encoded.kind === "code"
          ? Float32Array.from(encoded.codes)
          : encoded.low.map((low, row) => normalScore((low + encoded.high[row]) / 2));
      return { column, ...meanOf(values, parentOf, counts) };
    })
    .filter(({ resemblance }) => resemblance >= least)
    .sort((a, b) => b.resemblance - a.resemblance)
    .filter(({ column }, i, all) => all.findIndex((other) => other.column === column) === i)
    .slice(0, MOST_SUMMARIES);
}
