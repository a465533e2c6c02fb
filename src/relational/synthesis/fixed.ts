/** The tables whose rows are not generated: kept ones, and those that the user gives. */

import { indices } from "../../base/arrays.js";
import { invalidData } from "../../base/error.js";
import { nearestNames, quote, quoteAll } from "../../base/text.js";
import { describeColumns, indexKeys, indexRows, type KeyIndex, lookUp, ORPHAN } from "../../constraints/keys.js";
import { findParents } from "../../constraints/polymorphic.js";
import type { Term } from "../../expression/bind.js";
import { evaluateTerms } from "../../expression/evaluate.js";
import { fixedValuesOf } from "../../synthesizer/fixed-values.js";
import { cellAt, takeCells } from "../../table/column.js";
import type { Table } from "../../table/table.js";
import { Features } from "../features.js";
import { TableRows, type Tables } from "./rows.js";
import type { RelationSpec } from "./spec.js";

export function keptRows(spec: RelationSpec, index: number): TableRows {
  const rows = TableRows.blank(spec, index, spec.rowCount);
  for (const [position, cells] of spec.kept?.cells.entries() ?? []) rows.fill(position, (row) => cells[row]);
  for (const [position, value] of fixedValuesOf(spec.columns)) rows.fill(position, () => value);
  return rows;
}

/** Each row's parent by the cells that its key has already. */
export function resolveKey(tables: Tables, rows: TableRows, link: number): Int32Array {
  const { columns, parent, parentKey, type } = rows.spec.links[link];
  const keyColumns = columns.map((position) => rows.columns[position]);
  const index = parentKey ? indexRows(parentKey.map((at) => tables[parent].columns[at])) : indexOf(tables[parent]);
  const parentOf = findParents(index, keyColumns, type);
  const orphan = parentOf.indexOf(ORPHAN);
  if (orphan >= 0 && rows.given.size > 0) {
    const value = keyColumns.map((column) => quote(cellAt(column, orphan))).join(", ");
    throw invalidData(
      `in the given ${describeColumns(rows.spec.name, keyColumns)}, row ${orphan + 1} holds ${value}, which names no row ` +
        `of table ${quote(tables[parent].spec.name)}; give that table too, or leave the key out to have parents chosen`,
    );
  }
  return parentOf;
}

/** Links kept rows to their parents. Drops those that fail `where`, and those whose parent is gone from a cut table. */
export async function linkKept(
  tables: Tables,
  rows: TableRows,
  where: Term | undefined,
  isCut: (table: number) => boolean,
): Promise<void> {
  const { links } = rows.spec;
  if (where) {
    const [met] = await evaluateTerms([where], rows.table);
    rows.keep(indices(rows.count).filter((row) => met[row] === true));
  }
  for (let before = -1; before !== rows.count; ) {
    before = rows.count;
    rows.parents = [];
    for (let link = 0; tables[links[link]?.parent]; link++) rows.parents[link] = resolveKey(tables, rows, link);
    const cut = rows.parents.filter((_, link) => isCut(links[link].parent));
    rows.keep(indices(rows.count).filter((row) => cut.every((parentOf) => parentOf[row] !== ORPHAN)));
  }
}

/** The rows that the user gives for a table. Columns that they leave out are still to be filled. */
export function givenRows(spec: RelationSpec, index: number, given: Table): TableRows {
  const names = spec.columns.slice(0, spec.shown).map(({ name }) => name);
  const rows = TableRows.blank(spec, index, given.rowCount);
  const positions = given.columns.map((column) => {
    const position = names.indexOf(column.name);
    if (position < 0) {
      throw invalidData(
        `the given table ${quote(spec.name)} has the unknown column ${quote(column.name)}; ${nearestNames(column.name, names)}`,
      );
    }
    rows.setCells(position, column);
    return position;
  });
  rows.given = new Set(positions);
  for (const key of spec.links.flatMap(({ type, columns }) => (type ? [columns.slice(-2)] : []))) {
    if (rows.given.has(key[0]) === rows.given.has(key[1])) continue;
    throw invalidData(
      `the given table ${quote(spec.name)} has only one of the columns ${quoteAll(key.map((at) => names[at]))}, ` +
        "which name a parent together; give both, or neither to have parents chosen",
    );
  }
  const isModelled = !spec.kept && spec.rowCount > 0;
  const missing = names.filter((_, position) => !isModelled && !rows.given.has(position));
  if (missing.length > 0 && given.rowCount > 0) {
    throw invalidData(
      `the given table ${quote(spec.name)} lacks ${quoteAll(missing)}, and there is no model of it to fill them in; give all its columns`,
    );
  }
  if (spec.primaryKey.every((position) => rows.given.has(position))) indexKeys(spec.name, rows.table, spec.primaryKey);
  return rows;
}

/** Rows given for a kept table take their hidden columns from the kept row with their key, or else from the most similar. */
export function imitateKept(rows: TableRows): void {
  const { spec } = rows;
  const kept = keptRows(spec, rows.index);
  const shown = spec.traits.filter(({ column }) => column < spec.shown);
  const [own, theirs] = [rows, kept].map(({ table }) => new Features(shown, table).vectors);
  const nearest = (row: number): number => {
    const vector = own.at(row);
    const distances = Array.from(indices(kept.count), (other) =>
      theirs.at(other).reduce((total, value, i) => total + (value - vector[i]) ** 2, 0),
    );
    return distances.reduce((best, distance, other) => (distance < distances[best] ? other : best), 0);
  };
  const keys = spec.primaryKey.map((position) => rows.columns[position]);
  const sources = (keys.length > 0 ? lookUp(indexOf(kept), keys) : new Int32Array(rows.count)).map((same, row) =>
    same >= 0 ? same : nearest(row),
  );
  for (let position = spec.shown; position < spec.columns.length; position++) {
    rows.setCells(position, takeCells(kept.columns[position], sources));
  }
}

const indexOf = ({ spec, table }: TableRows): KeyIndex => indexKeys(spec.name, table, spec.primaryKey);
