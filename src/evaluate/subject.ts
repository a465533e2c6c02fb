/** A table under evaluation: its versions, and how each column is compared. */
import type { FoundFact } from "../relational/facts/find.js";
import type { Relation } from "../relational/relation.js";
import { isQuantity } from "../table/quantity.js";
import { isMadeUp, type TypedTable } from "../table/typed.js";
import type { ColumnEvaluation } from "./evaluation.js";
import { type Field, type Frame, keptText, mapSides, readFields, type Sides } from "./frame.js";

/** The versions of one table, with the same columns and types. */
export interface Versions extends Sides<TypedTable> {
  /** What was completed into `synthetic`. */
  readonly incomplete?: TypedTable;
}

export interface Subject {
  /** The real table's keys. */
  readonly relation: Relation;
  readonly tables: Versions;
  /** For each column. */
  readonly kinds: readonly ColumnEvaluation["comparedAs"][];
  /** The columns that are not skipped. */
  readonly frames: Sides<Frame>;
  /** The position of each field's column. */
  readonly positions: readonly number[];
}

/** Whether a column is made up with the column of a parent that it always equals, though it would pass for a category. */
function copiesMadeUp(relation: Relation, position: number, facts: readonly FoundFact[]): boolean {
  return facts.some((fact) => {
    if (fact.kind !== "copy" || fact.relation !== relation || fact.column !== position) return false;
    const { path, column } = fact.source;
    const { parent } = path[path.length - 1];
    return isMadeUp(parent.real.columns[column].schema) || copiesMadeUp(parent, column, facts);
  });
}

export function toSubject(relation: Relation, tables: Versions, facts: readonly FoundFact[] = []): Subject {
  const kinds = tables.real.columns.map((column, position) => {
    const { type } = column.schema;
    const isNew = type === "id" || (type === "text" && keptText(column).size === 0);
    if (isNew || type === "ignore" || relation.isKey(position) || copiesMadeUp(relation, position, facts))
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
  const frames = mapSides(tables, ({ rowCount }, side) => ({
    fields: fields.map((sides) => sides[side] as Field),
    rows: rowCount,
  }));
  return { relation, tables, kinds, frames, positions };
}
