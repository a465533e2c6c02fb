/** Gives each column of a table its type: from the schema, from its cells and from the search for personal data. */

import { invalidSchema } from "../base/error.js";
import { interruptible } from "../base/interrupt.js";
import type { Warning } from "../base/run.js";
import { quote } from "../base/text.js";
import type { Declaration } from "../schema/schema.js";
import type { Cell, Column } from "../table/column.js";
import { limitsOf } from "../table/column-schema.js";
import { withFixedValue } from "../table/fixed-value.js";
import { formatHintsOf } from "../table/inference/format-hints.js";
import { type Inference, inferColumn } from "../table/inference/infer.js";
import { withCategories } from "../table/origin.js";
import { findColumn, Table } from "../table/table.js";
import { isFaked, presentCells, presentCounts, type TypedTable } from "../table/typed.js";
import { withholdCopies } from "./copies.js";
import { type People, peopleFinder, peopleOf } from "./people.js";
import { DEFAULT_MIN_COUNT, screenColumn } from "./sensitive.js";

export interface InferenceOptions {
  /** In a text column of many different values, those that fewer people have are faked. */
  readonly minCount?: number;
  /** A column of classes, which is never faked. */
  readonly label?: string;
  /** Told about each doubtful guess. */
  onWarning?(warning: Warning): void;
}

const warnOfUniqueIds = (subject: string) => ({
  code: "repeated_ids",
  message:
    `${subject} is declared as id, so its new values differ from row to row, or from history to history, though the real ones repeat; ` +
    'add "unique": false to let them repeat, or "unique": true to confirm it',
});

/** Returns a function that types the columns of a table, given the people of its rows if those are known. */
function resolver(table: Table, declaration: Declaration, tableName: string | undefined, options: InferenceOptions) {
  const { minCount = DEFAULT_MIN_COUNT, label } = options;
  const owner = tableName === undefined ? "" : ` of table ${quote(tableName)}`;
  const { columns, primaryKey = [], foreignKeys = [], unique = [] } = declaration;
  const names = [...new Set(table.columnNames)];
  const keys = [...primaryKey, ...foreignKeys.flatMap((key) => key.columns)];
  for (const name of [...(columns?.keys() ?? []), ...keys, ...unique.flat()]) {
    findColumn(names, name, `the schema${owner}`, "invalid_schema");
  }
  const hints = formatHintsOf(table.columns, table.dialect);
  const isSoleKey = (name: string): boolean => primaryKey.length === 1 && primaryKey[0] === name;
  const inferByCells = (column: Column): Inference => {
    const declared = columns?.get(column.name) ?? {};
    if (isSoleKey(column.name))
      return { ...inferColumn(column, hints, { ...declared, type: "id" }, owner), reason: "the primary key" };
    return inferColumn(
      column,
      hints,
      column.name === label && isFaked(declared) ? { nulls: declared.nulls } : declared,
      owner,
    );
  };
  const byCells = interruptible(() => table.columns.map(inferByCells));
  const screen = (column: Column, inferred: Inference): Inference => {
    const declared = columns?.get(column.name) ?? {};
    const isForeign = foreignKeys.some((key) => key.columns.includes(column.name));
    if (isSoleKey(column.name) || column.name === label || isForeign) return inferred;
    const screened = screenColumn(column, inferred, { declared, columns: table.columns, minCount, owner, tableName });
    if (primaryKey.includes(column.name)) {
      // A part of a composite key keeps its type, unless it holds ids or personal data.
      const { minCount: _, ...unkept } = screened.schema;
      if (unkept.type === "id") return screened;
      return unkept.type === "text" && unkept.fake ? { ...screened, schema: { ...unkept, unique: true } } : inferred;
    }
    // The warning about dates or amounts that fit no format still applies when the column becomes text.
    const isPlainText = screened.schema.type === "text" && !screened.schema.fake && declared.type === undefined;
    return isPlainText && inferred.warning ? { warning: inferred.warning, ...screened } : screened;
  };
  const constrain = (column: Column, position: number): Inference => {
    const { type, fake, unique: isMarked, value } = columns?.get(column.name) ?? {};
    let inference = screen(column, byCells[position]);
    const isUnique = isMarked ?? unique.some(([name, other]) => name === column.name && other === undefined);
    const isOpen = !type && !fake && column.name !== label && !keys.includes(column.name);
    // A category would repeat its values, and so would text that keeps its frequent ones.
    if (isUnique && isOpen && inference.schema.type === "category")
      inference = { schema: { type: "text", nulls: inference.schema.nulls }, reason: "declared unique" };
    const { minCount, ...unkept } = inference.schema;
    let schema = isUnique && unkept.type === "text" ? { ...unkept, unique: true } : inference.schema;
    const isOwnId =
      schema.type === "id" && !isSoleKey(column.name) && !foreignKeys.some((key) => key.columns.includes(column.name));
    if (isOwnId && presentCounts({ ...column, schema }).some(([, rows]) => rows > 1)) {
      // A declared id is unique unless the schema says otherwise.
      const isEntity = (declaration.history || undefined)?.entity?.includes(column.name);
      if (type !== "id" || isMarked !== undefined || isUnique || isEntity || primaryKey.includes(column.name))
        schema = { ...schema, unique: isUnique };
      else inference = { ...inference, warning: warnOfUniqueIds(`column ${quote(column.name)}${owner}`) };
    }
    const isKey = [...keys, ...Object.values(declaration.history || {}).flat()].includes(column.name);
    const role = { subject: `column ${quote(column.name)}${owner}`, isKey, isUnique };
    const { locale } = columns?.get(column.name) ?? {};
    if (locale && schema.type !== "text")
      throw invalidSchema(
        `column ${quote(column.name)}${owner} is ${schema.type}, and "locale" applies to text only; remove it, or declare "text"`,
      );
    if (locale) schema = { ...schema, locale };
    const isShown = type === "category" || column.name === label;
    return {
      ...inference,
      schema: withFixedValue({ ...schema, ...limitsOf(columns?.get(column.name)) }, value, role),
      ...((column.privacy || isShown) && { privacy: { ...column.privacy, isShown } }),
    };
  };
  const plain = interruptible(() =>
    table.columns.map(({ privacy, ...column }, position) => constrain(column, position)),
  );
  const countingPeople = ({ personOf, size }: People): Inference[] =>
    table.columns.map((column, position) => {
      const privacy = { holders: { cells: column.cells, codes: column.codes, personOf, size } };
      const { type, minCount } = plain[position].schema;
      const isByCounts = type === "category" || minCount !== undefined;
      return isByCounts
        ? constrain({ ...column, privacy }, position)
        : { ...plain[position], privacy: { ...plain[position].privacy, ...privacy } };
    });
  return (people?: People): Inference[] =>
    keepKeysUnique(table, people ? interruptible(() => countingPeople(people)) : plain, [primaryKey, ...unique]);
}

/** No cell of a key that is all fakes can move to keep it unique, so its id with the most values does not repeat. */
function keepKeysUnique(
  table: Table,
  inferences: readonly Inference[],
  keys: readonly (readonly string[])[],
): Inference[] {
  const result = [...inferences];
  const cellsOf = (at: number): Cell[] => presentCells({ ...table.columns[at], schema: inferences[at].schema });
  for (const key of keys) {
    const positions = key.map((name) => table.columnNames.indexOf(name));
    const ids = positions.filter((at) => result[at].schema.unique === false);
    if (ids.length === 0 || !positions.every((at) => isFaked(result[at].schema))) continue;
    const [most] = ids.sort((a, b) => cellsOf(b).length - cellsOf(a).length);
    result[most] = { ...result[most], schema: { ...result[most].schema, unique: true } };
  }
  return result;
}

function report(
  table: Table,
  inferences: Inference[],
  tableName: string | undefined,
  { onWarning }: InferenceOptions,
): Inference[] {
  for (const [position, { warning }] of inferences.entries()) {
    if (warning)
      onWarning?.({ ...warning, ...(tableName && { table: tableName }), column: table.columns[position].name });
  }
  return inferences;
}

/**
 * Each column's type: as declared, or else as inferred. A primary key of one column is an id, whatever it holds, and
 * foreign keys are never faked. `tableName` is for messages about one table of several.
 */
export function resolveColumns(
  table: Table,
  declaration: Declaration = {},
  tableName?: string,
  options: InferenceOptions = {},
): Inference[] {
  const resolve = resolver(table, declaration, tableName, options);
  const inferences = resolve(peopleOf(withInferences(table, resolve()), declaration));
  const [withheld] = withholdCopies([{ table: withInferences(table, inferences), inferences, declaration }]);
  return report(table, withheld, tableName, options);
}

/** `resolveColumns` for the tables of a database, whose keys tell whom the rows of a child are about. */
export function resolveTables(
  tables: ReadonlyMap<string, Table>,
  declarations: ReadonlyMap<string, Declaration>,
  options: InferenceOptions = {},
): Map<string, Inference[]> {
  const all = [...tables].map(([name, table]) => {
    const declaration = declarations.get(name) ?? {};
    return { name, table, declaration, resolve: resolver(table, declaration, name, options) };
  });
  const plain = new Map(all.map(({ name, table, resolve }) => [name, withInferences(table, resolve())]));
  const peopleIn = peopleFinder((name) => plain.get(name), declarations);
  const resolved = all.map(({ name, table, declaration, resolve }) => {
    const inferences = resolve(peopleIn(name));
    return { name, table: withInferences(table, inferences), inferences, declaration };
  });
  return new Map(
    withholdCopies(resolved).map((inferences, i) => [
      all[i].name,
      report(all[i].table, inferences, all[i].name, options),
    ]),
  );
}

/** Categories that are whole numbers are the grades of a scale, such as months or ratings, if there are no more than this. */
const MOST_GRADES = 50;

export function withInferences(table: Table, inferences: readonly Inference[]): TypedTable {
  const columns = table.columns.map(({ privacy: _, ...column }, position) => {
    const { schema, privacy } = inferences[position];
    // The categories that a file lists are real values, which a model may hold only where it holds the cells.
    const isScale = schema.type === "integer" && (column.origin?.categories?.length ?? 0) <= MOST_GRADES;
    const isListed = (schema.type === "category" || schema.type === "boolean" || isScale) && schema.value === undefined;
    const shown = withCategories(column, (category) => isListed && !privacy?.withheld?.has(category));
    return { ...shown, schema, ...(privacy && { privacy }) };
  });
  return new Table(columns, table.dialect, table.rowCount) as TypedTable;
}

/** A table with the types that `resolveColumns` gives its columns. */
export function applySchema(...parameters: Parameters<typeof resolveColumns>): TypedTable {
  return withInferences(parameters[0], resolveColumns(...parameters));
}
