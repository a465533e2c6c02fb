/** The metrics of one foreign key. */

import { countCodes, mean, rowsWhere } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { keysOf, NO_KEY, ORPHAN } from "../constraints/keys.js";
import { type Frame, joinFrames, takeFrame } from "../ml/frame.js";
import { drawSample, percentage } from "../ml/statistics.js";
import type { Link } from "../relational/relation.js";
import { mapCells } from "../table/column.js";
import type { TypedTable } from "../table/typed.js";
import type { RelationshipEvaluation } from "./evaluation.js";
import { compareSides, kolmogorovSmirnov } from "./shapes.js";
import { mapSides, numberReader, type Side } from "./sides.js";
import type { EvaluationSubject } from "./subject.js";
import { comparePairs, meanFigure } from "./trends.js";

/** The lower ends of the bands of children per parent. They are coarse, so that no count identifies a parent. */
const BAND_STARTS = [0, 1, 2, 3, 4, 6, 11, 21, 51, 101];
/** Trends are measured on a sample of this many children. */
const MOST_JOINED = 100_000;

/** Each child's row in the parent table, or `NO_KEY` or `ORPHAN`. Unlike a `Link`, it accepts repeated primary keys. */
function findParents(link: Link, child: TypedTable, parent: TypedTable): Int32Array {
  const keysIn = (table: TypedTable, positions: readonly number[]): (string | undefined)[] =>
    keysOf(
      positions.map((position) => table.columns[position]),
      link.parent.index.asNumbers,
    );
  const rows = new Map(keysIn(parent, link.parent.primaryKey).map((key, row) => [key, row]));
  return Int32Array.from(keysIn(child, link.columns), (key) =>
    key === undefined ? NO_KEY : (rows.get(key) ?? ORPHAN),
  );
}

function bandsOf(real: Float64Array, synthetic: Float64Array): RelationshipEvaluation["childrenPerParent"]["bands"] {
  const starts = BAND_STARTS.filter((from) =>
    [real, synthetic].some((counts) => counts.some((count) => count >= from)),
  );
  return starts.map((from, i) => {
    const end = starts[i + 1] ?? Number.POSITIVE_INFINITY;
    const shareOf = (counts: Float64Array): number =>
      percentage(counts.filter((count) => count >= from && count < end).length, counts.length);
    return {
      from,
      to: i + 1 < starts.length ? end - 1 : undefined,
      real: shareOf(real),
      synthetic: shareOf(synthetic),
    };
  });
}

/** Counts the parents whose number of children differs from the declared one. A null expectation is always met. */
function countWrong({ expected }: Link, parent: TypedTable, counts: Float64Array): number | undefined {
  if (!expected) return undefined;
  const wanted =
    "count" in expected
      ? counts.map(() => expected.count)
      : mapCells(parent.columns[expected.column], numberReader(parent.columns[expected.column].schema));
  return counts.filter((count, row) => count !== wanted[row] && !Number.isNaN(wanted[row])).length;
}

export async function evaluateRelationship(
  link: Link,
  child: EvaluationSubject,
  parent: EvaluationSubject,
  key: RandomKey,
  run: Run,
): Promise<RelationshipEvaluation> {
  const parentOf = mapSides(child.tables, (table, side) => findParents(link, table, parent.tables[side] as TypedTable));
  const counts = mapSides(parentOf, (rows, side) =>
    Float64Array.from(countCodes(rows, parent.tables[side]?.rowCount ?? 0)),
  );
  const random = new Random(...key);
  const matches = mapSides(parentOf, (parents) => {
    const all = rowsWhere(parents.length, (row) => parents[row] >= 0);
    const children = all.length > MOST_JOINED ? drawSample(all.length, MOST_JOINED, random).map((i) => all[i]) : all;
    return { children, parents: children.map((row) => parents[row]) };
  });
  const join = ({ children, parents }: typeof matches.real, side: Side): Frame =>
    joinFrames(takeFrame(parent.frames[side] as Frame, parents), takeFrame(child.frames[side] as Frame, children));
  const joined = mapSides(matches, join);
  const reassigned = join(
    { ...matches.synthetic, parents: random.shuffle(matches.synthetic.parents.slice()) },
    "synthetic",
  );
  const [above, below] = [parent, child].map(({ positions }) => [...positions.keys()]);
  const across = above.flatMap((a) => below.map((b) => [a, above.length + b] as const));
  // Siblings share their parent's values, which lowers the effective sample size: Kish's design effect.
  const siblings = Float64Array.from(countCodes(matches.real.parents, parent.tables.real.rowCount));
  const clustering = Math.sqrt(mean(siblings.map((count) => count * count)) / mean(siblings)) || 1;
  const pairs = (await comparePairs(joined, across, run)).map((pair) => ({ ...pair, noise: clustering * pair.noise }));
  const shuffled = await comparePairs({ real: joined.real, synthetic: reassigned }, across, run);
  const { error, noise } = compareSides(counts, kolmogorovSmirnov);
  return {
    key: link.name,
    child: link.child.name,
    parent: link.parent.name,
    orphans: mapSides(parentOf, (rows) => rows.filter((row) => row === ORPHAN).length),
    childrenPerParent: {
      mean: mapSides(counts, mean),
      shapeError: error,
      noise,
      bands: bandsOf(counts.real, counts.synthetic),
    },
    wrongCounts: countWrong(link, parent.tables.synthetic, counts.synthetic),
    pairs,
    trendError: meanFigure(pairs.map(({ trendError }) => trendError)),
    shuffledTrendError: meanFigure(shuffled.map(({ trendError }) => trendError))?.synthetic,
  };
}
