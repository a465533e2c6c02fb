/** Gives the synthetic, holdout and incomplete tables the columns and types of the real one. */
import { invalidData } from "../base/error.js";
import { quote, quoteAll } from "../base/text.js";
import { tally } from "../table/column.js";
import { inferNulls } from "../table/inference/infer.js";
import { Table } from "../table/table.js";
import { type TypedTable, withSchemas } from "../table/typed.js";

/** Puts a table in the real one's column order. One extra column of up to two values (a `--mark`) is dropped. */
export function matchTable(real: Table, other: Table, description: string): Table {
  const unmatched = [...other.columns];
  const columns = real.columns.map(({ name }) => {
    const position = unmatched.findIndex((column) => column.name === name);
    return position < 0 ? undefined : unmatched.splice(position, 1)[0];
  });
  const missing = real.columnNames.filter((_, position) => !columns[position]);
  const isMarker = missing.length === 0 && unmatched.length === 1 && tally(unmatched[0]).size <= 2;
  const extra = isMarker ? [] : unmatched.map(({ name }) => name);
  if (missing.length + extra.length > 0) {
    const faults = [
      ...(missing.length > 0 ? [`it lacks ${quoteAll(missing, 20)}`] : []),
      ...(extra.length > 0 ? [`it alone has ${quoteAll(extra, 20)}`] : []),
    ];
    throw invalidData(
      `${description} has other columns than the real one: ${faults.join(", and ")}; give both the same columns`,
    );
  }
  return new Table(
    columns.filter((column) => column !== undefined),
    other.dialect,
    other.rowCount,
  );
}

/**
 * Matches each real table with the one of its name in another database, which errors call by its `role` ("synthetic").
 */
export function matchDatabase(
  real: ReadonlyMap<string, Table>,
  other: ReadonlyMap<string, Table>,
  role: string,
): Table[] {
  const missing = [...real.keys()].filter((name) => !other.has(name));
  if (missing.length > 0) {
    throw invalidData(
      `the ${role} database lacks the ${missing.length === 1 ? "table" : "tables"} ${quoteAll(missing)}; ` +
        "give both the same tables",
    );
  }
  return [...real].map(([name, table]) =>
    matchTable(table, other.get(name) as Table, `the ${role} table ${quote(name)}`),
  );
}

/** Returns a function that gives matched tables the real one's types, and the spellings of null that any of them uses. */
export function typedLike(real: TypedTable, others: readonly Table[]): (table: Table) => TypedTable {
  const schemas = real.columns.map(({ schema, cells }, position) => {
    const known = new Set(cells);
    const unseen = others.flatMap(({ columns }) => inferNulls(columns[position].cells, schema.type));
    return { ...schema, nulls: [...new Set([...schema.nulls, ...unseen.filter((cell) => !known.has(cell))])] };
  });
  return (table) => withSchemas(table, schemas);
}
