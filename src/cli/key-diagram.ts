/** The keys of a database as a tree in text, with each table under its parents. */

import type { ForeignKeyInspection, TableInspection } from "../api/inspection.js";
import { counted } from "../base/text.js";
import { alignColumns, present } from "./columns.js";

/** Deeper tables are drawn at this depth, so that their names stay in view. */
const DEEPEST = 6;

const keyText = (columns: readonly string[] = [], inferred?: boolean): string =>
  columns.join(", ") + (inferred ? " *" : "");

/** Takes tables with parents first. One with several parents stands under each, and its children under the first. */
export function keyDiagram(tables: readonly TableInspection[]): string[] {
  const lines = [["table", "primary key", "foreign key", ""]];
  const drawn = new Set<TableInspection>();
  const draw = (table: TableInspection, branch: string, indent: string, key?: ForeignKeyInspection): void => {
    const isNew = !drawn.has(table);
    drawn.add(table);
    const notes = present(
      !!key?.oneToOne && "one to one",
      !!key?.orphans && counted(key.orphans, "orphan"),
      !!key?.missing && counted(key.missing, "null"),
      isNew && table.kept && "kept as it is",
    );
    const primaryKey = isNew ? keyText(table.primaryKey, table.isPrimaryKeyInferred) : "(above)";
    lines.push([branch + table.name, primaryKey, keyText(key?.columns, key?.inferred), notes.join(", ")]);
    const below = (isNew ? tables : []).flatMap((child) =>
      (child.foreignKeys ?? []).filter(({ references }) => references === table.name).map((key) => ({ child, key })),
    );
    for (const [i, { child, key }] of below.entries()) {
      const isLast = i === below.length - 1;
      const deeper = indent.length < 4 * DEEPEST ? indent + (isLast ? "    " : "│   ") : indent;
      draw(child, `${indent}${isLast ? "└" : "├"}─${key.oneToOne ? "─" : "<"} `, deeper, key);
    }
  };
  for (const table of tables) if (!drawn.has(table)) draw(table, "", "");
  const isAnyInferred = tables.some(
    ({ isPrimaryKeyInferred, foreignKeys = [] }) => isPrimaryKeyInferred || foreignKeys.some((key) => key.inferred),
  );
  const legend = isAnyInferred ? ["  * inferred from names and values; -o writes a schema in which to correct it"] : [];
  return ["Keys:", ...alignColumns(lines), ...legend];
}
