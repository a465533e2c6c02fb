import { type Cell, type Column, cellAt } from "../table/column.js";
import { namesSecret, wordsOf } from "../table/inference/column-name.js";

const KEY_NAME = /\b(?:key|name|setting|option|property|attribute|param|parameter|var|variable|field)$/;
const VALUE_NAME = /\b(?:value|val)$/;

/** In a table of keys and values, the values whose key is named as a secret. */
export function secretSettings(column: Column, columns: readonly Column[]): Set<Cell> {
  const secrets = new Set<Cell>();
  if (!VALUE_NAME.test(wordsOf(column.name))) return secrets;
  for (const keys of columns.filter(({ name }) => KEY_NAME.test(wordsOf(name)))) {
    const isSecret = keys.cells.map((key) => namesSecret(String(key)) !== undefined);
    keys.codes.forEach((code, row) => {
      if (isSecret[code]) secrets.add(cellAt(column, row));
    });
  }
  return secrets;
}
