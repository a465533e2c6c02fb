/** Parses the arguments, runs the command that they name, and sets the exit status. */
import { Command, CommanderError } from "commander";
import { RelddpmError } from "../base/error.js";
import { RELEASE } from "../base/release.js";
import { printable } from "../base/text.js";
import { addComplete } from "./complete.js";
import { addEvaluate } from "./evaluate.js";
import { addFit } from "./fit.js";
import { addImpute } from "./impute.js";
import { addInspect } from "./inspect.js";
import { addOversample } from "./oversample.js";
import { OVERVIEW } from "./overview.js";
import { addSample } from "./sample.js";
import { addSynthesize } from "./synthesize.js";
import { addWorker } from "./worker.js";

const program = new Command("relddpm")
  .version(RELEASE)
  .configureOutput({ outputError: (text, write) => write(text.split("\n").map(printable).join("\n")) })
  .exitOverride();
program.helpInformation = () => OVERVIEW;
for (const add of [
  addSynthesize,
  addFit,
  addSample,
  addOversample,
  addImpute,
  addComplete,
  addEvaluate,
  addInspect,
  addWorker,
])
  add(program);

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
