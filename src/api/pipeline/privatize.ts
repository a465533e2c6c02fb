/** With `--epsilon`, between reading and profiling: the real rows are checked, measured with noise, and left behind. */

import { invalidData, invalidOption } from "../../base/error.js";
import { Run } from "../../base/run.js";
import { counted, quote, quoteAll } from "../../base/text.js";
import { nameOf } from "../../io/sql/catalogue.js";
import { uniqueIndexes } from "../../io/sql/declarations.js";
import { resolveWithHistory } from "../../pii/entity.js";
import { withInferences } from "../../pii/profile.js";
import { refuseUnsettled } from "../../pii/strict.js";
import { privatize } from "../../privacy/privatize.js";
import type { Privatized } from "../../privacy/privatized.js";
import type { Fake } from "../../table/column-schema.js";
import { namesPersonId, namingOf } from "../../table/inference/id-names.js";
import { takeRows } from "../../table/table.js";
import { presentCounts, type TypedColumn } from "../../table/typed.js";
import type { Settings } from "../options/parse.js";
import type { Declarations } from "./declarations.js";
import type { Dataset } from "./read.js";
import type { SeededRun } from "./train.js";

type PrivacySettings = Settings<"privatize"> & { readonly epsilon: number };

/** Kinds of personal data that two people hardly ever share. */
const OWN_FAKES: readonly (Fake | undefined)[] = ["email", "nationalId", "card", "iban", "account"];

function namesSomeone({ name, schema }: TypedColumn): boolean {
  const { subject } = namingOf(name);
  if (subject === "thing" || subject === "staff") return false;
  return schema.type === "id" || OWN_FAKES.includes(schema.fake) || namesPersonId(name);
}

/**
 * Refuses a table whose rows seem to be several of one person's, since the guarantee would cover one row. Only errors and
 * warnings come of this look at the real rows.
 */
function checkUnit({ single, declarations }: Dataset, { strict, maxRowsPerEntity }: PrivacySettings, run: Run): void {
  if (!single) return;
  const declaration = declarations.get(single.name) ?? {};
  const doubts = new Run();
  const onWarning = doubts.warn.bind(doubts);
  const { inferences, history } = resolveWithHistory(single.table, declaration, { onWarning });
  const { columns } = withInferences(single.table, inferences);
  if (strict) refuseUnsettled([{ columns, declaration }], doubts.warningDetails);
  if ((declaration.history || undefined)?.entity) return;
  if (maxRowsPerEntity !== undefined || declaration.history)
    throw invalidOption("with --epsilon, the columns that name each row's person are never inferred; give --entity");

  const repeats = (column: TypedColumn): boolean => presentCounts(column).some(([, rows]) => rows > 1);
  const person = columns.find((column) => namesSomeone(column) && repeats(column));
  const names = person ? [person.name] : history?.entity.map((position) => columns[position].name);
  if (!names) return;
  const cause = `several rows have the same ${quoteAll(names)}, and --epsilon protects one row unless it is told whose rows belong together`;
  const remedy = `give --entity ${quote(names.join())} if that names a person`;
  if (person && declaration.history !== false)
    throw invalidData(`${cause}; ${remedy}, or --no-histories if every row is another person's`);
  run.warn({ code: "unit_is_one_row", message: `${cause}; ${remedy}`, column: names[0] });
}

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
  if (seed !== undefined) {
    const message =
      "--seed fixes the sampling but not the privacy noise, which nobody may be able to repeat, so each fit gives another " +
      "model; to repeat an output, fit once and sample that model with a seed";
    job.warn({ code: "seed_excludes_noise", message });
  }
  const real = { tables, declarations: await publicDeclarations(dataset), isSingle: single !== undefined };
  return privatize(real, { ...settings, seed: job.seed }, job);
}
