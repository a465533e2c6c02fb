import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { type CodecSpec, fitCodecs } from "../codec/codecs.js";
import { denoisingObjective } from "../diffusion/denoising.js";
import { train } from "../diffusion/train.js";
import { type ColumnSchema, isMadeUp, type TypedTable } from "../table/schema.js";
import type { Preset, PresetName } from "./presets.js";
import { conceal, fitStandIns } from "./stand-ins.js";
import { TableModel, type TableSpec } from "./table-model.js";

export interface FitSettings {
  readonly name: string;
  readonly preset: Preset;
  /** Exactly this many steps, in place of the preset's budget and early stopping. */
  readonly steps?: number;
  readonly seconds?: number;
  readonly key: RandomKey;
  /** What progress calls the training. */
  readonly phase?: string;
  /** The positions of the columns that the caller fills in itself. */
  readonly keys?: readonly number[];
  /** SQL expressions that hold in every generated row. */
  readonly rules?: readonly string[];
  /** Whether to keep the rules that hold in all real rows, too. Default: true. */
  readonly findRules?: boolean;
}

export interface TrainingSummary {
  preset: PresetName;
  /** The `steps` option that repeats this training. */
  steps: number;
  /** What ended it: its budget of steps, a rising validation loss, or the cap on time. */
  stoppedBy: "steps" | "validation" | "time";
  /** The columns that are made up or ignored, if there are any. */
  unmodelled?: UnmodelledColumn[];
}

export interface UnmodelledColumn extends Pick<ColumnSchema, "type" | "fake" | "minCount"> {
  name: string;
}

function listUnmodelled(table: TypedTable, keys: readonly number[] = []): Pick<TrainingSummary, "unmodelled"> {
  const unmodelled = table.columns
    .filter(({ schema }, position) => (isMadeUp(schema) || schema.type === "ignore") && !keys.includes(position))
    .map(({ name, schema: { type, fake, minCount } }) => ({ name, type, fake, minCount }));
  return unmodelled.length > 0 ? { unmodelled } : {};
}

export interface Fitted {
  readonly model: TableModel;
  readonly training: TrainingSummary;
}

/** Learns a table that has at least one row. */
export async function fitTable(table: TypedTable, settings: FitSettings, run: Run): Promise<Fitted> {
  const { preset, phase = "training" } = settings;
  const codecs: CodecSpec[] = [];
  for (const codec of fitCodecs(conceal(table))) {
    codecs.push(codec);
    await run.pause();
  }
  const spec: TableSpec = {
    name: settings.name,
    rowCount: table.rowCount,
    dialect: table.dialect,
    columns: table.columns.map(({ name, storage, origin, schema }) => ({
      name,
      storage,
      ...(origin && { origin }),
      schema,
    })),
    codecs,
    standIns: fitStandIns(table),
    architecture: preset.architecture,
    preset: preset.name,
    steps: 0,
  };
  const unmodelled = listUnmodelled(table, settings.keys);
  const untrained = new TableModel(spec, {});
  await run.pause();
  if (untrained.isConstant)
    return { model: untrained, training: { preset: preset.name, steps: 0, stoppedBy: "steps", ...unmodelled } };

  const key = [...settings.key, "denoiser"];
  const data = { count: table.rowCount, parts: untrained.encode(table.columns) };
  const objective = denoisingObjective(untrained.diffusion, data, preset.training.batchSize, key);
  const budget = {
    steps: settings.steps ?? preset.steps(table.rowCount),
    seconds: settings.seconds,
    stopEarly: settings.steps === undefined,
  };
  const { weights, steps, stoppedBy } = await train(objective, preset.training, budget, { key, phase, run });
  return {
    model: new TableModel({ ...spec, steps }, weights),
    training: { preset: preset.name, steps, stoppedBy, ...unmodelled },
  };
}
