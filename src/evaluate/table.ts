/** All the metrics of one table. */

import { invalidData } from "../base/error.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { quote, quoteAll } from "../base/text.js";
import { keysOf } from "../constraints/keys.js";
import type { Field, Frame } from "../ml/frame.js";
import { percentage } from "../ml/statistics.js";
import { type Cell, tally } from "../table/column.js";
import { nullTest } from "../table/spelling.js";
import type { TypedColumn } from "../table/typed.js";
import { countReusedText, countWholeCopies } from "./copies.js";
import { detect, LEAST_DETECTOR_ROWS } from "./detector.js";
import type { ColumnEvaluation, TableEvaluation } from "./evaluation.js";
import { LEAST_JUDGED_ROWS } from "./grading.js";
import { checkPrivacy } from "./privacy.js";
import { compareSides, shapeDistance } from "./shapes.js";
import { isConstant, listSides, mapSides, type Sides } from "./sides.js";
import type { EvaluationSubject } from "./subject.js";
import { comparePairs, meanFigure } from "./trends.js";
import { type Examples, labelKind, measureUsefulness, toExamples } from "./usefulness.js";

interface TableSettings {
  /** The position of the column to predict. */
  readonly label?: number;
  /** Whether it is an intended copy of the real table. */
  readonly isKept: boolean;
  readonly key: RandomKey;
}

function shareOfCells(column: TypedColumn, accepts: (cell: Cell) => boolean): number {
  let rows = 0;
  for (const [cell, count] of tally(column)) if (accepts(cell)) rows += count;
  return percentage(rows, column.codes.length);
}

function compareColumn(
  { tables, kinds, frames, positions, relation }: EvaluationSubject,
  position: number,
): ColumnEvaluation {
  const columns = mapSides(tables, (table) => table.columns[position]);
  const { name, schema } = columns.real;
  const reused = schema.type === "text" && !relation.isKey(position) ? countReusedText(columns) : undefined;
  const about = { name, type: schema.type, comparedAs: kinds[position], ...reused };
  if (kinds[position] === "skipped") {
    return { ...about, missing: mapSides(columns, (column) => shareOfCells(column, nullTest(schema))) };
  }
  const fields = mapSides(frames, (frame): Field => frame.fields[positions.indexOf(position)]);
  const { error, noise } = compareSides(fields, shapeDistance);
  return {
    ...about,
    shapeError: error,
    noise,
    constant: isConstant(fields.real, fields.synthetic) || undefined,
    missing: mapSides(fields, ({ values }) => percentage(values.filter(Number.isNaN).length, values.length)),
  };
}

function countKeyFaults({ relation, tables: { synthetic } }: EvaluationSubject): number | undefined {
  if (relation.primaryKey.length === 0) return undefined;
  const columns = relation.primaryKey.map((position) => synthetic.columns[position]);
  const keys = new Set(keysOf(columns, relation.index.asNumbers));
  keys.delete(undefined);
  return synthetic.rowCount - keys.size;
}

/** Each side's rows as labelled examples. Refuses a label that cannot be predicted. */
export function examplesOf(
  { frames, positions, tables }: EvaluationSubject,
  label: number,
  kind?: Field["kind"],
): Sides<Examples> {
  const columns = mapSides(tables, (table) => table.columns[label]);
  const name = quote(columns.real.name);
  const inputs = mapSides(
    frames,
    ({ fields, rows }): Frame => ({ fields: fields.filter((_, i) => positions[i] !== label), rows }),
  );
  const examples = toExamples(inputs, columns, kind ?? labelKind(columns.real));
  if (inputs.real.fields.length === 0) {
    throw invalidData(`there is no column to predict the label ${name} from; leave out --label`);
  }
  return mapSides(examples, (frame, side) => {
    if (frame.rows > 0) return frame;
    throw invalidData(
      `no ${side} row has a value of the label ${name} that real rows have; spell it alike, or name another column`,
    );
  });
}

export async function evaluateTable(
  subject: EvaluationSubject,
  { label, isKept, key }: TableSettings,
  run: Run,
): Promise<TableEvaluation> {
  const { relation, tables, frames } = subject;
  const holdsRealRows = tables.incomplete !== undefined;
  const examples = label === undefined ? undefined : examplesOf(subject, label);
  const columns: ColumnEvaluation[] = [];
  for (const position of tables.real.columns.keys()) {
    run.report("comparing columns", position, tables.real.columns.length);
    columns.push(compareColumn(subject, position));
    await run.pause();
  }
  const fields = [...frames.real.fields.keys()];
  const everyPair = fields.flatMap((a) => fields.slice(a + 1).map((b) => [a, b] as const));
  const pairs = await comparePairs(frames, everyPair, run);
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
  if (isKept) {
    const unjudged = columns.map(({ reused, reusedLong, ...column }) => column);
    return {
      ...found,
      kept: true,
      columns: unjudged,
      notes: ["It is kept as it is, so its real rows are no finding."],
    };
  }

  const texts = columns.filter(({ reused, shapeError }) => reused && !shapeError).map(({ name }) => name);
  if (texts.length > 0) found.notes.push(`Text columns are only checked for reuse: ${quoteAll(texts)}.`);
  const fewest = Math.min(...listSides(frames).map(({ rows }) => rows));
  if (fields.length === 0 || fewest === 0) {
    const lacking = fewest === 0 ? "One of the tables has no rows" : "There is no column but keys, ids and text";
    found.notes.push(`${lacking}, so there is no detector and no search for copies.`);
    return found;
  }
  if (Math.min(frames.real.rows, frames.synthetic.rows) < LEAST_JUDGED_ROWS) {
    found.notes.push(
      `Fewer than ${LEAST_JUDGED_ROWS} rows are too few to pass a check of fidelity, privacy or usefulness.`,
    );
  }
  if (fewest < LEAST_DETECTOR_ROWS) found.notes.push(`The detector needs ${LEAST_DETECTOR_ROWS} rows in each table.`);
  else if (frames.holdout || !holdsRealRows) found.detector = await detect(frames, [...key, "detector"], run);
  if (!holdsRealRows) {
    found.privacy = {
      ...(await checkPrivacy(frames, [...key, "privacy"], run)),
      wholeCopies: countWholeCopies(subject),
    };
  }
  if (examples?.holdout) {
    found.usefulness = await measureUsefulness({ ...examples, holdout: examples.holdout }, [...key, "usefulness"], run);
  }
  return found;
}
