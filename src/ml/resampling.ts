/** The classic oversamplers, which fill every class up to the largest. They are the baselines of `--compare`. */
import { indices, rowsWhere } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import { concatFrames, countLevels, type Field, type Frame, takeFrame } from "./frame.js";
import { findNearest, rankSpace } from "./neighbours.js";
import { drawSample } from "./statistics.js";

/** The first field of `examples` is the class. `make` gives `count` new rows like the members of one class. */
async function balance(examples: Frame, make: (members: Frame, count: number) => Promise<Frame>): Promise<Frame> {
  const [label] = examples.fields;
  const counts = countLevels(label);
  const largest = counts.reduce((a, b) => Math.max(a, b));
  const pieces = [examples];
  for (const [level, count] of counts.entries()) {
    if (count === 0 || count === largest) continue;
    const members = rowsWhere(examples.rows, (row) => label.values[row] === level);
    pieces.push(await make(takeFrame(examples, members), largest - count));
  }
  return concatFrames(pieces);
}

/** `count` rows of a frame, drawn with replacement. */
const drawRows = ({ rows }: Frame, count: number, random: Random): Uint32Array =>
  indices(count).map(() => random.below(rows));

export function duplicateRows(examples: Frame, random: Random): Promise<Frame> {
  return balance(examples, async (members, count) => takeFrame(members, drawRows(members, count, random)));
}

const NEIGHBOURS = 5;
/** A larger class is represented by a sample, which bounds the search. */
const MOST_MEMBERS = 30_000;
/** Different levels are as far apart as the standard deviation of a number, which here is a rank. */
const MISMATCH = Math.sqrt(1 / 12);

function commonestAmong({ values }: Field, rows: Uint32Array): number {
  let [best, most] = [Number.NaN, 0];
  for (const row of rows) {
    const votes = rows.reduce((count, other) => count + Number(Object.is(values[other], values[row])), 0);
    if (votes > most) [best, most] = [values[row], votes];
  }
  return best;
}

/**
 * SMOTE-NC (Chawla and others, 2002). A new row's numbers lie between those of a row and of one of its neighbours,
 * and its categories are the commonest among the neighbours.
 */
export function smoteRows(examples: Frame, random: Random, run: Run): Promise<Frame> {
  return balance(examples, async (all, count) => {
    const members = takeFrame(all, drawSample(all.rows, MOST_MEMBERS, random));
    const rows = indices(members.rows);
    const nearest = await findNearest(rankSpace(members, MISMATCH), rows, rows, NEIGHBOURS + 1, run);
    // The first is the row itself, or its equal.
    const around = Array.from(rows, (row) => nearest.of(row).subarray(members.rows > 1 ? 1 : 0));
    const from = drawRows(members, count, random);
    const to = from.map((row) => around[row][random.below(around[row].length)]);
    const ways = Float64Array.from(from, () => random.uniform());
    const fields: Field[] = [];
    for (const field of members.fields) {
      const values = ways.map((way, i) => {
        if (field.kind === "category") return commonestAmong(field, around[from[i]]);
        const [start, end] = [field.values[from[i]], field.values[to[i]]];
        return Number.isNaN(end) ? start : start + way * (end - start);
      });
      fields.push({ ...field, values });
      await run.pause();
    }
    return { fields, rows: count };
  });
}
