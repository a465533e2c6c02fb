/** A key with NULLS NOT DISTINCT, as keys and a rule in which nulls differ as usual. */
import { sqlName } from "../../table/sql-quoting.js";
import type { Table } from "../../table/table.js";
import { type Catalogue, findNamed, type SqlTable } from "./catalogue.js";
import { is } from "./tokens.js";
import { readIndex } from "./translate.js";

/** Each combination of nulls is a key of its own, so only those of so many columns are followed. */
const MOST_NULLABLE = 4;

/** For each combination of nulls in such a key: the other columns, which must then differ, and the condition. */
export function keysAmongNulls(
  table: SqlTable,
  data: Table,
  { engine }: Catalogue,
): { name: string; columns: string[]; where: string }[] {
  const indexes = table.indexes.flatMap(({ name, unique, body }) => {
    const { terms = [], rest = [] } = readIndex(body, engine) ?? {};
    const columns = terms.flatMap((term) => (term.length === 1 && findNamed(table.columns, term[0].text)?.name) || []);
    const isPlain = unique && columns.length === terms.length && !rest.some((token) => is(token, "WHERE"));
    return isPlain && rest.some((token) => is(token, "DISTINCT")) ? { name, columns } : [];
  });
  const hasNulls = (name: string): boolean =>
    data.columns.some((column) => column.name === name && column.cells.includes(null));
  return [...table.unique.filter((key) => key.nullsNotDistinct), ...indexes].flatMap(({ name = "", columns }) => {
    const nullable = columns.filter(hasNulls).slice(0, MOST_NULLABLE);
    return Array.from({ length: 2 ** nullable.length - 1 }, (_, i) => {
      const nulls = nullable.filter((_, place) => ((i + 1) >> place) & 1);
      const where = nulls.map((column) => `${sqlName(column)} IS NULL`).join(" AND ");
      return { name, columns: columns.filter((column) => !nulls.includes(column)), where };
    });
  });
}
