import type { Command } from "commander";
import { counted, printable, quotePath } from "../base/text.js";
import type { ColumnInspection, InspectOptions, TableInspection } from "../jobs/inspect.js";
import { alignColumns } from "./columns.js";
import { dataFlags, MIN_COUNT, reportFlags } from "./flags.js";
import { inTerminal, printJson, type ReportFlags } from "./terminal.js";

const typeOf = ({ type, fake }: ColumnInspection): string => (fake ? `${type} (${fake})` : type);

function describe({ name, rows, columns, primaryKey, foreignKeys = [], training }: TableInspection): string[] {
  const size = `${counted(rows, "row")} and ${counted(columns.length, "column")}`;
  if (training) {
    return [
      `${printable(name)}: a model of ${size}, trained for ${counted(training.steps, "step")} with the preset ${training.preset}`,
      ...alignColumns([["column", "type"], ...columns.map((column) => [column.name, typeOf(column)])]),
    ];
  }
  const lines = columns.map((column) => [
    column.name,
    typeOf(column),
    column.missing ?? 0,
    String(column.example ?? ""),
    column.reason ?? "",
  ]);
  const keys = [
    ...(primaryKey ? [`primary key: ${primaryKey.join(", ")}`] : []),
    ...foreignKeys.map((key) => `foreign key: ${key.columns.join(", ")} → ${key.references}`),
  ];
  return [
    `${printable(name)}: ${size}`,
    ...alignColumns([["column", "type", "missing", "example", "reason"], ...lines]),
    ...keys.map((key) => `  ${printable(key)}`),
  ];
}

export function addInspect(program: Command): void {
  const command = program
    .command("inspect")
    .description("show the columns of a table, a database or a model, and their types")
    .argument("<data|model>", "a CSV, JSON, Parquet or Excel file, a folder of them, or a file written by fit")
    .option("-o, --output <file>", "write the full schema, as a start for corrections")
    .option(...MIN_COUNT);
  dataFlags(command);
  reportFlags(command);
  command.action(async (subject: string, flags: InspectOptions & ReportFlags) => {
    const { inspect } = await import("../jobs/inspect.js");
    const inspection = await inTerminal(flags, (options) => inspect(subject, options));
    if (flags.json) return printJson(inspection);
    if (flags.output === "-") return;
    console.log(inspection.tables.map((table) => describe(table).join("\n")).join("\n\n"));
    if (flags.output && !flags.quiet) console.error(`Wrote the schema to ${quotePath(flags.output)}.`);
  });
}
