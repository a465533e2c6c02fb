import { indices } from "../base/arrays.js";
import { interruptible } from "../base/interrupt.js";
import type { RandomKey } from "../base/random.js";
import { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import { buildCodecs, type CodecChoices, fitTableCodecs } from "../codec/codecs.js";
import { JsonLayout } from "../codec/json/layout.js";
import { fitJson } from "../codec/json/spec.js";
import { findForbiddenPairs } from "../constraints/forbidden-combinations.js";
import type { UniqueSpec } from "../constraints/kinds/unique.js";
import { refuseViolatingValues } from "../constraints/kinds/value.js";
import { chooseRules, type RuleSettings, type RuleSummary, reportViolations } from "../constraints/rules/choose.js";
import { codesIn, toSerials } from "../constraints/rules/codes.js";
import { fitEqualities } from "../constraints/rules/equalities.js";
import { fitGaps } from "../constraints/rules/gaps.js";
import { computedColumns, indicatorSets, orderingsIn } from "../constraints/rules/shapes.js";
import { type Conditions, conditionsOf, fitScaling, SCALING_ROWS } from "../diffusion/context.js";
import { denoisingObjective } from "../diffusion/denoising.js";
import { train } from "../diffusion/train.js";
import { inChosenLocale } from "../pii/fill.js";
import { conceal, fitFakeColumns } from "../pii/placeholders.js";
import type { ColumnSchema } from "../table/column-schema.js";
import { Table, takeRows } from "../table/table.js";
import { isFaked, type TypedTable } from "../table/typed.js";
import { reconcile } from "./conditions/reconcile.js";
import { shareKept } from "./discriminator.js";
import { fitDiscriminator, mayReject } from "./fit-discriminator.js";
import { fitSamplers, samplerTimeShare } from "./fit-samplers.js";
import type { Preset, PresetName } from "./presets.js";
import { columnSpecOf, TableModel, type TableSpec } from "./table-model.js";

/** What a user chooses about training. */
export interface TrainingChoices extends Pick<RuleSettings, "findRules"> {
  /** A table of over twice this many rows trains its denoiser on this many. */
  readonly trainRows?: number;
  readonly preset: Preset;
  /** Exactly this many steps, in place of the preset's budget and early stopping. */
  readonly steps?: number;
  readonly seconds?: number;
  /** For progress reports: the steps of the denoisers that are trained after this one. */
  readonly stepsAfter?: number;
  /** Whether numbers that often equal each other are drawn one by one all the same. */
  readonly skipsEqualities?: boolean;
  readonly key: RandomKey;
}

export interface FitSettings extends TrainingChoices, RuleSettings {
  /** The name of the phase in progress reports. */
  readonly phase?: string;
  /** The positions of the columns that the caller fills in itself. */
  readonly keys?: readonly number[];
  readonly codecs?: CodecChoices;
  /** The keys that generated rows must not repeat. */
  readonly unique?: readonly UniqueSpec[];
  /** Each row's context, which the denoiser then takes as input. */
  readonly context?: Conditions;
  /** Each row's entity, or a negative number for none. An entity's rows are held out together for validation. */
  readonly entities?: Int32Array;
  /** Sees the model before it is trained, and may refuse it. */
  check?(untrained: TableModel): Promise<unknown>;
}

export interface TrainingSummary {
  preset: PresetName;
  /** The `steps` option that repeats this training. */
  steps: number;
  /** What ended it: its budget of steps, a rising validation loss, or the cap on time. */
  stoppedBy: "steps" | "validation" | "time";
  /** Present if the model has a short sampler: its number of steps. */
  shortSteps?: number;
  /** Present if the model uses discriminator rejection: the share of sampled rows that it keeps. */
  sieveKeeps?: number;
  /** Present if the table was large: the rows of the training sample that was trained on, and that rules were checked on. */
  excerptRows?: number;
  /** The columns that get fake values or are ignored, if there are any. */
  unmodelled?: UnmodelledColumn[];
  /** The rules that hold in every generated row, if there are any. */
  rules?: RuleSummary[];
}

export interface UnmodelledColumn extends Pick<ColumnSchema, "type" | "fake" | "minCount"> {
  name: string;
  /** Present for text whose JSON is modelled field by field, or whose common words and phrases are learned. */
  content?: "json" | "prose";
}

export interface Fitted {
  readonly model: TableModel;
  readonly training: TrainingSummary;
}

/** A denoiser is not regularised if it takes a context, or is asked to train for longer than its preset would. */
function recipeFor(
  rowCount: number,
  { codecs, json = [] }: Pick<TableSpec, "codecs" | "json">,
  { preset, steps = 0, context }: FitSettings,
): Pick<Preset, "architecture" | "training"> {
  if (!preset.regularised || context || steps > preset.steps(rowCount)) return preset;
  const fields = json.flatMap((own) => new JsonLayout(own).drawn.map(({ codec }) => codec));
  const parts = [...buildCodecs(codecs), ...fields].flatMap((codec) => codec.parts);
  return preset.regularised(rowCount, parts);
}

/** All that is learned about a table before training: its rules, codecs and fakes, as a model without weights. */
export async function untrainedModel(
  table: TypedTable,
  settings: FitSettings,
  run: Run,
): Promise<{ untrained: TableModel; notes: Pick<TrainingSummary, "excerptRows" | "unmodelled" | "rules"> }> {
  const { preset, trainingSample, context, unique = [], keys = [] } = settings;
  const hidden = [...(settings.hidden ?? []), ...keys];
  const rules = await chooseRules(table, { ...settings, hidden }, run);
  await refuseViolatingValues(rules, table.columns);
  const ruleSummaries = await reportViolations(rules, table, run, trainingSample);
  const serials = await toSerials(codesIn(rules, table.columns), table.columns);
  const standIns = fitFakeColumns(
    new Table(serials, table.dialect, table.rowCount) as TypedTable,
    trainingSample?.rowCount,
  );
  const json = table.columns.flatMap((column, at) => fitJson(column, at, trainingSample?.counts[at]) ?? []);
  // The fields of JSON extend a codec that is the column's alone.
  const standalone = [...(settings.codecs?.standalone ?? []), ...json.map(({ column }) => column)];
  const indicators = indicatorSets(rules, table);
  const codecs = await fitTableCodecs(
    conceal(table, standIns),
    trainingSample?.counts,
    indicators,
    { ...settings.codecs, standalone },
    run,
  );
  const computed = computedColumns(rules, table.columns);
  const orderings = rules.flatMap(({ term }) => orderingsIn(term, table.columns));
  const built = buildCodecs(codecs);
  const gaps = fitGaps(table, built, orderings, computed, trainingSample?.counts);
  const excluded = new Set([...hidden, ...computed, ...gaps.flatMap(({ base, derived }) => [base, derived])]);
  if (!settings.skipsEqualities)
    gaps.push(
      ...fitEqualities(table, built, { excluded, first: table.columns.length + gaps.length }, trainingSample?.counts),
    );
  const someRows = (): Uint32Array =>
    new Random(...settings.key, "context").shuffle(indices(table.rowCount)).subarray(0, SCALING_ROWS);
  const spec: TableSpec = {
    name: settings.name,
    rowCount: trainingSample?.rowCount ?? table.rowCount,
    dialect: table.dialect,
    columns: inChosenLocale(table.columns.map(columnSpecOf), run),
    codecs,
    standIns,
    ...(json.length > 0 && { json }),
    ...(rules.length > 0 && { rules: rules.map(({ sql, found }) => ({ sql, ...(found && { found }) })) }),
    ...(gaps.length > 0 && { gaps }),
    ...(unique.length > 0 && { unique: [...unique] }),
    architecture: recipeFor(table.rowCount, { codecs, json }, settings).architecture,
    ...(context && { context: fitScaling(context, someRows(), new Random(...settings.key, "noise")) }),
    preset: preset.name,
    steps: 0,
  };
  const unmodelled = table.columns.flatMap(
    ({ name, schema: { type, fake, minCount, value } }, at): UnmodelledColumn[] => {
      if (!(isFaked({ type }) || type === "ignore") || keys.includes(at) || value !== undefined) return [];
      const isProse = standIns.some((own) => own.column === at && own.kind === "text" && own.prose);
      const content = json.some(({ column }) => column === at) ? "json" : isProse && "prose";
      return [{ name, type, fake, minCount, ...(content && { content }) }];
    },
  );
  const notes = {
    ...(trainingSample && { excerptRows: table.rowCount }),
    ...(unmodelled.length > 0 && { unmodelled }),
    ...(rules.length > 0 && { rules: ruleSummaries }),
  };
  let untrained = new TableModel(spec, {});
  for (const { sql, brokenBy } of ruleSummaries)
    if (brokenBy > 0) untrained = await reconcile(untrained, sql, "the rule", run, { onlyFound: true });
  return { untrained, notes };
}

/** Learns a table that has at least one row. */
export async function fitTable(table: TypedTable, settings: FitSettings, run: Run): Promise<Fitted> {
  const { preset, trainingSample, phase = "training" } = settings;
  const { untrained, notes } = await untrainedModel(table, settings, run);
  const { discriminator } = preset;
  await settings.check?.(untrained);
  await run.pause();
  if (untrained.isConstant)
    return { model: untrained, training: { preset: preset.name, steps: 0, stoppedBy: "steps", ...notes } };

  const { diffusion } = untrained;
  const key = [...settings.key, "denoiser"];
  // Codecs and rules have seen all rows. A large table on its own comes as a training sample already.
  const count = trainingSample ? table.rowCount : trainingRowCount(table.rowCount, settings);
  const isPart = count < table.rowCount;
  const part = isPart ? new Random(...key, "rows").shuffle(indices(table.rowCount)).subarray(0, count) : undefined;
  const { context, entities } = settings;
  const data = {
    count,
    parts: interruptible(() => untrained.encode((part ? takeRows(table, part) : table).columns)),
    weights: trainingSample?.weights,
    context: part && context ? conditionsOf(context, (row) => part[row]) : context,
    entities: part && entities ? Int32Array.from(part, (row) => entities[row]) : entities,
  };
  const recipe = recipeFor(table.rowCount, untrained.spec, settings);
  const objective = interruptible(() => denoisingObjective(diffusion, data, recipe.training.batchSize, key));
  const budget = {
    steps: settings.steps ?? preset.steps(count),
    seconds: settings.seconds,
    stepsAfter: settings.stepsAfter,
    shareLeft: (length: number) =>
      samplerTimeShare(preset, length, run) +
      (discriminator && mayReject(discriminator, length, data.count) ? discriminator.timeShare : 0),
    stopEarly: settings.steps === undefined,
  };
  const { steps, stoppedBy, ...trained } = await train(objective, recipe.training, budget, { key, phase, run });
  const { weights, ...samplers } = await fitSamplers(diffusion, trained.weights, { preset, steps, key, data }, run);
  const apart = interruptible(() => findForbiddenPairs(diffusion.layout, data.parts, data.count));
  const spec = { ...untrained.spec, ...(apart.length > 0 && { apart }), ...samplers, steps };
  const model = new TableModel(spec, weights);
  const real = { parts: data.parts, context: data.context, rows: trainingSample?.evenRows ?? indices(data.count) };
  const sieve = discriminator && (await fitDiscriminator(model, real, discriminator, { key: [...key, "sieve"], run }));
  const training = {
    preset: preset.name,
    steps,
    stoppedBy,
    ...(spec.student && { shortSteps: spec.student.levels.length + 1 }),
    ...(sieve && { sieveKeeps: Number(shareKept(sieve).toFixed(2)) }),
    ...(isPart && { excerptRows: count }),
    ...notes,
  };
  return { model: sieve ? new TableModel({ ...spec, sieve }, weights) : model, training };
}

export function trainingRowCount(rowCount: number, { trainRows = rowCount }: TrainingChoices): number {
  return rowCount > 2 * trainRows ? trainRows : rowCount;
}
