/** The metrics of one foreign key, and their checks. */

import { countCodes, mean, rowsWhere } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import { indexRows, ORPHAN } from "../constraints/keys.js";
import { findParents } from "../constraints/polymorphic.js";
import { type Frame, takeFrame } from "../ml/frame.js";
import { drawSample, percentage } from "../ml/statistics.js";
import type { Link } from "../relational/relation.js";
import { mapCells } from "../table/column.js";
import type { Entities } from "../table/histories/rows.js";
import type { TypedTable } from "../table/typed.js";
import { checkDetector, detect, LEAST_DETECTOR_ROWS } from "./detector.js";
import type { Check, RelationshipEvaluation, TableEvaluation } from "./evaluation.js";
import {
  asChecks,
  asScore,
  beside,
  type CheckResult,
  excess,
  grade,
  gradeShare,
  inPercent,
  LIMITS,
} from "./grading.js";
import { compareSides, kolmogorovSmirnov } from "./shapes.js";
import { listSides, mapSides, numberReader, type Side, type Sides } from "./sides.js";
import type { EvaluationSubject } from "./subject.js";
import { checkTrends, comparePairs, meanFigure } from "./trends.js";

/** The lower ends of the bands of children per parent. They are coarse, so that no count identifies a parent. */
const BAND_STARTS = [0, 1, 2, 3, 4, 6, 11, 21, 51, 101];
/** Trends are measured on a sample of this many children. */
const MOST_JOINED = 100_000;

/** Each child's row in the parent table, or `NO_KEY` or `ORPHAN`. Unlike a `Link`, it accepts repeated primary keys. */
export function parentRowsIn(link: Link, child: TypedTable, parent: TypedTable): Int32Array {
  const parentKey = link.parentKey.map((position) => parent.columns[position]);
  const foreignKey = link.columns.map((position) => child.columns[position]);
  return findParents(indexRows(parentKey, link.index), foreignKey, link.type);
}

function bandsOf(real: Float64Array, synthetic: Float64Array): RelationshipEvaluation["childrenPerParent"]["bands"] {
  const most = [real, synthetic].map((counts) => counts.reduce((a, b) => Math.max(a, b), -1));
  const starts = BAND_STARTS.filter((from) => from <= Math.max(...most));
  return starts.map((from, i) => {
    const end = starts[i + 1] ?? Number.POSITIVE_INFINITY;
    const shareOf = (counts: Float64Array): number =>
      percentage(counts.filter((count) => count >= from && count < end).length, counts.length);
    const to = i + 1 < starts.length ? end - 1 : undefined;
    return { from, to, real: shareOf(real), synthetic: shareOf(synthetic) };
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

/** A table with its own metrics. */
type Measured = EvaluationSubject & { readonly found: TableEvaluation };

/** Tells children with their parents' columns from real ones. `parents` are those of the joined rows. */
async function detectJoined(
  joined: Sides<Frame>,
  parents: Sides<Entities>,
  [child, parent]: readonly Measured[],
  key: RandomKey,
  run: Run,
): Promise<RelationshipEvaluation["detector"]> {
  const [own, theirs] = [child, parent].map(({ found }) => found.detector?.auc.synthetic);
  // A few new parents would give every child away. The parents of a kept table are the same on all sides.
  const isFair = parent.found.kept ? parent.frames.real.fields.length > 0 : theirs !== undefined;
  if (own === undefined || !isFair || listSides(joined).some(({ rows }) => rows < LEAST_DETECTOR_ROWS))
    return undefined;
  const detection = await detect(joined, [...key, "detector"], run, parent.found.kept ? undefined : parents);
  return { ...detection, apart: Math.max(own, theirs ?? 0) };
}

export async function evaluateRelationship(
  link: Link,
  child: Measured,
  parent: Measured,
  key: RandomKey,
  run: Run,
): Promise<RelationshipEvaluation> {
  const parentOf = mapSides(child.tables, (table, side) =>
    parentRowsIn(link, table, parent.tables[side] as TypedTable),
  );
  const counts = mapSides(parentOf, (rows, side) =>
    Float64Array.from(countCodes(rows, parent.tables[side]?.rowCount ?? 0)),
  );
  const random = new Random(...key);
  const matches = mapSides(parentOf, (parents) => {
    const all = rowsWhere(parents.length, (row) => parents[row] >= 0);
    const children = all.length > MOST_JOINED ? drawSample(all.length, MOST_JOINED, random).map((i) => all[i]) : all;
    return { children, parents: children.map((row) => parents[row]) };
  });
  const join = ({ children, parents }: typeof matches.real, side: Side): Frame => {
    const halves = [takeFrame(parent.frames[side] as Frame, parents), takeFrame(child.frames[side] as Frame, children)];
    return { fields: halves.flatMap(({ fields }) => fields), rows: children.length };
  };
  const joined = mapSides(matches, join);
  const { children, parents } = matches.synthetic;
  const reassigned = join({ children, parents: random.shuffle(parents.slice()) }, "synthetic");
  const [above, below] = [parent, child].map(({ frames }) => [...frames.real.fields.keys()]);
  const across = above.flatMap((a) => below.map((b) => [a, above.length + b] as const));
  // Siblings share their parent's values, which lowers the effective sample size: Kish's design effect.
  const siblings = Float64Array.from(countCodes(matches.real.parents, parent.tables.real.rowCount));
  const clustering = Math.sqrt(mean(siblings.map((count) => count * count)) / mean(siblings)) || 1;
  const pairs = (await comparePairs(joined, across, run)).map((pair) => ({ ...pair, noise: clustering * pair.noise }));
  const shuffled = await comparePairs({ real: joined.real, synthetic: reassigned }, across, run);
  const { error, noise } = compareSides(counts, kolmogorovSmirnov);
  const families = mapSides(matches, ({ parents }, side) => ({
    groupOf: Int32Array.from(parents),
    size: counts[side]?.length ?? 0,
  }));
  const bands = bandsOf(counts.real, counts.synthetic);
  return {
    key: link.name,
    child: link.child.name,
    parent: link.parent.name,
    orphans: mapSides(parentOf, (rows) => rows.filter((row) => row === ORPHAN).length),
    childrenPerParent: { mean: mapSides(counts, mean), shapeError: error, noise, bands },
    wrongCounts: countWrong(link, parent.tables.synthetic, counts.synthetic),
    pairs,
    trendError: meanFigure(pairs.map(({ trendError }) => trendError)),
    shuffledTrendError: meanFigure(shuffled.map(({ trendError }) => trendError))?.synthetic,
    detector: await detectJoined(joined, families, [child, parent], key, run),
  };
}

/** Only what the join adds is judged, since each table has a check of its own. */
function checkJoined({ apart, ...detection }: NonNullable<RelationshipEvaluation["detector"]>): CheckResult {
  const result = checkDetector(detection, "children joined to their parents", apart);
  if (result.status !== "pass" || checkDetector(detection).status === "pass") return result;
  const aucs = `${beside(detection.auc, asScore)}, against ${asScore(apart ?? 0.5)}`;
  return {
    ...result,
    message: `Joining children to their parents gives a detector little more than the tables alone: its AUC is ${aucs}.`,
  };
}

function checkCounts(relationship: RelationshipEvaluation, comparable: boolean): CheckResult | undefined {
  const { wrongCounts, childrenPerParent } = relationship;
  if (wrongCounts) {
    const message = `The number of children is not the expected one for ${counted(wrongCounts, "parent")}.`;
    return { status: "fail", message };
  }
  const allRight = { status: "pass", message: "Every parent has its expected number of children." } as const;
  if (!comparable) return wrongCounts === 0 ? allRight : undefined;
  const { shapeError, noise, mean: average } = childrenPerParent;
  return {
    status: grade(excess({ error: shapeError, noise }, 2), LIMITS.worstError),
    message:
      `Parents have ${average.synthetic.toFixed(2)} children on average, against ${average.real.toFixed(2)} in the real data, ` +
      `and the counts differ by ${beside(shapeError, inPercent)}.`,
  };
}

/** `rows` are those of the child table. */
export function checkRelationship(
  relationship: RelationshipEvaluation,
  rows: Sides<number>,
  comparable: boolean,
): Check[] {
  const { key, parent, orphans } = relationship;
  const share = percentage(orphans.synthetic, rows.synthetic);
  const status =
    comparable && orphans.real > 0
      ? gradeShare(share, percentage(orphans.real, rows.real), [rows.synthetic, rows.real], LIMITS.orphans)
      : grade(orphans.synthetic, [0, 0]);
  const message =
    orphans.synthetic === 0
      ? `Every key names a row of ${quote(parent)}.`
      : `The key names no row of ${quote(parent)} in ${counted(orphans.synthetic, "row")}, against ${counted(orphans.real, "real row")}.`;
  const { detector } = relationship;
  const results = {
    orphans: { status, message },
    childCounts: checkCounts(relationship, comparable),
    crossTrends: comparable ? checkTrends(relationship, "parents and children") : undefined,
    joinedDetector: comparable && detector ? checkJoined(detector) : undefined,
  };
  return asChecks("relationships", results, key);
}
