/** A table under evaluation: its versions, and how each column is compared. */

import type { Field, Frame } from "../ml/frame.js";
import type { FoundFact } from "../relational/facts/find.js";
import type { Relation } from "../relational/relation.js";
import { isQuantity } from "../table/quantity.js";
import { isFaked, type TypedTable } from "../table/typed.js";
import type { ColumnEvaluation } from "./evaluation.js";
import { keptText, mapSides, readFields, type Sides, toFrames } from "./sides.js";

/** The versions of one table, with the same columns and types. */
export interface Versions extends Sides<TypedTable> {
  /** The input that `complete` turned into `synthetic`. */
  readonly incomplete?: TypedTable;
}

export interface EvaluationSubject {
  /** The real table's keys. */
  readonly relation: Relation;
  readonly tables: Versions;
  /** How each column is compared. */
  readonly kinds: readonly ColumnEvaluation["comparedAs"][];
  /** The columns that are not skipped. */
  readonly frames: Sides<Frame>;
  /** The position of each field's column. */
  readonly positions: readonly number[];
}

/**
 * Whether a column always equals an ancestor's column of fake values, and so is fake too, though typed as a category.
 */
function copiesFakeColumn(relation: Relation, position: number, facts: readonly FoundFact[]): boolean {
  return facts.some((fact) => {
    if (fact.kind !== "copy" || fact.relation !== relation || fact.column !== position) return false;
    const { path, column } = fact.source;
    const { parent } = path[path.length - 1];
    return isFaked(parent.real.columns[column].schema) || copiesFakeColumn(parent, column, facts);
  });
}

export function toSubject(relation: Relation, tables: Versions, facts: readonly FoundFact[] = []): EvaluationSubject {
  const kinds = tables.real.columns.map((column, position) => {
    const { type } = column.schema;
    const isNew = type === "id" || (type === "text" && keptText(column).size === 0);
    if (isNew || type === "ignore" || relation.isKey(position) || copiesFakeColumn(relation, position, facts))
      return "skipped";
    return isQuantity(type) ? "number" : "category";
  });
  const positions = [...kinds.keys()].filter((position) => kinds[position] !== "skipped");
  const fields = positions.map((position) =>
    readFields(
      mapSides(tables, ({ columns }) => columns[position]),
      kinds[position] as Field["kind"],
    ),
  );
  return { relation, tables, kinds, frames: toFrames(tables, fields), positions };
}
