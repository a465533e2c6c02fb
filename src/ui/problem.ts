/** Failures as the page shows them: with their cause and remedy apart, and the option that they are about. */

import { flagOf, OPTIONS, type OptionName } from "../api/options/definitions.js";
import { RelddpmError } from "../base/error.js";
import { printable } from "../base/text.js";
import type { Problem } from "./protocol.js";

/** A failure that the library has no code for. */
export class UiError extends Error {
  readonly problem: Problem;

  constructor(code: Problem["code"], message: string) {
    super(message);
    this.problem = problemOf(code, message);
  }
}

/** Options that messages name in words. */
const SUBJECTS: readonly [RegExp, OptionName][] = [
  [/\bthe schema\b/, "schema"],
  [/\bthe condition\b/, "where"],
  [/\bthe rule\b/, "rule"],
  [/\bthe label\b/, "label"],
];

function optionIn(cause: string): OptionName | undefined {
  const flag = /--[a-z][a-z-]*/.exec(cause)?.[0].replace("--no-", "--");
  const named = (Object.keys(OPTIONS) as OptionName[]).find((name) => flagOf(name) === flag);
  return named ?? SUBJECTS.find(([pattern]) => pattern.test(cause))?.[1];
}

function asSentence(text: string): string {
  return text.replace(/^(?!relddpm)\p{Ll}/u, (letter) => letter.toUpperCase()) + (/[.?]$/.test(text) ? "" : ".");
}

/** A message reads "cause; remedy". */
export function problemOf(code: Problem["code"], message: string): Problem {
  // What stands in quotes is the user's text, and says nothing about the message's parts.
  const own = message.replace(/"(?:[^"\\]|\\.)*"/g, (quoted) => " ".repeat(quoted.length));
  const end = own.includes("; ") ? own.indexOf("; ") : message.length;
  const remedy = message.slice(end + 2);
  const option = optionIn(own.slice(0, end)) ?? (code === "invalid_schema" ? "schema" : undefined);
  return {
    code,
    message,
    cause: asSentence(message.slice(0, end)),
    ...(remedy && { remedy: asSentence(remedy) }),
    option,
  };
}

/** An unexpected error is also printed in the terminal, with its stack. */
export function toProblem(error: unknown): Problem {
  if (error instanceof UiError) return error.problem;
  if (error instanceof RelddpmError) return problemOf(error.code, error.message);
  const details = String(error instanceof Error ? error.stack : error).split("\n");
  console.error(
    ["relddpm failed through a defect of its own. Please report this:", ...details.map(printable)].join("\n"),
  );
  return problemOf("crashed", "relddpm failed through a defect of its own; please report what the terminal shows");
}
