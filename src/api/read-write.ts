import { invalidOption } from "../base/error.js";
import { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import type { Table } from "../table/table.js";
import { type Data, type Database, type DatabaseData, isDatabase } from "./data.js";
import { type OptionsOf, parseOptions, settingsFor } from "./options/parse.js";
import { declare, openData, readDatabase, readTable, warnOfUnusedReading } from "./pipeline/read.js";
import { type TableBatches, writeBlocks } from "./pipeline/write.js";

/** Reads a table into memory. A database gives its tables by name, which TypeScript is told by `read<Database>`. */
export async function read<Result extends Table | Database = Table>(
  data: Data | DatabaseData,
  given: OptionsOf<"read"> = {},
): Promise<NoInfer<Result>> {
  const options = parseOptions("read", given);
  const [run, reading] = [new Run(settingsFor("run", options)), settingsFor("read", options)];
  await warnOfUnusedReading([data], reading, run);
  if (!(await isDatabase(data, reading, run))) return (await readTable(data, reading, run)) as Result;
  return Object.fromEntries((await readDatabase(data, reading, run)).tables) as Result;
}

/** Writes a table or a database in the format that `path` names: whole or not at all. */
export async function write(data: Data | DatabaseData, path: string, given: OptionsOf<"write"> = {}): Promise<void> {
  const options = parseOptions("write", given);
  if (typeof path !== "string") throw invalidOption(`write needs a path, not ${quote(path)}`);
  const [run, reading] = [new Run(settingsFor("run", options)), settingsFor("read", options)];
  // Tables in memory may have been generated.
  const manner = { replace: options.replace, dialect: options.dialect, isCopy: typeof data === "string" };
  const reader = await openData(data, reading, run);
  // The table is one batch, since the type of a column of text depends on all its cells.
  async function* whole(): AsyncGenerator<TableBatches> {
    yield new Map([["", await readTable(data, reading, run)]]);
  }
  if (reader.kind === "table")
    return writeBlocks(path, { ...(await reader.layout([])), ...manner, columnNames: undefined }, run, whole());
  const contents = await readDatabase(data, reading, run);
  // A copy infers no keys, and needs no warnings about constraints that generated rows could not meet.
  const declarations = await declare(contents, new Map(), reading, new Run());
  const layout = { ...contents, ...manner, declarations, names: [...contents.tables.keys()] };
  await writeBlocks(path, layout, run, [contents.tables]);
}
