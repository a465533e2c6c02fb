import { sum } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import type { RandomKey } from "../base/random.js";
import { counted, quote } from "../base/text.js";
import { ReservedValues } from "../pii/reserved-values.js";
import { type Classes, findClasses } from "../schema/classes.js";
import { shortfalls } from "../synthesizer/class-shares.js";
import { planClasses } from "../synthesizer/classes.js";
import type { TrainingSummary } from "../synthesizer/fit.js";
import { PRESETS } from "../synthesizer/presets.js";
import type { TableModel } from "../synthesizer/table-model.js";
import type { Cell, Column } from "../table/column.js";
import { storedLike } from "../table/objects.js";
import { concatTables, findColumn, Table, takeRows } from "../table/table.js";
import { withSchemas } from "../table/typed.js";
import type { Comparison } from "./compare.js";
import { type Data, fileNameFor, pathsAmong, tableName } from "./data.js";
import { deliverTable, Job, type JobSummary, marker, type Production } from "./job.js";
import { learn, reuse, rulesOf } from "./learn.js";
import { MODEL, openModel, type ReuseOptions } from "./model.js";
import {
  checkOptions,
  FLAG,
  GUIDANCE,
  JOB_RULES,
  type JobOptions,
  listOf,
  type MarkOptions,
  refuseTogether,
  TEXT,
  TEXTS,
  TRAINING_RULES,
  type TrainingOptions,
  toSeconds,
} from "./options.js";
import { type DeclaredTable, passRows, readTyped } from "./read-typed.js";
import { matchColumns, typedForModel } from "./reuse.js";

export interface OversampleOptions extends JobOptions<OversampleSummary>, TrainingOptions, ReuseOptions, MarkOptions {
  /** The column that holds the class. */
  label: string;
  /** Shares of the output, each as "VALUE=SHARE". Default: every class is made as large as the largest. */
  share?: string | readonly string[];
  /** 0 ignores the class, 1 is faithful to it, and above 1 rows are more typical of it. Default: rows are chosen for the best F1. */
  guidance?: number;
  /** Leaves out the real rows. */
  onlyNew?: boolean;
  /** Also measures whether it helps, beside three other methods, and gives the answer in the summary. */
  compare?: boolean;
}

export interface OversampleSummary extends JobSummary {
  command: "oversample";
  label: string;
  /** Rows in the input. */
  realRows: number;
  newRows: number;
  /** Rows in the output. */
  rows: number;
  classes: { value: Cell; realRows: number; newRows: number }[];
  guidance: number;
  /** Whether new rows that look more like another class were passed over, as they are unless `guidance` is given. */
  selective: boolean;
  /** The denoiser's training or, if a model was given, the controller's. Absent if nothing was trained. */
  training?: TrainingSummary;
  /** Present with `compare`, unless the classes are balanced already. */
  comparison?: Comparison;
}

/** The part of `maxTime` for the denoiser. A controller takes about a tenth as long. */
const DENOISER_TIME = 0.8;
const REPEATS = 3;

interface Task {
  readonly table: DeclaredTable;
  readonly name: string;
  readonly label: number;
  readonly classes: Classes;
  readonly wanted: readonly number[];
  readonly guidance: number | undefined;
  readonly given: TableModel | undefined;
  readonly key: RandomKey;
}

interface Prepared {
  /** In the table's own columns, and yet to be drawn. */
  readonly rows: AsyncGenerator<Table>;
  /** If present, it has to see every real row before that. */
  readonly note?: (batch: Table) => void;
  readonly training?: TrainingSummary;
  readonly guidance: number;
  readonly isSelective: boolean;
}

/** Trains what the new rows need. */
async function prepare(
  { table, name, label, classes, wanted, guidance, given, key }: Task,
  options: OversampleOptions,
  job: Job<OversampleSummary>,
): Promise<Prepared> {
  const { model, training } = given
    ? { model: given, training: undefined }
    : await learn(table, name, options, job, DENOISER_TIME);
  const positions = matchColumns(model, table, options.label);
  const preset = PRESETS[model.spec.preset];
  const steps = preset.controllerSteps(model.spec.steps);
  const seconds = options.maxTime === undefined ? undefined : toSeconds(options.maxTime);
  const budget = given ? { steps: options.steps ?? steps, seconds } : { steps };
  const inModel = ({ columns }: Table): Column[] => positions.map((position) => columns[position]);
  const occupied = table.excerpt && new ReservedValues(model.spec, inModel(table), table.excerpt.rowCount);
  const order = {
    columns: inModel(table),
    occupied,
    label: positions.indexOf(label),
    classes,
    weights: table.excerpt?.weights,
    wanted,
    guidance,
    preset,
    budget,
    key,
  };
  const { batches, trained, guidance: used, isSelective } = await planClasses(model, order, job);

  async function* rows(): AsyncGenerator<Table> {
    for await (const { rows: batch, classes: codes } of batches) {
      const arranged = table.columns.map((real, position) =>
        position === label
          ? { ...real, cells: classes.cells, codes }
          : storedLike(batch.columns[positions.indexOf(position)], real),
      );
      yield new Table(arranged, table.dialect);
    }
  }
  return {
    rows: rows(),
    guidance: used,
    isSelective,
    note: occupied?.isNeeded ? (batch) => occupied.note(inModel(batch)) : undefined,
    training: training ?? (trained && { preset: preset.name, steps: trained.steps, stoppedBy: trained.stoppedBy }),
  };
}

/** Fits a denoiser of its own on the rows that are not held out, since any other has seen those. */
async function compare(task: Task, options: OversampleOptions, job: Job<OversampleSummary>): Promise<Comparison> {
  const { compareMethods, holdOut } = await import("./compare.js");
  const { name, label, given } = task;
  const key = [job.seed, "compare"];
  const { excerpt, columns } = task.table;
  const real = excerpt
    ? withSchemas(
        takeRows(task.table, excerpt.evenRows),
        columns.map(({ schema }) => schema),
      )
    : task.table;
  if (excerpt)
    job.warn(`the table is large, so --compare measures on ${counted(real.rowCount, "row")} chosen by chance`);
  const { training, heldOut } = holdOut(real, label, key);
  if (given)
    job.warn(
      "--model may have seen every row, so --compare fits a model like it on the rows that it does not hold out",
    );
  const declared = (given?.spec.rules ?? []).flatMap(({ sql, found }) => (found ? [] : sql));
  const like = given ? { ...options, preset: given.spec.preset, steps: given.spec.steps, rule: declared } : options;
  const { model } = await learn(training, name, like, job, DENOISER_TIME);
  const classes = findClasses(training.columns[label]);
  const oversampled = async (repeat: number): Promise<Table> => {
    const trial = {
      ...task,
      table: training,
      classes,
      wanted: shortfalls(training.columns[label], classes, listOf(options.share)),
      given: model,
      key: [...key, repeat],
    };
    const batches: Table[] = [training];
    for await (const batch of (await prepare(trial, { label: options.label }, job)).rows) batches.push(batch);
    return concatTables(batches);
  };
  return compareMethods({ training, heldOut, label, repeats: REPEATS, oversampled, key }, job);
}

export function oversampleProduction(data: Data, options: OversampleOptions): Production<OversampleSummary> {
  if (options?.label === undefined)
    throw new RelddpmError("invalid_option", "oversample needs --label; name the column that holds the class");
  checkOptions(options, {
    ...JOB_RULES,
    ...TRAINING_RULES,
    model: MODEL,
    label: TEXT,
    share: TEXTS,
    guidance: GUIDANCE,
    onlyNew: FLAG,
    compare: FLAG,
    mark: TEXT,
  });
  refuseTogether(
    { ...options, noFindRules: options.findRules === false || undefined },
    "model",
    ["schema", "minCount", "preset", "noFindRules"],
    "the model is fitted already",
  );
  const job = new Job(options);

  async function* batches(): Production<OversampleSummary>["batches"] {
    await job.chooseDevice();
    const fitted = options.model ? await openModel(options.model) : undefined;
    const typed = await readTyped(data, options, job);
    const label = findColumn(typed.columnNames, options.label, "--label");
    const table = fitted ? typedForModel(fitted, typed, options.label, job) : typed;
    const rule = rulesOf(typed, options);
    const given = fitted && (await reuse(fitted, table, { rule }, job));
    const mark = marker(options.mark, table.columnNames);
    const classes = findClasses(table.columns[label], table.excerpt?.counts[label]);
    const wanted = shortfalls(table.columns[label], classes, listOf(options.share));
    const newRows = sum(wanted);
    const guidance = options.guidance ?? PRESETS[given?.spec.preset ?? options.preset ?? "default"].classGuidance;

    const unlabelled = typed.allRows - sum(classes.counts);
    if (unlabelled > 0)
      job.warn(
        `${quote(options.label)} is missing in ${counted(unlabelled, "row")}, which belong to no class and are kept`,
      );
    if (newRows === 0)
      job.warn(
        `the classes of ${quote(options.label)} ${options.share === undefined ? "are balanced" : "have those shares"} already, so no rows are added`,
      );
    const task = {
      table,
      name: tableName(data),
      label,
      classes,
      wanted,
      guidance,
      given,
      key: [job.seed, "oversample"],
    };
    // The comparison's model and the output's share the cap on time.
    const shared =
      options.compare && options.maxTime !== undefined
        ? { ...options, rule, maxTime: toSeconds(options.maxTime) / 2 }
        : { ...options, rule };
    const comparison = options.compare && newRows > 0 ? await compare(task, shared, job) : undefined;
    const prepared = newRows > 0 ? await prepare(task, shared, job) : undefined;

    if (options.onlyNew) yield mark(takeRows(table, []), false);
    if (!options.onlyNew || prepared?.note) {
      for await (const batch of passRows(typed, table, job)) {
        prepared?.note?.(batch);
        if (!options.onlyNew) yield mark(batch, false);
      }
    }
    for await (const batch of prepared?.rows ?? []) yield mark(batch, true);
    return {
      command: "oversample",
      label: options.label,
      realRows: typed.allRows,
      newRows,
      rows: newRows + (options.onlyNew ? 0 : typed.allRows),
      classes: classes.cells.map((value, i) => ({ value, realRows: classes.counts[i], newRows: wanted[i] })),
      guidance: prepared?.guidance ?? guidance ?? 1,
      selective: prepared?.isSelective ?? false,
      training: prepared?.training,
      comparison,
    };
  }
  return {
    job,
    inputs: pathsAmong(data, options.schema, options.model),
    fileName: fileNameFor(data, options),
    batches: batches(),
  };
}

/** Fills every smaller class up to the largest, or to the shares asked for. The real rows come first, in their order and unchanged. */
export async function oversample(data: Data, options: OversampleOptions): Promise<Table> {
  return deliverTable(oversampleProduction(data, options));
}
