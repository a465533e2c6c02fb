/** A table under evaluation: its versions, and how each column is compared. */

import type { Field, Frame } from "../ml/frame.js";
import type { FoundFact } from "../relational/facts/found.js";
import type { Relation } from "../relational/relation.js";
import { mapCells } from "../table/column.js";
import {
  type Entities,
  gatherRows,
  groupByEntity,
  type History,
  type Sequences,
  sortByTime,
} from "../table/histories/rows.js";
import { isQuantity } from "../table/quantity.js";
import { isFaked, type TypedColumn, type TypedTable } from "../table/typed.js";
import { keptText, mapSides, numberReader, readFields, type Sides } from "./sides.js";

/** The versions of one table, with the same columns and types. */
export interface Versions extends Sides<TypedTable> {
  /** The input that `complete` turned into `synthetic`. */
  readonly incomplete?: TypedTable;
}

export interface SubjectColumn {
  readonly versions: Sides<TypedColumn>;
  /** Absent if the column is not compared. */
  readonly fields?: Sides<Field>;
}

/** The histories of one version of a table. */
export interface SideHistories {
  readonly entities: Entities;
  readonly sequences: Sequences;
  /** Each row's time. Absent for groups in no order. */
  readonly times?: Float64Array;
}

export interface EvaluationSubject {
  /** The real table's keys. */
  readonly relation: Relation;
  readonly tables: Versions;
  readonly columns: readonly SubjectColumn[];
  /** The columns that are compared. */
  readonly frames: Sides<Frame>;
  readonly histories?: History & { readonly sides: Sides<SideHistories> };
}

function readHistories(table: TypedTable, { entity, order }: History): SideHistories {
  const entities = groupByEntity(table, entity);
  const times =
    order === undefined ? undefined : mapCells(table.columns[order], numberReader(table.columns[order].schema));
  return { entities, times, sequences: gatherRows(entities, times && sortByTime(times)) };
}

/** Groups the columns that are compared into one frame for each side. */
export function toFrames(tables: Versions, columns: readonly Pick<SubjectColumn, "fields">[]): Sides<Frame> {
  return mapSides(tables, ({ rowCount }, side) => ({
    fields: columns.flatMap(({ fields }) => fields?.[side] ?? []),
    rows: rowCount,
  }));
}

/** Whether a column always equals an ancestor's column of fake values, and so is fake too, whatever its type. */
function copiesFakeColumn(relation: Relation, position: number, facts: readonly FoundFact[]): boolean {
  return facts.some((fact) => {
    if (fact.kind !== "copy" || fact.relation !== relation || fact.column !== position) return false;
    const { path, column } = fact.source;
    const { parent } = path[path.length - 1];
    return isFaked(parent.real.columns[column].schema) || copiesFakeColumn(parent, column, facts);
  });
}

export function toSubject(
  relation: Relation,
  tables: Versions,
  facts: readonly FoundFact[] = [],
  history?: History,
): EvaluationSubject {
  const columns = tables.real.columns.map((column, position) => {
    const { type } = column.schema;
    const versions = mapSides(tables, (table) => table.columns[position]);
    const isNew = type === "id" || (type === "text" && keptText(column).size === 0);
    const isSkipped =
      isNew || type === "ignore" || relation.isKey(position) || copiesFakeColumn(relation, position, facts);
    return { versions, fields: isSkipped ? undefined : readFields(versions, isQuantity(type) ? "number" : "category") };
  });
  const histories = history && { ...history, sides: mapSides(tables, (table) => readHistories(table, history)) };
  return { relation, tables, columns, frames: toFrames(tables, columns), histories };
}
