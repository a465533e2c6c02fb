import { sum } from "../base/arrays.js";
import { invalidOption } from "../base/error.js";
import { quote, quoteAll } from "../base/text.js";
import { blockOf, type Constraint } from "../constraints/constraint.js";
import type { TrainingSummary } from "../synthesizer/fit.js";
import { withoutFactsOnUnknowns } from "../synthesizer/structural-nulls.js";
import type { TableModel } from "../synthesizer/table-model.js";
import { buildCells, type Column, cellAt, repeatCell } from "../table/column.js";
import { storedLike } from "../table/objects.js";
import { nullTest } from "../table/spelling.js";
import { findColumn, Table } from "../table/table.js";
import { presentCounts, type TypedColumn, type TypedTable } from "../table/typed.js";
import { type Data, pathsAmong } from "./data.js";
import { type Blocks, type Delivery, Job, type JobSummary } from "./job.js";
import { type OptionsOf, parseOptions, settingsFor } from "./options/parse.js";
import { refuseWithoutKnownCells } from "./pipeline/given.js";
import { fillEntities } from "./pipeline/impute-entities.js";
import { checkMark, freeName } from "./pipeline/mark.js";
import { realBatches } from "./pipeline/profile.js";
import { openData } from "./pipeline/read.js";
import { profileForModel, viewForModel } from "./pipeline/reuse.js";
import { trainTable } from "./pipeline/train.js";
import type { FinishedBlock } from "./pipeline/verify.js";

export interface ImputeOptions extends OptionsOf<"impute", ImputeSummary> {}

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

const countNulls = (column: TypedColumn): number =>
  column.codes.length - sum(presentCounts(column).map(([, count]) => count));

/** A column without any value has its type by chance, as pandas makes it one of numbers or of nulls. The model's is better. */
function isMistyped(real: TypedColumn, { origin }: Pick<Column, "origin">): boolean {
  if (!real.origin || !origin || presentCounts(real).length > 0) return false;
  return real.origin.kind !== origin.kind || real.origin.parquet?.type === "NULL";
}

/** The positions of the columns that are to be filled, and can be. */
function columnsToFill(table: TypedTable, named: ImputeOptions["columns"], job: Job): number[] {
  const names = table.columnNames;
  const listed =
    typeof named === "string" && !names.includes(named)
      ? named.split(",").map((name) => (names.includes(name) ? name : name.trim()))
      : named;
  const wanted =
    listed === undefined ? [...names.keys()] : [listed].flat().map((name) => findColumn(names, name, "--columns"));
  const withNulls = [...new Set(wanted)].filter((position) => countNulls(table.columns[position]) > 0);
  const ignored = withNulls.filter((position) => table.columns[position].schema.type === "ignore");
  if (named !== undefined && ignored.length > 0) {
    throw invalidOption(
      `--columns names ${quote(names[ignored[0]])}, which the schema ignores; give it a type, or leave it out`,
    );
  }
  if (withNulls.length === 0)
    job.warn({ code: "nothing_to_impute", message: "there is no null to fill, so the rows are unchanged" });
  return withNulls.filter((position) => !ignored.includes(position));
}

/** `impute`, which holds its result in memory only if the `delivery` says so. */
export async function runImpute(data: Data, given: ImputeOptions, delivery: Delivery): Promise<unknown> {
  const options = parseOptions("impute", given);
  const job = await Job.start<ImputeSummary>(options);
  const { minCount, mark, draws, bestGuess = false } = options;
  const sampling = { rows: options.trainRows, minCount, hideRare: options.hideRare };
  const reading = settingsFor("read", options);
  // A row with no value at all is one to fill.
  const reader = await openData(data, reading, job, { kind: "table", sampling, defaults: { keepEmptyRows: true } });

  async function* blocks(): Blocks<ImputeSummary> {
    const { profile, fitted } = await profileForModel(reader, options, job);
    const { table, allRows } = profile;
    const names = table.columnNames;
    checkMark(mark, table.columns);
    const withNulls = columnsToFill(table, options.columns, job);
    const check = async (model: TableModel): Promise<void> => refuseWithoutKnownCells(model, "impute");
    const trained =
      fitted || withNulls.length === 0
        ? undefined
        : await trainTable(profile, settingsFor("train", options), job, { check, onlyImputes: bestGuess });
    const model = fitted ?? trained?.model;
    if (fitted) await check(fitted);
    const view = model && viewForModel(model, profile, job);
    const positions = view?.positions ?? [];
    const isLearned = (position: number): boolean => model?.hasValues(positions.indexOf(position)) ?? false;
    const [open, empty] = [withNulls.filter(isLearned), withNulls.filter((position) => !isLearned(position))];
    if (empty.length > 0) {
      const message = `there is no value to learn from in ${quoteAll(empty.map((position) => names[position]))}, so those nulls stay`;
      job.warn({ code: "column_without_values", message, ...(empty.length === 1 && { column: names[empty[0]] }) });
    }

    const openInModel = new Set(open.map((position) => positions.indexOf(position)));
    const isNamed = options.columns !== undefined;
    const filling =
      model && view && (await withoutFactsOnUnknowns(model, view.inModel(table), openInModel, isNamed, job));
    const reserved = view?.reserve((at) => openInModel.has(at));
    if (view && reserved?.isNeeded) for await (const columns of view.realColumns()) reserved.note(columns);

    const drawColumn = draws === undefined ? undefined : freeName("imputation", names, mark);
    const nullTests = table.columns.map(({ schema }) => nullTest(schema));
    const entity = ((options.histories && profile.entity) || []).map((position) => positions.indexOf(position));
    const retyped = new Set(
      open.filter((at) => isMistyped(table.columns[at], model?.spec.columns[positions.indexOf(at)] ?? {})),
    );
    const fill = async (batch: TypedTable, draw: number, firstRow: number, unique: readonly Constraint[]) => {
      const holes = { reserved, unique, open: openInModel, bestGuess, key: [job.seed, "impute", draw] };
      const request = view && { ...holes, columns: view.inModel(batch) };
      const filled = filling && request && (await fillEntities(filling, request, entity, firstRow, job));
      const columns = batch.columns.map((real, position): Column => {
        const at = positions.indexOf(position);
        if (!model || !filled || !open.includes(position)) return real;
        const own = { ...model.spec.columns[at], ...filled.columns[at] };
        return { ...(retyped.has(position) ? own : storedLike(own, real)), schema: real.schema };
      });
      const changed = new Set(filled?.rows);
      const added: Column[] = [];
      if (mark !== undefined)
        added.push({ name: mark, storage: "value", ...buildCells(batch.rowCount, (row) => changed.has(row)) });
      if (drawColumn !== undefined)
        added.push({ name: drawColumn, storage: "value", ...repeatCell(draw, batch.rowCount) });
      return {
        ...blockOf(model?.spec.name ?? profile.name, new Table(columns, batch.dialect)),
        sourceOf: (_, row, at) =>
          filled && open.includes(at) && nullTests[at](cellAt(filled.real[positions.indexOf(at)], row))
            ? undefined
            : "real",
        isContinued: true,
        select: (verified) => new Table([...verified.columns, ...added], batch.dialect),
      } satisfies Omit<FinishedBlock, "constraints">;
    };
    const columns = open.map((position) => ({ name: names[position], filled: 0 }));
    for (let draw = 1; draw <= (draws ?? 1); draw++) {
      const unique = (await view?.uniqueKeys()) ?? [];
      const constraints = (await view?.constraints()) ?? [];
      let firstRow = 0;
      for await (const batch of realBatches(profile, job)) {
        const block = await fill(batch, draw, firstRow, unique);
        const [filled] = block.tables.values();
        for (const [i, position] of draw === 1 ? open.entries() : [])
          columns[i].filled += countNulls(batch.columns[position]) - countNulls(filled.columns[position]);
        yield { ...block, constraints };
        firstRow += batch.rowCount;
      }
    }
    const training = trained?.training;
    return { command: "impute", realRows: allRows, rows: allRows * (draws ?? 1), columns, drawColumn, training };
  }
  return job.deliver(blocks(), await reader.layout(pathsAmong(options.model)), delivery);
}

/** Fills the nulls of a table, and changes nothing else. */
export function impute(data: Data, options: ImputeOptions = {}): Promise<Table> {
  return runImpute(data, options, "returned") as Promise<Table>;
}
