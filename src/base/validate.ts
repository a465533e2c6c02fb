import type { ZodError } from "zod";
import { type ErrorCode, RelddpmError } from "./error.js";
import { printable } from "./text.js";

/** The first thing that a validation found, and where: `at columns.age.type, expected one of …`. */
export function explainIssue(error: ZodError): string {
  const [{ path, message }] = error.issues;
  const place = path.length > 0 ? `at ${path.map(String).join(".")}, ` : "";
  const fault = message.replace(/^Invalid (?:input|option): /, "").replace(/^[A-Z]/, (first) => first.toLowerCase());
  return printable(place + fault).slice(0, 400);
}

/** `subject` is what the message calls the text. */
export function parseJson(text: string, code: ErrorCode, subject: string, remedy: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new RelddpmError(code, `${subject} is not JSON (${printable((error as Error).message)}); ${remedy}`);
  }
}
