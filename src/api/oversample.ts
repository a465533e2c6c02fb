import { sum } from "../base/arrays.js";
import { invalidOption } from "../base/error.js";
import type { RandomKey } from "../base/random.js";
import { counted, quote, quoteAll } from "../base/text.js";
import { blockOf } from "../constraints/constraint.js";
import { type Classes, findClasses, meaningOf } from "../schema/classes.js";
import { planClasses } from "../synthesizer/classes.js";
import type { TrainingSummary } from "../synthesizer/fit.js";
import { PRESETS } from "../synthesizer/presets.js";
import { shortfalls } from "../synthesizer/shares.js";
import type { TableModel } from "../synthesizer/table-model.js";
import type { Cell } from "../table/column.js";
import { storedLike } from "../table/objects.js";
import { tableSource } from "../table/stream.js";
import { concatTables, Table, takeRows } from "../table/table.js";
import type { TypedTable } from "../table/typed.js";
import type { Comparison } from "./comparison.js";
import { type Data, pathsAmong } from "./data.js";
import { type Blocks, type Delivery, Job, type JobSummary } from "./job.js";
import { type OptionsOf, parseOptions, type Settings, settingsFor } from "./options/parse.js";
import { checkMark, marked } from "./pipeline/mark.js";
import { type ProfiledTable, realBatches } from "./pipeline/profile.js";
import { openData } from "./pipeline/read.js";
import { profileForModel, viewForModel } from "./pipeline/reuse.js";
import { trainTable } from "./pipeline/train.js";
import type { FinishedBlock } from "./pipeline/verify.js";

type AllOptions = OptionsOf<"oversample", OversampleSummary>;

export interface OversampleOptions extends Omit<AllOptions, "label">, Required<Pick<AllOptions, "label">> {}

export interface OversampleSummary extends JobSummary {
  command: "oversample";
  label: string;
  /** Rows in the input. */
  realRows: number;
  newRows: number;
  /** Rows in the output. */
  rows: number;
  classes: {
    value: Cell;
    realRows: number;
    newRows: number;
    /**
     * Multiply the probability that a classifier of the output gives to the class by this, and rescale a row's to add
     * up to 1. That undoes the change of shares, but not that of `selective` or of a `guidance` other than 1.
     */
    probabilityFactor: number;
    /** Whether its new rows are variations of its real ones, as those of a small class are unless `guidance` is given. */
    varied: boolean;
  }[];
  guidance: number;
  /** Whether new rows that look more like another class were passed over, as they are unless `guidance` is given. */
  selective: boolean;
  /** The denoiser's training or, if a model was given, the controller's. Absent if nothing was trained. */
  training?: TrainingSummary;
  /** Present with `compare`, unless the classes are balanced already. */
  comparison?: Comparison;
}

/** The part of `maxTime` for the denoiser. A controller takes about a tenth as long. */
const TIME_SHARE = 0.8;
const FOLDS = 5;

/** Which rows to add to a table. */
interface Plan {
  readonly profile: ProfiledTable;
  /** The position of the column that holds the class. */
  readonly label: number;
  readonly classes: Classes;
  /** The number of new rows for each class. */
  readonly wanted: readonly number[];
  /** In a fold of `compare`, the size of each class in the whole table. It decides how the class is oversampled. */
  readonly wholeCounts?: readonly number[];
  readonly guidance: number | undefined;
  /** A model that is fitted already. */
  readonly given: TableModel | undefined;
  readonly key: RandomKey;
}

/** Trains what the new rows need. */
async function prepare({ profile, label, given, ...plan }: Plan, settings: Settings<"train">, job: Job) {
  const { table, trainingSample } = profile;
  const { model, training } = given
    ? { model: given, training: undefined }
    : await trainTable(profile, settings, job, { timeShare: TIME_SHARE });
  const view = viewForModel(model, profile, job, table.columns[label].name);
  const { positions, inModel } = view;
  const preset = PRESETS[model.spec.preset];
  const steps = preset.controllerSteps(model.spec.steps);
  const budget = given ? { steps: settings.steps ?? steps, seconds: settings.maxTime } : { steps };
  const reserved = view.reserve();
  const real = { columns: inModel(table), weights: trainingSample?.weights, reserved, unique: await view.uniqueKeys() };
  const order = { ...plan, ...real, label: positions.indexOf(label), preset, budget };
  const { batches, trained, guidance, isSelective, varied } = await planClasses(model, order, job);

  async function* rows(): AsyncGenerator<Table> {
    for await (const { rows: batch, classes: codes } of batches) {
      const arranged = table.columns.map((real, position) =>
        position === label
          ? { ...real, cells: plan.classes.cells, codes }
          : { ...storedLike(batch.columns[positions.indexOf(position)], real), schema: real.schema },
      );
      yield new Table(arranged, table.dialect);
    }
  }
  return {
    /** In the table's own columns, and yet to be drawn. */
    rows: rows(),
    /** What the output has to meet, and what they call the table. */
    constraints: await view.constraints(),
    name: model.spec.name,
    guidance,
    isSelective,
    varied,
    /** If present, it must see every real row first, so that no new id or fake value repeats a real one. */
    note: reserved?.isNeeded ? (batch: Table) => reserved.note(inModel(batch)) : undefined,
    training: training ?? (trained && { preset: preset.name, steps: trained.steps, stoppedBy: trained.stoppedBy }),
  };
}

/** Fits a denoiser for each fold, since any other has seen the rows that the fold holds out. */
async function compare(plan: Plan, settings: Settings<"train">, job: Job): Promise<Comparison> {
  const { compareMethods, foldsOf } = await import("./compare.js");
  const { label, given } = plan;
  const key = [job.seed, "compare"];
  const { name, table, trainingSample, rules } = plan.profile;
  const real = trainingSample ? (takeRows(table, trainingSample.evenRows) as TypedTable) : table;
  if (trainingSample) {
    const message = `the table is large, so --compare measures on ${counted(real.rowCount, "row")} chosen by chance`;
    job.warn({ code: "compared_on_sample", message });
  }
  const folds = foldsOf(real, label, FOLDS, key);
  if (given) {
    const message =
      "--model may have seen every row, so --compare fits models like it on the rows that it does not hold out";
    job.warn({ code: "compared_with_new_model", message });
  }
  const declared = (given?.spec.rules ?? []).flatMap(({ sql, found }) => (found ? [] : sql));
  const like = given ? { ...settings, preset: given.spec.preset, steps: given.spec.steps, rule: declared } : settings;
  const meaning = meaningOf(table.columns[label].schema);
  const meanings = plan.classes.cells.map(meaning);
  const oversample = async (training: TypedTable, key: RandomKey): Promise<Table> => {
    const profile = { name, table: training, allRows: training.rowCount, source: tableSource(training) };
    const { model } = await trainTable(given ? profile : { ...profile, rules }, like, job, { timeShare: TIME_SHARE });
    const classes = findClasses(training.columns[label]);
    const inWhole = classes.cells.map((cell) => meanings.indexOf(meaning(cell)));
    const wholeCounts = inWhole.map((at) => plan.classes.counts[at]);
    const wanted = inWhole.map((at, i) => Math.ceil(classes.counts[i] * (plan.wanted[at] / wholeCounts[i])));
    const trial = { ...plan, profile, classes, wanted, wholeCounts, given: model, key };
    const batches: Table[] = [training];
    const { rows } = await prepare(trial, { ...settings, steps: undefined, maxTime: undefined }, job);
    for await (const batch of rows) batches.push(batch);
    return concatTables(batches);
  };
  return compareMethods({ folds, label, oversample, key }, job);
}

/** `oversample`, which holds its result in memory only if the `delivery` says so. */
export async function runOversample(data: Data, given: OversampleOptions, delivery: Delivery): Promise<unknown> {
  const options = parseOptions("oversample", given ?? {});
  const column = options.label as string;
  if (options.label === undefined)
    throw invalidOption("oversample needs --label; name the column that holds the class");
  const job = await Job.start<OversampleSummary>(options);
  const { share: shares = [], minCount, mark, onlyNew, maxTime } = options;
  const sampling = { rows: options.trainRows, label: column, minCount, hideRare: options.hideRare };
  const reader = await openData(data, settingsFor("read", options), job, { kind: "table", sampling });

  async function* blocks(): Blocks<OversampleSummary> {
    const { profile, fitted: model } = await profileForModel(reader, options, job);
    const { name, table, trainingSample, allRows } = profile;
    const label = table.columnNames.indexOf(column);
    checkMark(mark, table.columns);
    const classes = findClasses(table.columns[label], trainingSample?.counts[label]);
    const wanted = shortfalls(table.columns[label], classes, shares);
    const newRows = sum(wanted);
    const guidance = options.guidance ?? PRESETS[model?.spec.preset ?? options.preset].classGuidance;

    const unlabelled = allRows - sum(classes.counts);
    if (unlabelled > 0) {
      const message = `${quote(column)} is missing in ${counted(unlabelled, "row")}, which belong to no class and are kept`;
      job.warn({ code: "unlabelled_rows", message, column });
    }
    if (newRows === 0) {
      const state = options.share === undefined ? "are balanced" : "have those shares";
      const message = `the classes of ${quote(column)} ${state} already, so no rows are added`;
      job.warn({ code: "already_balanced", message, column });
    }
    const plan = { profile, label, classes, wanted, guidance, given: model, key: [job.seed, "oversample"] };
    // The comparison's models and the output's share the cap on time.
    const settings = {
      ...settingsFor("train", options),
      maxTime: maxTime && maxTime / (options.compare ? FOLDS + 1 : 1),
    };
    const comparison = options.compare && newRows > 0 ? await compare(plan, settings, job) : undefined;
    const prepared = newRows > 0 ? await prepare(plan, settings, job) : undefined;
    const varied = classes.cells.filter((_, i) => prepared?.varied[i]);
    if (onlyNew && varied.length > 0) {
      const message =
        `${quote(column)} has few rows of ${quoteAll(varied)}, so each new row keeps some cells of a real one; ` +
        "for rows that are to be shared, give --guidance 1";
      job.warn({ code: "varied_real_rows", message, column });
    }

    const keys = prepared?.constraints.filter(({ kind }) => kind === "unique") ?? [];
    const block = (batch: Table, isGenerated: boolean): FinishedBlock => ({
      ...blockOf(prepared?.name ?? name, batch),
      sourceOf: () => (isGenerated ? undefined : "real"),
      constraints: isGenerated ? (prepared?.constraints ?? []) : keys,
      isContinued: true,
      select: (rows) => marked(onlyNew && !isGenerated ? takeRows(rows, []) : rows, mark, isGenerated),
    });
    for await (const batch of onlyNew && !prepared?.note ? [table] : realBatches(profile, job)) {
      prepared?.note?.(batch);
      yield block(batch, false);
    }
    for await (const batch of prepared?.rows ?? []) yield block(batch, true);
    return {
      command: "oversample",
      label: column,
      realRows: allRows,
      newRows,
      rows: newRows + (onlyNew ? 0 : allRows),
      classes: classes.cells.map((value, i) => ({
        value,
        realRows: classes.counts[i],
        newRows: wanted[i],
        probabilityFactor: classes.counts[i] / (classes.counts[i] + wanted[i]),
        varied: prepared?.varied[i] ?? false,
      })),
      guidance: prepared?.guidance ?? guidance ?? 1,
      selective: prepared?.isSelective ?? false,
      training: prepared?.training,
      comparison,
    };
  }
  return job.deliver(blocks(), await reader.layout(pathsAmong(options.model)), delivery);
}

/** Fills every smaller class up to the largest, or to the shares asked for. The real rows come first, in their order and unchanged. */
export function oversample(data: Data, options: OversampleOptions): Promise<Table> {
  return runOversample(data, options, "returned") as Promise<Table>;
}
