/** Parses the arguments, runs the command that they name, and sets the exit status. */
import { Command, CommanderError } from "commander";
import { RelddpmError } from "../base/error.js";
import { RELEASE } from "../base/release.js";
import { printable } from "../base/text.js";
import { flagsOf } from "./flags.js";
import { OVERVIEW, PURPOSES } from "./overview.js";

interface CommandLine {
  /** The help for each argument. */
  readonly arguments: Readonly<Record<string, string>>;
  /** Loads the function that takes the arguments, then the flags. */
  load(): Promise<(...words: never[]) => Promise<void>>;
}

const DATA = { "<data>": "a table's file, or a database: a folder, a workbook, a SQLite or DuckDB file, or a URL" };
const TABLE = { "<data>": "a CSV, JSON, Parquet or Excel file, or a database with --table" };

const COMMANDS: Readonly<Record<keyof typeof PURPOSES, CommandLine>> = {
  synthesize: { arguments: DATA, load: async () => (await import("./synthesize.js")).synthesizeCommand },
  fit: { arguments: DATA, load: async () => (await import("./fit.js")).fitCommand },
  sample: {
    arguments: { "<model>": "a file written by fit" },
    load: async () => (await import("./sample.js")).sampleCommand,
  },
  oversample: { arguments: TABLE, load: async () => (await import("./oversample.js")).oversampleCommand },
  impute: { arguments: TABLE, load: async () => (await import("./impute.js")).imputeCommand },
  complete: {
    arguments: { "<database>": "a folder, a workbook, a SQLite or DuckDB file, or a postgres:// URL" },
    load: async () => (await import("./complete.js")).completeCommand,
  },
  evaluate: {
    arguments: {
      "<real>": "the table or database that was learned from",
      "<synthetic>": "the table or database to judge",
    },
    load: async () => (await import("./evaluate.js")).evaluateCommand,
  },
  inspect: {
    arguments: { "<data|model>": "a table, a database, or a file written by fit" },
    load: async () => (await import("./inspect.js")).inspectCommand,
  },
  worker: { arguments: {}, load: async () => (await import("./worker.js")).workerCommand },
};

const program = new Command("relddpm")
  .version(RELEASE)
  .configureOutput({ outputError: (text, write) => write(text.split("\n").map(printable).join("\n")) })
  .exitOverride();
program.helpInformation = () => OVERVIEW;
for (const name of Object.keys(COMMANDS) as (keyof typeof COMMANDS)[]) {
  const command = program.command(name).description(PURPOSES[name]);
  for (const [argument, help] of Object.entries(COMMANDS[name].arguments)) command.argument(argument, help);
  for (const flag of flagsOf(name)) command.addOption(flag);
  command.action(async (...words) => (await COMMANDS[name].load())(...(words as never[])));
}

/** Prints a failure, unless it has been printed, and returns the exit status for it. */
function fail(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (!(error instanceof RelddpmError)) {
    console.error("relddpm failed through a defect of its own. Please report this:\n", error);
    return 1;
  }
  console.error(error.code === "aborted" ? "interrupted" : `error: ${error.message}`);
  return error.code === "aborted" ? 130 : 2;
}

await program.parseAsync().catch((error: unknown) => {
  process.exitCode = fail(error);
});
