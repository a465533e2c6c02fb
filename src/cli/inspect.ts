import { type InspectOptions, inspect } from "../api/inspect.js";
import type { ColumnInspection, Inspection, RuleInspection, TableInspection } from "../api/inspection.js";
import { counted, printable, quotePath } from "../base/text.js";
import { alignColumns, present } from "./columns.js";
import { keyDiagram } from "./key-diagram.js";
import { inTerminal, printJson, type ReportFlags } from "./terminal.js";

const typeOf = ({ type, fake }: ColumnInspection): string => (fake ? `${type} (${fake})` : type);

function ruleLine({ sql, found, kept, rows }: RuleInspection): string {
  const origin = found ? `found${rows === undefined ? "" : ` in ${counted(rows, "row")}`}` : "declared";
  return kept ? `rule (${origin}, kept): ${sql}` : `suggested rule (${origin}, kept only if declared): ${sql}`;
}

function describeTable(table: TableInspection, { kind, facts }: Inspection): string[] {
  const { name, rows, columns, primaryKey, unique = [], rules, kept, training } = table;
  const size = `${counted(rows, "row")} and ${counted(columns.length, "column")}`;
  const title = training
    ? `a model of ${size}, trained for ${counted(training.steps, "step")} with the preset ${training.preset}`
    : size + (kept ? ", kept as it is" : "");
  const shownFor = (column: ColumnInspection): (string | number)[] =>
    kind === "model" ? [] : [column.missing ?? 0, String(column.example ?? ""), column.reason ?? ""];
  const heading = present("column", "type", kind === "data" && ["missing", "example", "reason"]);
  const constraints = [
    // Those of a database are in its diagram.
    ...(primaryKey && !facts ? [`primary key: ${primaryKey.join(", ")}`] : []),
    ...unique.map((names) => `unique: ${names.join(", ")}`),
    ...rules.map(ruleLine),
  ];
  return [
    `${printable(name)}: ${title}`,
    ...alignColumns([heading, ...columns.map((column) => [column.name, typeOf(column), ...shownFor(column)])]),
    ...constraints.map((line) => `  ${printable(line)}`),
  ];
}

function describe(inspection: Inspection): string {
  const { tables, facts } = inspection;
  const blocks = tables.map((table) => describeTable(table, inspection));
  if (facts) blocks.push(keyDiagram(tables));
  if (facts?.length)
    blocks.push(["Facts across tables, which are kept:", ...facts.map(({ text }) => `  ${printable(text)}`)]);
  return blocks.map((lines) => lines.join("\n")).join("\n\n");
}

export async function inspectCommand(subject: string, flags: InspectOptions & ReportFlags): Promise<void> {
  const inspection = await inTerminal(flags, (options) => inspect(subject, options));
  if (flags.json) return printJson(inspection);
  if (flags.output === "-") return;
  console.log(describe(inspection));
  if (flags.output && !flags.quiet) console.error(`Wrote the schema to ${quotePath(flags.output)}.`);
}
