/** Foreign keys as a schema writes them, and as they are held: with a polymorphic one as a key for each of its types. */
import { pushTo } from "../base/arrays.js";

export interface ForeignKeySchema {
  columns: string | string[];
  /** For a polymorphic key: the column that says, row by row, which table `columns` refer to. */
  typeColumn?: string;
  /** A table, which stands for its primary key. With `typeColumn`, the table for each value of that column. */
  references: string | Record<string, string>;
  /** The unique columns of that table that the key refers to, if they are not its primary key. */
  parentColumns?: string | string[];
  /** How many rows each parent should have: a number, or a column of the parent. */
  expectedCount?: number | string;
}

export interface DeclaredKey {
  /** With a `type`, the last is the type column. */
  columns: string[];
  references: string;
  /** Absent if it refers to the primary key. */
  parentColumns?: string[];
  /** For a polymorphic key: the type column's value in the rows that refer to this table. */
  type?: string;
  expectedCount?: number | string;
  /** Whether it was found from names and values. */
  inferred?: boolean;
}

/** The inverse of `foreignKeysShape`. */
export function writeForeignKeys(keys: readonly DeclaredKey[]): (ForeignKeySchema & { columns: string[] })[] {
  const groups = new Map<unknown, DeclaredKey[]>();
  for (const key of keys) {
    const group = key.type === undefined ? key : JSON.stringify([key.columns, key.expectedCount]);
    pushTo(groups, group, key);
  }
  return [...groups.values()].map((group) => {
    const [{ columns, references, parentColumns, type, expectedCount }] = group;
    const count = expectedCount === undefined ? {} : { expectedCount };
    if (type === undefined) return { columns, references, ...(parentColumns && { parentColumns }), ...count };
    const tables = Object.fromEntries(group.map((key) => [key.type, key.references]));
    return { columns: columns.slice(0, -1), typeColumn: columns.at(-1), references: tables, ...count };
  });
}

/** A key as `--expect` and messages name it: `order.customer_id`, or `comment.owner_id:Post` for one type. */
export function keyName(table: string, { columns, type }: Pick<DeclaredKey, "columns" | "type">): string {
  return type === undefined ? `${table}.${columns.join(",")}` : `${table}.${columns.slice(0, -1).join(",")}:${type}`;
}
