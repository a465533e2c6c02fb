/** Chooses the tables that are copied rather than generated. */

import { invalidOption } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { holdsMarkedSecret } from "../../base/secrets.js";
import { quote, quoteAll } from "../../base/text.js";
import { ORPHAN } from "../../constraints/keys.js";
import { DAY, quantitiesOf } from "../../constraints/quantities.js";
import { holdsPeople } from "../../pii/people.js";
import { resolveColumns } from "../../pii/profile.js";
import { vocabulary } from "../../pii/vocabulary.js";
import { describesModels, recordsMigrations } from "../../schema/migrations.js";
import { isPersonalFake } from "../../table/column-schema.js";
import { holdsDates } from "../../table/histories/order.js";
import { anyWord, wordsOf } from "../../table/inference/column-name.js";
import { Table } from "../../table/table.js";
import { presentCells, type TypedColumn } from "../../table/typed.js";
import type { FoundFact } from "../facts/found.js";
import { namedTables } from "../key-graph.js";
import type { Relation } from "../relation.js";

export type KeptReason = "lookup" | "asked";

/** Room for all countries. */
const MOST_ROWS = 300;
/** A lookup table's rows are named this often on average, unless there are very few. */
const USES_PER_ROW = 3;
const FEW_ROWS = 30;

/** With timestamps and a name that does not say what it lists, a lookup table has at most so many rows. */
const VERY_FEW_ROWS = 12;
/** The times that frameworks give every row, which record no event. */
const BOOKKEEPING =
  /^(?:(?:date|last|time) ?)?(?:creat|updat|insert|modif|delet|discard|archiv)\w*(?: (?:at|on|date|time))?$/;
const LISTS_OPTIONS = anyWord(`plans tiers roles permissions statuses states types kinds categories genres tags labels
  priorities severities levels stages reasons methods units countries currencies languages locales timezones regions
  plan tier role permission status state type kind category genre tag label priority severity level stage reason method
  unit country currency language locale timezone region`);
/** An application's customers, whose names are as private as people's. */
const LISTS_CUSTOMERS =
  /(?:^| )(?:tenant|org|organi[sz]ation|compan(?:y|ie)|business(?:e)?|workspace|team|shop|store|site|partner|vendor|supplier|merchant|project)s?$/;

/** Keys count too, which their table's schema takes for ids whatever they hold. */
export function personalColumns(relation: Relation): string[] {
  const { real } = relation;
  const isPersonal = (column: TypedColumn, position: number): boolean =>
    isPersonalFake(column.schema.fake) ||
    (column.schema.type === "text" && presentCells(column).some((cell) => holdsMarkedSecret(String(cell)))) ||
    (relation.isKey(position) && isPersonalFake(resolveColumns(new Table([column]))[0].schema.fake));
  return real.columns.filter(isPersonal).map(({ name }) => name);
}

/** Whether most values of a column start with a first name. A few rows are too few to recognise people's names by. */
function mayNamePeople(column: TypedColumn): boolean {
  const words = presentCells(column).map((cell) => wordsOf(String(cell)).split(" ")[0]);
  return words.length > 0 && 2 * words.filter(vocabulary().isFirstName).length >= words.length;
}

/** Whether a table's timestamps leave it a list of options. Tables of customers and of their things have them too. */
function listsOptions({ name, real }: Relation): boolean {
  const words = wordsOf(name);
  if (LISTS_OPTIONS.test(words.slice(words.lastIndexOf(" ") + 1))) return true;
  return real.rowCount <= VERY_FEW_ROWS && !LISTS_CUSTOMERS.test(words) && !real.columns.some(mayNamePeople);
}

/** A small table whose rows are named things that many other rows refer to, and not records of people or events. */
export function isLookup(relation: Relation): boolean {
  const { real, toParents, fromChildren } = relation;
  if (recordsMigrations(relation.name, real.columnNames) || describesModels(relation.name)) return true;
  const rows = real.rowCount;
  const children = fromChildren.map(({ child }) => child).filter((child) => child !== relation);
  const uses = Math.max(0, ...children.map((child) => child.real.rowCount));
  if (rows === 0 || rows > MOST_ROWS || uses < (rows > FEW_ROWS ? USES_PER_ROW : 1) * rows) return false;
  const isLabel = (column: TypedColumn, position: number): boolean => {
    const cells = presentCells(column);
    const isWords = cells.every((cell) => /^\D*\p{L}\D*$/u.test(String(cell)));
    if (relation.isKey(position)) return isWords && relation.primaryKey.includes(position);
    const { type } = column.schema;
    return (type === "text" || type === "category" || (type === "id" && isWords)) && cells.length >= 0.75 * rows;
  };
  const isEvent = (column: TypedColumn): boolean =>
    holdsDates(column) &&
    new Set(quantitiesOf(column).map((instant) => Math.floor(instant / DAY))).size > Math.max(2, rows / 2);
  const events = real.columns.filter(isEvent);
  return (
    real.columns.some(isLabel) &&
    !holdsPeople(relation.name, real) &&
    events.every(({ name }) => BOOKKEEPING.test(wordsOf(name))) &&
    (events.length === 0 || listsOptions(relation)) &&
    toParents.every(({ parentOf }) => !parentOf.includes(ORPHAN)) &&
    personalColumns(relation).length === 0
  );
}

/** Takes tables in their order of generation. `keep` names more tables, and false keeps none at all. */
export function chooseKept(
  order: readonly Relation[],
  facts: readonly FoundFact[],
  keep: string | readonly string[] | false | undefined,
  run: Run,
): Map<Relation, KeptReason> {
  const kept = new Map<Relation, KeptReason>();
  if (keep === false) return kept;
  const asked = namedTables(order, keep ?? [], "--keep");
  const looseParents = (relation: Relation): Relation[] =>
    relation.toParents.map(({ parent }) => parent).filter((parent) => parent !== relation && !kept.has(parent));
  for (const relation of order) {
    const hasTotal = facts.some((fact) => fact.kind === "total" && fact.relation === relation);
    if (asked.has(relation)) kept.set(relation, "asked");
    else if (looseParents(relation).length === 0 && !hasTotal && isLookup(relation)) kept.set(relation, "lookup");
  }
  for (const relation of asked) {
    const loose = [...new Set(looseParents(relation).map(({ name }) => name))];
    if (loose.length > 0) {
      throw invalidOption(
        `--keep names table ${quote(relation.name)}, whose rows refer to real rows of ${quoteAll(loose)}; keep those too, or neither`,
      );
    }
    const isSet = (name: string): boolean =>
      relation.real.columns.some((each) => each.name === name && each.schema.value !== undefined);
    const personal = personalColumns(relation).filter((name) => !isSet(name));
    if (personal.length > 0) {
      const message =
        `table ${quote(relation.name)} is kept, so the personal data in ${quoteAll(personal)} goes into the model and ` +
        "the output as it is; leave the table out of --keep to have it replaced";
      run.warn({ code: "personal_data_kept", table: relation.name, message });
    }
  }
  return kept;
}
