import { sum } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import { quote, quoteAll } from "../base/text.js";
import { ReservedValues } from "../pii/reserved-values.js";
import type { TrainingSummary } from "../synthesizer/fit.js";
import { fillHoles } from "../synthesizer/impute.js";
import type { TableModel } from "../synthesizer/table-model.js";
import { buildCells, type Column, mapCells, repeatCell } from "../table/column.js";
import { storedLike } from "../table/objects.js";
import { nullTest } from "../table/spelling.js";
import { findColumn, Table } from "../table/table.js";
import type { TypedColumn, TypedTable } from "../table/typed.js";
import { type Data, fileNameFor, pathsAmong, tableName } from "./data.js";
import { refuseWithoutKnownCells } from "./given.js";
import { deliverTable, Job, type JobSummary, marker, type Production } from "./job.js";
import { learn, reuse } from "./learn.js";
import { MODEL, openModel, type ReuseOptions } from "./model.js";
import {
  checkOptions,
  FLAG,
  JOB_RULES,
  type JobOptions,
  type MarkOptions,
  refuseTogether,
  TEXT,
  TEXTS,
  TRAINING_RULES,
  type TrainingOptions,
  wholeNumber,
} from "./options.js";
import { passRows, readTyped } from "./read-typed.js";
import { matchColumns, typedForModel } from "./reuse.js";

export interface ImputeOptions extends JobOptions<ImputeSummary>, TrainingOptions, ReuseOptions, MarkOptions {
  /** The columns to fill, as a list or with commas between them. Default: all. */
  columns?: string | readonly string[];
  /** Gives the median or the commonest of several draws, rather than one draw. */
  bestGuess?: boolean;
  /** Writes the table this many times, each filled afresh and numbered in an added column. */
  draws?: number;
}

export interface ImputeSummary extends JobSummary {
  command: "impute";
  /** Rows in the input. */
  realRows: number;
  /** Rows in the output. */
  rows: number;
  /** The columns that had nulls to fill, and how many each. */
  columns: { name: string; filled: number }[];
  /** With `draws`, the added column that numbers them from 1. */
  drawColumn?: string;
  /** Absent if a model was given, or nothing was to be filled. */
  training?: TrainingSummary;
}

function countNulls(column: TypedColumn): number {
  const isNull = nullTest(column.schema);
  return sum(mapCells(column, (cell) => Number(isNull(cell))));
}

/** The positions of the columns that are to be filled, and can be. */
function columnsToFill(table: TypedTable, named: ImputeOptions["columns"], job: Job<ImputeSummary>): number[] {
  const names = table.columnNames;
  const listed =
    typeof named === "string" && !names.includes(named)
      ? named.split(",").map((name) => (names.includes(name) ? name : name.trim()))
      : named;
  const wanted =
    listed === undefined ? [...names.keys()] : [listed].flat().map((name) => findColumn(names, name, "--columns"));
  const holed = [...new Set(wanted)].filter((position) => countNulls(table.columns[position]) > 0);
  const ignored = holed.filter((position) => table.columns[position].schema.type === "ignore");
  if (named !== undefined && ignored.length > 0) {
    throw new RelddpmError(
      "invalid_option",
      `--columns names ${quote(names[ignored[0]])}, which the schema ignores; give it a type, or leave it out`,
    );
  }
  if (holed.length === 0) job.warn("there is no null to fill, so the rows are unchanged");
  return holed.filter((position) => !ignored.includes(position));
}

function freeName(wanted: string, taken: readonly (string | undefined)[]): string {
  return taken.includes(wanted) ? freeName(`${wanted}_`, taken) : wanted;
}

export function imputeProduction(data: Data, options: ImputeOptions): Production<ImputeSummary> {
  checkOptions(options, {
    ...JOB_RULES,
    ...TRAINING_RULES,
    model: MODEL,
    columns: TEXTS,
    bestGuess: FLAG,
    draws: wholeNumber(1, 1000),
    mark: TEXT,
  });
  refuseTogether(
    { ...options, noFindRules: options.findRules === false || undefined },
    "model",
    ["schema", "minCount", "preset", "steps", "maxTime", "noFindRules"],
    "the model is fitted already",
  );
  if (options.bestGuess) refuseTogether(options, "bestGuess", ["draws"], "a best guess is the same every time");
  const job = new Job(options);

  async function* batches(): Production<ImputeSummary>["batches"] {
    await job.chooseDevice();
    const given = options.model ? await openModel(options.model) : undefined;
    const typed = await readTyped(data, { keepEmptyRows: true, ...options }, job);
    const table = given ? typedForModel(given, typed, undefined, job) : typed;
    const names = table.columnNames;
    marker(options.mark, names);
    const holed = columnsToFill(table, options.columns, job);
    const check = async (model: TableModel): Promise<void> => refuseWithoutKnownCells(model, "impute");
    const { model, training } = given
      ? { model: await reuse(given, table, options, job), training: undefined }
      : holed.length > 0
        ? await learn(typed, tableName(data), { ...options, check }, job)
        : {};
    if (model) await check(model);
    const positions = model ? matchColumns(model, table) : [];
    const isLearned = (position: number): boolean => model?.hasValues(positions.indexOf(position)) ?? false;
    const [open, empty] = [holed.filter(isLearned), holed.filter((position) => !isLearned(position))];
    if (empty.length > 0)
      job.warn(
        `there is no value to learn from in ${quoteAll(empty.map((position) => names[position]))}, so those nulls stay`,
      );

    const inModel = ({ columns }: Table): Column[] => positions.map((position) => columns[position]);
    const isOpen = (at: number): boolean => open.includes(positions[at]);
    const occupied = model && typed.excerpt && new ReservedValues(model.spec, inModel(table), typed.allRows, isOpen);
    if (occupied?.isNeeded) for await (const batch of passRows(typed, table, job)) occupied.note(inModel(batch));

    const drawColumn = options.draws === undefined ? undefined : freeName("imputation", [...names, options.mark]);
    const fill = async (batch: TypedTable, draw: number, firstRow: number): Promise<Table> => {
      const holes = {
        columns: inModel(batch),
        occupied,
        open: new Set(open.map((position) => positions.indexOf(position))),
        bestGuess: options.bestGuess ?? false,
        key: [job.seed, "impute", draw],
      };
      const filled = model && (await fillHoles(model, holes, firstRow, job));
      const columns = batch.columns.map((real, position): Column => {
        const at = positions.indexOf(position);
        return model && filled && open.includes(position)
          ? storedLike({ ...model.spec.columns[at], ...filled.columns[at] }, real)
          : real;
      });
      const changed = new Set(filled?.rows);
      if (options.mark !== undefined)
        columns.push({
          name: options.mark,
          storage: "value",
          ...buildCells(batch.rowCount, (row) => changed.has(row)),
        });
      if (drawColumn !== undefined)
        columns.push({ name: drawColumn, storage: "value", ...repeatCell(draw, batch.rowCount) });
      return new Table(columns, batch.dialect);
    };
    const columns = open.map((position) => ({ name: names[position], filled: 0 }));
    for (let draw = 1; draw <= (options.draws ?? 1); draw++) {
      let firstRow = 0;
      for await (const batch of passRows(typed, table, job)) {
        if (draw === 1)
          for (const [i, position] of open.entries()) columns[i].filled += countNulls(batch.columns[position]);
        yield await fill(batch, draw, firstRow);
        firstRow += batch.rowCount;
      }
    }
    return {
      command: "impute",
      realRows: typed.allRows,
      rows: typed.allRows * (options.draws ?? 1),
      columns,
      drawColumn,
      training,
    };
  }
  return {
    job,
    inputs: pathsAmong(data, options.schema, options.model),
    fileName: fileNameFor(data, options),
    batches: batches(),
  };
}

/** Fills the nulls of a table, and changes nothing else. */
export async function impute(data: Data, options: ImputeOptions = {}): Promise<Table> {
  return deliverTable(imputeProduction(data, options));
}
