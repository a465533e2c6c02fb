/** Turns `--entity`, `--order` and `--no-histories` into what a schema would declare. */

import { getOrInsert } from "../../base/arrays.js";
import { invalidOption } from "../../base/error.js";
import { nearestNames, quote } from "../../base/text.js";
import type { Table } from "../../table/table.js";
import type { Settings } from "../options/parse.js";
import type { Declarations } from "./declarations.js";

type HistorySettings = Pick<Settings<"read">, "entity" | "order" | "histories">;
type Tables = ReadonlyMap<string, Table>;
type Named = { entity?: string[]; order?: string };

/** The columns that an option names, each as `table.column`, or by a bare name that only one table has. */
function columnsNamed(given: string | readonly string[], flag: string, tables: Tables) {
  const all = [...tables].flatMap(([table, { columnNames }]) => columnNames.map((column) => ({ table, column })));
  const fullName = ({ table, column }: (typeof all)[number]): string => `${table}.${column}`;
  const fitting = (name: string) => all.filter((each) => each.column === name || fullName(each) === name);
  const names = [given]
    .flat()
    .flatMap((text) => (fitting(text).length > 0 ? text : text.split(",").map((name) => name.trim())));
  return names.map((name) => {
    const [found, other] = fitting(name);
    if (!found) {
      const known = all.map((each) => (tables.size > 1 ? fullName(each) : each.column));
      throw invalidOption(`${flag} names the unknown column ${quote(name)}; ${nearestNames(name, known)}`);
    }
    if (other && other.table !== found.table)
      throw invalidOption(`${flag} names ${quote(name)}, which several tables have; write it as table.column`);
    return found;
  });
}

/** The options win over the schema. */
export function declareHistories(
  declarations: Declarations,
  tables: Tables,
  { entity = [], order = [], histories }: HistorySettings,
): Declarations {
  const named = new Map<string, Named>();
  for (const { table, column } of columnsNamed(entity, "--entity", tables)) {
    const history = getOrInsert(named, table, (): Named => ({}));
    history.entity = [...new Set([...(history.entity ?? []), column])];
  }
  for (const { table, column } of columnsNamed(order, "--order", tables)) {
    const history = getOrInsert(named, table, (): Named => ({}));
    if (history.order !== undefined)
      throw invalidOption(`--order names two columns of table ${quote(table)}, and takes one; leave one out`);
    history.order = column;
  }
  const all = new Map(declarations);
  for (const name of tables.keys()) {
    const [declaration, own] = [all.get(name), named.get(name)];
    if (own) all.set(name, { ...declaration, history: { ...(declaration?.history || {}), ...own } });
    else if (histories === false && !declaration?.history) all.set(name, { ...declaration, history: false });
  }
  return all;
}
