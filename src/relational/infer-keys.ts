/** Finds the keys of a database that does not declare them, from the names and values of its columns. */
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import { describeColumns } from "../constraints/keys.js";
import type { Declaration } from "../schema/schema.js";
import type { Table } from "../table/table.js";
import { findCompositeKey, findCompositeReference } from "./inference/composite.js";
import {
  type ColumnProfile,
  candidateKeys,
  isOwnKey,
  isUnique,
  profileTables,
  type TableProfile,
} from "./inference/profile.js";
import { type Reference, weighReference } from "./inference/references.js";

/** Two parents whose scores are this close are equally likely. */
const TIE = 0.02;

interface ForeignKey {
  readonly columns: readonly ColumnProfile[];
  readonly parent: TableProfile;
}

const namesOf = (columns: readonly ColumnProfile[]): string[] => columns.map(({ column }) => column.name);

function columnsNamed(table: TableProfile, names: readonly string[]): ColumnProfile[] {
  return names.flatMap((name) => table.columns.find(({ column }) => column.name === name) ?? []);
}

/** For each column that may refer to some of `keys`, those references, the likeliest first. */
function findReferences(tables: readonly TableProfile[], keys: readonly ColumnProfile[]): Reference[][] {
  const open = tables.flatMap(({ declaration, columns }) => (declaration.foreignKeys === undefined ? columns : []));
  const candidates = open.length * keys.length;
  return open
    .map((column) =>
      keys.flatMap((key) => weighReference(column, key, candidates) ?? []).sort((a, b) => b.score - a.score),
    )
    .filter((references) => references.length > 0);
}

/** The candidate that is referred to, or else one that is plainly a key. */
function chooseKey(
  table: TableProfile,
  candidates: readonly ColumnProfile[],
  likeliest: readonly Reference[],
  isDeclaredParent: boolean,
): ColumnProfile | undefined {
  const support = (candidate: ColumnProfile): number =>
    Math.max(0, ...likeliest.filter(({ key }) => key === candidate).map(({ score }) => Math.ceil(score / 10)));
  const [referred] = candidates.filter((candidate) => support(candidate) > 0).sort((a, b) => support(b) - support(a));
  if (referred || table.declaration.primaryKey) return referred ?? candidates[0];
  const referring = likeliest.map(({ column }) => column).filter((column) => column.table === table);
  return candidates.filter(isUnique).find((candidate) => {
    if (isOwnKey(candidate) || isDeclaredParent) return true;
    if (candidate.position > 0) return false;
    // A few rows of a link table may differ in their first column by chance.
    if (referring.includes(candidate)) return referring.length === 1 || table.columns.length > referring.length + 1;
    return candidate.name.marker !== undefined;
  });
}

/** Replaces the keys of single columns by a key of several, where a parent's composite key has them all. */
function addCompositeReferences(
  table: TableProfile,
  primaryKeys: ReadonlyMap<TableProfile, readonly ColumnProfile[]>,
  foreignKeys: Map<TableProfile, ForeignKey[]>,
): void {
  for (const [parent, key] of primaryKeys) {
    if (parent === table || key.length < 2) continue;
    const columns = findCompositeReference(table, key);
    if (!columns) continue;
    const own = primaryKeys.get(table) ?? [];
    const sharesKey = own.length === columns.length && own.every((column) => columns.includes(column));
    const isFirst = parent.rowCount === table.rowCount ? parent.name < table.name : parent.rowCount > table.rowCount;
    if (sharesKey && !isFirst) continue;
    const others = (foreignKeys.get(table) ?? []).filter((key) => !key.columns.every((part) => columns.includes(part)));
    foreignKeys.set(table, [...others, { columns, parent }]);
  }
}

/**
 * The declarations, with the keys that they leave open. A table's `primaryKey` is never changed, and its `foreignKeys`,
 * even an empty list, are taken to be all that it has.
 */
export function inferKeys(
  data: ReadonlyMap<string, Table>,
  declarations: ReadonlyMap<string, Declaration>,
  run: Run,
): Map<string, Declaration> {
  const tables = profileTables(data, declarations);
  const candidates = tables.map(candidateKeys);
  const references = findReferences(tables, candidates.flat());
  const likeliest = references.map(([first]) => first);
  const declaredKeys = tables.flatMap(({ declaration }) => declaration.foreignKeys ?? []);

  const primaryKeys = new Map<TableProfile, readonly ColumnProfile[]>();
  for (const [i, table] of tables.entries()) {
    const isParent = declaredKeys.some((key) => key.references === table.name && key.columns.length === 1);
    const key = chooseKey(table, candidates[i], likeliest, isParent);
    if (key) primaryKeys.set(table, [key]);
  }

  const foreignKeys = new Map<TableProfile, ForeignKey[]>(tables.map((table) => [table, []]));
  for (const options of references) {
    const [best, next] = options.filter(({ key }) => primaryKeys.get(key.table)?.[0] === key);
    if (!best) continue;
    const { column, key } = best;
    foreignKeys.get(column.table)?.push({ columns: [column], parent: key.table });
    if (next && best.score - next.score < TIE && !likeliest.some((other) => other.column === next.key)) {
      const message =
        `${describeColumns(column.table.name, [column.column])} is taken to refer to table ${quote(key.table.name)}, ` +
        `but fits ${quote(next.key.table.name)} as well; to correct it, edit the schema that "inspect -o" writes`;
      run.warn({ code: "ambiguous_foreign_key", table: column.table.name, column: column.column.name, message });
    }
  }

  for (const table of tables.filter((table) => !primaryKeys.has(table))) {
    const { primaryKey, foreignKeys: declared } = table.declaration;
    const referring = declared
      ? columnsNamed(table, [...new Set(declared.flatMap((key) => key.columns))])
      : (foreignKeys.get(table) ?? []).flatMap((key) => key.columns);
    const key = primaryKey ? columnsNamed(table, primaryKey) : findCompositeKey(table, referring);
    if (key && key.length >= (primaryKey?.length ?? 0)) primaryKeys.set(table, key);
  }

  const inferred = new Map(declarations);
  for (const table of tables) {
    const { declaration } = table;
    if (!declaration.foreignKeys) addCompositeReferences(table, primaryKeys, foreignKeys);
    const primaryKey = primaryKeys.get(table);
    const keys = foreignKeys.get(table) ?? [];
    const found = keys.map(({ columns, parent }) => ({ columns: namesOf(columns), references: parent.name }));
    if (!primaryKey && found.length === 0) continue;
    inferred.set(table.name, {
      ...declaration,
      ...(primaryKey && !declaration.primaryKey && { primaryKey: namesOf(primaryKey) }),
      ...(found.length > 0 && { foreignKeys: found }),
      inferred: { primaryKey: primaryKey !== undefined && !declaration.primaryKey, foreignKeys: found.length > 0 },
    });
  }
  return inferred;
}
