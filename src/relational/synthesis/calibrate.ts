/**
 * Guidance, and parents that are themselves generated, shift a column's distribution a little. A whole table is at hand
 * at once, so its numbers and dates can be put back on their learned distribution, each row keeping its rank.
 */
import { indices } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Encoded } from "../../codec/codec.js";
import { readRules } from "../../model/rules/rulebook.js";
import type { TableModel } from "../../model/table-model.js";
import type { TableRows } from "./rows.js";

/** Fewer rows are not expected to match a distribution closely. */
const FEWEST_ROWS = 200;

/** Evenly spread ranks in the order of the present ones. A row with a state, whose rank means nothing, takes no part. */
function spreadEvenly(part: Encoded, random: Random): Float32Array {
  if (part.kind === "code") return Float32Array.from(part.codes);
  const ranks = part.low.map((low, row) => low + (part.high[row] - low) * random.uniform());
  const order = indices(ranks.length)
    .filter((row) => part.high[row] - part.low[row] < 1)
    .sort((a, b) => ranks[a] - ranks[b]);
  if (order.length < FEWEST_ROWS) return ranks;
  for (let place = 0; place < order.length; place++) ranks[order[place]] = (place + random.uniform()) / order.length;
  return ranks;
}

/** Leaves alone the columns that a rule or a copy ties to others. */
export async function calibrate(rows: TableRows, model: TableModel, random: Random): Promise<void> {
  if (rows.count < FEWEST_ROWS) return;
  const { spec } = rows;
  const rules = await readRules(model.spec.rules ?? [], model.spec.columns, spec.name);
  const tied = new Set([...rules.flatMap(({ positions }) => positions), ...spec.copies.map(({ column }) => column)]);
  for (const codec of model.codecs) {
    const [position] = codec.columns;
    if (position >= spec.columns.length || tied.has(position) || !codec.parts.some(({ kind }) => kind === "rank"))
      continue;
    const parts = codec.encode([rows.columns[position]]);
    if (parts.some((part) => part.kind === "code" && part.codes.includes(-1))) continue;
    const draws = parts.map((part) => spreadEvenly(part, random));
    rows.setCells(position, codec.decode(draws, rows.count)[0]);
  }
}
