/** Whether some JSON has a personal field, in which case its cells may not be kept whole as categories. */

import { getOrInsert, pushTo, subsample } from "../../base/arrays.js";
import type { Cell } from "../../table/column.js";
import type { Fake } from "../../table/column-schema.js";
import { namesSecret, wordsOf } from "../../table/inference/column-name.js";
import { type JsonValue, readJsonCell } from "../nested.js";
import { recognisePersonal } from "../personal.js";

const EXAMINED = 400;

/** The kind of personal data that the values under a key are, if any. */
export function fakeUnder(key: string, texts: Iterable<string>): Fake | undefined {
  const values = [...new Set(texts)].slice(0, EXAMINED).map((value) => value.slice(0, 300).trim());
  return values.length > 0 ? recognisePersonal({ words: wordsOf(key), values, variety: 1 })?.fake : undefined;
}

/** The kind of the first personal field in the JSON of some distinct cells. */
export function findPersonalField(cells: readonly Cell[], columnName: string): Fake | undefined {
  const [texts, isSecret] = [cells.map(String).filter((text) => /^\s*[[{]/.test(text)), new Map<string, boolean>()];
  const hasSecretKey = (text: string): boolean =>
    [...text.matchAll(/"([^"\\]{2,60})"\s?:/g)].some(([, key]) =>
      getOrInsert(isSecret, key, () => namesSecret(key) !== undefined),
    );
  const byPath = new Map<string, string[]>();
  const add = (value: JsonValue | undefined, path: string): void => {
    if (value?.kind === "object") for (const [key, member] of value.members) add(member, `${path}\0${key}`);
    else if (value?.kind === "list") for (const item of value.items) add(item, path);
    else if (value?.kind === "string" || value?.kind === "number") pushTo(byPath, path, value.text);
  };
  // A secret counts in however few cells, so all are searched for its keys.
  for (const some of [texts, texts.filter(hasSecretKey)])
    for (const text of subsample(some, EXAMINED)) add(readJsonCell(text), columnName);
  for (const [path, values] of byPath) {
    const fake = fakeUnder(path.slice(path.lastIndexOf("\0") + 1), values);
    if (fake) return fake;
  }
  return undefined;
}
