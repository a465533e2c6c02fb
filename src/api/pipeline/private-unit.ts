/**
 * Whether the unit that `--epsilon` protects is a whole person. This looks at the real rows without noise, so only errors and
 * warnings come of it.
 */

import { sum } from "../../base/arrays.js";
import { invalidData, invalidOption } from "../../base/error.js";
import { Run } from "../../base/run.js";
import { quote, quoteAll } from "../../base/text.js";
import { resolveWithHistory } from "../../pii/entity.js";
import { resolveTables, withInferences } from "../../pii/profile.js";
import { refuseUnsettled } from "../../pii/strict.js";
import { publicTables, treeOfDatabase } from "../../privacy/people/tree.js";
import type { Fake } from "../../table/column-schema.js";
import { groupByEntity } from "../../table/histories/rows.js";
import { namesPersonId, namingOf } from "../../table/inference/id-names.js";
import { nullTest } from "../../table/spelling.js";
import { presentCounts, type TypedColumn } from "../../table/typed.js";
import type { Settings } from "../options/parse.js";
import type { Dataset, SingleTable } from "./read.js";

/** Kinds of personal data that two people hardly ever share. */
const OWN_FAKES: readonly (Fake | undefined)[] = ["email", "nationalId", "card", "iban", "account"];
/** Fewer names than this are those of staff or of things. */
const FEWEST_PEOPLE = 20;

function namesSomeone({ name, schema }: TypedColumn): boolean {
  const { subject } = namingOf(name);
  if (subject === "thing" || subject === "staff") return false;
  return schema.type === "id" || OWN_FAKES.includes(schema.fake) || namesPersonId(name);
}

/** Whether two units have the same value in a column. Without `unitOf`, each row is one. */
function isShared({ cells, codes, schema }: TypedColumn, unitOf?: ArrayLike<number>): boolean {
  const [isNull, holders] = [cells.map(nullTest(schema)), new Int32Array(cells.length).fill(-1)];
  return codes.some((code, row) => {
    const unit = unitOf ? unitOf[row] : row;
    if (isNull[code] || unit < 0) return false;
    if (holders[code] < 0) holders[code] = unit;
    return holders[code] !== unit;
  });
}

/** Two people may share a name or a phone, but most people do not. */
function mostlyRepeats(column: TypedColumn): boolean {
  if (!["name", "phone"].includes(column.schema.fake ?? "") || namingOf(column.name).subject === "staff") return false;
  const counts = presentCounts(column).map(([, rows]) => rows);
  return counts.length >= FEWEST_PEOPLE && sum(counts.filter((rows) => rows > 1)) > sum(counts) / 2;
}

function checkTable(
  { name, table }: SingleTable,
  { declarations }: Dataset,
  settings: Settings<"privatize">,
  run: Run,
): void {
  const [declaration, doubts] = [declarations.get(name) ?? {}, new Run()];
  const { inferences, history } = resolveWithHistory(table, declaration, { onWarning: (each) => doubts.warn(each) });
  const typed = withInferences(table, inferences);
  const { columns } = typed;
  if (settings.strict) refuseUnsettled([{ columns, declaration }], doubts.warningDetails);
  const warn = (column: string, message: string): void => run.warn({ code: "unit_may_split_person", message, column });
  if (history && (declaration.history || undefined)?.entity) {
    const { groupOf } = groupByEntity(typed, history.entity);
    const isPerson = (column: TypedColumn): boolean =>
      namesSomeone(column) && namingOf(column.name).subject === "person";
    const owner = columns.find(
      (column, at) => !history.entity.includes(at) && isPerson(column) && isShared(column, groupOf),
    );
    const remedy = owner && `give --entity ${quote(owner.name)} if that names a person`;
    if (owner)
      warn(
        owner.name,
        `several entities have the same ${quote(owner.name)}, and --epsilon protects one entity; ${remedy}`,
      );
    return;
  }
  if (settings.maxRowsPerEntity !== undefined || declaration.history)
    throw invalidOption("with --epsilon, the columns that name each row's person are never inferred; give --entity");

  const person = columns.find((column) => namesSomeone(column) && isShared(column));
  const likely = person ?? (history ? undefined : columns.find(mostlyRepeats));
  const names = likely ? [likely.name] : history?.entity.map((position) => columns[position].name);
  if (!names) return;
  const message =
    `several rows have the same ${quoteAll(names)}, and --epsilon protects one row unless it is told whose rows belong ` +
    `together; give --entity ${quote(names.join())} if that names a person`;
  if (person && declaration.history !== false)
    throw invalidData(`${message}, or --no-histories if every row is another person's`);
  warn(names[0], message);
}

function checkDatabase({ tables, declarations }: Dataset, { keep, strict }: Settings<"privatize">, run: Run): void {
  const [real, doubts] = [{ tables, declarations }, new Run()];
  const root = treeOfDatabase(real, publicTables(real, keep), new Run());
  const inferences = resolveTables(tables, declarations, { onWarning: (each) => doubts.warn(each) });
  const all = [...tables].map(([name, table]) => {
    const { columns } = withInferences(table, inferences.get(name) ?? []);
    return { name, columns, declaration: declarations.get(name) };
  });
  if (strict) refuseUnsettled(all, doubts.warningDetails);
  const { name, columns, declaration = {} } = all.find((each) => each.name === root.name) as (typeof all)[number];
  // A key to a public table, such as that of a country, may repeat unless it is named for a person.
  const keys = declaration.foreignKeys?.flatMap((key) => key.columns) ?? [];
  const mayBePerson = (column: TypedColumn): boolean => !keys.includes(column.name) || namesPersonId(column.name);
  const person = columns.find((column) => namesSomeone(column) && mayBePerson(column) && isShared(column));
  if (!person) return;
  const message =
    `several rows of table ${quote(name)} have the same ${quote(person.name)}, and --epsilon protects one of its rows with ` +
    "what belongs to that; if it names a person, give the table of those people too, and do not --keep it";
  if (declaration.history !== false)
    throw invalidData(`${message}, or give --no-histories if every row is another person's`);
  run.warn({ code: "unit_may_split_person", message, table: name, column: person.name });
}

/** Refuses data in which one person seems to be several units, unless the caller has said that they are not. */
export function checkUnit(dataset: Dataset, settings: Settings<"privatize">, run: Run): void {
  if (dataset.single) checkTable(dataset.single, dataset, settings, run);
  else checkDatabase(dataset, settings, run);
}
