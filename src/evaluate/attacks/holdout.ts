/** Whether a holdout can be the control of an attack. It must consist of other people than the real data, and enough. */

import { counted, quoteAll } from "../../base/text.js";
import { keysOf } from "../../constraints/keys.js";
import { FEWEST_PEOPLE } from "../../relational/people.js";
import type { TypedTable } from "../../table/typed.js";
import { equalsReal } from "../copies.js";
import type { TableEvaluation } from "../evaluation.js";
import { inPercent } from "../grading.js";
import { compareIds, type Identified } from "../same-ids.js";
import type { EvaluationSubject } from "../subject.js";
import type { Arms } from "./risk.js";

/** In standard errors. */
const EVIDENCE = 3;

/** Real rows repeat too, so a holdout overlaps only if its rows equal real ones more often than those do each other. */
function overlapInRows({ privacy, rows }: TableEvaluation): string | undefined {
  const { real = 0, holdout = 0 } = privacy?.exactCopies ?? {};
  const heldRows = rows.holdout ?? 0;
  const pooled = (real * rows.real + holdout * heldRows) / (rows.real + heldRows);
  // Real rows match in pairs, which doubles the variance of their rate.
  const error = Math.sqrt(pooled * (100 - pooled) * (1 / heldRows + 2 / rows.real));
  if (!(holdout - real > EVIDENCE * error)) return undefined;
  return `${inPercent(holdout)} of its rows equal a real row, against ${inPercent(real)} among the real rows`;
}

function overlapInIds({ tables, frames }: EvaluationSubject, positions: readonly number[]): string | undefined {
  if (positions.length === 0) return undefined;
  const [real, holdout] = (["real", "holdout"] as const).map((side): Identified => {
    const columns = positions.map((position) => (tables[side] as TypedTable).columns[position]);
    const asNumbers = columns.map(() => true);
    return { ids: keysOf(columns, asNumbers), frame: frames[side] ?? frames.real };
  });
  const { shared, areAlike } = compareIds(real, holdout);
  const names = quoteAll(positions.map((position) => tables.real.columnNames[position]));
  return areAlike ? `both have rows of ${counted(shared, "value")} of ${names}` : undefined;
}

/** How the holdout overlaps the real data, in words, if it does. `ids` are the columns that name a row's person. */
export function findOverlap(subject: EvaluationSubject, table: TableEvaluation, ids: readonly number[]) {
  if (equalsReal(subject, "holdout")) return "it has the same rows";
  return overlapInIds(subject, ids) ?? overlapInRows(table);
}

/** Why there are too few people to tell, in words, if there are. */
export function findShortage({ real, holdout }: Arms<number>): string | undefined {
  if (Math.min(real, holdout) >= FEWEST_PEOPLE) return undefined;
  const [side, count] = holdout < FEWEST_PEOPLE ? ["holdout", holdout] : ["real data", real];
  const has = counted(count, "person", "people");
  return `the ${side} is too small to tell: it has ${has}, and the attacks need ${FEWEST_PEOPLE}`;
}
