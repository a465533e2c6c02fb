/** Combining what a database declares about its tables with its user's schema. */

import { invalidSchema } from "../../base/error.js";
import type { Run, Warning } from "../../base/run.js";
import { nearestNames, quote, quotePath } from "../../base/text.js";
import { parseJson } from "../../base/validate.js";
import { readWholeFile } from "../../io/files.js";
import type { Contents } from "../../io/store.js";
import { inferKeys } from "../../relational/infer-keys.js";
import { withNullKeys } from "../../relational/inference/null-keys.js";
import { inferPolymorphicKeys } from "../../relational/inference/polymorphic.js";
import { domainRule } from "../../schema/domains.js";
import { parseDeclarations } from "../../schema/parse.js";
import type { Declaration, Schema } from "../../schema/schema.js";
import { UNREAD_KEY } from "../../schema/unread-key.js";
import { limitsOf } from "../../table/column-schema.js";

export type Declarations = ReadonlyMap<string, Declaration>;

/** Adds the rules that the columns' `range` and `values` stand for. */
function withDomainRules(declarations: Declarations): Declarations {
  return new Map(
    [...declarations].map(([table, declaration]) => {
      const own = [...(declaration.columns ?? [])].flatMap(([name, column]) => domainRule(name, column) ?? []);
      const rules = [...new Set([...(declaration.rules ?? []), ...own])];
      return [table, own.length > 0 ? { ...declaration, rules } : declaration];
    }),
  );
}

/** The declarations of a schema, by table. A schema that names no table has the one entry "". */
export async function readSchema(schema: Schema | string | undefined, run: Run): Promise<Declarations> {
  if (schema === undefined) return new Map();
  const warn = (warning: Warning): void => run.warn(warning);
  if (typeof schema !== "string") return withDomainRules(parseDeclarations(schema, warn));
  const text = new TextDecoder().decode(await readWholeFile(schema, "schema"));
  const remedy = '"relddpm inspect -o" writes one to start from';
  const parsed = parseJson(text, "invalid_schema", `the schema ${quotePath(schema)}`, remedy);
  return withDomainRules(parseDeclarations(parsed, warn));
}

/** A schema corrects keys and columns' settings, and adds to the constraints that a target would enforce. */
function mergeDeclaration(base: Declaration = {}, override: Declaration = {}): Declaration {
  const columns = new Map(base.columns);
  for (const [name, column] of override.columns ?? []) {
    columns.set(name, { ...limitsOf(columns.get(name)), ...column });
  }
  const union = <Item>(a: readonly Item[], b: readonly Item[] = []): Item[] => [
    ...new Map([...a, ...b].map((item) => [JSON.stringify(item), item])).values(),
  ];
  return {
    ...base,
    ...override,
    ...(base.unique && { unique: union(base.unique, override.unique) }),
    ...(base.rules && { rules: union(base.rules, override.rules) }),
    columns,
  };
}

/** Drops foreign keys to tables that are not read. Their columns become categories, so every value still has a parent. */
function withKeysTo(tables: readonly string[], declaration: Declaration): Declaration {
  const cut = declaration.foreignKeys?.filter(({ references }) => !tables.includes(references)) ?? [];
  if (cut.length === 0) return declaration;
  const columns = new Map(declaration.columns);
  for (const name of cut.flatMap((key) => key.columns)) columns.set(name, UNREAD_KEY);
  const { history, ...rest } = declaration;
  const isCut = history && cut.some((key) => key.columns.some((name) => history.entity?.includes(name) ?? true));
  const foreignKeys = declaration.foreignKeys?.filter((key) => !cut.includes(key));
  return { ...(isCut ? rest : declaration), foreignKeys, columns };
}

/** The declaration of a single table. A schema of one table fits whatever the table is called. */
export function declareSingleTable(name: string, own: Declarations, schema: Declarations): Declarations {
  if (schema.size > 1 && !schema.has(name)) {
    throw invalidSchema(`the schema has no table ${quote(name)}; ${nearestNames(name, [...schema.keys()])}`);
  }
  const [base, override] = [own.get(name), schema.get(name) ?? [...schema.values()][0] ?? {}];
  return new Map([[name, base ? mergeDeclaration(withKeysTo([], base), override) : override]]);
}

/** The declarations of a database. `chosen` names its tables if only some are read. */
export function declareDatabase(own: Declarations, schema: Declarations, chosen?: readonly string[]): Declarations {
  if (own.has("") || schema.has(""))
    throw invalidSchema('the schema of a database must name its tables; put them under "tables"');
  const all = new Map(own);
  for (const [name, override] of schema) all.set(name, mergeDeclaration(own.get(name), override));
  if (!chosen) return all;
  const read = [...all].filter(([name]) => chosen.includes(name));
  return new Map(read.map(([name, declaration]) => [name, withKeysTo(chosen, declaration)]));
}

/**
 * A database's declarations with the keys that they leave open. A SQL catalogue lacks only polymorphic keys, and a schema
 * that names every table and some foreign key lacks none. `schema` is the user's part of them.
 */
export function settleKeys(
  { tables, definition, whole }: Contents,
  declared: Declarations,
  schema: Declarations,
  run: Run,
): Declarations {
  if (whole) return declared;
  if (definition.catalogue) return inferPolymorphicKeys(tables, declared, (name) => !schema.get(name)?.foreignKeys);
  const isComplete =
    [...tables.keys()].every((name) => declared.has(name)) &&
    [...declared.values()].some(({ foreignKeys }) => foreignKeys);
  if (isComplete) return withNullKeys(tables, declared);
  const isOpen = (name: string): boolean => !declared.get(name)?.foreignKeys;
  return withNullKeys(tables, inferPolymorphicKeys(tables, inferKeys(tables, declared, run), isOpen));
}
