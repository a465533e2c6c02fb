/** The flags that several commands share. Their values are checked by the jobs. */
import type { Command } from "commander";

/** Text that is not a number is passed on as it is, for the job to quote in its message. */
export function numeric(text: string): number | string {
  return text.trim() === "" || Number.isNaN(Number(text)) ? text : Number(text);
}

export function repeatable(text: string, before: readonly string[] = []): string[] {
  return [...before, text];
}

export const OUTPUT_TABLE = [
  "-o, --output <file>",
  'where to write the rows, in the format of its extension; "-" is standard output',
] as const;
export const MIN_COUNT = [
  "--min-count <n>",
  "in text of many different values, make up those in fewer rows than this (default: 5)",
  numeric,
] as const;
export const MODEL = ["--model <file>", "reuse a fitted model, and train controllers only"] as const;
export const MARK = ["--mark <column>", "add a true/false column that marks generated rows"] as const;
export const RULE = ["--rule <sql>", "must hold in every generated row; repeatable", repeatable] as const;
export const THREADS = ["--threads <n>", "threads of the engine (default: all cores)", numeric] as const;
export const DEVICE = ["--device <name>", "where the engine runs: auto, cpu, webgpu or cuda (default: auto)"] as const;
export const REPLACE = ["--replace", "replace the rows of database tables that already hold some"] as const;

/** For every command that reads data. */
export function dataFlags(command: Command): void {
  command
    .option("--schema <file>", "corrections to the inferred column types")
    .option("--table <A,B>", "the tables of a database to read (default: all)")
    .option("--sheet <name>", "the sheet of a workbook (default: the only one with a table)")
    .option("--header", "the first row holds the column names (default: detected)")
    .option("--no-header", "the first row is data")
    .option("--separator <character>", 'what stands between cells, or "tab" (default: detected)')
    .option("--encoding <name>", "the encoding of a text file, as in windows-1252 (default: detected)")
    .option("--skip-rows <n>", "lines above the table (default: a title is detected)", numeric)
    .option("--skip-footer <n>", "rows below the table (default: a row of totals is detected)", numeric)
    .option("--keep-empty-rows", "read a row with no value at all as nulls, rather than leave it out");
}

export function trainingFlags(command: Command): void {
  dataFlags(command);
  command
    .option(...MIN_COUNT)
    .option(...RULE)
    .option("--no-find-rules", "keep no rule that is merely found in the real rows")
    .option(
      "--train-rows <n>",
      "learn a table of over twice this many rows from about this many (default: 100,000)",
      numeric,
    )
    .option("--preset <name>", "fast, default, best, or paper for the paper's own configuration")
    .option("--steps <n>", "train for exactly this many steps", numeric)
    .option("--max-time <time>", "cap the training time, as in 90s or 5m");
}

export function sizeFlags(command: Command): void {
  command
    .option("-n, --rows <n>", "how many rows to generate (default: as many as the input)", numeric)
    .option("--scale <x>", "the number of rows as a multiple of the input's", numeric)
    .option("--where <sql>", "generate only rows that meet this condition")
    .option("--given <data>", "rows with some cells filled, or parent tables of a database")
    .option("--share <column=value=share>", "the share of the rows that have a value; repeatable", repeatable)
    .option("--guidance <w>", "1 is faithful to a condition, and above 1 is more typical of it", numeric)
    .option(
      "--chunk-rows <n>",
      "generate a database in chunks of about this many rows (default: 10,000 or more)",
      numeric,
    );
}

export function queueFlags(command: Command): void {
  command
    .option("--queue <url>", "hand the work to the workers on this Redis server, as in redis://host:6379")
    .option("--folder <path>", "the folder shared with the workers, if its path differs on their machines")
    .option("--queue-timeout <time>", "give up when Redis is out of reach for so long (default: 30s)");
}

export function reportFlags(command: Command): void {
  command
    .option("--json", "print the summary as JSON on standard output")
    .option("--quiet", "show no progress or summary");
}

export function jobFlags(command: Command): void {
  command
    .option("--seed <n>", "the same seed gives the same output (default: a fresh one)", numeric)
    .option(...DEVICE)
    .option(...THREADS);
  reportFlags(command);
}
