/** With `--epsilon`, between reading and profiling: the real rows are checked, measured with noise, and left behind. */

import { invalidData, invalidOption } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { counted } from "../../base/text.js";
import { privatize } from "../../privacy/privatize.js";
import type { Privatized } from "../../privacy/privatized.js";
import type { Settings } from "../options/parse.js";
import { checkUnit } from "./private-unit.js";
import type { Dataset } from "./read.js";
import type { SeededRun } from "./train.js";

type PrivacySettings = Settings<"privatize"> & { readonly epsilon: number };

/** `inspect -o` gives every column its type and nulls, which people seldom do. */
function warnOfDraftedSchema({ tables, declarations }: Dataset, run: Run): void {
  const isDrafted = [...tables].some(([name, { columnNames }]) =>
    columnNames.every((column) => {
      const { type, nulls } = declarations.get(name)?.columns?.get(column) ?? {};
      return type !== undefined && nulls !== undefined;
    }),
  );
  if (!isDrafted) return;
  const message =
    'the schema is taken as public, and looks like one that "relddpm inspect" read off the real rows; remove any rule, ' +
    "format or spelling of null from it that you would not know without them";
  run.warn({ code: "schema_taken_as_public", message });
}

/** `dataset` must have all its rows. */
export async function privatizeDataset(
  dataset: Dataset,
  settings: PrivacySettings,
  job: SeededRun,
): Promise<Privatized> {
  const { tables, single } = dataset;
  const { delta, seed } = settings;
  const rows = Math.max(...[...tables.values()].map(({ rowCount }) => rowCount));
  if (rows === 0)
    throw invalidData(
      `${single?.source.description ?? "the database"} has no rows; give a table with rows to learn from`,
    );
  if (delta !== undefined && delta > 1 / rows) {
    throw invalidOption(
      `--delta ${delta} is above 1 / ${counted(rows, "row")}, which would allow publishing some rows outright; ` +
        `give at most 1e-${Math.ceil(Math.log10(rows)) + 1}, or leave it out`,
    );
  }
  checkUnit(dataset, settings, job);
  warnOfDraftedSchema(dataset, job);
  if (seed !== undefined) {
    const message =
      "--seed fixes the sampling but not the privacy noise, which nobody may be able to repeat, so each fit gives another " +
      "model; to repeat an output, fit once and sample that model with a seed";
    job.warn({ code: "seed_excludes_noise", message });
  }
  const real = { tables, declarations: dataset.declarations, isSingle: single !== undefined };
  return privatize(real, { ...settings, seed: job.seed }, job);
}
