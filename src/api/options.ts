/** The options that jobs share, and their checks. */
import { DEVICES, type DeviceOptions } from "../base/device.js";
import { RelddpmError } from "../base/error.js";
import type { RunOptions } from "../base/run.js";
import { nearestNames, quote } from "../base/text.js";
import type { ReadOptions } from "../io/read-options.js";
import type { Schema } from "../schema/schema.js";
import { PRESET_NAMES, type PresetName } from "../synthesizer/presets.js";
import { SEPARATOR } from "../table/dialect.js";

export interface JobOptions<Summary> extends RunOptions, DeviceOptions {
  /** The same seed, input, options and machine give the same bytes. Default: a fresh seed, given in the summary. */
  seed?: number;
  /** A file to write the result to, whole or not at all. It is checked before any training. */
  output?: string;
  /** Allows writing to database tables that already hold rows, which are then replaced. */
  replace?: boolean;
  /** Told at the end what was done: the object that the command line prints with `--json`. */
  onSummary?: (summary: Summary) => void;
}

/** How data is read and understood. */
export interface SchemaOptions extends ReadOptions {
  /** Corrections to the inferred column types, or the path of a file that holds them. */
  schema?: Schema | string;
  /** In a text column of more than 100 different values, those in fewer rows than this are made up. Default: 5. */
  minCount?: number;
  /** The tables of a database to read, as a list or with commas between them. Default: all. */
  table?: string | readonly string[];
}

export interface RuleOptions {
  /** SQL expressions that hold in every generated row. As in a SQL `CHECK`, null passes. */
  rule?: string | readonly string[];
}

export interface TrainingOptions extends SchemaOptions, RuleOptions {
  /** The training budget, or the paper's own configuration. Default: "default". */
  preset?: PresetName;
  /** Exactly this many training steps, with no early stop. Default: a budget that grows with the table. */
  steps?: number;
  /** A cap on training time, as seconds or as text such as "90s", "5m" or "1h". */
  maxTime?: number | string;
  /** False keeps no rule that is merely found in the real rows. */
  findRules?: boolean;
  /** A table of more than twice this many rows is learned from about this many. Default: 100,000, or fewer if it is wide. */
  trainRows?: number;
}

export interface MarkOptions {
  /** The name of an added true/false column that marks generated rows. */
  mark?: string;
}

/** What an option must be, in words, and the test for it. */
export type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];
/** A rule for every option. */
export type Rules<Options> = { readonly [Name in keyof Options]-?: Rule };

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): Rule {
  const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
  return [
    `a whole number ${range}`,
    (value) => Number.isInteger(value) && Number(value) >= least && Number(value) <= most,
  ];
}

export const TEXT: Rule = ["text that is not empty", (value) => typeof value === "string" && value !== ""];
export const TEXTS: Rule = ["text, or a list of texts", (value) => [value].flat().every(TEXT[1])];
export const FLAG: Rule = ["true or false", (value) => typeof value === "boolean"];
export const GUIDANCE: Rule = [
  "a number from 0 to 100",
  (value) => typeof value === "number" && value >= 0 && value <= 100,
];
export const CALLBACK: Rule = ["a function", (value) => typeof value === "function"];

const SECONDS_PER_UNIT: Readonly<Record<string, number>> = { "": 1, ms: 0.001, s: 1, m: 60, min: 60, h: 3600 };

/** A duration in seconds, or NaN. */
export function toSeconds(duration: unknown): number {
  if (typeof duration === "number") return duration;
  const [, amount, unit] = /^(\d+(?:\.\d+)?|\.\d+) ?(ms|s|m|min|h|)$/.exec(String(duration)) ?? [];
  return Number(amount) * SECONDS_PER_UNIT[unit];
}

export const RUN_RULES: Rules<RunOptions> = {
  signal: ["an AbortSignal", (value) => value instanceof AbortSignal],
  onProgress: CALLBACK,
  onWarning: CALLBACK,
  threads: wholeNumber(1, 1024),
};

/** For whatever runs the engine. */
export const ENGINE_RULES: Rules<RunOptions & DeviceOptions> = {
  ...RUN_RULES,
  device: [`one of auto, ${DEVICES.join(", ")}`, (value) => value === "auto" || DEVICES.some((name) => name === value)],
};

export const JOB_RULES: Rules<JobOptions<unknown>> = {
  ...ENGINE_RULES,
  seed: wholeNumber(0),
  output: TEXT,
  replace: FLAG,
  onSummary: CALLBACK,
};

function isEncoding(value: unknown): boolean {
  try {
    return typeof value === "string" && new TextDecoder(value).encoding !== "";
  } catch {
    return false;
  }
}

export const READ_RULES: Rules<ReadOptions> = {
  header: FLAG,
  separator: [
    'one character other than a quote, or "tab"',
    (value) => value === "tab" || value === "\\t" || (typeof value === "string" && SEPARATOR.test(value)),
  ],
  encoding: ['an encoding such as "utf-8", "utf-16le" or "windows-1252"', isEncoding],
  skipRows: wholeNumber(0),
  skipFooter: wholeNumber(0),
  keepEmptyRows: FLAG,
  sheet: TEXT,
};

export const SCHEMA_RULES: Rules<SchemaOptions> = {
  ...READ_RULES,
  schema: ["a schema or the path of one", (value) => TEXT[1](value) || (typeof value === "object" && value !== null)],
  minCount: wholeNumber(1),
  table: TEXTS,
};

export const TRAINING_RULES: Rules<TrainingOptions> = {
  ...SCHEMA_RULES,
  preset: [`one of ${PRESET_NAMES.join(", ")}`, (value) => PRESET_NAMES.some((name) => name === value)],
  steps: wholeNumber(1),
  rule: TEXTS,
  findRules: FLAG,
  trainRows: wholeNumber(100),
  maxTime: ['a time such as "90s", "5m" or "1h"', (value) => toSeconds(value) > 0],
};

/** An option as the command line spells it, which is how messages name it. */
export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** An option that is undefined counts as not given. */
export function checkOptions<Options extends object>(options: Options, rules: Rules<Options>): void {
  if (typeof options !== "object" || options === null) {
    throw new RelddpmError("invalid_option", `the options must be an object, not ${quote(options)}`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(rules, name)) {
      throw new RelddpmError(
        "invalid_option",
        `there is no option ${quote(name)}; ${nearestNames(name, Object.keys(rules))}`,
      );
    }
    const [expected, accepts] = rules[name as keyof Options];
    if (!accepts(value))
      throw new RelddpmError("invalid_option", `${flagOf(name)} must be ${expected}, not ${quote(value)}`);
  }
}

/** Refuses the `others` beside the option `name`. */
export function refuseTogether<Options>(
  options: Options,
  name: keyof Options & string,
  others: readonly (keyof Options & string)[],
  reason: string,
): void {
  const clash = others.find((other) => options[other] !== undefined);
  if (options[name] === undefined || clash === undefined) return;
  throw new RelddpmError(
    "invalid_option",
    `${flagOf(clash)} cannot be combined with ${flagOf(name)}: ${reason}; leave one out`,
  );
}

/** The values of an option that may be given any number of times. */
export function listOf(texts: string | readonly string[] | undefined): string[] {
  return [texts ?? []].flat();
}
