/** Spells a job as the shell commands, and as the config file, that repeat it. */

import { parse } from "node:path";
import { flagOf, type OptionDefinition, type OptionName, optionsOf } from "../../api/options/definitions.js";
import { isUrl } from "../../io/sql/engines.js";
import type { JobCommand, OptionValues, Recipe } from "../protocol.js";

/** One command, with its paths as the user has them. A URL has "***" for its password. */
export interface RecipeStep {
  command: JobCommand;
  inputs: string[];
  options: OptionValues;
  /** What the names of its own files start with. No other step of a recipe has the same. */
  stem: string;
  /** Why it may not give the same bytes again. */
  caveat?: string;
}

/** Options that are objects, which a flag takes as a file. */
const IN_FILES: readonly OptionName[] = ["schema", "queries"];
const PROGRAM = "npx relddpm";

/**
 * Gives the options that have several forms the one that a flag has. A job runs with those, so that its command
 * means just the same.
 */
export function asFlagValues(command: JobCommand, options: OptionValues): OptionValues {
  const texts = (value: unknown): string[] =>
    typeof value === "object" && value !== null
      ? Object.entries(value).map(([name, each]) => `${name}=${each ?? ""}`)
      : [String(value)];
  const entries = Object.entries(options).map(([name, value]) => {
    const isRepeatable = optionsOf(command).get(name as OptionName)?.flag === "repeatable";
    return [name, isRepeatable && typeof value === "object" ? [value].flat().flatMap(texts) : value];
  });
  return Object.fromEntries(entries);
}

/** A word of a POSIX shell that stands for this text and nothing else. */
function shellWord(text: string): string {
  if (/^[\w./:@%+,-][\w./:@%+,=-]*$/.test(text)) return text;
  // Between double quotes, an interactive shell expands "!".
  if (text.includes("'") && !text.includes("!")) return `"${text.replace(/["$`\\]/g, "\\$&")}"`;
  return `'${text.replaceAll("'", "'\\''")}'`;
}

const passwordOf = (role: "data" | "output"): string => `\${${role === "data" ? "DATABASE" : "TARGET"}_PASSWORD}`;

function locationWord(location: string, role: "data" | "output"): string {
  const parts = isUrl(location) ? location.split("***") : [location];
  return parts.map((part) => part && shellWord(part)).join(`"${passwordOf(role)}"`);
}

const asJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

function configOf({ command, inputs, options, stem }: RecipeStep): Recipe["config"] {
  const name = `${stem}.config.json`;
  const isData = command !== "sample" && command !== "evaluate";
  const entries = Object.entries({ ...(isData && { data: inputs[0] }), ...options }).map(([key, value]) => [
    key,
    typeof value === "string" && isUrl(value)
      ? value.replaceAll("***", passwordOf(key === "output" ? key : "data"))
      : value,
  ]);
  const words = isData ? [] : inputs.map((input) => locationWord(input, "data"));
  const line = [PROGRAM, command, ...words, "--config", shellWord(name)].join(" ");
  return { name, text: asJson(Object.fromEntries(entries)), command: line };
}

function flagWords(
  name: OptionName,
  value: unknown,
  { flag, short, negated, default: standard }: OptionDefinition,
): string[] {
  const spelt = name === "output" && short ? short : flagOf(name);
  if (value === true) return standard === true ? [] : [spelt];
  if (value === false) return negated ? [spelt.replace("--", "--no-")] : [];
  const texts = [value].flat().map(String);
  return (flag === "repeatable" ? texts : [texts.join(",")]).flatMap((text) => [
    spelt,
    locationWord(text, name === "output" ? name : "data") || "''",
  ]);
}

/** Whether a list of names would be split otherwise once commas stand between them. */
const isAmbiguous = (value: unknown): boolean =>
  Array.isArray(value) && value.length > 1 && value.some((name) => /,|^\s|\s$/.test(String(name)));

function commandOf(step: RecipeStep): { line: string; files: Recipe["files"] } {
  const { command, inputs, options, stem } = step;
  const given = [...optionsOf(command)].filter(([name]) => options[name] !== undefined);
  if (given.some(([name, { flag }]) => !flag && !IN_FILES.includes(name) && isAmbiguous(options[name]))) {
    const { command: line, ...file } = configOf(step);
    return { line, files: [file] };
  }
  const files: Recipe["files"] = [];
  const flags = given.flatMap(([name, definition]) => {
    if (!IN_FILES.includes(name)) return flagWords(name, options[name], definition);
    files.push({ name: `${stem}.${name}.json`, text: asJson(options[name]) });
    return flagWords(name, `${stem}.${name}.json`, definition);
  });
  return { line: [PROGRAM, command, ...inputs.map((input) => locationWord(input, "data")), ...flags].join(" "), files };
}

export function recipeOf(steps: readonly RecipeStep[]): Recipe {
  const commands = steps.map(commandOf);
  return {
    commands: commands.map(({ line }) => line),
    files: commands.flatMap(({ files }) => files),
    config: configOf(steps[steps.length - 1]),
    caveat: steps.find(({ caveat }) => caveat)?.caveat,
  };
}

/** A source's name as the start of other files' names. */
export function stemOf(name: string): string {
  const own = isUrl(name)
    ? (/^[^/]*\/\/[^/?]*\/([^?]*)/.exec(name)?.[1] ?? "")
    : parse(name.replace(/\.gz$/i, "")).name;
  return (
    own
      .replace(/[^\p{L}\p{N}]+/gu, "_")
      .replace(/^(.{40}).+/u, "$1")
      .replace(/^_|_$/g, "") || "data"
  );
}
