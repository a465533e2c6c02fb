/** All the metrics of one table, and their checks. */

import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { counted, quote, quoteAll } from "../base/text.js";
import { indexRows } from "../constraints/keys.js";
import type { Field } from "../ml/frame.js";
import { percentage } from "../ml/statistics.js";
import type { TypedColumn } from "../table/typed.js";
import { noiseFactor } from "./clustering.js";
import { countReusedText, countWholeCopies } from "./copies.js";
import { checkDetector, checkNearDuplicates, detect, LEAST_DETECTOR_ROWS } from "./detector.js";
import type { Check, ColumnEvaluation, Figure, TableEvaluation } from "./evaluation.js";
import { checkFacts } from "./facts.js";
import { asChecks, type CheckResult, excess, gradeErrors, LEAST_JUDGED_ROWS, type NoisyError } from "./grading.js";
import { checkHistories, evaluateHistories } from "./histories/measure.js";
import { checkCopies, checkPrivacy, checkReusedText } from "./privacy.js";
import { compareSides, MEAN_DEVIATION, samplingScale, shapeDistance } from "./shapes.js";
import { countValues, isConstant, listSides, mapSides } from "./sides.js";
import type { EvaluationSubject, SubjectColumn } from "./subject.js";
import { checkTrends, comparePairs, meanFigure } from "./trends.js";
import { checkUsefulness, examplesOf, measureUsefulness } from "./usefulness.js";

interface TableSettings {
  /** The position of the column to predict. */
  readonly label?: number;
  /** Whether it is an intended copy of the real table. */
  readonly isKept: boolean;
  readonly key: RandomKey;
}

/** `factor` is how much noisier the column is than in independent rows. */
function compareColumn({ versions, fields }: SubjectColumn, checksReuse: boolean, factor: number): ColumnEvaluation {
  const { name, schema } = versions.real;
  const reused = schema.type === "text" && checksReuse ? countReusedText(versions) : undefined;
  const about = { name, type: schema.type, comparedAs: fields?.real.kind ?? "skipped", ...reused } as const;
  if (!fields) {
    const nullShare = (column: TypedColumn): number =>
      percentage(countValues(column, () => "present").get(null) ?? 0, column.codes.length);
    return { ...about, missing: mapSides(versions, nullShare) };
  }
  const { error, noise } = compareSides(fields, shapeDistance);
  return {
    ...about,
    shapeError: error,
    noise: factor * noise,
    constant: isConstant(fields.real, fields.synthetic) || undefined,
    missing: mapSides(fields, ({ values }) => percentage(values.filter(Number.isNaN).length, values.length)),
  };
}

const hasEnoughRows = ({ rows }: TableEvaluation): boolean => Math.min(rows.real, rows.synthetic) >= LEAST_JUDGED_ROWS;

function countKeyFaults({ relation, tables: { synthetic } }: EvaluationSubject): number | undefined {
  if (relation.primaryKey.length === 0) return undefined;
  const columns = relation.primaryKey.map((position) => synthetic.columns[position]);
  return synthetic.rowCount - indexRows(columns, relation.index).rows.size;
}

export async function evaluateTable(
  subject: EvaluationSubject,
  { label, isKept, key }: TableSettings,
  run: Run,
): Promise<TableEvaluation> {
  const { relation, tables, frames } = subject;
  const holdsRealRows = tables.incomplete !== undefined;
  const examples = label === undefined ? undefined : examplesOf(subject, label);
  const entities = subject.histories && mapSides(subject.histories.sides, (side) => side.entities);
  const factors = new Map(frames.real.fields.map((field) => [field, noiseFactor(field, entities?.real)]));
  const factorOf = (field: Field | undefined): number => (field && factors.get(field)) ?? 1;
  const columns: ColumnEvaluation[] = [];
  for (const [position, column] of subject.columns.entries()) {
    run.report("comparing columns", position, subject.columns.length);
    // The real values in a table that is kept are no finding.
    columns.push(compareColumn(column, !isKept && !relation.isKey(position), factorOf(column.fields?.real)));
    await run.pause();
  }
  const fields = [...frames.real.fields.keys()];
  const everyPair = fields.flatMap((a) => fields.slice(a + 1).map((b) => [a, b] as const));
  const pairs = (await comparePairs(frames, everyPair, run)).map((pair, i) => ({
    ...pair,
    noise: pair.noise * Math.max(...everyPair[i].map((field) => factorOf(frames.real.fields[field]))),
  }));
  const found: TableEvaluation = {
    name: relation.name,
    rows: mapSides(tables, ({ rowCount }) => rowCount),
    columns,
    pairs,
    shapeError: meanFigure(columns.flatMap(({ shapeError }) => shapeError ?? [])),
    trendError: meanFigure(pairs.map(({ trendError }) => trendError)),
    primaryKeyFaults: countKeyFaults(subject),
    notes: [],
  };
  if (isKept) return { ...found, kept: true, notes: ["It is kept as it is, so its real rows are no finding."] };

  found.histories = await evaluateHistories(subject, [...key, "histories"], run);
  const texts = columns.filter(({ reused, shapeError }) => reused && !shapeError).map(({ name }) => name);
  if (texts.length > 0) found.notes.push(`Text columns are only checked for reuse: ${quoteAll(texts)}.`);
  const fewest = Math.min(...listSides(frames).map(({ rows }) => rows));
  if (fields.length === 0 || fewest === 0) {
    const lacking = fewest === 0 ? "One of the tables has no rows" : "There is no column but keys, ids and text";
    found.notes.push(`${lacking}, so there is no detector and no search for copies.`);
    return found;
  }
  const tooFew = `Fewer than ${LEAST_JUDGED_ROWS} rows are too few to pass a check of fidelity, privacy or usefulness.`;
  if (!hasEnoughRows(found)) found.notes.push(tooFew);
  if (fewest < LEAST_DETECTOR_ROWS) found.notes.push(`The detector needs ${LEAST_DETECTOR_ROWS} rows in each table.`);
  else if (frames.holdout || !holdsRealRows) found.detector = await detect(frames, [...key, "detector"], run, entities);
  if (!holdsRealRows) {
    const privacy = await checkPrivacy(frames, [...key, "privacy"], run);
    found.privacy = { ...privacy, wholeCopies: countWholeCopies(subject) };
  }
  if (examples?.holdout) found.usefulness = await measureUsefulness(examples, [...key, "usefulness"], run);
  return found;
}

function checkShapes({ columns, rows }: TableEvaluation, figure: Figure): CheckResult | undefined {
  const errorOf = ({ name, comparedAs, shapeError, noise = 0, missing, constant }: ColumnEvaluation): NoisyError[] => {
    if (!shapeError || constant) return [];
    const shape = { error: shapeError, noise, place: quote(name) };
    const gap = (share = missing.real): number => Math.abs(share - missing.real);
    // The shape error of a number leaves out its nulls.
    const nulls = {
      error: { synthetic: gap(missing.synthetic), holdout: gap(missing.holdout) },
      noise: 50 * MEAN_DEVIATION * samplingScale(rows.real, rows.synthetic),
      place: `the share of nulls in ${quote(name)}`,
    };
    return [comparedAs === "number" && excess(nulls, 1) > Math.max(0, excess(shape, 1)) ? nulls : shape];
  };
  return gradeErrors(columns.flatMap(errorOf), figure, "Columns differ from the real ones");
}

interface CheckContext {
  /** False if the real data is itself incomplete, so that differing from it is not a fault. */
  readonly comparable: boolean;
  /** Whether the synthetic table is meant to hold real rows, as a completed one is. */
  readonly holdsRealRows: boolean;
}

export function checkTable(table: TableEvaluation, subject: string | undefined, context: CheckContext): Check[] {
  const { comparable, holdsRealRows } = context;
  const { rows, shapeError, detector, primaryKeyFaults: faults } = table;
  const duplicates = detector && checkNearDuplicates(detector);
  const fidelity = {
    shapes: shapeError && checkShapes(table, shapeError),
    trends: checkTrends(table, "columns"),
    detector: detector && !duplicates ? checkDetector(detector) : undefined,
  };
  const privacy = { ...checkCopies(table), reusedText: checkReusedText(table), detector: duplicates };
  const measured = [
    ...asChecks("fidelity", comparable && rows.real >= LEAST_JUDGED_ROWS ? fidelity : {}, subject),
    ...asChecks("privacy", holdsRealRows ? {} : privacy, subject),
    ...asChecks("usefulness", { usefulness: checkUsefulness(table) }, subject),
  ];
  const primaryKey: CheckResult = faults
    ? { status: "fail", message: `The primary key is missing or repeated in ${counted(faults, "row")}.` }
    : { status: "pass", message: "Every row has a primary key of its own." };
  return [
    ...measured.filter(({ status }) => !table.kept && (hasEnoughRows(table) || status !== "pass")),
    ...asChecks("facts", comparable ? { facts: checkFacts(table.facts ?? []) } : {}, subject),
    ...(table.histories ? checkHistories(table.histories, subject, comparable) : []),
    ...asChecks("relationships", faults === undefined ? {} : { primaryKey }, subject),
  ];
}
