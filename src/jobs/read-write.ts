import { RelddpmError } from "../base/error.js";
import { Run, type RunOptions } from "../base/run.js";
import { quote } from "../base/text.js";
import type { Table } from "../table/table.js";
import { type Data, openData, pathsAmong, readTable, writeBatches } from "./data.js";
import { type Database, type DatabaseData, isDatabase, loadDatabase, writeDatabase } from "./database.js";
import { checkOptions, RUN_RULES } from "./options.js";

/** Reads a table into memory. A folder gives its tables by name, which TypeScript is told by `read<Database>`. */
export async function read<Result extends Table | Database = Table>(
  data: Data | DatabaseData,
  options: RunOptions = {},
): Promise<NoInfer<Result>> {
  checkOptions(options, RUN_RULES);
  const run = new Run(options);
  if (!(await isDatabase(data))) return (await readTable(data as Data, run)) as Result;
  return Object.fromEntries((await loadDatabase(data as DatabaseData, undefined, run)).tables) as Result;
}

/** Writes a table to a file in the format that its extension names, or a database to a folder: whole or not at all. */
export async function write(data: Data | DatabaseData, path: string, options: RunOptions = {}): Promise<void> {
  checkOptions(options, RUN_RULES);
  if (typeof path !== "string") throw new RelddpmError("invalid_option", `write needs a path, not ${quote(path)}`);
  const run = new Run(options);
  if (!(await isDatabase(data)))
    return writeBatches((await openData(data as Data)).batches(run), path, pathsAmong(data));
  const database = await loadDatabase(data as DatabaseData, undefined, run);
  await writeDatabase(path, database, async () => database.tables);
}
