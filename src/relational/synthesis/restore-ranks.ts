/**
 * Guidance and generated parents shift a column's distribution a little. A whole table is in memory, so quantile
 * mapping can put its numbers and dates back on their learned distribution, with each row keeping its rank.
 */
import { cumulativeSums, firstAbove, indices } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Codec, Encoded } from "../../codec/codec.js";
import { findViolations } from "../../constraints/kinds/rule.js";
import { quantitiesOf } from "../../constraints/quantities.js";
import { equationsIn } from "../../constraints/rules/shapes.js";
import { listValues, type TableModel } from "../../synthesizer/table-model.js";
import { buildCells, type Cells, cellAt } from "../../table/column.js";
import { isNumeric } from "../../table/quantity.js";
import type { TypedColumn } from "../../table/typed.js";
import type { TableRows } from "./rows.js";

/** Fewer rows are not expected to match a distribution closely. */
const FEWEST_ROWS = 200;
const FEWEST_LEVELS = 10;
/** A shift is clear if it moves a run of rows that is so many times the square root of all rows. */
const CLEAR_SHIFT = 3;

/** Evenly spread ranks in the order of the present ones. Nulls and point masses have no rank, and take no part. */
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

/** A codec's columns with restored ranks, or none to leave them as they are. */
function evenRanks(codec: Codec, columns: readonly TypedColumn[], random: Random): Cells[] {
  const parts = codec.encode(columns);
  if (parts.some((part) => part.kind === "code" && part.codes.includes(-1))) return [];
  const draws = parts.map((part) => spreadEvenly(part, random));
  return codec.decode(draws, columns[0].codes.length);
}

/** For numbers that are drawn as levels. Those may be codes, whose order means little, so only a clear shift is undone. */
function evenLevels(codec: Codec, columns: readonly TypedColumn[], random: Random): Cells[] {
  const [head] = columns;
  if (!isNumeric(head.schema.type)) return [];
  const { columns: cells, weights } = listValues(codec);
  const ascending = (values: Float64Array): Uint32Array =>
    random
      .shuffle(indices(values.length).filter((at) => !Number.isNaN(values[at])))
      .sort((a, b) => values[a] - values[b]);
  const [known, present] = [quantitiesOf({ ...head, ...cells[0] }), quantitiesOf(head)];
  const [levels, order] = [ascending(known), ascending(present)];
  if (levels.length < FEWEST_LEVELS || order.length < FEWEST_ROWS) return [];
  const ends = cumulativeSums(Float64Array.from(levels, (level) => weights[level]));
  const levelOf = new Int32Array(present.length).fill(-1);
  let [run, longest] = [0, 0];
  for (const [place, row] of order.entries()) {
    levelOf[row] = levels[firstAbove(ends, ((place + 0.5) / order.length) * ends[ends.length - 1])];
    run = known[levelOf[row]] === present[row] ? 0 : run + 1;
    longest = Math.max(longest, run);
  }
  if (longest < CLEAR_SHIFT * Math.sqrt(order.length)) return [];
  return columns.map((column, i) =>
    buildCells(present.length, (row) => (levelOf[row] < 0 ? cellAt(column, row) : cellAt(cells[i], levelOf[row]))),
  );
}

/** Leaves alone the columns that take part in a computation or a copy, and the rows that would then break a rule. */
export async function restoreRanks(rows: TableRows, model: TableModel, random: Random): Promise<void> {
  if (rows.count < FEWEST_ROWS) return;
  const { spec, columns: drawn } = rows;
  const { rules } = await model.ruleSet;
  const dependent = new Set([
    ...rules.flatMap(({ term }) => equationsIn(term, model.spec.columns)).flatMap(({ positions }) => positions),
    ...(model.spec.gaps ?? []).flatMap(({ base, derived }) => [base, derived]),
    ...model.codecs.flatMap(({ columns, conditions }) => (conditions ? [...columns, ...conditions] : [])),
    ...spec.copies.map(({ column }) => column),
  ]);
  const moved: number[] = [];
  for (const codec of model.codecs.slice(0, model.spec.codecs.length)) {
    if (codec.columns.some((position) => dependent.has(position) || model.json.has(position))) continue;
    const own = codec.columns.map((position) => drawn[position]);
    const restore = codec.parts.some(({ kind }) => kind === "rank") ? evenRanks : evenLevels;
    for (const [i, cells] of restore(codec, own, random).entries()) {
      rows.setCells(codec.columns[i], cells);
      moved.push(codec.columns[i]);
    }
  }
  const broken = new Set((await findViolations(rules, rows.table)).flat());
  for (const position of broken.size > 0 ? moved : []) {
    const even = rows.columns[position];
    rows.fill(position, (row) => cellAt(broken.has(row) ? drawn[position] : even, row));
  }
}
