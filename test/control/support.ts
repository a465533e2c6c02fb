import { vi } from "vitest";
import { Model } from "../../src/api/model.js";
import type { SampleOptions, SampleSummary } from "../../src/api/sample.js";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { applySchema } from "../../src/pii/profile.js";
import { type FitSettings, fitTable } from "../../src/synthesizer/fit.js";
import { PRESETS, type Preset } from "../../src/synthesizer/presets.js";
import type { Table } from "../../src/table/table.js";
import { times } from "../statistics.js";
import { smallPreset, textTable } from "../tables.js";

/** A table as a text file would give it, from a function that makes each row. */
export function madeTable(
  count: number,
  make: (random: Random, row: number) => Record<string, string | number | null>,
): Table {
  const random = new Random("control");
  const rows = times(count, (row) => make(random, row));
  return textTable(
    Object.fromEntries(
      Object.keys(rows[0]).map((name) => [name, rows.map((row) => (row[name] === null ? null : String(row[name])))]),
    ),
  );
}

/** Controllers as small as the tests' denoisers. */
export function shrinkControllers(): void {
  const settings = PRESETS.default.classController;
  const small = { ...settings, widths: [48, 48], training: { ...settings.training, batchSize: 128 } };
  vi.spyOn(PRESETS.default, "classController", "get").mockReturnValue(small);
}

/** Most of these tests' time goes into sampler steps. */
function quickPreset(): Preset {
  const preset = smallPreset();
  return { ...preset, architecture: { ...preset.architecture, samplerSteps: 12 } };
}

export async function fitModel(table: Table, steps: number, settings: Partial<FitSettings> = {}) {
  const run = new Run({ threads: 1 });
  const { model, training } = await fitTable(
    applySchema(table),
    { name: "data", preset: quickPreset(), steps, key: [1], ...settings },
    run,
  );
  return { model: new Model([model]), training, warnings: run.warnings, spec: model.spec };
}

export async function draw(model: Model, options: SampleOptions) {
  let summary!: SampleSummary;
  const table = await model.sample({ seed: 1, threads: 1, onSummary: (own) => (summary = own), ...options });
  // biome-ignore lint/suspicious/noExplicitAny: the tests know their columns
  return { table, rows: table.toObjects() as Record<string, any>[], summary };
}

export const isoDay = (day: number): string => new Date(day * 86_400_000).toISOString().slice(0, 10);
export const dayOf = (text: string): number => Date.parse(text) / 86_400_000;
