/** Cells that hold a JSON object or list. Unlike `JSON.parse`, parsing keeps the spelling of numbers and the order of keys. */

import type { Cell } from "../table/column.js";

export const SCALAR_KINDS = ["string", "number", "boolean"] as const;
export type ScalarKind = (typeof SCALAR_KINDS)[number];

export type JsonValue =
  | { readonly kind: ScalarKind | "null"; readonly text: string }
  | { readonly kind: "object"; readonly members: ReadonlyMap<string, JsonValue> }
  | { readonly kind: "list"; readonly items: readonly JsonValue[] };

/** Anything nested deeper is read as null. */
export const DEEPEST_JSON = 32;

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[^\s,:[\]{}"]+/g;
/** Python and DuckDB write these, which are not JSON. They are read as null. */
const NOT_FINITE = /^(?:NaN|-?Infinity)$/;

export function parseNested(text: string): object | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    const strict =
      /[:,[]\s*(?:NaN|-?Infinity)\s*[,\]}]/.test(text) &&
      text.replace(TOKEN, (token) => (NOT_FINITE.test(token) ? "null" : token));
    return JSON.parse(strict || text) as object;
  } catch {
    return undefined;
  }
}

export const holdsJson = (cell: Cell): cell is string => typeof cell === "string" && parseNested(cell) !== undefined;

const NULL: JsonValue = { kind: "null", text: "null" };

const unquote = (token: string): string => (token.includes("\\") ? JSON.parse(token) : token.slice(1, -1));

/** Undefined for a cell that is no JSON object or list. */
export function readJsonCell(cell: Cell): JsonValue | undefined {
  if (!holdsJson(cell)) return undefined;
  const tokens = cell.match(TOKEN) as string[];
  let at = 0;
  const next = (depth: number): JsonValue => {
    const text = tokens[at++];
    if (text[0] === '"') return { kind: "string", text: unquote(text) };
    if (text === "null" || NOT_FINITE.test(text)) return NULL;
    if (text !== "[" && text !== "{") return { kind: text === "true" || text === "false" ? "boolean" : "number", text };
    if (depth >= DEEPEST_JSON) {
      for (let open = 1; open > 0; at++) open += Number(/^[[{]/.test(tokens[at])) - Number(/^[\]}]/.test(tokens[at]));
      return NULL;
    }
    const [items, members] = [[] as JsonValue[], new Map<string, JsonValue>()];
    if (text === "[") while (tokens[at] !== "]") items.push(next(depth + 1));
    else while (tokens[at] !== "}") members.set(unquote(tokens[at++]), next(depth + 1));
    at++;
    return text === "[" ? { kind: "list", items } : { kind: "object", members };
  };
  return next(0);
}

/** The keys, strings and numbers of a cell that holds JSON. */
export function textsInJson(cell: Cell): string[] {
  const tokens = holdsJson(cell) ? (cell.match(TOKEN) as string[]) : [];
  return tokens.flatMap((token) => (token[0] === '"' ? unquote(token) : /\d/.test(token) ? token : []));
}

/** Whether JSON has a space after its commas and colons. Undefined if it has neither. */
export function isSpacedJson(text: string): boolean | undefined {
  const separator = /[,:](\s?)/.exec(text.replace(TOKEN, "0"));
  return separator ? separator[1] !== "" : undefined;
}
