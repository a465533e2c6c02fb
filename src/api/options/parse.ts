/** Checks a call's options, and divides them into the settings of the pipeline's stages. */

import type { z } from "zod";
import { invalidOption } from "../../base/error.js";
import { unknownLocale } from "../../base/locales.js";
import { nearestNames, quote } from "../../base/text.js";
import type { DataKind } from "../data.js";
import { withConfig } from "./config.js";
import { type CommandName, flagOf, OPTIONS, type OptionName, optionsOf } from "./definitions.js";
import type { DocumentedOptions } from "./documented.js";

type Definitions = typeof OPTIONS;
type NamesWith<Trait> = { [Name in OptionName]: Definitions[Name] extends Trait ? Name : never }[OptionName];
type NamesOf<Command> = {
  [Name in OptionName]: Command extends Definitions[Name]["commands"][number] ? Name : never;
}[OptionName];

/** Mapping over `DocumentedOptions` gives each option its doc comment. */
type Inputs<Summary> = {
  [Name in keyof DocumentedOptions]: Name extends "onSummary"
    ? (summary: Summary) => void
    : z.input<Definitions[Name]["shape"]>;
};

/** What a caller of the library may pass to a command. */
export type OptionsOf<Command extends CommandName, Summary = never> = Pick<Inputs<Summary>, NamesOf<Command>>;

type Outputs = { readonly [Name in OptionName]: z.output<Definitions[Name]["shape"]> };

/** Checked options, with their defaults. Only a command's own file sees them all. */
export type ParsedOptions = Partial<Outputs> & Pick<Outputs, Exclude<NamesWith<{ default: unknown }>, "histories">>;

/** The options that each stage gets. */
export const STAGES = {
  run: ["signal", "onProgress", "onWarning", "threads"],
  read: [
    "schema",
    "table",
    "sheet",
    "header",
    "separator",
    "encoding",
    "skipRows",
    "skipFooter",
    "keepEmptyRows",
    "entity",
    "order",
    "histories",
    "set",
    "readRows",
    "keep",
  ],
  privatize: ["epsilon", "delta", "maxRowsPerEntity", "label", "keep", "strict", "trainRows", "seed"],
  profile: ["minCount", "hideRare", "strict", "keep", "rule"],
  train: ["preset", "steps", "maxTime", "findRules", "rule", "trainRows", "locale", "sampler"],
  sample: [
    "rows",
    "entities",
    "continue",
    "ahead",
    "draws",
    "histories",
    "scale",
    "set",
    "locale",
    "sampler",
    "chunkRows",
    "where",
    "share",
    "rule",
    "guidance",
    "mark",
    "given",
    "controllers",
    "shard",
  ],
  queue: ["queue", "folder", "queueTimeout", "parts", "seed"],
} as const satisfies Record<string, readonly OptionName[]>;

export type Settings<Stage extends keyof typeof STAGES> = Pick<ParsedOptions, (typeof STAGES)[Stage][number]>;

export function settingsFor<Stage extends keyof typeof STAGES>(
  stage: Stage,
  options: Settings<Stage>,
): Settings<Stage> {
  const given = Object.entries(options).filter(([name]) => STAGES[stage].some((own) => own === name));
  return Object.fromEntries(given) as Settings<Stage>;
}

type Given = Readonly<Partial<Record<OptionName, unknown>>>;
type Conflict = readonly [name: OptionName, others: readonly OptionName[], reason: string, command?: CommandName];

const FITTED = "the model is fitted already";
const CONFLICTS: readonly Conflict[] = [
  ["rows", ["scale"], "both set the number of rows"],
  ["entities", ["rows", "scale", "given"], "both set the size of the output"],
  ["continue", ["rows", "entities", "scale", "chunkRows", "given"], "it gives --ahead rows for each history"],
  [
    "continue",
    ["where", "share", "rule", "set", "controllers"],
    "its rows follow from the real ones and the model alone",
  ],
  ["continue", ["shard", "queue"], "its work is divided by giving each run some of the histories"],
  ["given", ["rows", "share"], "there is one row for each that is given"],
  ["queue", ["shard"], "the queue divides the work by itself"],
  ["queue", ["dialect"], "workers write no scripts"],
  ["queue", ["device"], "each worker has its own --device"],
  ["queue", ["controllers"], "they exist in this process only"],
  ["model", ["schema", "minCount", "hideRare", "strict", "preset", "entity", "order"], FITTED],
  ["model", ["steps", "maxTime", "keep"], FITTED, "synthesize"],
  ["model", ["steps", "maxTime", "findRules"], FITTED, "impute"],
  ["model", ["findRules"], FITTED, "oversample"],
  ["model", ["report"], "the model has seen the people who would be set aside"],
  ["model", ["maxRowsPerEntity", "label"], FITTED, "synthesize"],
  ["epsilon", ["minCount", "hideRare"], "a noisy threshold decides which values are kept"],
  ["epsilon", ["queue"], "the real rows stay in this process, and only sampling can go to workers"],
  ["epsilon", ["readRows"], "its guarantee is for counts of all rows"],
  ["report", ["readRows"], "the output is compared with all rows"],
  ["incomplete", ["model"], "a completed database is not attacked"],
  ["bestGuess", ["draws"], "a best guess is the same every time"],
];

function refuseConflicts(command: CommandName, given: Given): void {
  // `findRules: true` and `bestGuess: false` ask for nothing.
  const has = (name: OptionName): boolean =>
    given[name] !== undefined && (name !== "findRules" || !given[name]) && (name !== "bestGuess" || !!given[name]);
  const isPrivatizing = command === "fit" || command === "synthesize";
  if (has("epsilon") && !isPrivatizing)
    throw invalidOption(
      `--epsilon cannot protect the real rows that ${command} writes; use synthesize, or fit and sample`,
    );
  const idle = isPrivatizing && !has("epsilon") && (["delta", "maxRowsPerEntity", "label"] as const).find(has);
  if (idle) throw invalidOption(`${flagOf(idle)} applies here only with --epsilon; add that, or leave it out`);
  for (const [name, others, reason, only = command] of CONFLICTS) {
    // `evaluate` only attacks its model, and reads the data by the other options.
    const clash = only === command && !(command === "evaluate" && name === "model") && has(name) && others.find(has);
    if (!clash) continue;
    const flag = clash === "findRules" ? "--no-find-rules" : flagOf(clash);
    throw invalidOption(`${flag} cannot be combined with ${flagOf(name)}: ${reason}; leave one out`);
  }
  if (has("shard") && !has("seed"))
    throw invalidOption("--shard needs --seed, or the parts would not fit; give all shards the same one");
  if (command === "evaluate" && has("model") && !has("holdout"))
    throw invalidOption("--model needs --holdout, against which it is attacked; give real rows that it never saw");
  const loose = command !== "impute" && !has("continue") && (["ahead", "draws"] as const).find(has);
  if (loose) throw invalidOption(`${flagOf(loose)} applies only with --continue; add that, or leave it out`);
  const stray = !has("queue") && (["folder", "queueTimeout", "parts"] as const).find(has);
  if (stray) throw invalidOption(`${flagOf(stray)} applies only with --queue; add that, or leave it out`);
}

/** An option that is undefined counts as not given. */
export function parseOptions(command: CommandName, options: unknown): ParsedOptions {
  if (typeof options !== "object" || options === null)
    throw invalidOption(`the options must be an object, not ${quote(options)}`);
  const [given, definitions] = [withConfig(command, options as Given).options as Given, optionsOf(command)];
  for (const name of Object.keys(given) as OptionName[]) {
    if (given[name] !== undefined && !definitions.has(name))
      throw invalidOption(`there is no option ${quote(name)}; ${nearestNames(name, [...definitions.keys()])}`);
  }
  const parsed: Record<string, unknown> = {};
  for (const [name, { shape, expected, default: standard }] of definitions) {
    const value = given[name] === undefined ? standard : given[name];
    if (value === undefined) continue;
    const result = shape.safeParse(value);
    if (!result.success && name === "locale" && typeof value === "string")
      throw invalidOption(`${flagOf(name)}: ${unknownLocale(value)}`);
    if (!result.success) throw invalidOption(`${flagOf(name)} must be ${expected}, not ${quote(value)}`);
    parsed[name] = result.data;
  }
  // A worker's --queue is where it takes work from, and goes with all its other options.
  if (command !== "worker") refuseConflicts(command, given);
  return parsed as ParsedOptions;
}

/** Refuses the options that apply only to the other kind of data. */
export function refuseForKind(command: CommandName, options: ParsedOptions, kind: DataKind): void {
  const words = { table: "one table", database: "a database" };
  for (const [name, { only }] of optionsOf(command)) {
    if (!only || only.kind === kind || !(options[name] || options[name] === 0)) continue;
    const remedy = only.remedy ?? "leave it out";
    throw invalidOption(`${flagOf(name)} applies to ${words[only.kind]}, and this is ${words[kind]}; ${remedy}`);
  }
  if (kind === "table" && typeof options.scale === "object")
    throw invalidOption("--scale TABLE=X applies to a database, and this is one table; give a plain number");
  if (kind === "table" && options.given !== undefined && options.scale !== undefined)
    throw invalidOption(
      "--scale cannot be combined with --given: there is one row for each that is given; leave one out",
    );
}

/** The warning for an option that has no effect, where refusing it would break programs that pass it. */
export function noEffect(flag: string, where: string): { code: string; message: string } {
  return { code: "option_without_effect", message: `${flag} has no effect ${where}; leave it out` };
}

/** The shapes of some options, for a message that carries them. */
export function optionShapes<Name extends OptionName>(names: readonly Name[]) {
  const shapes = names.map((name) => [name, OPTIONS[name].shape]);
  return Object.fromEntries(shapes) as { [Each in Name]: Definitions[Each]["shape"] };
}
