/**
 * Guidance, and parents that are themselves generated, shift a column's distribution a little. A whole table is at hand
 * at once, so its numbers and dates can be put back on their learned distribution, each row keeping its rank.
 */
import { indices } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Encoded } from "../../codec/codec.js";
import { findBreaches, readRules } from "../../model/rules/rulebook.js";
import { equationsIn } from "../../model/rules/shapes.js";
import type { TableModel } from "../../model/table-model.js";
import { cellAt } from "../../table/column.js";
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

/** Leaves alone the columns that take part in a computation or a copy, and the rows that would then break a rule. */
export async function calibrate(rows: TableRows, model: TableModel, random: Random): Promise<void> {
  if (rows.count < FEWEST_ROWS) return;
  const { spec, columns: drawn } = rows;
  const rules = await readRules(model.spec.rules ?? [], model.spec.columns, spec.name);
  const tied = new Set([
    ...rules.flatMap(({ term }) => equationsIn(term, model.spec.columns)).flatMap(({ positions }) => positions),
    ...(model.spec.gaps ?? []).flatMap(({ base, derived }) => [base, derived]),
    ...spec.copies.map(({ column }) => column),
  ]);
  const moved: number[] = [];
  for (const codec of model.codecs.slice(0, model.spec.codecs.length)) {
    const [position] = codec.columns;
    if (tied.has(position) || !codec.parts.some(({ kind }) => kind === "rank")) continue;
    const parts = codec.encode([drawn[position]]);
    if (parts.some((part) => part.kind === "code" && part.codes.includes(-1))) continue;
    const draws = parts.map((part) => spreadEvenly(part, random));
    rows.setCells(position, codec.decode(draws, rows.count)[0]);
    moved.push(position);
  }
  const broken = new Set((await findBreaches(rules, rows.table)).flat());
  for (const position of broken.size > 0 ? moved : []) {
    const even = rows.columns[position];
    rows.fill(position, (row) => cellAt(broken.has(row) ? drawn[position] : even, row));
  }
}
