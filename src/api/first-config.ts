/** The config file that `inspect` writes for a start. */

import { dirname, isAbsolute, relative, sep } from "node:path";
import { isUrl } from "../io/sql/engines.js";
import type { Schema, TableSchema } from "../schema/schema.js";
import type { Inspection } from "./inspection.js";
import { CONFIG_OPTIONS } from "./options/config.js";
import type { ParsedOptions } from "./options/parse.js";

const variable = (name: string): string => `\${${name}}`;

/** A URL whose password, if it has one, is the name of an environment variable. */
function withPasswordVariable(url: string): string {
  const password = (): string => variable("DATABASE_PASSWORD");
  return url.replace(/(?<=[?&](?:ssl)?password=)[^&]*/gi, password).replace(/(?<=^[^/]*\/\/[^:/]*:).*(?=@)/s, password);
}

/** What is worth checking and keeping of a schema: the columns of personal data and, if those are inferred, the keys. */
function briefSchema({ tables, schema }: Inspection): Schema {
  const hasInferred = tables.some(
    ({ isPrimaryKeyInferred, foreignKeys }) =>
      isPrimaryKeyInferred || foreignKeys?.some(({ inferred, type }) => inferred && type === undefined),
  );
  const full = Object.entries("tables" in schema ? schema.tables : {});
  const brief = full.map(([name, table]): [string, TableSchema] => {
    const personal = Object.entries(table.columns ?? {}).filter(([, { fake }]) => fake !== undefined);
    const columns = personal.map(([column, { maxLength, nulls, ...rest }]) => [column, rest]);
    const keys = hasInferred ? { primaryKey: table.primaryKey, foreignKeys: table.foreignKeys } : {};
    return [name, { ...keys, ...(columns.length > 0 && { columns: Object.fromEntries(columns) }) }];
  });
  return { tables: Object.fromEntries(brief) };
}

const LINE_WIDTH = 100;

/** JSON in which whatever fits on a line has one. */
function formatJson(value: unknown, indent = ""): string {
  const line = JSON.stringify(value, null, 1).replace(/\n */g, " ");
  if (typeof value !== "object" || value === null || indent.length + line.length <= LINE_WIDTH) return line;
  const isList = Array.isArray(value);
  const members = Object.entries(value).flatMap(([key, each]) =>
    each === undefined
      ? []
      : `${indent}  ${isList ? "" : `${JSON.stringify(key)}: `}${formatJson(each, `${indent}  `)}`,
  );
  return `${isList ? "[" : "{"}\n${members.join(",\n")}\n${indent}${isList ? "]" : "}"}`;
}

/** The text of a config at `path`, with the options of the call. If that had a schema, it gets the full one. */
export function firstConfig(
  path: string,
  data: string | undefined,
  inspection: Inspection,
  { output, types, schema, ...options }: ParsedOptions,
): string {
  const near = (file: string): string =>
    isAbsolute(file) ? file : relative(dirname(path), file).replaceAll(sep, "/") || ".";
  const isServer = data !== undefined && isUrl(data);
  const given = CONFIG_OPTIONS.flatMap((name) =>
    name === "histories" && options.histories ? [] : [[name, Reflect.get(options, name)]],
  );
  const config = {
    $schema: `./${near("node_modules/relddpm/config.schema.json")}`,
    data: data === undefined || data === "-" ? undefined : isServer ? withPasswordVariable(data) : near(data),
    output: isServer ? variable("STAGING_URL") : inspection.facts ? "synthetic.sqlite" : "synthetic.csv",
    ...Object.fromEntries(given.filter(([, value]) => value !== undefined)),
    seed: 1,
    scale: 1,
    set: {},
    schema: schema === undefined ? briefSchema(inspection) : inspection.schema,
  };
  return `${formatJson(config)}\n`;
}
