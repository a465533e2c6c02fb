/** Gives the synthetic, holdout and incomplete tables the columns and types of the real one. */

import { invalidData } from "../base/error.js";
import { quote, quoteAll } from "../base/text.js";
import type { Relation } from "../relational/relation.js";
import { type Column, tally } from "../table/column.js";
import { inferNulls } from "../table/inference/infer.js";
import { Table } from "../table/table.js";
import { type TypedTable, withSchemas } from "../table/typed.js";
import { mapSides } from "./sides.js";
import type { Versions } from "./subject.js";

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
  const faults = [
    missing.length > 0 && `it lacks ${quoteAll(missing, 20)}`,
    extra.length > 0 && `it alone has ${quoteAll(extra, 20)}`,
  ].filter(Boolean);
  if (faults.length === 0) return new Table(columns as Column[], other.dialect, other.rowCount);
  const remedy = "give both the same columns";
  throw invalidData(`${description} has other columns than the real one: ${faults.join(", and ")}; ${remedy}`);
}

/** Matches each real table with the one of its name in another database, which errors call by its `role`. */
export function matchDatabase(real: readonly Relation[], other: ReadonlyMap<string, Table>, role: string): Table[] {
  const missing = real.map(({ name }) => name).filter((name) => !other.has(name));
  const lacked = `${missing.length === 1 ? "table" : "tables"} ${quoteAll(missing)}`;
  if (missing.length > 0) throw invalidData(`the ${role} database lacks the ${lacked}; give both the same tables`);
  return real.map(({ name, real }) => matchTable(real, other.get(name) as Table, `the ${role} table ${quote(name)}`));
}

/** Gives matched tables the real one's types, and the spellings of null that any of them uses. */
export function typeAlike(real: TypedTable, synthetic: Table, holdout?: Table, incomplete?: Table): Versions {
  const others = [synthetic, holdout, incomplete].filter((table) => table !== undefined);
  const schemas = real.columns.map(({ schema, cells }, position) => {
    const known = new Set(cells);
    const unseen = others.flatMap(({ columns }) => inferNulls(columns[position].cells, schema.type));
    return { ...schema, nulls: [...new Set([...schema.nulls, ...unseen.filter((cell) => !known.has(cell))])] };
  });
  const typed = (table: Table): TypedTable => withSchemas(table, schemas);
  return { ...mapSides({ real, synthetic, holdout }, typed), incomplete: incomplete && typed(incomplete) };
}
