/** The definition of a table that is to be created, fitted to the rows that it gets. */
import type { Run } from "../../base/run.js";
import { quote } from "../../base/text.js";
import type { Declaration } from "../../schema/schema.js";
import type { TypeGauge } from "../files/type-gauge.js";
import type { Spool } from "../spool.js";
import { type Catalogue, type EngineName, emptyCatalogue, nameOf, type SqlTable } from "./catalogue.js";
import { isInteger, kindOf, type SqlType, understand } from "./types.js";

/** Parquet's types are DuckDB's. */
const MEASURED = emptyCatalogue("DuckDB");

const measuredType = (gauge: TypeGauge): string => gauge.candidates()[0] ?? "VARCHAR";

function holds(type: SqlType, gauge: TypeGauge): boolean {
  const measured = understand(measuredType(gauge), MEASURED);
  if (gauge.isEmpty) return true;
  if (type.base === "text") return gauge.longest <= (type.size[0] ?? gauge.longest);
  if (type.base === "boolean") return measured.base === "boolean" || (isInteger(measured) && gauge.longest === 1);
  if (type.base === "decimal" && type.size.length > 0) {
    return kindOf(measured) === "number" && gauge.wholeDigits <= Math.max(1, type.size[0] - (type.size[1] ?? 0));
  }
  if (type.base === "timestamp" && measured.base === "date") return true;
  return isInteger(type) ? isInteger(measured) : kindOf(type) === kindOf(measured);
}

/** SQLite does not enforce its types, and the other engines do. */
export function withTypesThatHold(
  table: SqlTable,
  spool: Spool,
  catalogue: Catalogue,
  to: EngineName,
  run: Run,
): SqlTable {
  if (catalogue.engine !== "SQLite" || to === "SQLite") return table;
  const columns = table.columns.map((column) => {
    const gauge = spool.gauges[spool.head.columnNames.indexOf(column.name)];
    if (!gauge || (column.type !== "" && holds(understand(column.type, catalogue), gauge))) return column;
    const type = measuredType(gauge);
    if (column.type !== "") {
      run.warn(
        `column ${quote(column.name)} of table ${quote(nameOf(table))} has values that do not fit ` +
          `${quote(column.type)}, and is written as ${type}`,
      );
    }
    return { ...column, type };
  });
  return { ...table, columns };
}

/** The type of a column that no catalogue describes. */
export function typeOfColumn({ head, gauges }: Spool, position: number): string {
  const own = head.columns[position].origin?.sqlType ?? "";
  const type = understand(own, MEASURED);
  const isKept = own !== "" && (kindOf(type) === "text" || (!isInteger(type) && holds(type, gauges[position])));
  return isKept ? own : measuredType(gauges[position]);
}

export function understandMeasured(type: string): SqlType {
  return understand(type, MEASURED);
}

/** A catalogue for tables that came from files: their types follow from their values, and their keys from a schema. */
export function catalogueOfRows(
  spools: ReadonlyMap<string, Spool>,
  declarations: ReadonlyMap<string, Declaration>,
): Catalogue {
  /** Both sides of a key must have one type. */
  const typeOf = (table: string, column: string, depth = 0): string => {
    const key = declarations.get(table)?.foreignKeys?.find(({ columns }) => columns.includes(column));
    const referred = key && declarations.get(key.references)?.primaryKey?.[key.columns.indexOf(column)];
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
      foreignKeys: foreignKeys.flatMap(({ columns, references }) => {
        const parentColumns = declarations.get(references)?.primaryKey;
        return parentColumns ? [{ columns, parent: references, parentColumns }] : [];
      }),
      indexes: [],
    };
  });
  return { ...MEASURED, tables };
}
