import { createRequire } from "node:module";
import type * as Levenshtein from "fastest-levenshtein";
import { withoutSecrets } from "./secrets.js";

const SERVER_URL = /\b(?:postgres|mysql|mariadb|mssql|mongodb|redis)[\w+]{0,12}:\/|[a-z\d]{2}:\/\/[^/]*@/i;
/** As a URL's parameter, in the `key=value` lists of ODBC and libpq, and in the address of Go's driver for MySQL. */
const NAMED_PASSWORDS = [
  /([?&](?:(?:ssl)?password|passwd|pwd)=)[^&]*/gi,
  /(; ?(?:password|pwd)=)(?:\{[^}]*\}|"[^"]*"|[^;]*)/gi,
  /((?: |^(?=.* (?:host|user|dbname) ?=))(?:ssl)?password ?= ?)(?:'(?:[^'\\]|\\.)*'|\S*)/gi,
  /^([^:/]*:)(?!\/\/).*(?=@(?:tcp|unix)\()/gs,
];

/** Hides the password in a server's URL or connection string, even where its special characters are not percent-encoded. */
export function withoutPassword(text: string): string {
  const masked = NAMED_PASSWORDS.reduce((rest, pattern) => rest.replace(pattern, "$1***"), text);
  return masked === text && !SERVER_URL.test(text) ? text : masked.replace(/(:\/+[^:/]*):.*@/s, "$1:***@");
}

/** Replaces control and direction-changing characters by escapes, so that users' text cannot drive a terminal. */
export function printable(text: string): string {
  return (text.includes(":/") ? text.replace(/\S+/g, withoutPassword) : text).replace(
    /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function textOf(value: unknown): string {
  try {
    return String(value);
  } catch {
    // An object without a prototype has no text, nor has an array of them.
    return Object.prototype.toString.call(value);
  }
}

function inQuotes(text: string, limit: number): string {
  return `"${printable(text.length > limit ? `${text.slice(0, limit)}…` : text)}"`;
}

/** A secret that starts within a quoted text is recognised by this many characters beyond its end. */
const LOOKAHEAD = 1000;

/** A name or value as it stands in a message: in quotes, printable, of bounded length and without secrets. */
export function quote(value: unknown, limit = 80): string {
  return inQuotes(withoutSecrets(withoutPassword(textOf(value)).slice(0, limit + LOOKAHEAD)), limit);
}

/** A file's path as it stands in a message. */
export function quotePath(path: string): string {
  return inQuotes(withoutPassword(textOf(path)), 500);
}

/** The first few of some names, quoted. */
export function quoteAll(values: readonly unknown[], most = 8): string {
  const shown = values.slice(0, most).map((value) => quote(value));
  return shown.join(", ") + (values.length > most ? ` and ${values.length - most} more` : "");
}

/** "1 row", "1,200 rows". */
export function counted(count: number, singular: string, plural = `${singular}s`): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? singular : plural}`;
}

/** The remedy for a misspelt name: `the nearest are "age", "wage"`. */
export function nearestNames(wanted: string, names: readonly string[]): string {
  if (names.length === 0) return "there are none";
  // Only errors need it, so it is not loaded at start-up.
  const { distance: editDistance } = createRequire(import.meta.url)("fastest-levenshtein") as typeof Levenshtein;
  const fold = (name: string): string => name.slice(0, 100).toLowerCase();
  const target = fold(wanted);
  const ranked = names
    .map((name) => {
      const folded = fold(name);
      const distance = editDistance(target, folded) / Math.max(target.length, folded.length, 1);
      return { name, distance: folded.includes(target) ? distance / 2 : distance };
    })
    .sort((a, b) => a.distance - b.distance);
  const nearest = ranked.slice(0, 3).map(({ name }) => name);
  return `the nearest ${nearest.length === 1 ? "is" : "are"} ${quoteAll(nearest)}`;
}
