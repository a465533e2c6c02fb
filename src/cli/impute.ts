import { type ImputeOptions, type ImputeSummary, runImpute } from "../api/impute.js";
import { sum } from "../base/arrays.js";
import { counted, quote } from "../base/text.js";
import { alignColumns } from "./columns.js";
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

export async function imputeCommand(data: string, flags: ImputeOptions & ReportFlags): Promise<void> {
  await runJob(flags, (options) => runImpute(data, options, "written"), describe);
}
