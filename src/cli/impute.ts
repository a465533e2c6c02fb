import type { Command } from "commander";
import type { ImputeOptions, ImputeSummary } from "../api/impute.js";
import { sum } from "../base/arrays.js";
import { counted, quote } from "../base/text.js";
import { alignColumns } from "./columns.js";
import { jobFlags, MODEL, numeric, OUTPUT_TABLE, REPLACE, trainingFlags } from "./flags.js";
import { PURPOSES } from "./overview.js";
import { describeTraining, type ReportFlags, runJob } from "./terminal.js";

const MOST_COLUMNS_SHOWN = 20;

function describe({ realRows, rows, columns, drawColumn, training }: ImputeSummary): string[] {
  const shown = columns.slice(0, MOST_COLUMNS_SHOWN).map(({ name, filled }) => [name, filled]);
  return [
    `Filled ${counted(sum(columns.map(({ filled }) => filled)), "null")} in a table of ${counted(realRows, "row")}.`,
    ...(shown.length > 0 ? alignColumns([["column", "filled"], ...shown]) : []),
    ...(columns.length > shown.length ? [`  and ${counted(columns.length - shown.length, "more column")}`] : []),
    ...(drawColumn
      ? [`The output holds ${counted(rows / realRows, "imputation")}, numbered in ${quote(drawColumn)}.`]
      : []),
    ...describeTraining(training),
  ];
}

export function addImpute(program: Command): void {
  const command = program
    .command("impute")
    .description(PURPOSES.impute)
    .argument("<data>", "a CSV, JSON, Parquet or Excel file")
    .requiredOption(...OUTPUT_TABLE)
    .option("--columns <A,B>", "the columns to fill (default: all)")
    .option("--best-guess", "give the median or commonest of several draws")
    .option("--draws <n>", "write this many imputations, one below the other", numeric)
    .option("--mark <column>", "add a true/false column that marks the rows in which something was filled")
    .option(...MODEL)
    .option(...REPLACE);
  trainingFlags(command);
  jobFlags(command);
  command.action(async (data: string, flags: ImputeOptions & ReportFlags) => {
    const [{ deliver }, { imputeProduction }] = await Promise.all([
      import("../api/job.js"),
      import("../api/impute.js"),
    ]);
    await runJob(flags, (options) => deliver(imputeProduction(data, options)), describe);
  });
}
