import { type InspectOptions, inspect } from "../api/inspect.js";
import type {
  ColumnInspection,
  ForeignKeyInspection,
  Inspection,
  RuleInspection,
  TableInspection,
} from "../api/inspection.js";
import { invalidOption } from "../base/error.js";
import { counted, printable, quotePath } from "../base/text.js";
import type { Fact } from "../constraints/constraint.js";
import type { Evidence } from "../constraints/evidence.js";
import { describeStatement } from "../privacy/describe.js";
import { alignColumns, present } from "./columns.js";
import { describeRareValues } from "./rare-values.js";
import { inTerminal, printJson, type ReportFlags } from "./terminal.js";

const typeOf = ({ type, fake }: Pick<ColumnInspection, "type" | "fake">): string => (fake ? `${type} (${fake})` : type);

function evidenceText({ rows, byChance, brokenBy }: Partial<Evidence>): string {
  if (rows === undefined) return "found";
  const where = `${brokenBy ? `all but ${brokenBy.toLocaleString("en-US")} of ` : ""}${counted(rows, "row")}`;
  const chance = byChance === undefined ? "" : `, chance would break ${Math.round(byChance).toLocaleString("en-US")}`;
  return `found in ${where}${chance}`;
}

/** Text as one word of a POSIX shell. */
function shellWord(text: string): string {
  return /["$`\\!]/.test(text) ? `'${text.replaceAll("'", "'\\''")}'` : `"${text}"`;
}

function ruleLine(rule: RuleInspection): string {
  const { sql, found, kept, ignored, brokenBy } = rule;
  const origin = found ? evidenceText(rule) : "declared";
  if (kept || ignored) return `rule (${origin}, ${kept ? "kept" : "switched off"}): ${sql}`;
  if (brokenBy) return `near fact (${origin}), enforced by: --rule ${shellWord(sql)}`;
  return `suggested rule (${origin}, kept only if declared): ${sql}`;
}

function historyLines({ history }: TableInspection): string[] {
  if (!history) return [];
  const { entity, order, entities, constant = [], evidence, facts = [] } = history;
  const count = order === undefined ? counted(entities, "group") : counted(entities, "history", "histories");
  return [
    `${count}: by ${entity.join(", ")}${order === undefined ? "" : `, in the order of ${order}`}`,
    ...(evidence ? [`  inferred, since ${evidence.join("; ")}`] : []),
    ...(constant.length > 0 ? [`  constant for each: ${constant.join(", ")}`] : []),
    ...facts.map((fact) => `  fact (${evidenceText(fact)}, ${fact.kept ? "kept" : "switched off"}): ${fact.text}`),
  ];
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
    ...historyLines(table),
    ...rules.map(ruleLine),
  ];
  return [
    `${printable(name)}: ${title}`,
    ...alignColumns([
      heading,
      ...columns.flatMap((column) => [
        [column.name, typeOf(column), ...shownFor(column)],
        ...(column.fields ?? []).map((field) => [`  ${field.path}`, typeOf(field), "", "", ""]),
      ]),
    ]),
    ...constraints.map((line) => `  ${printable(line)}`),
  ];
}

/** Deeper tables are drawn at this depth, so that their names stay in view. */
const DEEPEST = 6;

const keyText = (columns: readonly string[] = [], inferred?: boolean): string =>
  columns.join(", ") + (inferred ? " *" : "");

const foreignKeyNames = ({ columns, type }: ForeignKeyInspection): string[] =>
  type === undefined ? columns : columns.with(-1, `${columns.at(-1)} = ${type}`);

/** The keys as a tree, given parents first. A table stands under each of its parents, and its children under the first. */
export function keyDiagram(tables: readonly TableInspection[]): string[] {
  const lines = [["table", "primary key", "foreign key", ""]];
  const drawn = new Set<TableInspection>();
  const draw = (table: TableInspection, branch: string, indent: string, key?: ForeignKeyInspection): void => {
    const isNew = !drawn.has(table);
    drawn.add(table);
    const notes = present(
      !!key?.oneToOne && "one to one",
      !!key?.orphans && counted(key.orphans, "orphan"),
      !!key?.missing && key.type === undefined && counted(key.missing, "null"),
      isNew && table.kept && "kept as it is",
    );
    const primaryKey = isNew ? keyText(table.primaryKey, table.isPrimaryKeyInferred) : "(above)";
    lines.push([
      branch + table.name,
      primaryKey,
      keyText(key && foreignKeyNames(key), key?.inferred),
      notes.join(", "),
    ]);
    const below = (isNew ? tables : []).flatMap((child) =>
      (child.foreignKeys ?? []).filter(({ references }) => references === table.name).map((key) => ({ child, key })),
    );
    for (const [i, { child, key }] of below.entries()) {
      const isLast = i === below.length - 1;
      const deeper = indent.length < 4 * DEEPEST ? indent + (isLast ? "    " : "│   ") : indent;
      draw(child, `${indent}${isLast ? "└" : "├"}─${key.oneToOne ? "─" : "<"} `, deeper, key);
    }
  };
  for (const table of tables) if (!drawn.has(table)) draw(table, "", "");
  const isAnyInferred = tables.some(
    ({ isPrimaryKeyInferred, foreignKeys = [] }) => isPrimaryKeyInferred || foreignKeys.some((key) => key.inferred),
  );
  const legend = isAnyInferred ? ["  * inferred from names and values; -o writes a schema in which to correct it"] : [];
  return ["Keys:", ...alignColumns(lines), ...legend];
}

function factLine(fact: Fact): string {
  return `  ${printable(fact.text)}${fact.rows === undefined ? "" : `  (${evidenceText(fact)})`}`;
}

function describe(inspection: Inspection): string {
  const { tables, facts } = inspection;
  const blocks = tables.map((table) => describeTable(table, inspection));
  if (facts) blocks.push(keyDiagram(tables));
  if (facts?.length) blocks.push(["Facts across tables, which are kept:", ...facts.map(factLine)]);
  if (inspection.privacy) blocks.push(describeStatement(inspection.privacy));
  const rare = describeRareValues(inspection.rareValues);
  if (rare.length > 0) blocks.push(rare);
  return blocks.map((lines) => lines.join("\n")).join("\n\n");
}

export async function inspectCommand(subject: string, flags: InspectOptions & ReportFlags): Promise<void> {
  if (
    [flags.json && "-", flags.output, flags.types, flags.writeConfig].filter((path) => path === "-").length > 1 &&
    !(flags.json && flags.output === "-")
  )
    throw invalidOption("two results need standard output; write one of them to a file");
  const inspection = await inTerminal(flags, (options) => inspect(subject, options));
  if (flags.json) return printJson(inspection);
  if ([flags.output, flags.types, flags.writeConfig].includes("-")) return;
  console.log(describe(inspection));
  const written = { "the schema": flags.output, "the types": flags.types, "a config": flags.writeConfig };
  for (const [what, path] of Object.entries(written))
    if (path && !flags.quiet) console.error(`Wrote ${what} to ${quotePath(path)}.`);
}
