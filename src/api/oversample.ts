import { sum } from "../base/arrays.js";
import { invalidOption } from "../base/error.js";
import type { RandomKey } from "../base/random.js";
import { counted, quote } from "../base/text.js";
import type { Constraint } from "../constraints/constraint.js";
import { blockOf } from "../constraints/constraint.js";
import { ReservedValues } from "../pii/reserved-values.js";
import { type Classes, findClasses } from "../schema/classes.js";
import { planClasses } from "../synthesizer/classes.js";
import type { TrainingSummary } from "../synthesizer/fit.js";
import { PRESETS } from "../synthesizer/presets.js";
import { shortfalls } from "../synthesizer/shares.js";
import { tableConstraints, uniqueKeysOf } from "../synthesizer/table-constraints.js";
import type { TableModel } from "../synthesizer/table-model.js";
import type { Cell, Column } from "../table/column.js";
import { storedLike } from "../table/objects.js";
import { concatTables, findColumn, Table, takeRows } from "../table/table.js";
import { withSchemas } from "../table/typed.js";
import type { Comparison } from "./compare.js";
import { type Data, pathsAmong } from "./data.js";
import { type Blocks, type Delivery, Job, type JobSummary } from "./job.js";
import { type OptionsOf, parseOptions, type Settings, settingsFor } from "./options/parse.js";
import { checkMark, marked } from "./pipeline/mark.js";
import type { ProfiledTable } from "./pipeline/profile.js";
import { type DeclaredTable, profileTable, realBatches, realColumns } from "./pipeline/profile.js";
import { openData } from "./pipeline/read.js";
import { matchColumns, openModel, singleTableOf, typedForModel, withCheckedRules } from "./pipeline/reuse.js";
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
const TIME_SHARE = 0.8;
const REPEATS = 3;

/** Which rows to add to a table. */
interface Plan {
  readonly table: DeclaredTable;
  readonly name: string;
  /** The position of the column that holds the class. */
  readonly label: number;
  readonly classes: Classes;
  /** The number of new rows for each class. */
  readonly wanted: readonly number[];
  readonly guidance: number | undefined;
  /** A model that is fitted already. */
  readonly given: TableModel | undefined;
  /** Reads all real rows, if `table` may be only a sample of them. */
  readonly profile?: ProfiledTable;
  readonly key: RandomKey;
}

interface Prepared {
  /** In the table's own columns, and yet to be drawn. */
  readonly rows: AsyncGenerator<Table>;
  /** If present, it must see every real row first, so that no new id or fake value repeats a real one. */
  readonly note?: (batch: Table) => void;
  /** What the output has to meet, and what they call the table. */
  readonly constraints: readonly Constraint[];
  readonly name: string;
  readonly training?: TrainingSummary;
  readonly guidance: number;
  readonly isSelective: boolean;
}

/** Trains what the new rows need. */
async function prepare(
  { table, name, label, classes, wanted, guidance, given, profile, key }: Plan,
  settings: Settings<"train">,
  job: Job,
): Promise<Prepared> {
  const { model, training } = given
    ? { model: given, training: undefined }
    : await trainTable({ name, table }, settings, job, { timeShare: TIME_SHARE });
  const positions = matchColumns(model, table, table.columns[label].name);
  const preset = PRESETS[model.spec.preset];
  const steps = preset.controllerSteps(model.spec.steps);
  const budget = given ? { steps: settings.steps ?? steps, seconds: settings.maxTime } : { steps };
  const inModel = ({ columns }: Table): Column[] => positions.map((position) => columns[position]);
  const reserved =
    table.trainingSample && new ReservedValues(model.spec, inModel(table), table.trainingSample.rowCount);
  const order = {
    columns: inModel(table),
    reserved: reserved,
    unique: profile && (await uniqueKeysOf(model, realColumns(profile, table, positions, job))),
    label: positions.indexOf(label),
    classes,
    weights: table.trainingSample?.weights,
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
      yield withSchemas(
        new Table(arranged, table.dialect),
        table.columns.map(({ schema }) => schema),
      );
    }
  }
  return {
    rows: rows(),
    constraints: await tableConstraints(model, { columns: table.columns, positions }),
    name: model.spec.name,
    guidance: used,
    isSelective,
    note: reserved?.isNeeded ? (batch) => reserved.note(inModel(batch)) : undefined,
    training: training ?? (trained && { preset: preset.name, steps: trained.steps, stoppedBy: trained.stoppedBy }),
  };
}

/** Fits a denoiser of its own on the rows that are not held out, since any other has seen those. */
async function compare(plan: Plan, shares: string[], settings: Settings<"train">, job: Job): Promise<Comparison> {
  const { compareMethods, holdOut } = await import("./compare.js");
  const { name, label, given } = plan;
  const key = [job.seed, "compare"];
  const { trainingSample, columns } = plan.table;
  const real = trainingSample
    ? withSchemas(
        takeRows(plan.table, trainingSample.evenRows),
        columns.map(({ schema }) => schema),
      )
    : plan.table;
  if (trainingSample) {
    const message = `the table is large, so --compare measures on ${counted(real.rowCount, "row")} chosen by chance`;
    job.warn({ code: "compared_on_sample", message });
  }
  const { training, heldOut } = holdOut(real, label, key);
  if (given) {
    const message =
      "--model may have seen every row, so --compare fits a model like it on the rows that it does not hold out";
    job.warn({ code: "compared_with_new_model", message });
  }
  const declared = (given?.spec.rules ?? []).flatMap(({ sql, found }) => (found ? [] : sql));
  const like = given ? { ...settings, preset: given.spec.preset, steps: given.spec.steps, rule: declared } : settings;
  const { model } = await trainTable({ name, table: training }, like, job, { timeShare: TIME_SHARE });
  const classes = findClasses(training.columns[label]);
  const oversampled = async (repeat: number): Promise<Table> => {
    const trial = {
      ...plan,
      profile: undefined,
      table: training,
      classes,
      wanted: shortfalls(training.columns[label], classes, shares),
      given: model,
      key: [...key, repeat],
    };
    const batches: Table[] = [training];
    const { rows } = await prepare(trial, { ...settings, steps: undefined, maxTime: undefined }, job);
    for await (const batch of rows) batches.push(batch);
    return concatTables(batches);
  };
  return compareMethods({ training, heldOut, label, repeats: REPEATS, oversampled, key }, job);
}

/** `oversample`, which holds its result in memory only if the `delivery` says so. */
export async function runOversample(data: Data, given: OversampleOptions, delivery: Delivery): Promise<unknown> {
  if (given?.label === undefined) throw invalidOption("oversample needs --label; name the column that holds the class");
  const options = parseOptions("oversample", given);
  const job = await Job.start<OversampleSummary>(options);
  const { share: shares = [], minCount, mark, onlyNew, maxTime } = options;
  const column = given.label;
  const sampling = { rows: options.trainRows, label: column, minCount };
  const reader = await openData(data, settingsFor("read", options), job, { kind: "table", sampling });

  async function* blocks(): Blocks<OversampleSummary> {
    const fitted = options.model ? singleTableOf(await openModel(options.model)) : undefined;
    const profile = profileTable(await reader.read(), { minCount, label: column }, job);
    const { name, allRows } = profile;
    const label = findColumn(profile.table.columnNames, column, "--label");
    const table = fitted ? typedForModel(fitted, profile.table, column, job) : profile.table;
    const rule = [...(profile.table.rules ?? []), ...(options.rule ?? [])];
    const model = fitted && (await withCheckedRules(fitted, rule, table, job));
    checkMark(mark, table.columns);
    const classes = findClasses(table.columns[label], table.trainingSample?.counts[label]);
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
    const plan = {
      table,
      name,
      label,
      classes,
      wanted,
      guidance,
      given: model,
      profile,
      key: [job.seed, "oversample"],
    };
    // The comparison's model and the output's share the cap on time.
    const settings = {
      ...settingsFor("train", options),
      rule,
      maxTime: maxTime && maxTime / (options.compare ? 2 : 1),
    };
    const comparison = options.compare && newRows > 0 ? await compare(plan, shares, settings, job) : undefined;
    const prepared = newRows > 0 ? await prepare(plan, settings, job) : undefined;

    const keys = prepared?.constraints.filter(({ kind }) => kind === "unique") ?? [];
    const block = (batch: Table, isGenerated: boolean): FinishedBlock => ({
      ...blockOf(prepared?.name ?? name, batch),
      sourceOf: () => (isGenerated ? undefined : "real"),
      constraints: isGenerated ? (prepared?.constraints ?? []) : keys,
      isContinued: true,
      select: (rows) => marked(onlyNew && !isGenerated ? takeRows(rows, []) : rows, mark, isGenerated),
    });
    for await (const batch of onlyNew && !prepared?.note ? [table] : realBatches(profile, table, job)) {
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
      classes: classes.cells.map((value, i) => ({ value, realRows: classes.counts[i], newRows: wanted[i] })),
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
