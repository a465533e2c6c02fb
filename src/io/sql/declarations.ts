/** Converts a catalogue's keys, checks and types to a schema's declarations. */

import { RelddpmError } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { quote, quoteAll } from "../../base/text.js";
import { bind } from "../../expression/bind.js";
import { checkTypes } from "../../expression/evaluate.js";
import { parseExpression } from "../../expression/expression.js";
import type { DeclaredKey } from "../../schema/foreign-keys.js";
import type { Declaration } from "../../schema/schema.js";
import { UNREAD_KEY } from "../../schema/unread-key.js";
import type { Column } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { inferColumn } from "../../table/inference/infer.js";
import type { Table } from "../../table/table.js";
import type { OutputColumn } from "../store.js";
import type { Catalogue, SqlColumn, SqlForeignKey, SqlTable } from "./catalogue.js";
import { describeTable, findNamed, nameOf, warnAboutTable } from "./catalogue.js";
import { caselessKeyColumns, indexesOnStoredColumns, unsignedRules } from "./column-limits.js";
import { keysAmongNulls } from "./equal-nulls.js";
import { placeholderValue } from "./placeholders.js";
import { flatten, is, isIdentifier, print, type SqlToken, tokenize } from "./tokens.js";
import { readIndex, translate } from "./translate.js";
import { kindOf, parseSqlType } from "./types.js";
import { isDateType, zeroDatesIn } from "./zero-dates.js";

const areSame = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((name) => b.includes(name));

/** The key that foreign keys refer to: the primary key, unless they refer only to another key. */
function referredKey(table: SqlTable, catalogue: Catalogue): string[] | undefined {
  const own = table.primaryKey?.columns;
  const keys = catalogue.tables.flatMap(({ foreignKeys }) =>
    foreignKeys.filter(({ parent }) => parent === nameOf(table)),
  );
  return own && keys.some((key) => areSame(key.parentColumns, own)) ? own : (keys[0]?.parentColumns ?? own);
}

/** A foreign key as it is declared. Undefined for one that generated rows do not follow. */
export function followedKey(key: SqlForeignKey, catalogue: Catalogue): DeclaredKey | undefined {
  const parent = catalogue.tables.find((table) => nameOf(table) === key.parent);
  const referred = parent && referredKey(parent, catalogue);
  if (!referred) return undefined;
  const { columns, parent: references, parentColumns } = key;
  if (areSame(referred, parentColumns))
    return { columns: referred.map((name) => columns[parentColumns.indexOf(name)]), references };
  // MySQL lets a foreign key refer to the columns of any index.
  const indexed = parent.indexes.filter(({ unique }) => unique).map(({ body }) => readIndex(body, catalogue.engine));
  const plain = indexed.map((index) =>
    index?.rest.length === 0 ? index.terms.map(([first]) => findNamed(parent.columns, first.text)?.name ?? "") : [],
  );
  const unique = [...[parent.primaryKey ?? [], parent.unique].flat().map((each) => each.columns), ...plain];
  const isUnique = unique.some((names) => names.length > 0 && names.every((name) => parentColumns.includes(name)));
  return isUnique ? { columns, references, parentColumns } : undefined;
}

/** Most types are left to inference, which also looks for personal data and for numbers that are codes. */
function declareColumn(column: SqlColumn, table: SqlTable, catalogue: Catalogue, run: Run): Partial<ColumnSchema> {
  const { base, list, size } = parseSqlType(column.type, catalogue);
  const canBeFaked = !list || ["text", "uuid", "json", "address"].includes(base) || kindOf({ base, size }) === "number";
  if (base === "other") {
    const placeholder = placeholderValue(column, table, catalogue);
    const isReused = column.notNull && placeholder === undefined;
    const emptied = placeholder === undefined ? "leave it empty" : `hold ${quote(placeholder)} in a SQL target`;
    const treatment = isReused
      ? 'reuse its real values; declare it as "text" in a schema to make them up'
      : `${emptied}; declare it as "category" in a schema to reuse its real values`;
    const subject = `${describeTable(table, column.name)} has the type ${quote(column.type)}`;
    const message = `${subject}, which is not supported, so generated rows ${treatment}`;
    warnAboutTable(run, table, "unsupported_type", message, column.name);
    return { type: isReused ? "category" : "ignore" };
  }
  if (base === "enum" || base === "set" || base === "interval" || !canBeFaked) return { type: "category", nulls: [] };
  if (list) return {};
  if (base === "bytes") return { type: "text" };
  return base === "text" && size.length > 0 ? { maxLength: size[0] } : {};
}

function isUniqueIn(data: Table, names: readonly string[]): boolean {
  const columns = data.columns.filter(({ name }) => names.includes(name));
  const seen = new Set<string>();
  for (let row = 0; row < data.rowCount; row++) {
    if (columns.some(({ cells, codes }) => cells[codes[row]] === null)) continue;
    if (seen.size === seen.add(columns.map(({ codes }) => codes[row]).join()).size) return false;
  }
  return true;
}

/** The rule, if it can be computed on the table's rows. */
async function computable(
  rule: string | undefined,
  { columns }: { columns: readonly (Column | OutputColumn)[] },
): Promise<string | undefined> {
  if (rule === undefined) return undefined;
  try {
    const expression = await parseExpression(rule, "the check");
    const named = columns.filter((column) => expression.columns.some(({ name }) => name === column.name));
    const headings = named.map((column) => ({
      name: column.name,
      schema: "cells" in column ? inferColumn(column).schema : column.schema,
    }));
    await checkTypes(bind(expression, headings), headings);
    // Bytes and lists are text to a rule, which would measure and compare them wrongly.
    return named.some(({ origin }) => /BLOB|\]$/.test(origin?.sqlType ?? "")) ? undefined : rule;
  } catch (error) {
    if (error instanceof RelddpmError) return undefined;
    throw error;
  }
}

interface UniqueIndex {
  readonly name: string;
  readonly columns: string[];
  /** Whether the real rows are unique in its columns even without its expressions and its condition. */
  readonly isWhole: boolean;
  /** Otherwise its condition as a rule, if it has one that can be computed. */
  readonly where?: string;
}

export async function uniqueIndexes(table: SqlTable, data: Table, catalogue: Catalogue): Promise<UniqueIndex[]> {
  const columnsIn = (tokens: SqlToken[]): string[] =>
    flatten(tokens).flatMap((token) => (isIdentifier(token) && findNamed(table.columns, token.text)?.name) || []);
  const found: UniqueIndex[] = [];
  for (const { name, body } of indexesOnStoredColumns(table, catalogue)) {
    const { terms = [], rest = [] } = readIndex(body, catalogue.engine) ?? {};
    const columns = [...new Set(columnsIn(terms.flat()))];
    const isWhole = columns.length > 0 && isUniqueIn(data, columns);
    const start = rest.findIndex((token) => is(token, "WHERE"));
    const isPartial = !isWhole && columns.length > 0 && start >= 0;
    const rule = translate(print(rest.slice(start + 1)), { catalogue, to: "DuckDB", names: table.columns });
    found.push({ name, columns, isWhole, where: isPartial ? await computable(rule, data) : undefined });
  }
  const amongNulls = keysAmongNulls(table, data, catalogue).filter(({ columns }) => columns.length > 0);
  return [...found, ...amongNulls.map((key) => ({ ...key, isWhole: false }))];
}

/** To an engine a date is its midnight, and to a rule its whole day, unless the timestamp beside it is cast. */
function withMidnights(
  rule: string | undefined,
  columns: readonly SqlColumn[],
  catalogue: Catalogue,
): string | undefined {
  const kindAt = (token: SqlToken): string => {
    const column = isIdentifier(token) ? findNamed(columns, token.text) : undefined;
    return column ? kindOf(parseSqlType(column.type, catalogue)) : "";
  };
  const cast = (token: SqlToken): SqlToken[] =>
    kindAt(token).startsWith("timestamp")
      ? [token, { kind: "sign", text: "::" }, { kind: "word", text: "TIMESTAMP" }]
      : [{ ...token, items: token.items?.flatMap(cast) }];
  const tokens = (rule !== undefined && tokenize(rule, "DuckDB")) || [];
  const kinds = flatten(tokens).map(kindAt);
  const isMixed = kinds.includes("date") && kinds.some((kind) => kind.startsWith("timestamp"));
  return isMixed ? print(tokens.flatMap(cast)) : rule;
}

/**
 * A table's checks, and those of its columns' domains, in which VALUE stands for the column `value`. Each has its
 * `rule`, if it can be computed on the data.
 */
export function checksOf(
  { checks, columns }: SqlTable,
  catalogue: Catalogue,
  data: Parameters<typeof computable>[1],
): Promise<{ sql: string; value?: string; rule?: string }[]> {
  const ofDomain = ({ name, type }: SqlColumn) =>
    parseSqlType(type, catalogue).checks?.map((sql) => ({ sql, value: name }));
  const all: { sql: string; value?: string }[] = [...checks, ...columns.flatMap((column) => ofDomain(column) ?? [])];
  return Promise.all(
    all.map(async ({ sql, value }) => {
      const rule = await computable(
        withMidnights(translate(sql, { catalogue, to: "DuckDB", names: columns, value }), columns, catalogue),
        data,
      );
      return { sql, value, rule };
    }),
  );
}

/** `catalogue` holds the tables that were read, and `data` is the rows of one. */
export async function declareTable(table: SqlTable, data: Table, catalogue: Catalogue, run: Run): Promise<Declaration> {
  const unsupported = (what: string, fault: string, outcome = "generated rows may break it", column?: string): void => {
    const message = `${what} of ${describeTable(table)} ${fault} not supported, so ${outcome}`;
    warnAboutTable(run, table, "unsupported_constraint", message, column);
  };
  const primaryKey = referredKey(table, catalogue);
  const columns = new Map<string, Partial<ColumnSchema>>();
  const caseless = caselessKeyColumns(table, catalogue);
  for (const column of table.columns) {
    const declared = declareColumn(column, table, catalogue, run);
    if (caseless.has(column.name)) declared.ignoreCase = true;
    const cells =
      isDateType(parseSqlType(column.type, catalogue)) && data.columns.find(({ name }) => name === column.name);
    const zeros = cells ? zeroDatesIn(cells) : [];
    if (zeros.length > 0) declared.nulls = zeros;
    if (Object.keys(declared).length > 0) columns.set(column.name, declared);
  }

  // A partial index is enforced too if its condition can be computed, but is not declared.
  const isStored = (name: string): boolean => findNamed(table.columns, name)?.generated === undefined;
  const stored = table.unique.filter((key) => key.columns.every(isStored));
  const keys = [table.primaryKey ?? [], stored].flat().map((key) => key.columns);
  for (const { name, columns, isWhole, where } of await uniqueIndexes(table, data, catalogue)) {
    if (isWhole) keys.push(columns);
    else if (where === undefined) unsupported(`the unique index ${quote(name)}`, "covers only some rows, which is");
  }
  const unique = keys.filter(
    (names, i) => !areSame(names, primaryKey ?? []) && keys.findIndex((other) => areSame(names, other)) === i,
  );

  const foreignKeys: NonNullable<Declaration["foreignKeys"]> = [];
  for (const key of table.foreignKeys) {
    const followed = followedKey(key, catalogue);
    if (followed) {
      const isKnown = foreignKeys.some(
        (other) => other.references === key.parent && areSame(other.columns, followed.columns),
      );
      if (!isKnown) foreignKeys.push(followed);
    } else if (findNamed(catalogue.tables, key.parent)) {
      const fault = `refers to columns of table ${quote(key.parent)} that are not unique, which is`;
      unsupported(quoteAll(key.columns), fault, "it is generated like any other column");
    } else {
      // The parent is not read, so only the real values are known to exist in it.
      for (const name of key.columns) columns.set(name, UNREAD_KEY);
    }
  }

  for (const { kind, name, table: owner } of catalogue.others) {
    if (owner === nameOf(table) && kind.endsWith("constraint")) unsupported(`the ${kind} ${quote(name)}`, "is");
  }
  const rules = unsignedRules(table, data, catalogue);
  // Only one row may be null in all of such a key, and no generated row is.
  for (const key of keysAmongNulls(table, data, catalogue))
    if (key.columns.length === 0) rules.push(`NOT (${key.where})`);
  for (const { sql, value, rule } of await checksOf(table, catalogue, data)) {
    const outcome = "generated rows may break it; state it in other words with --rule";
    if (rule === undefined) unsupported(`the check ${quote(sql, 200)}`, "is", outcome, value);
    else rules.push(rule);
  }
  return {
    ...(primaryKey && { primaryKey }),
    ...(foreignKeys.length > 0 && { foreignKeys }),
    ...(unique.length > 0 && { unique }),
    ...(rules.length > 0 && { rules }),
    columns,
  };
}
