/** Infers the column types of a new table from the rows that it gets. */
import type { Run } from "../../base/run.js";
import { quote } from "../../base/text.js";
import type { Declaration } from "../../schema/schema.js";
import { DOUBLE_DIGITS, type TypeStatistics } from "../files/type-statistics.js";
import type { Spool } from "../spool.js";
import { type Catalogue, describeTable, emptyCatalogue, type SqlTable, warnAboutTable } from "./catalogue.js";
import type { TargetEngine } from "./engine.js";
import { isInteger, kindOf, parseSqlType, type SqlType } from "./types.js";
import { isDateType } from "./zero-dates.js";

/** Inferred types have DuckDB's names, as those of Parquet files do. */
export const INFERRED = emptyCatalogue("DuckDB");

/** A signed integer of 64 bits holds every number of this many digits. */
const SAFE_DIGITS = 18;

function inferredType(values: TypeStatistics): string {
  const fits = (type: string): boolean => !type.endsWith("BIGINT") || values.wholeDigits <= SAFE_DIGITS + 1;
  return values.candidates().find(fits) ?? "VARCHAR";
}

function holds(type: SqlType, values: TypeStatistics): boolean {
  const inferred = parseSqlType(inferredType(values), INFERRED);
  if (values.isEmpty) return true;
  if (type.base === "text") return values.longest <= (type.size[0] ?? values.longest);
  if (type.base === "boolean") return inferred.base === "boolean" || (isInteger(inferred) && values.longest === 1);
  if (type.base === "decimal" && type.size.length > 0) {
    return kindOf(inferred) === "number" && values.wholeDigits <= Math.max(1, type.size[0] - (type.size[1] ?? 0));
  }
  if (type.base === "timestamp" && inferred.base === "date") return true;
  return isInteger(type) ? isInteger(inferred) : kindOf(type) === kindOf(inferred);
}

/** SQLite holds a decimal as a 64-bit integer or a double, and DuckDB one of more than 38 digits as a double. */
function mayRound(type: SqlType, values: TypeStatistics, engine: TargetEngine): boolean {
  const isSqlite = engine.name === "SQLite";
  if (type.base !== "decimal" || type.list || values.isEmpty) return false;
  if (!isSqlite && engine.typeName(type) !== "DOUBLE") return false;
  const [best] = values.candidates();
  return best === "BIGINT" ? values.wholeDigits > (isSqlite ? SAFE_DIGITS : DOUBLE_DIGITS) : best !== "DOUBLE";
}

/**
 * Widens the types that a table's values would not fit in another engine: any of SQLite, which enforces none, and
 * MySQL's unsigned integers and times, which may be durations. Warns of decimals that may be rounded.
 */
export function withTypesThatHold(
  table: SqlTable,
  spool: Spool,
  catalogue: Catalogue,
  engine: TargetEngine,
  run: Run,
): SqlTable {
  const columns = table.columns.map((column) => {
    const values = spool.statistics[spool.head.columnNames.indexOf(column.name)];
    const declared = parseSqlType(column.type, catalogue);
    // A zero date becomes a null.
    if (
      catalogue.engine === "MySQL" &&
      !engine.hasZeroDates &&
      isDateType(declared) &&
      values &&
      !holds(declared, values)
    )
      return { ...column, notNull: false };
    const isBeyondSigned = declared.unsigned && isInteger(declared) && values?.wholeDigits > SAFE_DIGITS;
    const isLoose = catalogue.engine === "SQLite" && values && (column.type === "" || !holds(declared, values));
    const isTime = catalogue.engine === "MySQL" && engine.name !== "SQLite" && declared.base === "time";
    const isDuration = isTime && values && !holds(declared, values);
    if (values && catalogue.engine !== "SQLite" && mayRound(declared, values, engine)) {
      const message = `${describeTable(table, column.name)} has values with more digits than ${engine.name} keeps, which may be rounded; PostgreSQL and MySQL keep them`;
      warnAboutTable(run, table, "values_rounded", message, column.name);
    }
    if (!isLoose && !isBeyondSigned && !isDuration) return column;
    const duration = engine.name === "PostgreSQL" ? "INTERVAL" : "TEXT";
    // SQLite would round a number beyond its integers.
    const number = engine.name === "SQLite" ? "TEXT" : "DECIMAL(20,0)";
    const type = isLoose ? inferredType(values) : isDuration ? duration : number;
    const message = `${describeTable(table, column.name)} has values that do not fit ${quote(column.type)}, and is written as ${type}`;
    if (column.type !== "") warnAboutTable(run, table, "column_type_changed", message, column.name);
    return { ...column, type };
  });
  return { ...table, columns };
}

/** The type of a column that no catalogue describes. */
export function typeOfColumn({ head, statistics }: Spool, position: number): string {
  const own = head.columns[position].origin?.sqlType ?? "";
  const type = parseSqlType(own, INFERRED);
  const isKept = own !== "" && (kindOf(type) === "text" || (!isInteger(type) && holds(type, statistics[position])));
  return isKept ? own : inferredType(statistics[position]);
}

/** A catalogue for tables that came from files: their types follow from their values, and their keys from a schema. */
export function catalogueOfRows(
  spools: ReadonlyMap<string, Spool>,
  declarations: ReadonlyMap<string, Declaration>,
): Catalogue {
  /** Both sides of a key must have one type. */
  const typeOf = (table: string, column: string, depth = 0): string => {
    const key = declarations
      .get(table)
      ?.foreignKeys?.find(({ columns, type }) => type === undefined && columns.includes(column));
    const referred =
      key && (key.parentColumns ?? declarations.get(key.references)?.primaryKey)?.[key.columns.indexOf(column)];
    if (key && referred !== undefined && spools.has(key.references) && depth < spools.size) {
      return typeOf(key.references, referred, depth + 1);
    }
    const spool = spools.get(table);
    const position = spool?.head.columnNames.indexOf(column) ?? -1;
    return spool && position >= 0 ? typeOfColumn(spool, position) : "VARCHAR";
  };
  const tables = [...spools].map(([name, { head }]): SqlTable => {
    const { primaryKey, foreignKeys = [], unique = [] } = declarations.get(name) ?? {};
    return {
      name,
      columns: head.columnNames.map((column) => ({ name: column, type: typeOf(name, column) })),
      primaryKey: primaryKey && { columns: primaryKey },
      unique: unique.map((columns) => ({ columns })),
      checks: [],
      foreignKeys: foreignKeys.flatMap(({ columns, references, parentColumns: named, type }) => {
        const parentColumns = named ?? declarations.get(references)?.primaryKey;
        // SQL has no polymorphic keys.
        return parentColumns && type === undefined ? [{ columns, parent: references, parentColumns }] : [];
      }),
      indexes: [],
    };
  });
  return { ...INFERRED, tables };
}
