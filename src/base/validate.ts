import { type ZodError, z } from "zod";
import { type ErrorCode, RelddpmError } from "./error.js";
import { nearestNames, printable, quote } from "./text.js";

/** Parses an object whose keys come from users into a Map, which can safely hold a key such as `__proto__`. */
export function byName<T extends z.ZodType>(shape: T): z.ZodType<Map<string, z.output<T>>> {
  const isObject = (value: unknown): boolean => typeof value === "object" && value !== null && !Array.isArray(value);
  const entries = z.custom<object>(isObject, "expected an object").transform((value) => new Map(Object.entries(value)));
  return entries.pipe(z.map(z.string(), shape)) as z.ZodType<Map<string, z.output<T>>>;
}

/** A name or a list of names, as a list. */
export const namesShape = z
  .union([z.string(), z.array(z.string()).min(1)], "expected a name or a list of names")
  .transform((names) => [...new Set([names].flat())]);

/** The first issue of a failed validation, with its path: `at columns.age.type, expected one of …`. */
export function explainIssue(error: ZodError): string {
  const [{ path, message }] = error.issues;
  const place = path.length > 0 ? `at ${path.map(String).join(".")}, ` : "";
  const fault = message.replace(/^Invalid (?:input|option): /, "").replace(/^[A-Z]/, (first) => first.toLowerCase());
  return printable(place + fault).slice(0, 400);
}

function explainUnknownKey(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== "unrecognized_keys" || !(issue.inst instanceof z.ZodObject)) return undefined;
  return `unrecognized key: ${quote(issue.keys[0])}; ${nearestNames(issue.keys[0], Object.keys(issue.inst.shape))}`;
}

/** Validates a value, or throws an error that says "`subject` is invalid" and why. */
export function validate<T extends z.ZodType>(shape: T, value: unknown, code: ErrorCode, subject: string): z.output<T> {
  const parsed = shape.safeParse(value, { error: explainUnknownKey });
  if (parsed.success) return parsed.data;
  throw new RelddpmError(code, `${subject} is invalid: ${explainIssue(parsed.error)}`);
}

/** Parses JSON, or throws an error that says "`subject` is not JSON" and gives the remedy. */
export function parseJson(text: string, code: ErrorCode, subject: string, remedy: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The engine quotes the text around the fault, which may hold a password.
    const fault = (error as Error).message.replace(/, (?:\.\.\.)?".*is not valid JSON$/s, "");
    throw new RelddpmError(code, `${subject} is not JSON (${printable(fault)}); ${remedy}`);
  }
}

export const countShape = z.int().min(1);
export const positionShape = z.int().min(0);
