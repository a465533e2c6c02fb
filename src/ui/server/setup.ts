/** What the page is offered: the commands' options, the formats and the examples. */

import { fileURLToPath } from "node:url";
import { z } from "zod";
import { flagOf, type OptionDefinition, type OptionName, optionsOf } from "../../api/options/definitions.js";
import { invalidOption } from "../../base/error.js";
import { RELEASE } from "../../base/release.js";
import { nearestNames, quote } from "../../base/text.js";
import { columnSchemaShape, FAKES, type Fake, isPersonalFake } from "../../table/column-schema.js";
import type { JobCommand, OptionField, OptionValues, UiSetup } from "../protocol.js";

export const UPLOAD_LIMIT = 10_000_000_000;

export const JOB_COMMANDS = ["fit", "sample", "synthesize", "oversample", "impute", "complete", "evaluate"] as const;

const EXAMPLES = [
  { id: "customers.csv", title: "Customers", description: "One table of subscribers, with a rare class and gaps." },
  { id: "bookshop", title: "Bookshop", description: "Five related tables, with names and e-mail addresses." },
  { id: "visits.csv", title: "Visits", description: "One table of histories: patients and their check-ups." },
  { id: "shop", title: "Lost orders", description: "Clients and their orders, some of which are missing." },
];

export function examplePath(id: string): string {
  const ids = EXAMPLES.map((example) => example.id);
  if (!ids.includes(id)) throw invalidOption(`there is no example ${quote(id)}; ${nearestNames(id, ids)}`);
  return fileURLToPath(new URL(`../../../examples/${id}`, import.meta.url));
}

const WORKBOOK = { id: "xlsx", label: "Excel" };
const SQL_FORMATS = [
  { id: "sqlite", label: "SQLite" },
  { id: "duckdb", label: "DuckDB" },
  { id: "sql", label: "SQL script" },
];

/** An id is an extension, except for "folder". */
export const OUTPUT_FORMATS: UiSetup["formats"] = {
  table: [
    { id: "csv", label: "CSV" },
    WORKBOOK,
    { id: "parquet", label: "Parquet" },
    { id: "json", label: "JSON" },
    { id: "jsonl", label: "JSON Lines" },
    { id: "tsv", label: "TSV" },
    ...SQL_FORMATS,
  ],
  database: [{ id: "folder", label: "A file per table (ZIP)" }, WORKBOOK, ...SQL_FORMATS],
};

/** An option that takes a path or URL is offered only if it is listed here, in a form that is no path. */
const PATH_INPUTS: Partial<Record<OptionName, OptionField["input"]>> = {
  given: "reference",
  continue: "reference",
  holdout: "reference",
  incomplete: "reference",
  model: "reference",
  schema: "schema",
  queries: "texts",
  report: "boolean",
};

/** Options about dividing or resuming work on the command line. */
const UNOFFERED: readonly OptionName[] = ["resume", "shard", "queueTimeout", "parts"];

function inputOf(name: OptionName, { shape, flag, value }: OptionDefinition): OptionField["input"] | undefined {
  if (flag === "none" || UNOFFERED.includes(name)) return undefined;
  if (/^<(?:file|model|data|database|url|path|folder)>$/.test(value ?? "")) return PATH_INPUTS[name];
  if (value === undefined) return "boolean";
  if (flag) return flag === "number" ? "number" : "texts";
  if (shape instanceof z.ZodEnum) return "choice";
  return shape.safeParse(["a", "b"]).success ? "names" : "text";
}

export function offeredOptions(command: JobCommand | "inspect"): OptionField[] {
  return [...optionsOf(command)].flatMap(([name, definition]) => {
    const input = inputOf(name, definition);
    const { help, shape, value, expected, otherwise, required, only } = definition;
    // A command that writes real rows lists --epsilon only to explain why it refuses it.
    if (!input || help.startsWith("is refused")) return [];
    return {
      name,
      flag: flagOf(name),
      help,
      input,
      choices: shape instanceof z.ZodEnum ? shape.options.map(String) : undefined,
      placeholder: value,
      expected,
      default: definition.default as OptionField["default"],
      otherwise,
      required: required?.includes(command),
      only: only?.kind,
    };
  });
}

/** The options that have a value, once it is sure that none of them names a file. The library checks the rest. */
export function checkOffered(command: JobCommand | "inspect", options: OptionValues): OptionValues {
  const fields = offeredOptions(command);
  const given = Object.entries(options).filter(
    ([, value]) => value != null && !(Array.isArray(value) && value.length === 0),
  );
  for (const [name, value] of given) {
    const field = fields.find((each) => each.name === name);
    if (!field) throw invalidOption(`${command} takes no option ${quote(name)} from the page; leave it out`);
    const isPlain = field.input === "boolean" ? typeof value === "boolean" : typeof value === "object";
    if (name in PATH_INPUTS && !isPlain)
      throw invalidOption(`${field.flag} takes no path from the page; open the file in the page, and choose it there`);
  }
  return Object.fromEntries(given);
}

export function describeSetup(folder: string): UiSetup {
  const options = [...JOB_COMMANDS, "inspect" as const].map((command) => [command, offeredOptions(command)]);
  return {
    version: RELEASE,
    folder,
    uploadLimit: UPLOAD_LIMIT,
    examples: EXAMPLES,
    options: Object.fromEntries(options),
    formats: OUTPUT_FORMATS,
    columnTypes: columnSchemaShape.shape.type.options,
    fakes: (Object.keys(FAKES) as Fake[]).map((id) => ({ id, label: FAKES[id], isPersonal: isPersonalFake(id) })),
  };
}
