import type { Store } from "../store.js";
import { nameOf } from "./catalogue.js";
import { readSqlDatabase, withSource } from "./read.js";
import { openSqlSink } from "./write.js";

export const SQL: Store = {
  async soleTable(location, options, run) {
    const [table, ...others] = await withSource(location, options, run, async ({ tables }) => tables);
    const refersToItself = table.foreignKeys.some(({ parent }) => parent === nameOf(table));
    return others.length > 0 || refersToItself ? undefined : nameOf(table);
  },
  read: readSqlDatabase,
  openSink: openSqlSink,
};
