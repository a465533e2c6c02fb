import { Run } from "../base/run.js";
import type { Table } from "../table/table.js";
import type { Data, Database, DatabaseData } from "./data.js";
import { Job, type JobSummary } from "./job.js";
import { Model } from "./model.js";
import {
  noEffect,
  type OptionsOf,
  type ParsedOptions,
  parseOptions,
  refuseForKind,
  settingsFor,
} from "./options/parse.js";
import { trainResumably } from "./pipeline/checkpoint.js";
import { readSchema } from "./pipeline/declarations.js";
import { withFitOptions } from "./pipeline/fitted-with.js";
import { declareHistories } from "./pipeline/history-options.js";
import { type Profile, profile } from "./pipeline/profile.js";
import { type Dataset, openData } from "./pipeline/read.js";
import { type ModelReport, reportModel, type TrainedModel, trainModel } from "./pipeline/train.js";
import { trainPrivately } from "./pipeline/train-private.js";

export interface FitOptions extends OptionsOf<"fit", FitSummary> {}

export interface FitSummary extends JobSummary, ModelReport {
  command: "fit";
}

// Checkpoints store fingerprints of the next two functions' results, so a change to either refuses all existing ones.

/** The options that a checkpoint must have been made with. Those about reading show in the data. */
function shapingOptions(options: ParsedOptions, { maxTime = options.maxTime }: FitOptions): Record<string, unknown> {
  const { preset, steps, rule = [], findRules, minCount, hideRare, trainRows, keep, locale } = options;
  return { preset, steps, maxTime, rule, findRules, minCount, hideRare, trainRows, keep, locale };
}

function shapingData(profiled: Profile, { declarations }: Dataset): unknown {
  if ("plan" in profiled) return [profiled.dataset.tables, declarations];
  const { table, rules, trainingSample } = profiled;
  const columns = table.columns.map(({ privacy, ...column }) => column);
  return { columns, dialect: table.dialect, rules, excerpt: trainingSample };
}

/** What the caller declares of the data. A private fit is identified by that, in place of the rows. */
async function declaredOptions({
  schema,
  entity,
  order,
  histories,
  set,
}: ParsedOptions): Promise<Record<string, unknown>> {
  return { schema: schema && (await readSchema(schema, new Run())), entity, order, histories, set };
}

/** Learns a table or a database. TypeScript is told that a path names a database by `fit<Database>`. */
export function fit<Result extends Table | Database = Table>(
  data: Data,
  options?: FitOptions,
): Promise<Model<NoInfer<Result>>>;
export function fit(data: DatabaseData, options?: FitOptions): Promise<Model<Database>>;
export async function fit(data: Data | DatabaseData, given: FitOptions = {}): Promise<Model<Table | Database>> {
  const options = parseOptions("fit", given);
  const job = await Job.start<FitSummary>(options);
  if (options.sampler === "short" && options.preset === "paper")
    job.warn(noEffect("--sampler short", "with --preset paper, which is not distilled"));
  const { epsilon } = options;
  const sampling = { rows: options.trainRows, minCount: options.minCount, hideRare: options.hideRare };
  const reader = await openData(data, settingsFor("read", options), job, {
    sampling: epsilon === undefined ? sampling : undefined,
    isPrivate: epsilon !== undefined,
  });
  refuseForKind("fit", options, reader.kind);
  const [profiling, training] = [settingsFor("profile", options), settingsFor("train", options)];

  let trained: TrainedModel;
  if (options.queue === undefined) {
    const { resume, seed } = options;
    trained = await trainResumably({ resume, seed, epsilon }, reader.inputs, job, async (resumption) => {
      const { identify, earlier } = resumption;
      const dataset = await reader.read();
      if (epsilon !== undefined) {
        const { privatizeDataset } = await import("./pipeline/privatize.js");
        const { delta, maxRowsPerEntity, label } = options;
        // A digest of the rows would tell whoever knows all but one of them the last.
        const data = [...dataset.tables].map(([name, { columnNames }]) => [name, columnNames]);
        identify({
          data,
          options: {
            epsilon,
            delta,
            maxRowsPerEntity,
            label,
            ...shapingOptions(options, given),
            ...(await declaredOptions(options)),
          },
        });
        const settings = { ...settingsFor("privatize", options), epsilon };
        const privatized = await resumption.privatized(() => privatizeDataset(dataset, settings, job));
        const layout = { definition: dataset.definition, isSingle: dataset.single !== undefined };
        return trainPrivately(privatized, layout, { ...profiling, ...training }, job);
      }
      // A fit that began under version 1 goes on as it began: without histories, and on all rows of a database.
      const isVersion1 = earlier?.version === 1;
      const declarations = declareHistories(dataset.declarations, dataset.tables, { histories: !isVersion1 });
      const profiled = await profile({ ...dataset, declarations }, profiling, job);
      const shaping = shapingOptions(options, given);
      if ("histories" in profiled) shaping.entity = profiled.histories.split;
      identify({ data: shapingData(profiled, dataset), options: shaping });
      const trainRows = isVersion1 && "plan" in profiled ? undefined : training.trainRows;
      return withFitOptions(await trainModel(profiled, { ...training, trainRows, isVersion1 }, job), profiling);
    });
  } else {
    const { submitFit } = await import("./queue/submit-fit.js");
    trained = await submitFit(await reader.read(), { ...profiling, ...training }, settingsFor("queue", options), job);
  }
  job.finish({ command: "fit", ...reportModel(trained) });
  return new Model(trained.tables, trained.database, trained.histories, trained.privacy, trained.fittedWith);
}
