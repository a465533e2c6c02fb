/** Reads a config file: options by their names in the library, the data that they are for, and its schema. */

import { readFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { invalidOption, RelddpmError } from "../../base/error.js";
import { nearestNames, quote, quotePath } from "../../base/text.js";
import { parseJson } from "../../base/validate.js";
import { isUrl } from "../../io/sql/engines.js";
import { type CommandName, OPTIONS, type OptionDefinition, type OptionName, optionsOf } from "./definitions.js";

type Options = Readonly<Record<string, unknown>>;

/** The options that a config can hold. */
export const CONFIG_OPTIONS = (Object.entries(OPTIONS) as [OptionName, OptionDefinition][]).flatMap(
  ([name, { flag }]) => (flag === "none" || ["config", "writeConfig"].includes(name) ? [] : name),
);

/** `tables` and `version` are the keys of a schema file, which is thereby a config too. */
const OTHER_KEYS = ["$schema", "data", "tables", "version"];
/** The commands that take all the options that they need, unlike `fit` and `sample`, which are halves of one. */
const WHOLE_JOBS: readonly CommandName[] = ["synthesize", "oversample", "impute", "complete"];
const SIZES = ["rows", "entities", "scale"];
/** A call's values for these are added to the file's. */
const ADDITIVE = ["set", "scale", "rule"];

const isObject = (value: unknown): value is Options =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function readConfig(path: string): Options {
  const subject = `the config ${quotePath(path)}`;
  const remedy = '"relddpm inspect DATA --write-config FILE" writes one to start from';
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(path));
  } catch (cause) {
    const { code } = cause as { code?: string };
    const fault = code === "ENOENT" ? "there is no such file" : code === "EISDIR" ? "it is a folder" : code;
    throw new RelddpmError("cannot_read", `cannot read ${subject}: ${fault}; ${remedy}`, { cause });
  }
  const config = parseJson(text, "invalid_option", subject, remedy);
  if (!isObject(config)) throw invalidOption(`${subject} must hold an object of options; ${remedy}`);
  const keys: string[] = [...CONFIG_OPTIONS, ...OTHER_KEYS];
  const unknown = Object.keys(config).find((key) => !keys.includes(key));
  if (unknown !== undefined)
    throw invalidOption(`${subject} has the unknown key ${quote(unknown)}; ${nearestNames(unknown, keys)}`);
  const { $schema: _, tables, version, ...options } = config;
  if (options.data !== undefined && (typeof options.data !== "string" || options.data === ""))
    throw invalidOption(`in ${subject}, "data" must be a path or a URL`);
  if (tables === undefined) return options;
  if (options.schema !== undefined) throw invalidOption(`${subject} has both "tables" and "schema"; leave one out`);
  return { ...options, schema: { version, tables } };
}

/** Puts in the environment variables that a path or URL names, and makes a path relative to the config's folder. */
function locate(text: string, key: string, path: string): string {
  const expanded = text.replace(/\$\{(\w+)\}|^\$(\w+)$/g, (_, braced: string, bare: string, at: number) => {
    const name = braced ?? bare;
    const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    if (!value) {
      throw invalidOption(
        `${quote(key)} in the config ${quotePath(path)} names the environment variable ${name}, which is not set; set it`,
      );
    }
    // A user name or password may hold the characters that divide a URL.
    const isCredential = isUrl(text) && (text.includes("@", at) || /password=$/i.test(text.slice(0, at)));
    return isCredential ? encodeURIComponent(value) : value;
  });
  return expanded === "-" || isUrl(expanded) || isAbsolute(expanded) || text.startsWith("$")
    ? expanded
    : join(dirname(path), expanded);
}

/** Whether a command takes one of a config's options. One that a whole job cannot heed is refused. */
function isTaken(command: CommandName, name: OptionName, value: unknown, path: string): boolean {
  // A config's output must not get a schema, or a model in place of rows.
  if (name === "output" && (command === "inspect" || (command === "fit") !== /\.relddpm$/i.test(String(value))))
    return false;
  if (name === "keep" && value === false && command === "evaluate") return false;
  if (optionsOf(command).has(name)) return true;
  const takers: readonly CommandName[] = OPTIONS[name].commands;
  if (!WHOLE_JOBS.includes(command) || takers.every((each) => each === "evaluate" || each === "inspect")) return false;
  throw invalidOption(`the config ${quotePath(path)} has ${quote(name)}, which ${command} does not take; leave it out`);
}

/** A config's value for an option, located if it is a path or URL. */
function checked(command: CommandName, name: OptionName, value: unknown, path: string): unknown {
  const { shape, expected, value: placeholder = "" } = optionsOf(command).get(name) as OptionDefinition;
  const isLocation = typeof value === "string" && /^<(?:file|model|data|database|url|path)>$/.test(placeholder);
  const own = isLocation && value !== "" ? locate(value, name, path) : value;
  if (shape.safeParse(own).success) return own;
  throw invalidOption(
    `in the config ${quotePath(path)}, ${quote(name)} must be ${expected}, not ${quote(JSON.stringify(value))}`,
  );
}

/** Some of the options that a config gives to a command. */
export function configuredOptions(path: string, command: CommandName, names: readonly OptionName[]): Options {
  const config = readConfig(path);
  const given = names.filter((name) => config[name] !== undefined);
  return Object.fromEntries(given.map((name) => [name, checked(command, name, config[name], path)]));
}

/**
 * A call's options with those of its `config` beneath them, and a function that gives the config's data. Variables are
 * looked up only in what is used.
 */
export function withConfig(command: CommandName, given: Options): { options: Options; data(): string | undefined } {
  const { config: path, ...call } = given;
  if (path === undefined || !optionsOf(command).has("config")) return { options: given, data: () => undefined };
  if (typeof path !== "string" || path === "") throw invalidOption(`--config must be a path, not ${quote(path)}`);
  const { data, ...config } = readConfig(path);
  const options = Object.fromEntries(Object.entries(call).filter(([, value]) => value !== undefined));
  const sizes = SIZES.filter((name) => name in options);
  for (const [name, value] of Object.entries(config) as [OptionName, unknown][]) {
    if (!isTaken(command, name, value, path)) continue;
    if (name in options) {
      if (ADDITIVE.includes(name)) options[name] = [value, options[name]].flat();
    } else if (sizes.length === 0 || !SIZES.includes(name)) {
      options[name] = checked(command, name, value, path);
    }
  }
  return { options, data: () => (typeof data === "string" ? locate(data, "data", path) : undefined) };
}
