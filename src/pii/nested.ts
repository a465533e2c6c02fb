/** Cells that hold JSON: finding personal fields in them, and reducing them to forms (templates) with the same keys. */

import { getOrInsert } from "../base/arrays.js";
import type { Fake } from "../table/column-schema.js";
import { namesSecret, wordsOf } from "../table/inference/column-name.js";
import { digitsForm, LONGEST_FORM, maskRuns } from "./forms.js";
import { mentionIn } from "./mentions.js";
import { recognisePersonal } from "./personal.js";

/** Anything nested deeper is not looked at. */
const DEEPEST = 32;

export function parseNested(text: string): object | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    return JSON.parse(text) as object;
  } catch {
    return undefined;
  }
}

/** What a column's cells hold at one JSON path. The items of a list share the path of the list. */
interface JsonField {
  /** Its strings and numbers. */
  readonly values: Set<string>;
  readonly members: Map<string, JsonField>;
  /** The most keys in one object. */
  widest: number;
  /** Found when first needed: the form of each value, and whether the keys are data. */
  forms?: Map<string, string>;
  isMap?: boolean;
}

const emptyField = (): JsonField => ({ values: new Set(), members: new Map(), widest: 0 });

export function collectFields(cells: readonly unknown[]): JsonField {
  const add = (value: unknown, field: JsonField, depth: number): void => {
    if (typeof value === "string" || typeof value === "number") field.values.add(String(value));
    if (typeof value !== "object" || value === null || depth > DEEPEST) return;
    if (Array.isArray(value)) {
      for (const item of value) add(item, field, depth + 1);
      return;
    }
    const entries = Object.entries(value);
    field.widest = Math.max(field.widest, entries.length);
    for (const [key, item] of entries) add(item, getOrInsert(field.members, key, emptyField), depth + 1);
  };
  const root = emptyField();
  for (const cell of cells) add(cell, root, 0);
  return root;
}

/** The kind of personal data that the distinct values under a key are, if any. */
function fakeFor(key: string, distinct: Iterable<string>): Fake | undefined {
  const values = [...distinct].slice(0, 400).map((value) => value.slice(0, 300).trim());
  return values.length > 0 ? recognisePersonal({ words: wordsOf(key), values, variety: 1 })?.fake : undefined;
}

/** Whether the text of JSON has a key that is named as a secret. */
export function hasSecretKey(text: string, known: Map<string, boolean>): boolean {
  for (const [, key] of text.matchAll(/"([^"\\]{2,60})"\s?:/g))
    if (getOrInsert(known, key, () => namesSecret(key) !== undefined)) return true;
  return false;
}

/** The kind of the first personal field at or below a field. */
export function personalWithin(field: JsonField, key: string): Fake | undefined {
  let fake = fakeFor(key, field.values);
  for (const [name, member] of field.members) fake ??= personalWithin(member, name);
  return fake;
}

/** An object is a map, whose keys are data, if its path has this many times more keys than any one object there. */
const MAP_KEYS = 10;

/** The form of each parsed cell. `describe` gives the forms of the distinct strings of one field. */
export function nestedForms(cells: readonly object[], describe: (values: string[], fake?: Fake) => string[]): string[] {
  const stringForms = (values: string[], key: string): Map<string, string> =>
    new Map(describe(values, fakeFor(key, values)).map((form, i) => [values[i], form]));
  const formOf = (value: unknown, field: JsonField, key: string, depth: number, mostItems: number): string => {
    if (depth > DEEPEST) return "null";
    if (typeof value === "string") {
      field.forms ??= stringForms([...field.values], key);
      return JSON.stringify(value && field.forms.get(value));
    }
    if (typeof value === "number") return JSON.stringify(value).replace(/(?<!e[+-]\d{0,2})\d+/g, digitsForm);
    if (typeof value !== "object" || value === null) return String(value);
    if (Array.isArray(value)) {
      return `[${value.slice(0, mostItems).map((item) => formOf(item, field, key, depth + 1, mostItems))}]`;
    }
    field.isMap ??= field.members.size > MAP_KEYS * field.widest || fakeFor("", field.members.keys()) !== undefined;
    const members = Object.entries(value).map(([name, item]) => {
      // An escaped brace keeps a key from being read as a symbol.
      const isData = field.isMap || mentionIn(name);
      const spelt = isData ? JSON.stringify(maskRuns(name)) : JSON.stringify(name).replaceAll("{", "\\u007b");
      return `${spelt}:${formOf(item, field.members.get(name) as JsonField, name, depth + 1, mostItems)}`;
    });
    return `{${members}}`;
  };
  const root = collectFields(cells);
  return cells.map((cell) => {
    for (const mostItems of [Number.POSITIVE_INFINITY, 10, 1]) {
      const form = formOf(cell, root, "", 0, mostItems);
      if (form.length <= LONGEST_FORM) return form;
    }
    return Array.isArray(cell) ? "[]" : "{}";
  });
}
