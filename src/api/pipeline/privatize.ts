/** With `--epsilon`, between reading and profiling: the real rows are checked, measured with noise, and left behind. */

import { invalidData, invalidOption } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { counted } from "../../base/text.js";
import { nameOf } from "../../io/sql/catalogue.js";
import { uniqueIndexes } from "../../io/sql/declarations.js";
import { privatize } from "../../privacy/privatize.js";
import type { Privatized } from "../../privacy/privatized.js";
import { takeRows } from "../../table/table.js";
import type { Settings } from "../options/parse.js";
import type { Declarations } from "./declarations.js";
import { checkUnit } from "./private-unit.js";
import type { Dataset } from "./read.js";
import type { SeededRun } from "./train.js";

type PrivacySettings = Settings<"privatize"> & { readonly epsilon: number };

/**
 * Whether a partial unique index holds in all rows is read off them. Here every unique index counts as whole, and the keys
 * are sorted, so that they depend on the catalogue alone.
 */
async function publicDeclarations({ tables, declarations, definition: { catalogue } }: Dataset): Promise<Declarations> {
  const settled = new Map(declarations);
  for (const sqlTable of catalogue?.tables ?? []) {
    const [table, declaration] = [tables.get(nameOf(sqlTable)), declarations.get(nameOf(sqlTable))];
    if (!catalogue || !table || !declaration) continue;
    const indexes = await uniqueIndexes(sqlTable, takeRows(table, []), catalogue);
    const keys = [
      ...(declaration.unique ?? []),
      ...indexes.flatMap(({ columns, isWhole }) => (isWhole ? [columns] : [])),
    ];
    const texts = [...new Set(keys.map((key) => JSON.stringify(key.toSorted())))].sort();
    const unique = texts.filter((text) => text !== JSON.stringify(declaration.primaryKey?.toSorted()));
    if (unique.length > 0)
      settled.set(nameOf(sqlTable), { ...declaration, unique: unique.map((text) => JSON.parse(text)) });
  }
  return settled;
}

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
  const real = { tables, declarations: await publicDeclarations(dataset), isSingle: single !== undefined };
  return privatize(real, { ...settings, seed: job.seed }, job);
}
