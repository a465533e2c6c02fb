/** Keys under differential privacy. One person can sway what is inferred from rows, so keys follow from names alone. */

import { invalidSchema } from "../../base/error.js";
import { quote } from "../../base/text.js";
import { wholeSpelling } from "../../constraints/keys.js";
import { areSame, columnNames, isNamedId, tableNames } from "../../relational/inference/names.js";
import { type DeclaredKey, keyName } from "../../schema/foreign-keys.js";
import type { Declaration } from "../../schema/schema.js";
import type { Table } from "../../table/table.js";
import { canonicalCells } from "../domains/canonical.js";

type Declarations = ReadonlyMap<string, Declaration>;

/**
 * The declarations, with the keys that they leave open where names settle them: `id` or `order_id` is the key of
 * `orders`, or else its first column is, and `order_id` elsewhere refers to it. `inferred` has the keys that the rows
 * suggest. They never reach the result, but one that names do not explain is refused, since it could tie a row to
 * another person.
 */
export function keysByName(
  tables: ReadonlyMap<string, Table>,
  declared: Declarations,
  inferred: Declarations,
): Declarations {
  const words = tableNames([...tables.keys()]);
  const isReferred = (parent: number): boolean =>
    [...tables.values()].some(
      ({ columnNames: own }, i) =>
        i !== parent && columnNames(own).some((name) => isNamedId(name) && areSame(name.subject, words[parent])),
    );
  const named = [...tables].map(([table, { columnNames: own }], i) => {
    const mayBeKey = (column: string): boolean => (declared.get(table)?.columns?.get(column)?.type ?? "id") === "id";
    const ids = columnNames(own).flatMap((name, at) =>
      isNamedId(name) && mayBeKey(own[at]) ? { ...name, column: own[at] } : [],
    );
    const key =
      ids.find(({ subject }) => subject.length === 0) ?? ids.find(({ subject }) => areSame(subject, words[i]));
    const fallback = isReferred(i) ? own.slice(0, 1) : undefined;
    return {
      table,
      ids,
      words: words[i],
      primaryKey: declared.get(table)?.primaryKey ?? (key ? [key.column] : fallback),
    };
  });
  const settled = new Map(declared);
  for (const { table, ids, primaryKey } of named) {
    const found = ids.flatMap(({ subject, column }): DeclaredKey[] => {
      const parent = named.find((each) => each.table !== table && areSame(subject, each.words));
      return parent?.primaryKey?.length === 1 ? [{ columns: [column], references: parent.table }] : [];
    });
    const keys = { ...(primaryKey && { primaryKey }), ...(found.length > 0 && { foreignKeys: found }) };
    settled.set(table, { ...keys, ...declared.get(table) });
  }
  for (const [table, { foreignKeys = [] }] of inferred) {
    const idOf = (key: DeclaredKey): string => JSON.stringify([key.columns, key.references]);
    const known = new Set(settled.get(table)?.foreignKeys?.map(idOf));
    const other = foreignKeys.find((key) => !known.has(idOf(key)));
    if (!other) continue;
    throw invalidSchema(
      `${quote(keyName(table, other))} seems to refer to table ${quote(other.references)}, but with --epsilon keys are ` +
        'not read off the rows; declare them with --schema, for which "relddpm inspect -o" writes a draft',
    );
  }
  return settled;
}

/** Each row's key as one text, which depends on that row alone. It is undefined if a cell is empty. */
export function keyTexts({ columns, rowCount }: Table, positions: readonly number[]): (string | undefined)[] {
  const parts = positions.map((position) => {
    const { cells, codes } = canonicalCells(columns[position]);
    return { codes, texts: cells.map((cell) => (cell === null ? undefined : (wholeSpelling(cell) ?? String(cell)))) };
  });
  return Array.from({ length: rowCount }, (_, row) => {
    const tuple = parts.map(({ codes, texts }) => texts[codes[row]]);
    return tuple.includes(undefined) ? undefined : tuple.length === 1 ? tuple[0] : JSON.stringify(tuple);
  });
}
