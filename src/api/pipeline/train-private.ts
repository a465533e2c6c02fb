/** The ordinary profile and training, on the result of the private stage. Nothing here takes a real row. */

import { invalidOption } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import type { ModelContents } from "../../io/model-file.js";
import type { Definition } from "../../io/store.js";
import type { Privatized } from "../../privacy/privatized.js";
import { parseDeclarations } from "../../schema/parse.js";
import { PRESETS } from "../../synthesizer/presets.js";
import { TableModel } from "../../synthesizer/table-model.js";
import { tableSource } from "../../table/stream.js";
import { Table } from "../../table/table.js";
import type { Settings } from "../options/parse.js";
import { profile } from "./profile.js";
import type { Dataset } from "./read.js";
import { type SeededRun, type TrainedModel, type TrainHooks, trainModel } from "./train.js";

/** A private fit is far simpler than real rows, so the default preset trains no longer on one table than this. */
const MOST_STEPS = 4000;

/** What is public of the input, beside what the private stage passes on. */
export interface PublicLayout {
  readonly definition: Definition;
  readonly isSingle: boolean;
}

async function drawnDataset(
  { tables: drawn, schema }: Privatized,
  { definition, isSingle }: PublicLayout,
  run: Run,
): Promise<Dataset> {
  const all = drawn.map(({ name, columns, dialect }) => {
    const own = columns.map((column) => ({ ...column, codes: Uint32Array.from(column.codes) }));
    return [name, new Table(own, dialect)] as const;
  });
  const plain = { tables: new Map(all), declarations: parseDeclarations(JSON.parse(schema)) };
  const { tables, declarations } = definition.catalogue
    ? await (await import("./private-catalogue.js")).fitToCatalogue(plain, definition.catalogue, run)
    : plain;
  const [[name, table]] = tables;
  const single = isSingle ? { name, table, source: tableSource(table), allRows: table.rowCount } : undefined;
  return { tables, single, declarations, definition, inputs: [] };
}

export async function trainPrivately(
  privatized: Privatized,
  layout: PublicLayout,
  settings: Settings<"train"> & Settings<"profile">,
  job: SeededRun,
  hooks: TrainHooks = {},
): Promise<TrainedModel> {
  // The drawn rows are nobody's, so their rare values and the rules that they break say nothing.
  job.mutedWarnings.add("rule_broken_by_real_rows");
  const profiled = await profile(
    await drawnDataset(privatized, layout, job),
    { ...settings, strict: false, keep: layout.isSingle ? undefined : (settings.keep ?? false) },
    job,
  );
  job.privacy = undefined;
  const isPlain = !("plan" in profiled || "histories" in profiled);
  const isLong =
    isPlain && settings.preset === "default" && PRESETS.default.steps(profiled.table.rowCount) > MOST_STEPS;
  const steps = settings.steps ?? (isLong ? MOST_STEPS : undefined);
  const trained = await trainModel(profiled, { ...settings, steps, findRules: false }, job, hooks);
  const privacy = privatized.statement;
  if (!layout.isSingle) return { ...trained, privacy };
  const [{ rowCount }] = privatized.tables;
  const resized = ({ spec, weights }: TableModel): TableModel => new TableModel({ ...spec, rowCount }, weights);
  const { trainRowModel } = trained;
  const lazily = trainRowModel && { trainRowModel: async () => resized(await trainRowModel()) };
  return { ...trained, ...lazily, tables: trained.tables.map(resized), privacy };
}

/** Refuses a model that was fitted before, unless it gives at least the guarantee that is asked for. */
export function checkGuarantee({ privacy }: ModelContents, { epsilon, delta }: Settings<"privatize">): void {
  if (epsilon === undefined) return;
  if (!privacy)
    throw invalidOption("the model is not private, and --epsilon cannot make it so afterwards; fit one with --epsilon");
  if (privacy.epsilon > epsilon || privacy.delta > (delta ?? 1)) {
    throw invalidOption(
      `the model has ε = ${privacy.epsilon} and δ = ${privacy.delta}, which is a weaker guarantee than is asked for; fit one with these options`,
    );
  }
}

/** For a job that puts real cells beside those of a private model. `what` names them. */
export function warnOfRealCells({ privacy }: ModelContents, what: string, run: Run): void {
  if (!privacy) return;
  const message = `the model is differentially private, but that does not cover ${what}; share the output only if those are public`;
  run.warn({ code: "outside_guarantee", message });
}
