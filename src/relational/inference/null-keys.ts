/** The spellings of null in foreign keys. */
import { idsOf } from "../../constraints/polymorphic.js";
import type { Declaration } from "../../schema/schema.js";
import { inferNulls } from "../../table/inference/infer.js";
import type { Table } from "../../table/table.js";

/**
 * Declares words such as "null" and "none" as the nulls of a foreign key, unless a parent has such a key. A column
 * without numbers would otherwise take them for categories, and so for orphans.
 */
export function withNullKeys(
  tables: ReadonlyMap<string, Table>,
  declarations: ReadonlyMap<string, Declaration>,
): Map<string, Declaration> {
  const cellsOf = (table: string, column: string | undefined) =>
    tables.get(table)?.columns.find(({ name }) => name === column)?.cells ?? [];
  const declare = (table: string, declaration: Declaration): Declaration => {
    const columns = new Map(declaration.columns);
    for (const key of declaration.foreignKeys ?? []) {
      const { references } = key;
      for (const [i, name] of idsOf(key).entries()) {
        const cells = cellsOf(table, name);
        const [words, usual] = [inferNulls(cells, "number"), inferNulls(cells, "id")];
        if (columns.get(name)?.nulls || words.length === usual.length) continue;
        const keys = new Set(cellsOf(references, declarations.get(references)?.primaryKey?.[i]));
        columns.set(name, { ...columns.get(name), nulls: words.filter((word) => !keys.has(word)) });
      }
    }
    return columns.size > 0 ? { ...declaration, columns } : declaration;
  };
  return new Map([...declarations].map(([table, declaration]) => [table, declare(table, declaration)]));
}
