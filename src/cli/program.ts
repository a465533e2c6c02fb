/** Parses the arguments, runs the command that they name, and sets the exit status. */

import { Command, CommanderError } from "commander";
import type { Delivery, JobSummary } from "../api/job.js";
import { flagOf, optionsOf } from "../api/options/definitions.js";
import type { WorkerOptions } from "../api/queue/worker.js";
import { invalidOption, RelddpmError } from "../base/error.js";
import { RELEASE } from "../base/release.js";
import { printable, withoutPassword } from "../base/text.js";
import { flagsOf } from "./flags.js";
import { OVERVIEW, PURPOSES } from "./overview.js";
import * as summaries from "./summaries.js";
import { inTerminal, type ReportFlags, runJob } from "./terminal.js";

/** The commands that are the library's. */
type Name = Exclude<keyof typeof PURPOSES, "ui">;
/** Takes a command's arguments, then its flags. */
type Action = (...words: never[]) => Promise<void>;

/** The action of a job that takes one argument. Its rows are written without being held, and its summary is printed. */
function job<Options, Summary extends JobSummary>(
  start: (data: string, options: Options, delivery: Delivery) => Promise<unknown>,
  describe: (summary: Summary) => string[],
): Action {
  return (data: string, flags: ReportFlags) =>
    runJob(flags, (options) => start(data, options as Options, "written"), describe);
}

async function runWorker(flags: WorkerOptions & ReportFlags): Promise<void> {
  const { worker } = await import("../api/queue/worker.js");
  const onStatus = flags.quiet ? undefined : (message: string): void => console.error(message);
  await inTerminal(flags, ({ onProgress: _, ...options }) => worker({ ...options, onStatus }));
}

const DATA = { "<data>": "a table's file, or a database: a folder, a workbook, a SQLite or DuckDB file, or a URL" };
const TABLE = { "<data>": "a CSV, JSON, Parquet or Excel file, or a database with --table" };

/** The help for each command's arguments. */
const ARGUMENTS: Readonly<Record<Name, Readonly<Record<string, string>>>> = {
  synthesize: DATA,
  fit: DATA,
  sample: { "<model>": "a file written by fit" },
  oversample: TABLE,
  impute: TABLE,
  complete: { "<database>": "a folder, a workbook, a SQLite or DuckDB file, or a URL" },
  evaluate: {
    "<real>": "the table or database that was learned from",
    "<synthetic>": "the table or database to judge",
  },
  inspect: { "<data|model>": "a table, a database, or a file written by fit" },
  worker: {},
};

/** Only the code of the command that runs is loaded. */
const LOADERS: Readonly<Record<Name, () => Promise<Action>>> = {
  synthesize: async () => job((await import("../api/synthesize.js")).runSynthesize, summaries.describeSynthesis),
  fit: async () => job((await import("../api/fit.js")).fit, summaries.describeFit),
  sample: async () => job((await import("../api/sample.js")).runSample, summaries.describeSample),
  oversample: async () => job((await import("../api/oversample.js")).runOversample, summaries.describeOversampling),
  impute: async () => job((await import("../api/impute.js")).runImpute, summaries.describeImputation),
  complete: async () => (await import("./complete.js")).completeCommand,
  evaluate: async () => (await import("./evaluate.js")).evaluateCommand,
  inspect: async () => (await import("./inspect.js")).inspectCommand,
  worker: async () => runWorker,
};

/** Whether a command's one argument is the data, which a config may name in its place. */
const takesData = (name: Name): boolean => !["sample", "evaluate", "worker"].includes(name);

/** A command's arguments and flags, completed from its config. */
async function configured(
  name: Name,
  [first, ...others]: unknown[],
  flags: Record<string, unknown>,
): Promise<unknown[]> {
  const { options, data } = (await import("../api/options/config.js")).withConfig(name, flags);
  const argument = first ?? data();
  if (argument === undefined)
    throw invalidOption(`${name} needs data; name it after the command, or as "data" in the config`);
  for (const [option, { required }] of optionsOf(name)) {
    if (!required?.includes(name) || options[option] !== undefined) continue;
    const note = option === "output" ? `, where it is for fit only if it ends in ".relddpm"` : "";
    throw invalidOption(`${name} needs ${flagOf(option)}; give it as a flag or in the config${note}`);
  }
  // `sample` reads the config itself, to compare its model with the options that are for `fit`.
  return [argument, ...others, name === "sample" ? { ...flags, output: options.output } : options];
}

const program = new Command("relddpm")
  .version(RELEASE)
  .configureOutput({ outputError: (text, write) => write(text.split("\n").map(printable).join("\n")) })
  .exitOverride();
program.helpInformation = () => OVERVIEW;
for (const name of Object.keys(LOADERS) as Name[]) {
  const command = program.command(name).description(PURPOSES[name]);
  for (const [argument, help] of Object.entries(ARGUMENTS[name])) command.argument(argument, help);
  for (const flag of flagsOf(name)) command.addOption(flag);
  command.on("option:config", () => {
    for (const option of command.options) option.makeOptionMandatory(false);
    if (takesData(name)) command.registeredArguments[0].argOptional();
  });
  command.action(async (...given) => {
    const flags = command.opts();
    const words = flags.config === undefined ? given : await configured(name, command.processedArgs, flags);
    await (await LOADERS[name]())(...(words as never[]));
  });
}
program
  .command("ui")
  .description(PURPOSES.ui)
  .argument("[data|model]", "a table, a database, or a file written by fit, to open at once")
  .option("--port <n>", "the port on 127.0.0.1; 0 is any free one (default: 7335, or a free one if that is taken)")
  .option("--folder <path>", "where the work is kept (default: .relddpm/ui in your home folder)")
  .option("--no-open", "print the address, and start no browser")
  .action(async (data, flags) => (await import("./ui.js")).uiCommand(data, flags));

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

// Other users of the machine can list a process's arguments. The title takes their place there.
const shown = process.argv.map(withoutPassword);
if (shown.some((word, i) => word !== process.argv[i])) process.title = ["relddpm", ...shown.slice(2)].join(" ");

await program.parseAsync().catch((error: unknown) => {
  process.exitCode = fail(error);
});
