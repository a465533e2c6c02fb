import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { fitCodecs } from "../codec/codecs.js";
import { denoisingObjective } from "../diffusion/denoising.js";
import { type Trained, train } from "../diffusion/train.js";
import type { TypedTable } from "../table/schema.js";
import type { Preset } from "./presets.js";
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
}

export interface Fitted {
  readonly model: TableModel;
  readonly stoppedBy: Trained["stoppedBy"];
}

/** Learns a table that has at least one row. */
export async function fitTable(table: TypedTable, settings: FitSettings, run: Run): Promise<Fitted> {
  const { preset, phase = "training" } = settings;
  const spec: TableSpec = {
    name: settings.name,
    rowCount: table.rowCount,
    dialect: table.dialect,
    columns: table.columns.map(({ name, storage, schema }) => ({ name, storage, schema })),
    codecs: fitCodecs(table),
    architecture: preset.architecture,
    preset: preset.name,
    steps: 0,
  };
  const untrained = new TableModel(spec, {});
  if (untrained.isConstant) return { model: untrained, stoppedBy: "steps" };

  await run.pause();
  const key = [...settings.key, "denoiser"];
  const data = { count: table.rowCount, parts: untrained.encode(table.columns) };
  const objective = denoisingObjective(untrained.diffusion, data, preset.training.batchSize, key);
  const budget = {
    steps: settings.steps ?? preset.steps(table.rowCount),
    seconds: settings.seconds,
    stopEarly: settings.steps === undefined,
  };
  const { weights, steps, stoppedBy } = await train(objective, preset.training, budget, { key, phase, run });
  return { model: new TableModel({ ...spec, steps }, weights), stoppedBy };
}
