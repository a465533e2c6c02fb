/** Reduces JSON to forms that give valid JSON with the same keys. */

import type { Fake } from "../table/column-schema.js";
import { digitsForm, LONGEST_FORM, maskRuns } from "./forms.js";
import { mentionIn } from "./mentions.js";
import { DEEPEST, type Field, fakeFor, surveyFields } from "./nested.js";

/** An object is a map, whose keys are data, if its place has this many times more keys than any one object. */
const MAP_KEYS = 10;

type Describe = (values: readonly string[], fake: Fake | undefined) => string[];

function once<T>(find: (field: Field, key: string) => T): (field: Field, key: string) => T {
  const found = new Map<Field, T>();
  return (field, key) => {
    if (!found.has(field)) found.set(field, find(field, key));
    return found.get(field) as T;
  };
}

/** Takes parsed cells, and what describes the distinct strings of one field. */
export function nestedForms(cells: readonly object[], describe: Describe): string[] {
  const stringForms = once((field, key) => {
    const values = [...field.values];
    const forms = describe(values, fakeFor(key, values));
    return new Map(values.map((value, i) => [value, forms[i]]));
  });
  const isMap = once(
    ({ members, widest }) => members.size > MAP_KEYS * widest || fakeFor("", members.keys()) !== undefined,
  );
  const formOf = (value: unknown, field: Field, key: string, depth: number, mostItems: number): string => {
    if (depth > DEEPEST) return "null";
    if (typeof value === "string") return JSON.stringify(value && stringForms(field, key).get(value));
    if (typeof value === "number") return JSON.stringify(value).replace(/(?<!e[+-]\d{0,2})\d+/g, digitsForm);
    if (typeof value !== "object" || value === null) return String(value);
    if (Array.isArray(value)) {
      return `[${value.slice(0, mostItems).map((item) => formOf(item, field, key, depth + 1, mostItems))}]`;
    }
    const members = Object.entries(value).map(([name, item]) => {
      // An escaped brace keeps a key from being read as a symbol.
      const spelt =
        isMap(field, key) || mentionIn(name)
          ? JSON.stringify(maskRuns(name))
          : JSON.stringify(name).replaceAll("{", "\\u007b");
      return `${spelt}:${formOf(item, field.members.get(name) as Field, name, depth + 1, mostItems)}`;
    });
    return `{${members}}`;
  };
  const root = surveyFields(cells);
  return cells.map((cell) => {
    for (const mostItems of [Number.POSITIVE_INFINITY, 10, 1]) {
      const form = formOf(cell, root, "", 0, mostItems);
      if (form.length <= LONGEST_FORM) return form;
    }
    return Array.isArray(cell) ? "[]" : "{}";
  });
}
