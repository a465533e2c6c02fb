/** The kinds of value that options take. */
import { z } from "zod";

export interface ValueKind<Shape extends z.ZodType = z.ZodType> {
  /** Checks a value, and gives it the one form that the pipeline takes. */
  readonly shape: Shape;
  /** Completes the message "--option must be …". */
  readonly expected: string;
  /** How the command line reads it. Default: as one text. */
  readonly flag?: "number" | "repeatable" | "none";
  /** What the flag takes, as in "<n>". The flag itself is the option's name in kebab case. */
  readonly value?: string;
}

export function kind<Shape extends z.ZodType>(
  shape: Shape,
  expected: string,
  value?: string,
  flag?: ValueKind["flag"],
) {
  return { shape, expected, value, flag };
}

const nonEmpty = z.string().min(1);
const texts = z.union([nonEmpty, z.array(nonEmpty).readonly()]);
const textList = texts.transform((each) => [each].flat());
const TEXTS = "text, or a list of texts";

export const BOOLEAN = kind(z.boolean(), "true or false");
/** A list of names, or one text with commas between them. It is split later, since a name may hold a comma. */
export const NAMES = kind(texts, TEXTS, "<A,B>");

export const someText = (value: string) => kind(nonEmpty, "text that is not empty", value);
export const repeatable = (value: string) => kind(textList, TEXTS, value, "repeatable");

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER) {
  const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
  return kind(z.int().min(least).max(most), `a whole number ${range}`, "<n>", "number");
}

export function enumOf<const Names extends readonly string[]>(names: Names) {
  return kind(z.enum(names), `one of ${names.join(", ")}`, "<name>");
}

/** An object in the library, or a path. What the object holds is checked when it is read. */
export function pathOr<Value>(expected: string, value: string) {
  const object = z.custom<Value>((given) => typeof given === "object" && given !== null);
  return kind(z.union([nonEmpty, object]), expected, value);
}

/** A value that only the library takes. */
export function libraryOnly<Shape extends z.ZodType>(shape: Shape, expected: string) {
  return kind(shape, expected, undefined, "none");
}

export function callback<Callback>() {
  const shape = z.custom<Callback>((value) => typeof value === "function");
  return libraryOnly(shape, "a function");
}

const assigned = z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]));

/** Texts of the form NAME=VALUE, or an object of values by name. */
export const assignments = (value: string) =>
  kind(
    z.union([nonEmpty, assigned, z.array(z.union([nonEmpty, assigned])).readonly()]),
    "COLUMN=VALUE, a list of those, or an object of values",
    value,
    "repeatable",
  );

const factor = z.number().positive().max(1e9);
const factors = z.union([factor, z.record(z.string(), factor)]);

/** Reads a list of factors, each plain or as NAME=X. Plain ones alone give a number, and are otherwise named "*". */
function readFactors(given: string | readonly (string | z.input<typeof factors>)[]): unknown {
  const named = new Map(
    [given].flat().flatMap((each): [string, number][] => {
      if (typeof each === "object") return Object.entries(each);
      const [, name = "*", amount] = /^(?:(.+)=)?([^=]*)$/s.exec(String(each)) ?? [];
      return [[name, Number(amount)]];
    }),
  );
  return named.size === 1 && named.has("*") ? named.get("*") : Object.fromEntries(named);
}

const listedFactors = z.union([z.string().includes("="), z.array(z.union([nonEmpty, factors])).readonly()]);

export const SCALE = kind(
  z.union([factors, listedFactors.transform(readFactors).pipe(factors)]),
  "a number above 0",
  "<x>",
  "repeatable",
);

const SECONDS_PER_UNIT: Readonly<Record<string, number>> = { "": 1, ms: 0.001, s: 1, m: 60, min: 60, h: 3600 };

/** NaN for text that is no duration. */
function toSeconds(duration: number | string): number {
  if (typeof duration === "number") return duration;
  const [, amount, unit] = /^(\d+(?:\.\d+)?|\.\d+) ?(ms|s|m|min|h|)$/.exec(duration) ?? [];
  return Number(amount) * SECONDS_PER_UNIT[unit];
}

/** Seconds, given as a number or as text with a unit. */
export function duration(expected: string, most = Number.POSITIVE_INFINITY) {
  const given = z.union([z.number(), z.literal(Number.POSITIVE_INFINITY), z.string()]);
  const shape = given.transform(toSeconds).refine((seconds) => seconds > 0 && seconds <= most);
  return kind(shape, expected, "<time>");
}
