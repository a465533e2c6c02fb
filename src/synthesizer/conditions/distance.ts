/** How far rows are from meeting a condition. It orders the rows that fail, so that a rare condition can be approached. */

import type { Term } from "../../expression/bind.js";
import { evaluateTerms, type Rows } from "../../expression/evaluate.js";
import { call } from "../../expression/expression.js";
import { ORDERINGS } from "../../expression/functions.js";
import { momentsOf } from "../../ml/statistics.js";
import type { Cell } from "../../table/column.js";

/** The distance of a failed test that is no comparison of quantities, in standard deviations. */
const MISS = 1;
const NULL_MISS = 3;

type Measure = (results: readonly Cell[][], rowCount: number) => Float64Array;

/** Gives 0 for the rows that meet a term, and more for the others. The first rows that it sees set its scales. */
export function distanceTo(term: Term): (rows: Rows) => Promise<Float64Array> {
  const needed: Term[] = [];
  const need = (each: Term): number => needed.push(each) - 1;
  const measureOf = (node: Term, isNegated: boolean): Measure => {
    if (node.kind === "call" && node.name === "not") return measureOf(node.args[0], !isNegated);
    if (node.kind === "call" && (node.name === "and" || node.name === "or")) {
      const inner = node.args.map((arg) => measureOf(arg, isNegated));
      const join = (node.name === "and") === isNegated ? Math.min : (a: number, b: number) => a + b;
      return (results, rowCount) =>
        inner.map((measure) => measure(results, rowCount)).reduce((a, b) => a.map((value, row) => join(value, b[row])));
    }
    const truth = need(isNegated ? call("not", node) : node);
    const hasSides = node.kind === "call" && (ORDERINGS.has(node.name) || node.name === "=");
    const [left, right] = hasSides ? node.args.map(need) : [];
    let scale: number | undefined;
    return (results, rowCount) => {
      const gaps = Float64Array.from({ length: rowCount }, (_, row) => {
        const [a, b] = [results[left]?.[row], results[right]?.[row]];
        return typeof a === "number" && typeof b === "number" ? a - b : Number.NaN;
      });
      scale ??= momentsOf(gaps.filter(Number.isFinite)).spread || 1;
      const unit = scale;
      return Float64Array.from(gaps, (gap, row) => {
        const met = results[truth][row];
        if (met === true) return 0;
        return met === null ? NULL_MISS : Number.isFinite(gap) ? Math.abs(gap) / unit + 1e-9 : MISS;
      });
    };
  };
  const measure = measureOf(term, false);
  return async (rows) => measure(await evaluateTerms(needed, rows), rows.rowCount);
}
