/** The error of the answers to aggregate queries, and how much of the incomplete data's error completion removed. */

import { mean } from "../../base/arrays.js";
import { invalidOption } from "../../base/error.js";
import { Random, type RandomKey } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { counted, quote } from "../../base/text.js";
import { parseNumber } from "../../table/spelling.js";
import type { Check, QueryEvaluation } from "../evaluation.js";
import { asChecks, beside, type CheckResult, grade, inPercent, LIMITS } from "../grading.js";
import type { EvaluationSubject, Versions } from "../subject.js";
import { randomWorkload } from "./random.js";
import { type Answer, type Answers, answerAll, checkWorkload } from "./sandbox.js";
import { describeTables } from "./sql-table.js";
import type { Query, Workload } from "./workload.js";

/** An error below this comes only from the order of summation. */
const NO_ERROR = 1e-9;

/** Normalises the names of groups, which other programs store as "3.0", "True" or "None". */
function normaliseGroups(answer: Iterable<[string, number]>): Answer {
  const plainly = (cell: string): string => {
    if (/^(?:none|null)$/i.test(cell)) return "null";
    if (/^(?:true|false)$/i.test(cell)) return cell.toLowerCase();
    return /\.0+$/.test(cell) && !Number.isNaN(parseNumber(cell)) ? cell.replace(/\.0+$/, "") : cell;
  };
  return new Map([...answer].map(([group, value]) => [group.split("|").map(plainly).join("|"), value]));
}

/** The mean over groups. A missing or extra group counts 1, as does any error where the truth and the floor are 0. */
function relativeError(truth: Answer, got: Answer, { floor = 0, answer }: Query): number {
  const given = answer ? normaliseGroups(got) : got;
  const errors = [...new Set([...truth.keys(), ...given.keys()])].map((group) => {
    const [wanted, value] = [truth.get(group), given.get(group)];
    if (wanted === undefined || value === undefined) return 1;
    const size = Math.abs(wanted) + floor;
    return size > 0 ? Math.abs(wanted - value) / size : Number(value !== 0);
  });
  return mean(errors);
}

function reduction(before: number | undefined, after: number): number | undefined {
  return before === undefined || before < NO_ERROR ? undefined : 1 - after / before;
}

/** The average reduction over the given means or, with `choose`, that of the most biased one. */
function biasReduction(
  means: readonly Query[],
  [truth, before, after]: Answers[],
  choose: boolean,
): number | undefined {
  const gap = (i: number): number => Math.abs((truth.bias[i].get("") ?? 0) - (before.bias[i].get("") ?? 0));
  const chosen = choose ? [...means.keys()].sort((a, b) => gap(b) - gap(a)).slice(0, 1) : [...means.keys()];
  const reductions = chosen.flatMap((i) => {
    const [biased, completed] = [before, after].map(({ bias }) => relativeError(truth.bias[i], bias[i], means[i]));
    return reduction(biased, completed) ?? [];
  });
  return reductions.length > 0 ? mean(reductions) : undefined;
}

/** Warns of queries without a true answer, which any data without one would get right. Fails if all are such. */
function reportUnanswered({ queries }: Workload, truth: Answers, run: Run): void {
  const empty = queries.filter((_, i) => truth.queries[i].size === 0);
  if (empty.length === 0) return;
  const more = empty.length > 1 ? `, nor for ${counted(empty.length - 1, "other")}` : "";
  const fault = `there is no true answer for the query ${quote(empty[0].sql, 120)}${more}`;
  if (empty.length === queries.length) throw invalidOption(`${fault}; give one that selects rows`);
  const message = `${fault}; an empty answer counts as exact, so correct it or leave it out`;
  run.warn({ code: "query_without_answer", message });
}

/** Without a workload, generates a random one. Undefined if there is nothing to query. */
export async function evaluateQueries(
  subjects: readonly EvaluationSubject[],
  given: Workload | undefined,
  key: RandomKey,
  run: Run,
): Promise<QueryEvaluation | undefined> {
  if (given) await checkWorkload(given, run);
  const tables = describeTables(subjects);
  const stored = given?.queries[0].answer !== undefined;
  const drawsBias = !stored && !given?.bias.length && subjects[0].tables.incomplete !== undefined;
  const drawn = drawsBias ? randomWorkload(tables, new Random(...key)) : undefined;
  const workload =
    given && drawn ? { ...given, views: [...given.views, ...drawn.views], bias: drawn.bias } : (given ?? drawn);
  if (!workload || workload.queries.length === 0) return undefined;

  const ask = (version: keyof Versions): Promise<Answers> => answerAll(workload, tables, version, run);
  const recall = (queries: readonly Query[]): Answer[] =>
    queries.map(({ answer = {} }) => normaliseGroups(Object.entries(answer)));
  const truth = stored ? { bias: recall(workload.bias), queries: recall(workload.queries) } : await ask("real");
  if (given) reportUnanswered(given, truth, run);
  const synthetic = await ask("synthetic");
  const holdout = subjects[0].tables.holdout && (await ask("holdout"));
  const incomplete = subjects[0].tables.incomplete && (await ask("incomplete"));

  const errorOf = ({ queries }: Answers): number =>
    mean(workload.queries.map((query, i) => relativeError(truth.queries[i], queries[i], query)));
  const errors = {
    synthetic: errorOf(synthetic),
    holdout: holdout && errorOf(holdout),
    incomplete: incomplete && errorOf(incomplete),
  };
  return {
    source: given ? "file" : "random",
    truth: stored ? "stored" : "real",
    count: workload.queries.length,
    relativeError: errors,
    errorReduction: reduction(errors.incomplete, errors.synthetic),
    biasReduction: incomplete && biasReduction(workload.bias, [truth, incomplete, synthetic], drawsBias),
  };
}

export function checkQueries({ count, relativeError, errorReduction, biasReduction }: QueryEvaluation): Check[] {
  const removed = (share: number | undefined, what: string): CheckResult | undefined => {
    if (share === undefined) return undefined;
    const change = share < 0 ? `adds ${inPercent(-100 * share)} to` : `removes ${inPercent(100 * share)} of`;
    return { status: grade(1 - share, LIMITS.errorLeft), message: `Completion ${change} ${what}.` };
  };
  const queries = counted(count, "query", "queries");
  const queryError = {
    status: grade(relativeError.synthetic - (relativeError.holdout ?? 0), LIMITS.queryError),
    message: `The answers to ${queries} are off by ${beside(relativeError, (error) => inPercent(100 * error))} on average.`,
  };
  return asChecks("queries", {
    queryError: errorReduction === undefined ? queryError : undefined,
    errorReduction: removed(errorReduction, `the error in ${queries}`),
    biasReduction: removed(biasReduction, "the bias"),
  });
}
