import { RelddpmError } from "../base/error.js";
import { Run, type RunOptions } from "../base/run.js";
import { quote } from "../base/text.js";
import { openTableOutput } from "../io/folder.js";
import type { ReadOptions } from "../io/read-options.js";
import type { Table } from "../table/table.js";
import { type Data, fileNameFor, pathsAmong, readTable, writeBatches } from "./data.js";
import { type Database, type DatabaseData, isDatabase, loadDatabase, writeDatabase } from "./database.js";
import { checkOptions, READ_RULES, RUN_RULES } from "./options.js";

/** Reads a table into memory. A folder gives its tables by name, which TypeScript is told by `read<Database>`. */
export async function read<Result extends Table | Database = Table>(
  data: Data | DatabaseData,
  options: RunOptions & ReadOptions = {},
): Promise<NoInfer<Result>> {
  checkOptions(options, { ...RUN_RULES, ...READ_RULES });
  const run = new Run(options);
  if (!(await isDatabase(data))) return (await readTable(data as Data, options, run)) as Result;
  return Object.fromEntries((await loadDatabase(data as DatabaseData, options, run)).tables) as Result;
}

/** Writes a table to a file in the format that its extension names, or a database to a folder: whole or not at all. */
export async function write(
  data: Data | DatabaseData,
  path: string,
  options: RunOptions & ReadOptions = {},
): Promise<void> {
  checkOptions(options, { ...RUN_RULES, ...READ_RULES });
  if (typeof path !== "string") throw new RelddpmError("invalid_option", `write needs a path, not ${quote(path)}`);
  const run = new Run(options);
  // The table is one batch, since the type of a column of text depends on all its cells.
  async function* whole(): AsyncGenerator<Table> {
    yield await readTable(data as Data, options, run);
  }
  if (!(await isDatabase(data))) {
    return writeBatches(whole(), await openTableOutput(path, fileNameFor(data as Data), pathsAmong(data), run));
  }
  const database = await loadDatabase(data as DatabaseData, options, run);
  await writeDatabase(path, { ...database, names: [...database.tables.keys()] }, run, [database.tables]);
}
