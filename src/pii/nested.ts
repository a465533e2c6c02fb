/** Cells that hold a JSON object or list, and the fields within them. */

import type { Fake } from "../table/column-schema.js";
import { wordsOf } from "../table/inference/column-name.js";
import { recognisePersonal } from "./personal.js";

/** Anything nested deeper is not looked at. */
export const DEEPEST = 32;

export function parseNested(text: string): object | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    return JSON.parse(text) as object;
  } catch {
    return undefined;
  }
}

/** What many cells hold at one place. The items of a list share the place of the list. */
export interface Field {
  /** Its strings and numbers. */
  readonly values: Set<string>;
  readonly members: Map<string, Field>;
  /** The most keys in one object. */
  widest: number;
}

const emptyField = (): Field => ({ values: new Set(), members: new Map(), widest: 0 });

export function surveyFields(cells: readonly unknown[]): Field {
  const add = (value: unknown, field: Field, depth: number): void => {
    if (typeof value === "string" || typeof value === "number") field.values.add(String(value));
    if (typeof value !== "object" || value === null || depth > DEEPEST) return;
    if (Array.isArray(value)) {
      for (const item of value) add(item, field, depth + 1);
      return;
    }
    const entries = Object.entries(value);
    field.widest = Math.max(field.widest, entries.length);
    for (const [key, item] of entries) {
      const member = field.members.get(key) ?? emptyField();
      field.members.set(key, member);
      add(item, member, depth + 1);
    }
  };
  const root = emptyField();
  for (const cell of cells) add(cell, root, 0);
  return root;
}

/** The kind of personal data that the distinct values under a key are, if any. */
export function fakeFor(key: string, distinct: Iterable<string>): Fake | undefined {
  const values = [...distinct].slice(0, 400).map((value) => value.slice(0, 300).trim());
  return values.length > 0 ? recognisePersonal({ words: wordsOf(key), values, variety: 1 })?.fake : undefined;
}

/** The kind of the first personal field at or below a field. */
export function personalWithin(field: Field, key: string): Fake | undefined {
  let fake = fakeFor(key, field.values);
  for (const [name, member] of field.members) fake ??= personalWithin(member, name);
  return fake;
}
