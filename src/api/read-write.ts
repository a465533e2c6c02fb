import { RelddpmError } from "../base/error.js";
import { Run, type RunOptions } from "../base/run.js";
import { quote } from "../base/text.js";
import type { StoreOptions } from "../io/store.js";
import { openTableOutput } from "../io/stores.js";
import type { Table } from "../table/table.js";
import { type Data, fileNameFor, pathsAmong, readTable, writeBatches } from "./data.js";
import {
  type Database,
  type DatabaseData,
  declareDatabase,
  isDatabase,
  readDatabase,
  writeDatabase,
} from "./database.js";
import { checkOptions, FLAG, type JobOptions, READ_RULES, RUN_RULES, TEXTS } from "./options.js";

const RULES = { ...RUN_RULES, ...READ_RULES, table: TEXTS };

/** Reads a table into memory. A database gives its tables by name, which TypeScript is told by `read<Database>`. */
export async function read<Result extends Table | Database = Table>(
  data: Data | DatabaseData,
  options: RunOptions & StoreOptions = {},
): Promise<NoInfer<Result>> {
  checkOptions(options, RULES);
  const run = new Run(options);
  if (!(await isDatabase(data, options))) return (await readTable(data as Data, options, run)) as Result;
  return Object.fromEntries((await readDatabase(data as DatabaseData, options, run)).tables) as Result;
}

/** Writes a table or a database in the format that `path` names: whole or not at all. */
export async function write(
  data: Data | DatabaseData,
  path: string,
  options: RunOptions & StoreOptions & Pick<JobOptions<never>, "replace"> = {},
): Promise<void> {
  checkOptions(options, { ...RULES, replace: FLAG });
  if (typeof path !== "string") throw new RelddpmError("invalid_option", `write needs a path, not ${quote(path)}`);
  const run = new Run(options);
  // Tables in memory may have been generated.
  const manner = { replace: options.replace, isCopy: typeof data === "string" };
  // The table is one batch, since the type of a column of text depends on all its cells.
  async function* whole(): AsyncGenerator<Table> {
    yield await readTable(data as Data, options, run);
  }
  if (!(await isDatabase(data, options))) {
    const outline = { ...manner, inputs: pathsAmong(data) };
    return writeBatches(whole(), await openTableOutput(path, fileNameFor(data as Data, options), outline, run));
  }
  const contents = await readDatabase(data as DatabaseData, options, run);
  // What generated rows could not meet is no concern of a copy.
  const declarations = await declareDatabase(contents, options, new Run());
  await writeDatabase(path, { ...contents, ...manner, declarations, names: [...contents.tables.keys()] }, run, [
    contents.tables,
  ]);
}
