/** Converts a catalogue's keys, checks and types to a schema's declarations. */

import { RelddpmError } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { quote, quoteAll } from "../../base/text.js";
import { bind } from "../../expression/bind.js";
import { checkTypes } from "../../expression/evaluate.js";
import { parseExpression } from "../../expression/expression.js";
import type { Declaration } from "../../schema/schema.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { inferColumn } from "../../table/inference/infer.js";
import type { Table } from "../../table/table.js";
import { type Catalogue, findNamed, nameOf, type SqlColumn, type SqlForeignKey, type SqlTable } from "./catalogue.js";
import { placeholderValue } from "./placeholders.js";
import { flatten, is, isIdentifier, print, type SqlToken } from "./tokens.js";
import { readIndex, translate } from "./translate.js";
import { kindOf, parseSqlType } from "./types.js";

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

/** A foreign key's columns in the order of its parent's key. Undefined for one that generated rows do not follow. */
export function followedColumns(key: SqlForeignKey, catalogue: Catalogue): string[] | undefined {
  const parent = catalogue.tables.find((table) => nameOf(table) === key.parent);
  const referred = parent && referredKey(parent, catalogue);
  if (!referred || !areSame(referred, key.parentColumns)) return undefined;
  return referred.map((name) => key.columns[key.parentColumns.indexOf(name)]);
}

/** Most types are left to inference, which also looks for personal data and for numbers that are codes. */
function declareColumn(column: SqlColumn, table: SqlTable, catalogue: Catalogue, run: Run): Partial<ColumnSchema> {
  const { base, list, size } = parseSqlType(column.type, catalogue);
  const canBeFaked = !list || ["text", "uuid", "json", "address"].includes(base) || kindOf({ base, size }) === "number";
  if (base === "other") {
    const subject = `column ${quote(column.name)} of table ${quote(nameOf(table))}`;
    const placeholder = placeholderValue(column, table, catalogue);
    const isReused = column.notNull && placeholder === undefined;
    const emptied = placeholder === undefined ? "leave it empty" : `hold ${quote(placeholder)} in a SQL target`;
    const treatment = isReused
      ? 'reuse its real values; declare it as "text" in a schema to make them up'
      : `${emptied}; declare it as "category" in a schema to reuse its real values`;
    run.warn({
      code: "unsupported_type",
      message: `${subject} has the type ${quote(column.type)}, which is not supported, so generated rows ${treatment}`,
      table: nameOf(table),
      column: column.name,
    });
    return { type: isReused ? "category" : "ignore" };
  }
  if (base === "enum" || base === "interval" || !canBeFaked) return { type: "category", nulls: [] };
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

async function isComputable(rule: string, { columns }: Table): Promise<boolean> {
  try {
    const expression = await parseExpression(rule, "the check");
    const named = columns.filter((column) => expression.columns.some(({ name }) => name === column.name));
    const headings = named.map((column) => ({ name: column.name, schema: inferColumn(column).schema }));
    await checkTypes(bind(expression, headings), headings);
    // Bytes and lists are text to a rule, which would measure and compare them wrongly.
    return named.every(({ origin }) => !/BLOB|\]$/.test(origin?.sqlType ?? ""));
  } catch (error) {
    if (error instanceof RelddpmError) return false;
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
  for (const { name, body } of table.indexes.filter(({ unique }) => unique)) {
    const { terms = [], rest = [] } = readIndex(body, catalogue.engine) ?? {};
    const columns = [...new Set(columnsIn(terms.flat()))];
    const isWhole = columns.length > 0 && isUniqueIn(data, columns);
    const start = rest.findIndex((token) => is(token, "WHERE"));
    const isPartial = !isWhole && columns.length > 0 && start >= 0;
    const rule =
      isPartial && translate(print(rest.slice(start + 1)), { catalogue, to: "DuckDB", names: table.columns });
    found.push({ name, columns, isWhole, where: rule && (await isComputable(rule, data)) ? rule : undefined });
  }
  return found;
}

/** The unique column sets. A partial index is enforced too if its condition can be computed, but is not declared. */
async function uniqueColumns(table: SqlTable, data: Table, catalogue: Catalogue, run: Run): Promise<string[][]> {
  const indexes = await uniqueIndexes(table, data, catalogue);
  for (const { name, isWhole, where } of indexes) {
    if (isWhole || where !== undefined) continue;
    run.warn({
      code: "unsupported_constraint",
      message:
        `the unique index ${quote(name)} of table ${quote(nameOf(table))} covers only some rows, which is not ` +
        "supported, so generated rows may break it",
      table: nameOf(table),
    });
  }
  const keys = [...(table.primaryKey ? [table.primaryKey] : []), ...table.unique];
  return [...keys, ...indexes.filter(({ isWhole }) => isWhole)].map(({ columns }) => columns);
}

async function declareRules(table: SqlTable, data: Table, catalogue: Catalogue, run: Run): Promise<string[]> {
  const checks = [
    ...table.checks.map(({ sql }) => ({ sql, value: undefined })),
    ...table.columns.flatMap(({ name, type }) =>
      (parseSqlType(type, catalogue).checks ?? []).map((sql) => ({ sql, value: name })),
    ),
  ];
  const rules: string[] = [];
  for (const { sql, value } of checks) {
    const rule = translate(sql, { catalogue, to: "DuckDB", names: table.columns, value });
    if (rule !== undefined && (await isComputable(rule, data))) rules.push(rule);
    else {
      run.warn({
        code: "unsupported_constraint",
        message:
          `the check ${quote(sql, 200)} of table ${quote(nameOf(table))} is not supported, so generated rows may ` +
          "break it; state it in other words with --rule",
        table: nameOf(table),
        column: value,
      });
    }
  }
  return rules;
}

/** `catalogue` holds the tables that were read, and `data` is the rows of one. */
export async function declareTable(table: SqlTable, data: Table, catalogue: Catalogue, run: Run): Promise<Declaration> {
  const owner = `table ${quote(nameOf(table))}`;
  const primaryKey = referredKey(table, catalogue);
  const columns = new Map<string, Partial<ColumnSchema>>();
  for (const column of table.columns) {
    const declared = declareColumn(column, table, catalogue, run);
    if (Object.keys(declared).length > 0) columns.set(column.name, declared);
  }
  const unique = (await uniqueColumns(table, data, catalogue, run)).filter(
    (names, i, all) => !areSame(names, primaryKey ?? []) && all.findIndex((other) => areSame(names, other)) === i,
  );
  const foreignKeys: NonNullable<Declaration["foreignKeys"]> = [];
  for (const key of table.foreignKeys) {
    const followed = followedColumns(key, catalogue);
    if (followed) {
      const isRepeated = foreignKeys.some(
        (other) => other.references === key.parent && areSame(other.columns, followed),
      );
      if (!isRepeated) foreignKeys.push({ columns: followed, references: key.parent });
    } else if (findNamed(catalogue.tables, key.parent)) {
      run.warn({
        code: "unsupported_constraint",
        message:
          `${quoteAll(key.columns)} of ${owner} refers to a second key of table ${quote(key.parent)}, which is not ` +
          "supported, so it is generated like any other column",
        table: nameOf(table),
      });
    } else {
      // The parent is not read, so only the real values are known to exist in it.
      for (const name of key.columns) columns.set(name, { type: "category" });
    }
  }
  for (const { kind, name, table: of } of catalogue.others) {
    if (of !== nameOf(table) || !kind.endsWith("constraint")) continue;
    run.warn({
      code: "unsupported_constraint",
      message: `the ${kind} ${quote(name)} of ${owner} is not supported, so generated rows may break it`,
      table: nameOf(table),
    });
  }
  const rules = await declareRules(table, data, catalogue, run);
  return {
    ...(primaryKey && { primaryKey }),
    ...(foreignKeys.length > 0 && { foreignKeys }),
    ...(unique.length > 0 && { unique }),
    ...(rules.length > 0 && { rules }),
    columns,
  };
}
